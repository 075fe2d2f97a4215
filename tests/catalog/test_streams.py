"""Every stream ends with its token, and an account has only so many."""

import contextlib

import pytest

from dicast.errors import Forbidden, TooMuch, Unauthenticated
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.user_pb2 import ROLE_ADMIN, ROLE_TEACHER
from dicast_catalog.api.admission import ENDLESS_METHODS
from tests.running import METHODS, RIGHT, SUM_TESTS, eventually, published, second_catalog

ENDINGS = {
    "disabled": lambda admin, sql, name, token: admin.update_user(name, disabled=True),
    "reset": lambda admin, sql, name, token: admin.reset_password(name),
    "revoked": lambda admin, sql, name, token: admin.revoke_token(token, user=name),
    "expired": lambda admin, sql, name, token: sql("UPDATE tokens SET expires_at = now() WHERE id = $1", token),
}


@pytest.fixture(scope="module")
def other_replica(stack):
    with second_catalog(stack) as client_of:
        yield client_of


def never_judged(sql, client, problem):
    """Returns a submission that has no job, so that its stream stays open."""
    judged = client.wait(client.submit(problem, RIGHT).id).id
    sql(
        """WITH new AS (
               INSERT INTO judgings (submission_id, problem_id, version_id, content, max_score, test_count)
               SELECT submission_id, problem_id, version_id, '', max_score, test_count FROM judgings
               WHERE submission_id = $1 RETURNING id)
           UPDATE submissions SET judging_id = new.id FROM new WHERE submissions.id = $1""",
        judged,
    )
    return judged


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_stream_ends_with_its_token_on_any_replica(admin, sql, teacher, slug, other_replica, ending):
    published(teacher, slug, SUM_TESTS)
    teacher.create_contest(slug, CONTEST_RULE_ICPC, 60)
    submission = never_judged(sql, teacher, slug)
    streams = []
    for client in (teacher, other_replica(teacher.token)):
        streams.append(client.watch(submission))
        streams.append(client.watch_results())
        streams.append(client.watch_contest(slug))
        streams.append(client.watch_contest_events(slug))
    for stream in streams:
        next(stream)
    ENDINGS[ending](admin, sql, teacher.name, teacher.list_tokens()[0].id)
    for stream in streams:
        with pytest.raises(Unauthenticated):
            list(stream)


def test_revoking_one_token_leaves_the_streams_of_another(stack, student, problem):
    other = student.create_token()
    with contextlib.closing(student.watch_results(problem)) as results:
        next(results)
        student.revoke_token(other.id)
        sent = student.submit(problem, RIGHT)
        assert next(batch for batch in results if batch.submissions).submissions[0].id == sent.id


def test_a_stream_loses_the_rights_of_an_old_role(admin, account, teacher, slug):
    teacher.create_contest(slug, CONTEST_RULE_ICPC, 60, public_scoreboard=True)
    other_admin = account(ROLE_ADMIN)
    events = other_admin.watch_contest_events(slug)
    next(events)
    admin.update_user(other_admin.name, role=ROLE_TEACHER)
    with pytest.raises(Forbidden):
        list(events)


def test_an_account_has_100_endless_streams_and_all_of_them_deliver(student, account, problem):
    resume_token = list(student.watch_results(until_now=True))[-1].resume_token
    with contextlib.ExitStack() as opened:
        streams = [student.watch_results(resume_token=resume_token) for _ in range(100)]
        for stream in streams:
            opened.enter_context(contextlib.closing(stream))
            next(stream)
        with pytest.raises(TooMuch, match="100 live pages or streams"):
            next(student.watch_results())
        assert next(account().watch_results()).resume_token
        sent = student.submit(problem, RIGHT)
        assert {next(stream).submissions[0].id for stream in streams} == {sent.id}

    def opens_again():
        with contextlib.suppress(TooMuch):
            return list(student.watch_results(until_now=True))

    eventually(opens_again)


def test_every_watch_is_counted_as_endless_or_ends_with_a_verdict():
    watches = {name for name in METHODS if name.startswith("Watch")}
    assert watches == {*ENDLESS_METHODS, "WatchSubmission", "WatchExecution"}
