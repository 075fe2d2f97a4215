"""The jury's pages, with a colleague at work too."""

from playwright.sync_api import expect

from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_RUNTIME_ERROR
from dicast.v1.user_pb2 import ROLE_STUDENT, ROLE_TEACHER
from tests.contests.playing import WRONG, from_now, solve
from tests.pages.browsing import button, upload
from tests.pages.questions import answer
from tests.running import SUM_TESTS, at, published, python


def test_settings_outlast_other_changes_and_ask_before_they_open_the_problems(teacher, visit, slug):
    published(teacher, slug, SUM_TESTS, title="Sum")
    teacher.create_contest(slug, CONTEST_RULE_ICPC, 300, start_time=from_now(days=1))
    page = visit(teacher, f"/contests/{slug}/settings", expecting=[409], timezone_id="UTC")
    dialog = page.get_by_role("dialog")
    past = from_now(minutes=-10).replace(second=0, microsecond=0)
    page.get_by_label("Start", exact=False).first.fill(f"{past:%Y-%m-%dT%H:%M}")
    button(page, "Add problem").click()
    dialog.get_by_label("Search for a problem").fill(slug)
    expect(dialog.locator("option:checked")).to_have_text(f"Sum ({slug})")
    teacher.put_contest_problem(slug, slug, label="Z")
    button(dialog, "Add").click()
    expect(dialog).to_contain_text("is in the contest already, as Z")
    teacher.remove_contest_problem(slug, slug)
    button(dialog, "Add").click()
    expect(page.locator("#toast")).to_contain_text("Added Sum as problem A")
    expect(page.locator(f"#add-problem option[value='{slug}']")).to_have_count(0)

    teacher.update_draft(slug, title="Sums", **at(teacher, slug))
    teacher.publish(slug, **at(teacher, slug))
    button(page, "Edit A").click()
    dialog.get_by_label("Label").fill("B")
    teacher.put_contest_problem(slug, slug, version=2)
    button(dialog, "Save").click()
    expect(page.locator("#toast")).to_have_text("Sums is now problem B.")

    teacher.update_contest(slug, title="Theirs")
    save = button(page.locator("#settings"), "Save")
    assert "secret problems" in answer(save, agree=False)
    assert teacher.get_contest(slug).start_time.seconds > past.timestamp()
    answer(save)
    expect(page.locator("#toast")).to_contain_text("The start is now")
    saved = teacher.get_contest(slug)
    assert (saved.start_time.seconds, saved.title, saved.problems[0].version) == (past.timestamp(), "Theirs", 2)


