from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings

from dicast.errors import NotFound, NotReady
from dicast.internal.v1.job_pb2 import Manifest
from dicast.v1 import judging_pb2 as v
from dicast.v1 import rejudge_pb2 as api
from dicast.v1.contest_pb2 import CONTEST_RULE_IOI
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER, Group, TokenRule
from dicast.v1.test_pb2 import TestChanges
from dicast.v1.user_pb2 import ROLE_TEACHER
from dicast_catalog.rejudging.reuse import sources_of
from dicast_rules.digests import digest_of
from dicast_rules.wording.rejudges import choice_in_words
from tests.contests.playing import WRONG, mend, pass_time, ranking, solve
from tests.running import RIGHT, at, published, python, second_catalog
from tests.strategies import jumbles

CLOCK = python("import sys, time; print(sum(map(int, input().split()))); print(time.time(), file=sys.stderr)")


def manifest(*texts, **settings):
    tests = [{"input": digest_of(text.encode()), "output": digest_of(b""), "points": 1} for text in texts]
    return Manifest(**{"time_limit_ms": 1000, "memory_limit_mb": 64, "tests": tests} | settings)


@pytest.mark.parametrize(
    ("change", "sources"),
    [
        (lambda m: None, [1, 2, 3]),
        (lambda m: m.tests[1].output.CopyFrom(digest_of(b"x")), [1, 0, 3]),
        (lambda m: m.tests[0].MergeFrom(type(m.tests[0])(time_limit_ms=999)), [0, 2, 3]),
        (lambda m: m.tests[2].checker_arguments.append("x"), [1, 2, 0]),
        (lambda m: setattr(m.tests[2], "points", 5), [1, 2, 3]),
        (lambda m: setattr(m, "stop_at_failure", True), [1, 2, 3]),
        (lambda m: setattr(m, "memory_limit_mb", 65), [0, 0, 0]),
        (lambda m: setattr(m, "output_limit_mb", 1), [0, 0, 0]),
        (lambda m: m.tokens.CopyFrom(TokenRule()), [0, 0, 0]),
        (lambda m: m.programs.add(role=PROGRAM_ROLE_CHECKER), [0, 0, 0]),
    ],
)
def test_what_makes_a_test_run_again(change, sources):
    change(new := manifest(*"abc"))
    assert sources_of(manifest(*"abc"), new) == sources


def test_a_checkers_points_are_out_of_a_worth_that_must_not_have_changed():
    old, new = (manifest(*"ab", programs=[{"role": PROGRAM_ROLE_CHECKER}]) for _ in range(2))
    new.tests[1].points = 2
    assert sources_of(old, new) == [1, 0]


@settings(max_examples=50)
@given(old=jumbles("abcdef", min_size=1, max_size=5), new=jumbles("abcdef", min_size=1, max_size=6))
def test_a_result_follows_its_test_wherever_that_moves(old, new):
    sources = sources_of(manifest(*old), manifest(*new))
    assert [old[source - 1] if source else None for source in sources] == [x if x in old else None for x in new]


def test_only_the_changed_test_runs_again_and_nothing_changes_until_it_is_applied(teacher, student, slug):
    published(teacher, slug, [("1 2", "3"), ("2 2", "5"), ("3 3", "6")], public=True)
    sent, other = (student.wait(student.submit(slug, each).id) for each in (CLOCK, WRONG))
    teacher.update_test(slug, 2, output=b"4", changes=TestChanges(points=5), **at(teacher, slug))
    teacher.move_test(slug, 3, offset=-2, **at(teacher, slug))
    teacher.publish(slug, **at(teacher, slug))

    found = teacher.wait_for_rejudge(teacher.create_rejudge(slug).id)
    assert (found.state, found.submissions, found.changed, found.tests_kept) == (api.REJUDGE_STATE_READY, 2, 1, 4)
    [change] = found.changes
    assert (change.submission, change.before.score, change.after.score) == (sent.id, 2, 7)
    assert (student.get_submission(sent.id).judging, len(teacher.list_judgings(sent.id))) == (sent.judging, 1)
    with pytest.raises(NotReady, match="another rejudge"):
        teacher.create_rejudge(slug, user=student.name)

    teacher.apply_rejudge(found.id)
    now, old = teacher.list_judgings(sent.id)
    times = [test.stderr for test in old.tests]
    assert [test.stderr in times for test in now.tests] == [True, True, False]
    assert (now.verdict, now.version, now.rejudge, old.version) == (v.VERDICT_ACCEPTED, 2, found.id, 1)
    assert student.get_submission(other.id).judging.max_score == 7

    full = teacher.wait_for_rejudge(teacher.create_rejudge(slug, verdict=v.VERDICT_ACCEPTED, version=1, full=True).id)
    assert (full.submissions, full.changed, full.tests_kept) == (1, 1, 0)
    assert teacher.discard_rejudge(full.id).state == api.REJUDGE_STATE_DISCARDED
    assert teacher.list_judgings(sent.id) == [now, old]
    for call, error in (
        (lambda: teacher.apply_rejudge(full.id), NotReady),
        (lambda: teacher.create_rejudge(slug, language="c"), NotFound),
    ):
        with pytest.raises(error):
            call()


