import csv
import re
from pathlib import Path
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.test_pb2 import TestChanges
from tests.contests.playing import WRONG, from_now, pass_time, solve
from tests.pages.browsing import button, upload
from tests.running import RIGHT, SUM_TESTS, at, published


def tab(page, name):
    """Opens the tab, and waits for its scripts."""
    with page.expect_navigation():
        page.get_by_role("navigation", name="Contest").get_by_role("link", name=name).click()


def test_a_contest_from_set_up_to_the_last_reveal(stack, teacher, student, visit, slug):
    published(teacher, slug, SUM_TESTS, title="Sum")
    jury = visit(teacher, "/contests", timezone_id="Asia/Tokyo")
    jury.on("dialog", lambda asked: asked.accept())
    dialog, start = jury.get_by_role("dialog"), from_now(minutes=30).replace(second=0, microsecond=0)
    button(jury, "New contest").click()
    dialog.get_by_label("Title").fill(slug)
    dialog.get_by_label("Start").fill(f"{start.astimezone(ZoneInfo('Asia/Tokyo')):%Y-%m-%dT%H:%M}")
    dialog.get_by_label("Length").fill("60")
    dialog.get_by_label("Frozen for").fill("20")
    button(dialog, "Create").click()
    jury.wait_for_url("**/settings")
    button(jury, "Add problem").click()
    dialog.get_by_label("Problem", exact=True).select_option(slug)
    button(dialog, "Add").click()
    expect(jury.get_by_text("A. Sum")).to_be_visible()
    jury.get_by_label("Anyone, without signing in").check()
    button(jury.locator("#settings"), "Save").click()
    expect(jury.locator("[name=public_scoreboard][value=yes]")).to_have_attribute("checked", "")
    assert teacher.get_contest(slug).start_time.seconds == start.timestamp()

    tab(jury, "Teams")
    button(jury, "Add participants").click()
    dialog.get_by_label("Usernames").fill(student.name)
    button(dialog, "Add").click()
    expect(dialog).to_have_count(0)
    button(jury, "Import a list").click()
    jury.set_input_files("[name=roster]", upload("teams.csv", f"user,team\n{slug}-1,<i>Red</i>".encode()))
    button(dialog, "Import").click()
    with jury.expect_download() as download:
        button(jury, "Download CSV").click()
    [(name, _, password)] = list(csv.reader(Path(download.value.path()).read_text("utf-8-sig").splitlines()))[1:]
    button(jury, "Done").click()
    teacher.update_team(slug, student.name, hidden=True)
    button(jury, f"Edit {student.name}").click()
    dialog.get_by_label("Organization").fill("North")
    button(dialog, "Save").click()
    expect(jury.get_by_role("row").filter(has_text="North")).to_contain_text("hidden")
    teacher.update_team(slug, student.name, hidden=False)

    team = visit(None, f"/contests/{slug}/clarifications")
    team.get_by_label("Username").fill(name)
    team.get_by_label("Password").fill(password)
    button(team, "Sign in").click()
    team.get_by_label("Text").fill("Is there <b>lunch</b>?")
    button(team, "Send").click()
    expect(team.get_by_text("Not answered yet")).to_be_visible()
    tab(team, "Problems")
    expect(team.get_by_role("timer")).to_contain_text("Starts in 0:2")
    expect(jury.locator("#unread")).to_have_text("1 new")
    tab(jury, "Clarifications")
    button(jury, "Answer…").click()
    dialog.get_by_label("Answer", exact=True).fill("At noon.")
    button(dialog, "Send").click()
    expect(team.locator("#overview")).to_contain_text("At noon.")
    other = visit(student, f"/contests/{slug}/clarifications")
    for text, to_all in (("At one.", True), ("Yours is at two.", False)):
        button(jury, "Change…").click()
        dialog.get_by_label("Answer", exact=True).fill(text)
        dialog.get_by_label("to every team").set_checked(to_all)
        button(dialog, "Send").click()
        expect(jury.locator("#clarifications")).to_contain_text(text)
        expect(team.locator("#overview")).to_contain_text(text)
        expect(other.locator("#clarifications")).to_contain_text(text if to_all else "has withdrawn")

    public = visit(None, f"/contests/{slug}/scoreboard")
    pass_time(stack, slug, 31)
    team.get_by_role("link", name="A. Sum").click()
    team.wait_for_url("**/problems/A")
    team.get_by_label("Source code").fill(WRONG.content.decode())
    team.get_by_label("Language").select_option("python")
    button(team, "Submit").click()
    expect(team.locator("#outcome h2")).to_have_text("Wrong answer")
    expect(public.locator("td.failed")).to_have_count(1)

    pass_time(stack, slug, 45)
    team.get_by_label("Source code").fill(RIGHT.content.decode())
    button(team, "Submit").click()
    expect(team.locator("#outcome h2")).to_have_text("Accepted")
    solve(student, slug, "A", WRONG)
    expect(public.locator("td.pending")).to_have_count(2)
    tab(team, "Scoreboard")
    expect(team.locator("#own .solved")).to_have_count(1)
    expect(team.locator("#rows .solved")).to_have_count(0)

    teacher.update_tests(slug, [3], TestChanges(time_limit_ms=2000), **at(teacher, slug))
    teacher.publish(slug, **at(teacher, slug))
    tab(jury, "Rejudges")
    button(jury, "Start a rejudge").click()
    expect(dialog).to_contain_text(f"A ({slug}): version 2, the newest.")
    button(dialog, "Start").click()
    jury.wait_for_url(re.compile(r"/rejudges/\d+"))
    expect(jury.locator("#rejudge")).to_contain_text(f"A ({slug}): version 2, the newest.")
    button(jury, "Apply").click()
    expect(jury.locator("#rejudge .tag")).to_have_text("Applied")
    expect(jury.locator("#rejudge")).to_contain_text("The contest had version 1 before.")
    assert teacher.get_contest(slug).problems[0].version == 2

    jury.goto(f"/submissions/{teacher.list_submissions(contest=slug)[-1].id}")
    button(jury, "Ignore…").click()
    button(dialog, "Save").click()
    expect(jury.get_by_text("Ignored")).to_be_visible()

    pass_time(stack, slug, 20)
    jury.goto(f"/contests/{slug}/scoreboard")
    jury.get_by_role("link", name="Reveal…").click()
    jury.wait_for_url(re.compile("public=yes"))
    button(jury, "Reveal the next").click()
    expect(public.locator("td.pending")).to_have_count(1)
    expect(public.locator(".solved")).to_have_count(0)
    button(jury, "Reveal the next").click()
    # The form takes the start in whole minutes, and the clock has gone on since.
    expect(public.locator("#rows tr").first).to_contain_text(re.compile(r"<i>Red</i>1(4[6-9])★ \1"))
    expect(public.get_by_text("Frozen", exact=True)).to_have_count(0)
    expect(button(jury, "Reveal the next")).to_have_count(0)