def test_a_juror_sees_a_colleagues_answer_and_ruling_and_chooses(teacher, student, account, visit, slug):
    published(teacher, slug, SUM_TESTS)
    colleague = account(ROLE_TEACHER)
    teacher.create_contest(slug, CONTEST_RULE_ICPC, 300, problems=[slug])
    teacher.add_juror(slug, colleague.name)
    teacher.add_participants(slug, [student.name], team="Red", organization="Nrth")
    asked = student.clarify(slug, "Can N be 0?").id
    team = visit(student, f"/contests/{slug}")
    page = visit(teacher, f"/contests/{slug}/clarifications")
    dialog = page.get_by_role("dialog")
    button(page, "Answer…").click()
    dialog.get_by_label("Answer", exact=True).fill("Look at your loop.")
    colleague.answer(slug, asked, "Never.", to_all=True)
    button(dialog, "Send").click()
    expect(dialog.locator(".clash")).to_contain_text("Never.")
    button(dialog, "Keep mine").click()
    button(dialog, "Send").click()
    expect(team.locator("#overview")).to_contain_text("Look at your loop.")
    expect(team.locator("#overview")).to_contain_text("This holds now:")
    assert not teacher.get_clarification(slug, asked).to_all
    button(page, "Withdraw…").click()
    dialog.get_by_label("Reason").fill("That was for another team.")
    button(dialog, "Withdraw").click()
    expect(team.locator("#overview")).to_contain_text("That was for another team.")
    expect(team.locator("#overview")).not_to_contain_text("Look at your loop.")

    page.goto(f"/contests/{slug}/teams")
    button(page, "Import a list").click()
    rows = f"user,team,organization\n{student.name},Red,North\n{slug}-1,Blue,West"
    page.set_input_files("[name=roster]", upload("teams.csv", rows.encode()))
    button(dialog, "Import").click()
    expect(page.locator("#secrets")).to_contain_text("1 new team: Blue.")
    expect(page.locator("#secrets")).to_contain_text("Red, from Nrth to North")

    sent = solve(student, slug, "A", WRONG).id
    solve(teacher, slug, "A")
    page.on("dialog", lambda question: question.accept())
    page.goto(f"/contests/{slug}/submissions")
    page.get_by_label("Search for a team").fill("nort")
    page.keyboard.press("Enter")
    expect(page.locator("#list tbody tr")).to_have_count(1)
    expect(page.locator("#list tbody tr")).to_contain_text("Red")
    page.get_by_role("link", name=f"#{sent}").click()
    page.wait_for_url(f"/submissions/{sent}")
    button(page, "Override…").click()
    dialog.get_by_label("Verdict").select_option(label="Runtime error")
    colleague.override_submission(sent, VERDICT_ACCEPTED, reason="Test 2 is wrong")
    button(dialog, "Save").click()
    expect(dialog.locator(".clash")).to_contain_text("Test 2 is wrong")
    assert student.get_submission(sent).judging.verdict == VERDICT_ACCEPTED
    button(dialog, "Keep mine").click()
    button(dialog, "Save").click()
    expect(page.locator("#toast")).to_have_text("It now has Runtime error and 0 points.")
    assert student.get_submission(sent).judging.verdict == VERDICT_RUNTIME_ERROR
    colleague.ignore_submission(sent)
    expect(button(page, "Count it again…")).to_be_visible()

    rejudge = teacher.create_rejudge(contest=slug).id
    page.goto(f"/rejudges/{rejudge}")
    expect(button(page, "Apply")).to_be_enabled()
    expect(page.get_by_role("timer")).to_contain_text("Ends in")
    colleague.discard_rejudge(rejudge)
    expect(page.locator("#rejudge .tag")).to_have_text("Discarded")

    teacher.create_user(f"{slug}-2", ROLE_STUDENT, display_name="Ольга Иванова")
    page.goto(f"/contests/{slug}/teams")
    button(page, "Add participants").click()
    dialog.get_by_label("Usernames").fill(f"{student.name}, иван")
    button(dialog, f"Ольга Иванова ({slug}-2)").click()
    expect(dialog.get_by_label("Usernames")).to_have_value(f"{student.name} {slug}-2 ")


def test_an_admin_picks_a_juror_and_the_jurys_pages_follow_changes(admin, teacher, student, account, visit, slug):
    published(admin, slug, [("1 2\n", "3\n")])
    admin.create_contest(slug, CONTEST_RULE_ICPC, 300, problems=[slug])
    disabled = account(ROLE_TEACHER)
    admin.update_user(disabled.name, disabled=True)
    page = visit(admin, f"/contests/{slug}/settings")
    page.clock.install()
    chooser = page.get_by_label("Another juror")
    offered = chooser.locator("option").evaluate_all("(all) => all.map((each) => each.value)")
    assert set(offered) & {"admin", teacher.name, student.name, disabled.name} == {teacher.name}
    chooser.select_option(teacher.name)
    answer(button(page, "Add to the jury"))
    expect(page.locator("#toast")).to_have_text(f"Put {teacher.name} on the jury.")
    expect(chooser.locator(f"option[value='{teacher.name}']")).to_have_count(0)

    def expect_to_follow(tab, change, words):
        page.goto(f"/contests/{slug}/{tab}")
        expect(page.locator("main")).not_to_contain_text(words)
        change()
        page.clock.run_for(5000)
        expect(page.locator("main")).to_contain_text(words)

    page.route("**/events?*", lambda _: None)  # or the contest's stream could be what refreshes a page
    expect_to_follow("teams", lambda: teacher.add_participants(slug, [student.name], team="Scarlet"), "Scarlet")
    expect_to_follow("record", lambda: teacher.update_contest(slug, title="Renamed"), "Renamed")
    for source in (python("print(4)"), python("print(3)"), python("print(5)")):
        solve(student, slug, "A", source)
    admin.update_test(slug, 1, output=b"4\n", **at(admin, slug))
    admin.publish(slug, **at(admin, slug))
    expect_to_follow("rejudges", lambda: admin.create_rejudge("A", contest=slug, version=2), "by admin")

    [rejudge] = admin.list_rejudges(contest=slug)
    admin.wait_for_rejudge(rejudge.id)
    page.goto(f"/rejudges/{rejudge.id}")
    assert answer(button(page, "Apply")).startswith("Change 2 results at once?")
    expect(page.locator("#toast")).to_have_text("Applied the rejudge, with 2 changed results.")

    page.goto(f"/contests/{slug}/settings")
    button(page, f"Remove {teacher.name}").click()
    expect(page.locator("#toast")).to_have_text(f"Took {teacher.name} off the jury.")
    assert admin.get_contest(slug).jury == ["admin"]