def test_the_jury_sees_the_ranks_that_would_change(stack, set_up):
    c = set_up(minutes=60)
    almost = python("a, b = map(int, input().split()); print(a + b + (a == 10))")
    solve(c.one, c.slug, "A", RIGHT), solve(c.two, c.slug, "A", almost)
    c.jury.override_submission(solve(c.three, c.slug, "A", WRONG).id, v.VERDICT_RUNTIME_ERROR)
    c.jury.update_test(c.a, 2, output=b"31", **at(c.jury, c.a))
    c.jury.publish(c.a, **at(c.jury, c.a))
    before = ranking(c.one, c.slug)

    found = c.jury.wait_for_rejudge(c.jury.create_rejudge("A", contest=c.slug, version=2).id)
    assert found.submissions == 2
    assert [(each.team_id, each.before, each.after) for each in found.rank_changes] == [
        (c.two.name, 2, 1),
        (c.one.name, 1, 2),
    ]
    assert ranking(c.one, c.slug) == before
    late = solve(c.one, c.slug, "A", RIGHT).id
    pass_time(stack, c.slug, 61)
    with pytest.raises(NotReady, match="rejudge is open"):
        c.jury.update_contest(c.slug, final=True)
    sequel = c.jury.wait_for_rejudge(c.jury.apply_rejudge(found.id).sequel)
    assert [each.submission for each in sequel.changes] == [late]
    assert not c.jury.apply_rejudge(sequel.id).sequel
    assert ranking(c.one, c.slug)[0] == (1, c.two.name, 1, 0)
    assert [len(c.jury.get_submission(each.submission).judging.tests) for each in found.changes] == [3, 4]
    assert c.jury.update_contest(c.slug, final=True).problems[0].version == 2
    with pytest.raises(NotReady, match="final"):
        c.jury.create_rejudge(contest=c.slug)


def test_results_on_other_tests_keep_a_contest_from_being_final_until_the_jury_has_chosen(stack, set_up):
    c = set_up(minutes=60)
    overridden = c.jury.override_submission(solve(c.one, c.slug, "A").id, v.VERDICT_RUNTIME_ERROR)
    solve(c.two, c.slug, "A"), solve(c.two, c.slug, "B")
    c.jury.update_test(c.a, 2, output=b"31", **at(c.jury, c.a))
    c.jury.update_draft(c.b, statement="Only reworded.", **at(c.jury, c.b))
    for each in (c.a, c.b):
        c.jury.publish(each, **at(c.jury, each))
    c.jury.put_contest_problem(c.slug, "B", version=2)
    c.jury.apply_rejudge(c.jury.wait_for_rejudge(c.jury.create_rejudge("A", contest=c.slug, version=2).id).id)
    c.jury.override_submission(overridden.id, v.VERDICT_UNSPECIFIED)
    pass_time(stack, c.slug, 61)
    with pytest.raises(NotReady, match=f"to {c.a} were judged on other tests"):
        c.jury.update_contest(c.slug, final=True)
    c.jury.discard_rejudge(c.jury.create_rejudge("A", contest=c.slug).id)
    assert c.jury.update_contest(c.slug, final=True).final


def test_what_is_sent_while_a_rejudge_is_applied_is_in_a_sequel(set_up):
    c = set_up()
    solve(c.one, c.slug, "A")
    c.jury.update_test(c.a, 2, output=b"31", **at(c.jury, c.a))
    c.jury.publish(c.a, **at(c.jury, c.a))
    found = c.jury.wait_for_rejudge(c.jury.create_rejudge("A", contest=c.slug, version=2).id)
    with ThreadPoolExecutor(3) as pool:
        sending = [pool.submit(c.one.submit, f"{c.slug}.A", RIGHT) for _ in range(12)]
        c.jury.apply_rejudge(found.id)
    for each in c.jury.list_rejudges(contest=c.slug)[:-1]:
        c.jury.apply_rejudge(c.jury.wait_for_rejudge(each.id).id)
    assert {c.one.wait(each.result().id).judging.version for each in sending} == {2}


def test_a_catalog_that_has_just_started_reviews_a_rejudge_with_groups(stack, set_up):
    c = set_up(CONTEST_RULE_IOI)
    solve(c.two, c.slug, "A")
    c.jury.update_draft(c.a, groups=[Group(name="all", points=10)], **at(c.jury, c.a))
    c.jury.update_tests(c.a, [1, 2], TestChanges(group="all"), **at(c.jury, c.a))
    c.jury.publish(c.a, **at(c.jury, c.a))
    found = c.jury.wait_for_rejudge(c.jury.create_rejudge("A", contest=c.slug, version=2).id)
    with second_catalog(stack) as client:
        assert client(c.jury.token).get_rejudge(found.id).changes[0].after.score == 11


