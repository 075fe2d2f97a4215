from concurrent.futures import ThreadPoolExecutor

import pytest

from dicast.errors import Conflict
from dicast.v1.test_pb2 import TestChanges
from dicast.v1.user_pb2 import ROLE_STUDENT
from tests.running import RIGHT, at, second_catalog, zip_of


@pytest.fixture(scope="module")
def replicas(stack, admin):
    with second_catalog(stack) as client_of:
        yield [admin, client_of()]


def race(*calls):
    """The result of each call, or None where it met a conflict."""

    def attempt(call):
        try:
            return call()
        except Conflict:
            return None

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(attempt, calls))


@pytest.mark.parametrize("catalogs", [1, 2])
def test_of_many_editors_at_one_revision_exactly_one_wins(replicas, admin, problem, catalogs):
    for first in range(2, 122, 12):  # each one changes the points
        seen = at(admin, problem)
        results = race(
            *(
                lambda points=points, seen=seen: replicas[points % catalogs].update_tests(
                    problem, [1], TestChanges(points=points), **seen
                )
                for points in range(first, first + 12)
            )
        )
        [winner] = [result for result in results if result]
        assert (admin.list_tests(problem), winner.revision) == (winner, seen["revision"] + 1)


def test_a_publish_that_races_an_edit_loses_neither_silently(replicas, admin, problem):
    for points in range(2, 30):
        seen = {"revision": admin.update_tests(problem, [1], TestChanges(points=points), **at(admin, problem)).revision}
        published, edited = race(
            lambda seen=seen: replicas[0].publish(problem, **seen),
            lambda seen=seen: replicas[1].add_test(problem, b"", b"", **seen),
        )
        assert bool(published) != bool(edited)
        latest = admin.list_tests(problem)
        assert (latest.draft, latest.tests[0].points) == (bool(edited), points)
        assert not edited or latest.tests == edited.tests


def test_every_change_checks_the_revision(admin, problem):
    stale, report = at(admin, problem), admin.check_archive(problem, zip_of({"1.in": "", "1.out": ""}))
    before = admin.update_draft(problem, title="x", **stale)
    changes = [
        lambda: admin.add_test(problem, b"", b"", **stale),
        lambda: admin.update_test(problem, 1, output=b"", **stale),
        lambda: admin.move_test(problem, 1, 1, **stale),
        lambda: admin.update_tests(problem, [1], TestChanges(points=2), **stale),
        lambda: admin.delete_tests(problem, [1], **stale),
        lambda: admin.import_tests(problem, report),
        lambda: admin.update_draft(problem, title="y", **stale),
        lambda: admin.discard_draft(problem, **stale),
        lambda: admin.restore_version(problem, 1, **stale),
        lambda: admin.publish(problem, **stale),
    ]
    assert (race(*changes), admin.get_version(problem)) == ([None] * len(changes), before)


def test_a_create_that_is_sent_many_times_at_once_makes_one_thing(replicas, admin, problem, monkeypatch):
    for module in ("accounts", "problems", "submissions", "testsets"):
        monkeypatch.setattr(f"dicast.client.{module}.new_request_id", lambda: problem)
    seen, tokens = at(admin, problem), len(admin.list_tokens())
    creates = [
        lambda client: len(client.add_test(problem, b"", b"", **seen).tests),
        lambda client: client.submit(problem, RIGHT).id,
        lambda client: client.create_problem(f"{problem}-twin").create_time.nanos,
        lambda client: client.create_user(problem, ROLE_STUDENT).user.create_time.nanos,
        lambda client: client.create_token().id,
    ]
    for create in creates:
        [result] = set(race(*(lambda client=client, create=create: create(client) for client in replicas * 3)))
        assert result is not None
    admin.update_draft(problem, title="later", **at(admin, problem))
    assert (creates[0](admin), len(admin.list_submissions(problem)), len(admin.list_tokens())) == (4, 1, tokens + 1)
    assert len(admin.list_tokens(user=problem)) == 1


def test_a_watcher_on_one_replica_sees_what_another_took_in(replicas, problem):
    assert replicas[1].wait(replicas[0].submit(problem, RIGHT).id).judging.score == 3