def test_the_jury_retries_a_judge_error_on_its_page(stack, teacher, student, visit, slug, tmp_path):
    def publish_checker(exit_code):
        checker = tmp_path / "checker.py"
        checker.write_text(f"raise SystemExit({exit_code})")
        stack.run("programs", "add", slug, "checker", str(checker), "--protocol", "kattis", DICAST_TOKEN=teacher.token)
        teacher.publish(slug, **at(teacher, slug))

    published(teacher, slug, SUM_TESTS)
    publish_checker(99)
    teacher.create_contest(slug, CONTEST_RULE_ICPC, 60, problems=[slug])
    teacher.add_participants(slug, [student.name])
    address = f"/submissions/{solve(student, slug, 'A').id}"
    team = visit(student, address)
    expect(team.get_by_role("heading", name="Judge error")).to_be_visible()
    expect(button(team, "Retry")).to_have_count(0)

    publish_checker(42)
    teacher.put_contest_problem(slug, "A", version="published")
    jury = visit(teacher, address)
    expect(jury.get_by_role("link", name="start a rejudge")).to_have_attribute("href", f"/contests/{slug}/rejudges")
    button(jury, "Retry").click()
    expect(jury.get_by_role("heading", name="Accepted")).to_be_visible()
    expect(button(jury, "Retry")).to_have_count(0)