def test_a_rejudge_of_a_whole_contest_on_the_newest_versions_moves_each_problem(set_up):
    c = set_up()
    for problem, label in ((c.a, "A"), (c.b, "B")):
        solve(c.one, c.slug, label)
        mend(c, problem)
    found = c.jury.wait_for_rejudge(c.jury.create_rejudge(contest=c.slug, newest=True).id)
    assert (found.changed, list(found.versions)) == (2, c.jury.list_rejudge_versions(c.slug))
    words = f"A ({c.a}): version 2, the newest. Applying moves the contest there from version 1."
    assert choice_in_words(found.versions[0]) == words
    late = [solve(c.two, c.slug, label).id for label in "AB"]
    sequel = c.jury.wait_for_rejudge(c.jury.apply_rejudge(found.id).sequel)
    assert [each.version for each in c.jury.get_contest(c.slug).problems] == [2, 2]
    assert [each.submission for each in sequel.changes] == late


def test_a_rejudge_on_the_newest_version_never_moves_a_contest_back(set_up):
    c = set_up()
    solve(c.one, c.slug, "A")
    mend(c, c.a)
    found = c.jury.wait_for_rejudge(c.jury.create_rejudge(contest=c.slug, newest=True).id)
    c.jury.update_draft(c.a, statement="Only reworded.", **at(c.jury, c.a))
    c.jury.publish(c.a, **at(c.jury, c.a))
    c.jury.put_contest_problem(c.slug, "A", version=3)
    c.jury.apply_rejudge(found.id)
    assert c.jury.get_contest(c.slug).problems[0].version == 3


def test_a_juror_who_edits_nothing_is_told_of_the_newer_version(stack, set_up, account):
    c = set_up()
    juror = account(ROLE_TEACHER)
    c.jury.add_juror(c.slug, juror.name)
    solve(c.one, c.slug, "A")
    mend(c, c.a)
    for who, options, said in (
        (juror, [], "version 1. Version 2 is newer, and an editor of the problem can rejudge on that."),
        (c.jury, ["--keep-version"], "version 1. Version 2 is newer"),
        (c.jury, [], "version 2, the newest."),
    ):
        done = stack.run("rejudge", "start", "--contest", c.slug, *options, DICAST_TOKEN=who.token)
        assert f"A ({c.a}): {said}" in done.stdout
        c.jury.apply_rejudge(c.jury.list_rejudges(contest=c.slug)[0].id)
    assert c.one.list_submissions(contest=c.slug)[0].judging.verdict == v.VERDICT_WRONG_ANSWER


def test_a_retry_runs_the_mended_checker_or_says_how_to(stack, set_up, tmp_path):
    def publish_checker(code):
        (tmp_path / "checker.py").write_text(code)
        adding = ("programs", "add", c.a, "checker", str(tmp_path / "checker.py"), "--protocol", "kattis")
        done = stack.run(*adding, DICAST_TOKEN=c.jury.token)
        assert done.returncode == 0, done.stderr
        c.jury.publish(c.a, **at(c.jury, c.a))

    c = set_up()
    publish_checker("raise SystemExit(99)")
    c.jury.put_contest_problem(c.slug, "A", version=2)
    practice = c.jury.wait(c.jury.submit(c.a, RIGHT).id)
    sent = solve(c.one, c.slug, "A")
    assert practice.judging.verdict == sent.judging.verdict == v.VERDICT_JUDGE_ERROR
    publish_checker("raise SystemExit(42)")
    said = stack.run("submissions", "retry", str(practice.id), str(sent.id), DICAST_TOKEN=c.jury.token).stdout
    assert f"{practice.id} is being judged again, on version 3." in said
    assert "on version 2. That is the contest's, and version 3 is newer." in said
    assert c.jury.wait(practice.id).judging.verdict == v.VERDICT_ACCEPTED
    assert c.jury.wait(sent.id).judging.verdict == v.VERDICT_JUDGE_ERROR
    c.jury.put_contest_problem(c.slug, "A", version=3)
    assert c.jury.wait(c.jury.retry_submission(sent.id).id).judging.verdict == v.VERDICT_ACCEPTED


def test_a_mended_problem_that_nobody_has_tried_moves_with_the_rest(set_up):
    c = set_up()
    solve(c.one, c.slug, "A")
    mend(c, c.b)
    c.jury.apply_rejudge(c.jury.wait_for_rejudge(c.jury.create_rejudge(contest=c.slug, newest=True).id).id)
    assert [each.version for each in c.jury.get_contest(c.slug).problems] == [1, 2]
    assert f"Moved {c.b} to version 2." in [each.text for each in c.jury.list_actions(contest=c.slug)]
