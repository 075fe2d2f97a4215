"""A contest and each of its problems must have a language in common."""

import pytest

from dicast.errors import NotFound, NotReady
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.problem_pb2 import PROBLEM_KIND_FUNCTION
from tests.contests.playing import solve
from tests.running import at

NOBODY = "Nobody could submit to problem A: version 2 of .* allows only c, and the contest only python"


def allow_only_c(teacher, problem):
    teacher.update_draft(problem, languages=["c"], **at(teacher, problem))
    teacher.publish(problem, **at(teacher, problem))


def test_a_contest_takes_no_problem_that_allows_none_of_its_languages(set_up):
    c = set_up(languages=["python"])
    allow_only_c(c.jury, c.a)
    with pytest.raises(NotReady, match=NOBODY):
        c.jury.put_contest_problem(c.slug, "A", version=2)
    assert c.jury.get_contest(c.slug).problems[0].version == 1

    other = f"{c.slug}x"
    with pytest.raises(NotReady, match=NOBODY):
        c.jury.create_contest(other, CONTEST_RULE_ICPC, 60, problems=[c.a], languages=["python"])
    with pytest.raises(NotFound):
        c.jury.get_contest(other)
    c.jury.create_contest(other, CONTEST_RULE_ICPC, 60, languages=["python"])
    with pytest.raises(NotReady, match=NOBODY):
        c.jury.put_contest_problem(other, c.a)


def test_a_contest_keeps_a_language_for_each_problem_that_is_not_withdrawn(set_up):
    c = set_up(languages=["c", "python"])
    allow_only_c(c.jury, c.a)
    c.jury.put_contest_problem(c.slug, "A", version=2)
    with pytest.raises(NotReady, match=NOBODY):
        c.jury.update_contest(c.slug, languages=["python"])
    c.jury.put_contest_problem(c.slug, "A", withdrawn=True)
    c.jury.update_contest(c.slug, languages=["python"])
    with pytest.raises(NotReady, match=NOBODY):
        c.jury.put_contest_problem(c.slug, "A", withdrawn=False)


def test_a_contest_takes_no_kind_of_task_that_its_languages_cannot_solve(set_up):
    c = set_up(languages=["c"])
    c.jury.put_problem(f"{c.slug}-f", [("f()", "1")], kind=PROBLEM_KIND_FUNCTION)
    with pytest.raises(
        NotReady, match=r"takes none of the contest's languages, which are c\. Also allow one of: python"
    ):
        c.jury.put_contest_problem(c.slug, f"{c.slug}-f")
    c.jury.update_contest(c.slug, languages=["c", "python"])
    c.jury.put_contest_problem(c.slug, f"{c.slug}-f")
    with pytest.raises(NotReady, match="takes none"):
        c.jury.update_contest(c.slug, languages=["c"])


def test_a_rejudge_moves_no_contest_to_a_version_without_its_languages(set_up):
    c = set_up(languages=["python"])
    solve(c.one, c.slug, "A")
    allow_only_c(c.jury, c.a)
    rejudge = c.jury.wait_for_rejudge(c.jury.create_rejudge("A", contest=c.slug, version=2).id)
    with pytest.raises(NotReady, match=NOBODY):
        c.jury.apply_rejudge(rejudge.id)
    c.jury.update_contest(c.slug, languages=[])
    c.jury.apply_rejudge(rejudge.id)
    assert c.jury.get_contest(c.slug).problems[0].version == 2
