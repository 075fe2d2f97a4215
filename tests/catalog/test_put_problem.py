"""The one call that creates or updates a problem and publishes it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from dicast.errors import AlreadyExists, DicastError, NotFound, NotReady
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast.v1.problem_pb2 import FEEDBACK_VERDICTS
from dicast.v1.program_pb2 import PROGRAM_ROLE_SOLUTION, Group, Program
from dicast.v1.test_pb2 import TestChanges
from tests.holding import frozen
from tests.running import RIGHT, SUM_TESTS, at, python, stored

ANY_EVEN = {"files": {"check.py": "import sys; sys.exit(int(open(sys.argv[2]).read()) % 2)"}}


def judged(client, slug, source):
    return client.wait(client.submit(slug, source).id).judging


def test_one_call_makes_a_problem_that_can_be_solved(teacher, student, slug):
    tests = [("1 2\r\n", b"3\n"), {"input": "2 2\n", "output": "4\n", "points": 9, "time_limit_ms": 3000}]
    made = teacher.put_problem(slug, tests, samples=[("0 0\n", "0\n")], title="Sum", statement="Add.", public=True)
    assert (made.changed, made.problem.published_version, made.problem.has_draft) == (True, 1, False)
    assert made.problem == teacher.get_problem(slug)
    version = teacher.get_version(slug)
    assert [(test.points, test.time_limit_ms) for test in version.tests] == [(0, 0), (1, 0), (9, 3000)]
    assert (version.title, version.statement, version.samples[0].input) == ("Sum", "Add.", "0 0\n")
    assert stored(teacher, slug, version.tests[1].id, "input") == b"1 2\n"
    judging = judged(student, slug, RIGHT)
    assert (judging.verdict, judging.score) == (VERDICT_ACCEPTED, 10)


def test_an_equal_request_changes_nothing_and_needs_no_stored_files(stack, admin, slug):
    request = {"samples": [("\ufeff1 1\r\n", "2")], "statement": "A\r\nB", "checker": ANY_EVEN, "public": True}
    tests = [("1 2\r\n", "3\r\n"), ("1 2\r\n", "3\r\n")]
    first = admin.put_problem(slug, tests, **request)
    with frozen(stack.pid_of("testfiles")):
        again = admin.put_problem(slug, tests, **request)
    assert (again.changed, again.problem) == (False, first.problem)


def test_what_the_request_leaves_out_stays(admin, slug):
    admin.put_problem(slug, SUM_TESTS, samples=[("0 0\n", "0\n")], comparison={"ignore_case": True}, public=True)
    admin.update_draft(slug, statement="Mine", groups=[Group(name="small", points=5)], **at(admin, slug))
    admin.update_tests(slug, [3], TestChanges(points=7, group="small", time_limit_ms=500), **at(admin, slug))
    admin.publish(slug, **at(admin, slug))
    assert not admin.put_problem(slug, SUM_TESTS).changed

    corrected = [("5 5\n", "10\n"), SUM_TESTS[0], ("10 20\n", "30"), SUM_TESTS[2]]
    assert admin.put_problem(slug, corrected).problem.public
    version = admin.get_version(slug)
    assert (version.number, version.statement, version.tokens.ignore_case) == (3, "Mine", True)
    assert [test.id for test in version.tests] == [1, 5, 2, 3, 4]
    assert (version.tests[3].points, version.tests[3].group, version.tests[3].time_limit_ms) == (7, "small", 500)

    admin.put_problem(slug, samples=[], comparison="lines")
    version = admin.get_version(slug)
    assert (len(version.samples), len(version.tests), version.HasField("tokens")) == (0, 4, False)


def test_a_new_audience_needs_no_new_version(admin, problem):
    put = admin.put_problem(problem, SUM_TESTS, public=False, feedback=FEEDBACK_VERDICTS)
    assert (put.changed, put.problem.published_version) == (True, 1)
    assert (put.problem.public, put.problem.feedback) == (False, FEEDBACK_VERDICTS)


def test_a_draft_is_neither_lost_nor_published_unasked(admin, problem):
    draft = admin.update_draft(problem, statement="Unfinished", **at(admin, problem))
    assert not admin.put_problem(problem, SUM_TESTS).changed
    with pytest.raises(NotReady, match="unpublished changes") as refusal:
        admin.put_problem(problem, SUM_TESTS[:1])
    assert refusal.value.field == "include_draft"
    assert admin.get_version(problem) == draft

    admin.put_problem(problem, SUM_TESTS[:1], include_draft=True)
    version = admin.get_version(problem)
    assert (version.draft, version.number, version.statement, len(version.tests)) == (False, 2, "Unfinished", 1)

    admin.update_draft(problem, statement="Again", **at(admin, problem))
    undone = admin.put_problem(problem, statement="Unfinished", include_draft=True)
    assert (undone.changed, undone.problem.has_draft, undone.problem.published_version) == (True, False, 2)


def test_a_verification_of_other_tests_does_not_count(admin, problem):
    admin.put_program(problem, Program(role=PROGRAM_ROLE_SOLUTION), RIGHT, **at(admin, problem))
    admin.verify(problem)
    with pytest.raises(NotReady) as refusal:
        admin.put_problem(problem, [("1 1\n", "3\n")], include_draft=True)
    assert refusal.value.field == "unverified"
    assert admin.put_problem(problem, title="Verified", include_draft=True).problem.published_version == 2
    assert admin.put_problem(problem, [("1 1\n", "3\n")], unverified=True).problem.published_version == 3


def test_a_checker_judges_until_a_comparison_replaces_it(admin, slug):
    admin.put_problem(slug, [("", "2\n")], checker=ANY_EVEN)
    assert judged(admin, slug, python("print(8)")).verdict == VERDICT_ACCEPTED
    admin.put_problem(slug, comparison="tokens")
    assert judged(admin, slug, python("print(8)")).verdict != VERDICT_ACCEPTED


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"tests": None}, "no tests"),
        ({"tests": [], "samples": [("", "")]}, "list of tests is empty"),
        ({"tests": [("", ""), ("", b"\xff")]}, r'"tests\[1\].output" is not UTF-8'),
        ({"tests": [{"input": "1"}]}, "needs an `output`"),
        ({"tests": [{"output": "", "points": -1}]}, "Points are"),
        ({"tests": [{"output": "", "group": "none"}]}, "no group"),
        ({"tests": [("", "")] * 501}, "the limit is 500"),
        ({"samples": [(b"\xff", "")]}, "not UTF-8"),
        ({"time_limit_ms": 0}, "time limit"),
        ({"statement": "![a](a.png)"}, "image"),
        ({"checker": {"files": {}}}, "from 1 to"),
        ({"checker": {"files": {"check.c": "int main( {"}}}, "check.c does not compile"),
    ],
)
def test_a_refused_request_leaves_nothing(admin, slug, fields, words):
    with pytest.raises(DicastError, match=words):
        admin.put_problem(slug, **({"tests": SUM_TESTS} | fields))
    with pytest.raises(NotFound):
        admin.get_problem(slug)


def test_a_slug_of_somebody_else_is_refused(admin, teacher, slug):
    admin.put_problem(slug, SUM_TESTS)
    with pytest.raises(AlreadyExists, match="choose another slug"):
        teacher.put_problem(slug, SUM_TESTS)


def test_of_equal_requests_at_once_one_makes_the_change(admin, slug):
    with ThreadPoolExecutor(6) as pool:
        for number, tests in enumerate([SUM_TESTS, SUM_TESTS[:2]], 1):
            puts = list(pool.map(admin.put_problem, [slug] * 6, [tests] * 6))
            assert [put.changed for put in puts].count(True) == 1
            assert {put.problem.published_version for put in puts} == {number}


def test_different_requests_at_once_are_all_kept(admin, problem):
    changes = [{"title": "New"}, {"statement": "New"}, {"time_limit_ms": 700}]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda fields: admin.put_problem(problem, **fields), changes))
    version = admin.get_version(problem)
    assert (version.number, version.title, version.statement, version.time_limit_ms) == (4, "New", "New", 700)


def test_rest_takes_plain_text(http, slug):
    body = {"tests": [{"input": "1 2\n", "output": "3\n"}], "tokens": {}}
    assert [http.put(f"/v1/problems/{slug}", json=body).json()["changed"] for _ in range(2)] == [True, False]
