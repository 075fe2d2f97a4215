import asyncpg
import pytest

from dicast.errors import AlreadyExists, Conflict, Invalid, NotFound, NotReady
from dicast.v1 import test_pb2
from dicast.v1.problem_pb2 import PROBLEM_KIND_SPREADSHEET
from tests.running import RIGHT, zip_of

PAIR = zip_of({"1.in": "1 1\n", "1.out": "2\n"})


def test_a_new_problem_is_a_private_draft_with_default_limits(admin, slug):
    problem = admin.create_problem(slug)
    assert (problem.title, problem.time_limit_ms, problem.memory_limit_mb) == (slug, 1000, 256)
    assert (problem.public, problem.has_draft, problem.published_version, problem.owner) == (False, True, 0, "admin")
    with pytest.raises(AlreadyExists):
        admin.create_problem(slug)


@pytest.mark.parametrize("bad", ["", "Upper", "two words", "-a", "a/b", "a\n", "é", "a" * 65])
def test_a_slug_is_plain(admin, bad):
    with pytest.raises(Invalid, match="lower-case letters") as refusal:
        admin.create_problem(bad)
    assert refusal.value.field == "slug"


@pytest.mark.parametrize(
    ("field", "edge", "past"),
    [
        ("time_limit_ms", 100, 99),
        ("time_limit_ms", 20_000, 20_001),
        ("memory_limit_mb", 16, 15),
        ("memory_limit_mb", 4096, 4097),
    ],
)
def test_limits_are_allowed_at_their_edges_and_not_past(admin, slug, field, edge, past):
    for refused in (past, 0):
        with pytest.raises(Invalid) as refusal:
            admin.create_problem(slug, **{field: refused})
        assert refusal.value.field == field
    assert getattr(admin.create_problem(slug, **{field: edge}), field) == edge


def test_publishing_after_a_save_that_changed_nothing_makes_no_version(admin, problem):
    before = admin.get_problem(problem)
    saved = admin.update_draft(problem, title=before.title, revision=before.revision)
    assert admin.publish(problem, revision=saved.revision) == before
    hidden = admin.publish(problem, revision=saved.revision, public=False)
    assert (hidden.published_version, hidden.public) == (1, False)


def test_a_problem_without_tests_cannot_be_published(admin, problem):
    with pytest.raises(NotReady, match="has no tests"):
        admin.publish(f"{problem}-empty", revision=admin.create_problem(f"{problem}-empty").revision)


def test_a_change_goes_to_the_draft_and_students_keep_the_published_version(admin, problem):
    settings = test_pb2.TestSettings(points=7, time_limit_ms=2500)
    draft = admin.import_tests(problem, admin.check_archive(problem, PAIR, settings=settings))
    assert (draft.draft, draft.version) == (True, 2)
    assert [(test.id, test.name, test.points, test.time_limit_ms) for test in draft.tests][2:] == [
        (3, "Test 3", 1, 0),
        (4, "Test 4", 7, 2500),
    ]
    assert len(admin.list_tests(problem, version="published").tests) == 3
    before = admin.submit(problem, RIGHT)
    admin.publish(problem, revision=draft.revision)
    after = admin.submit(problem, RIGHT)
    judgings = [admin.wait(each.id).judging for each in (before, after)]
    assert [(each.version, each.score, each.max_score) for each in judgings] == [(1, 3, 3), (2, 10, 10)]


def test_replacing_gives_new_ids(admin, problem):
    report = admin.check_archive(problem, PAIR, replace=True)
    assert (report.replaced_count, admin.get_problem(problem).has_draft) == (3, False)
    assert [(test.id, test.number) for test in admin.import_tests(problem, report).tests] == [(4, 1)]


def test_a_stale_revision_saves_nothing_and_keeps_the_import(admin, problem):
    first, second = admin.check_archive(problem, PAIR), admin.check_archive(problem, PAIR)
    revision = admin.import_tests(problem, first).revision
    with pytest.raises(Conflict, match="The problem or its tests changed in the meantime"):
        admin.import_tests(problem, second)
    with pytest.raises(Conflict):
        admin.publish(problem, revision=first.revision)
    first.revision = second.revision = revision
    with pytest.raises(NotFound, match="done already"):
        admin.import_tests(problem, first)
    assert len(admin.import_tests(problem, second).tests) == 5


def test_an_excel_task_takes_no_tests(admin, slug):
    admin.create_problem(slug, kind=PROBLEM_KIND_SPREADSHEET)
    with pytest.raises(NotReady, match="rules grade it"):
        admin.check_archive(slug, PAIR)


@pytest.mark.parametrize("change", ["UPDATE versions SET title = 'x'", "DELETE FROM versions"])
def test_the_database_refuses_to_change_a_published_version(sql, problem, change):
    with pytest.raises(asyncpg.RaiseError, match="a published version never changes"):
        sql(f"{change} WHERE problem_id = (SELECT id FROM problems WHERE slug = $1)", problem)


def test_an_upload_that_is_refused_part_of_the_way_gets_its_reason_every_time(admin):
    for _ in range(150):
        with pytest.raises(NotFound):
            admin.check_archive("no-such-problem", bytes(4 << 20))
