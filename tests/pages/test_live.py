"""What looks live is live, or says since when it is not."""

import contextlib
import re

from playwright.sync_api import expect

from dicast.v1.cluster_pb2 import NODE_STATE_DRAINED
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC, CONTEST_RULE_IOI
from dicast.v1.judging_pb2 import VERDICT_WRONG_ANSWER
from dicast.v1.program_pb2 import Group
from dicast.v1.test_pb2 import TestChanges
from tests.contests.playing import from_now, pass_time, solve
from tests.pages.browsing import button
from tests.running import RIGHT, SUM_TESTS, at, eventually, published, python

PHONE = {"width": 390, "height": 800}
NOTICE = re.compile(r"Not updated since \d+:\d\d")
OFF_SCREEN = """() => [...document.querySelectorAll("main :is(td, th, dd, b)")]
    .filter((each) => each.getBoundingClientRect().right > innerWidth)
    .map((each) => each.textContent)"""
CUT = "(all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.textContent)"


@contextlib.contextmanager
def nothing_judged(admin):
    admin.drain_node("judge-1")
    try:
        eventually(lambda: admin.get_status().nodes[0].state == NODE_STATE_DRAINED)
        yield
    finally:
        admin.drain_node("judge-1", resume=True)


def test_a_teams_pages_follow_its_results_and_rank_and_fit_a_phone(admin, teacher, student, account, visit, slug):
    rival = account()
    published(teacher, slug, SUM_TESTS, title="Суммадвухчисел" * 5)
    group = Group(name="largerandominputs", points=1)
    teacher.create_group(slug, group, **at(teacher, slug))
    teacher.update_tests(slug, [2], TestChanges(group=group.name), **at(teacher, slug))
    teacher.publish(slug, **at(teacher, slug))
    teacher.create_contest(slug, CONTEST_RULE_IOI, 60, problems=[slug])
    teacher.add_participants(slug, [student.name], team="Длинноеимя" * 6, organization="大学" * 20)
    teacher.add_participants(slug, [rival.name])
    teacher.update_contest(slug, full_feedback=True)
    problems = visit(student, f"/contests/{slug}", viewport=PHONE)
    board = visit(student, f"/contests/{slug}/scoreboard", viewport=PHONE)
    jury = visit(teacher, f"/contests/{slug}/submissions", viewport=PHONE)
    problems.get_by_role("link", name="A. ").focus()
    with nothing_judged(admin):
        sent = student.submit(f"{slug}.A", python("print(3)")).id
        result = visit(student, f"/submissions/{sent}", viewport=PHONE)
        expect(problems.get_by_role("cell", name="Pending")).to_be_visible()
        expect(board.locator("#rows .pending")).to_have_text("?1 pending")

    expect(problems.get_by_role("cell", name="1 / 3")).to_be_visible()
    expect(problems.get_by_role("link", name="A. ")).to_be_focused()
    expect(result.get_by_role("heading", name="Partial score")).to_be_visible()
    expect(jury.locator("#list")).to_contain_text("Partial score")
    assert student.get_submission(sent).judging.verdict == VERDICT_WRONG_ANSWER
    expect(result.get_by_role("timer")).to_contain_text("Ends in")
    teacher.clarify(slug, "Lunch is ready.")
    expect(result.locator("#toast")).to_contain_text("Lunch is ready.")

    expect(problems.locator("#standing")).to_have_text("1 of 2")
    solve(rival, slug, "A")
    expect(problems.locator("#standing")).to_have_text("2 of 2")
    expect(board.locator("#rows tr").last).to_have_class("own")
    for page in (problems, board, result, jury):
        assert page.evaluate(OFF_SCREEN) == []
    expect(result.locator(".judging td .tag")).to_have_text(group.name)
    assert result.locator(".judging :is(.scroll, .tag)").evaluate_all(CUT) == []

    teacher.ignore_submission(sent)
    expect(result.locator("#remarks")).to_have_text("Ignored")
    expect(result.locator("tr.detail")).to_have_count(1)


def test_waiting_turns_into_the_verdict_in_lists_and_side_cards(admin, student, problem, visit):
    with nothing_judged(admin):
        student.submit(problem, RIGHT)
        student.submit(problem, python("print()"))
        path = f"/library/problems/{problem}"
        pages = [visit(student, each) for each in ("/submissions", f"{path}/submissions", path)]
        for page in pages:
            expect(page.locator(".verdict")).to_have_text(["Waiting", "Waiting"])
        pages[-1].locator("article .facts").select_text()
    for page in pages:
        expect(page.locator(".verdict")).to_have_text(["Wrong answer", "Accepted"])
    assert "Time limit" in pages[-1].evaluate("getSelection().toString()")


def test_status_goes_on_around_a_selection_and_says_when_it_cannot(admin, visit):
    page = visit(admin, "/status")
    page.clock.install()
    page.reload()
    page.get_by_role("row").filter(has_text="judge-1").first.locator(".tag").select_text()
    with nothing_judged(admin):
        page.clock.run_for(3000)
        expect(button(page, "Resume judge-1")).to_be_visible()
        page.clock.run_for(3000)
        expect(page.locator("#stale")).to_contain_text("text selected")
        page.evaluate("getSelection().empty()")
        expect(page.get_by_text("Drained")).to_be_visible()
        expect(page.locator("#stale")).to_be_empty()

    unanswered = []
    page.route("**/status", lambda route: unanswered.append(route))
    with page.expect_request("**/status"):
        page.clock.run_for(3000)
    page.clock.run_for(3000)
    expect(page.locator("#stale")).to_contain_text(NOTICE)
    page.unroute("**/status")
    expect(page.locator("#stale")).to_be_empty()


def test_a_stream_that_falls_silent_is_reported_and_opened_again(teacher, visit, slug):
    teacher.create_contest(slug, CONTEST_RULE_IOI, 60)
    page = visit(teacher, f"/contests/{slug}")
    page.clock.install()
    page.reload()
    teacher.update_contest(slug, title="Before the silence")
    expect(page.get_by_role("heading", level=1)).to_have_text("Before the silence")
    page.route("**/events?*", lambda _: None)
    page.clock.fast_forward("10:00")
    page.clock.run_for(5000)
    expect(page.locator("#stale")).to_contain_text(NOTICE)
    teacher.update_contest(slug, title="After it")
    page.unroute("**/events?*")
    expect(page.get_by_role("heading", level=1)).to_have_text("After it")
    expect(page.locator("#stale")).to_be_empty()


def test_the_list_of_contests_follows_a_start(visit, stack, teacher, slug):
    teacher.create_contest(slug, CONTEST_RULE_ICPC, 60, start_time=from_now(minutes=10))
    page = visit(teacher, "/account")
    page.clock.install()
    page.goto("/contests")
    state = page.locator("tr", has=page.locator(f"a[href$='/{slug}']")).locator(".tag")
    expect(state).not_to_have_text("Running")
    pass_time(stack, slug, 10)
    page.clock.fast_forward("10:06")
    expect(state).to_have_text("Running")
