import base64
import os
import re
import signal

import pytest
from playwright.sync_api import expect

from dicast.v1.problem_pb2 import FEEDBACK_VERDICTS
from dicast.v1.user_pb2 import ROLE_TEACHER
from tests.holding import GATED_TIME_LIMIT_MS, Gate, frozen
from tests.pages.browsing import button, upload
from tests.pages.questions import answer
from tests.running import RIGHT, SUM_TESTS, at, eventually, published, python, zip_of

PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def toast(page, words):
    expect(page.locator("#toast")).to_contain_text(words)


def test_a_teacher_builds_publishes_and_revises_a_problem(visit, teacher, student, slug):
    page = visit(teacher, "/library?show=mine")
    button(page, "Create a problem").click()
    page.get_by_label("Title").fill(f"Súm {slug}")
    button(page, "Create").click()
    expect(page).to_have_url(re.compile(f"/library/problems/sum-{slug}$"))
    expect(button(page, "Publish…")).to_be_disabled()

    link(page, "Edit the statement").click()
    page.get_by_label("Statement").fill("\nAdd $a + b$.\n\n")
    page.set_input_files("[name=image]", upload("a dot.gif", PIXEL))
    expect(page.locator("#preview math")).to_have_text("a+b")
    expect(page.locator("#preview img")).to_have_js_property("naturalWidth", 1)
    for test_input, output in (("\n1 1", "2"), ("2 2", "4")):
        button(page, "Add sample").click()
        page.locator("[name^=sample_input]").last.fill(test_input)
        page.locator("[name^=sample_output]").last.fill(output)
    button(page, "Move up").last.click()
    button(page, "Save to the draft").click()
    toast(page, "Saved in the draft")
    draft = teacher.get_version(f"sum-{slug}")
    assert (draft.statement, [each.input for each in draft.samples]) == (
        "\nAdd $a + b$.\n\n![](a-dot.gif)",
        ["2 2", "\n1 1"],
    )

    link(page, "Manage tests").click()
    button(page, "Upload ZIP").click()
    page.set_input_files("[name=archive]", upload("t.zip", zip_of({"1.in": "5 5", "1.out": "10"})))
    button(page, "Check ZIP").click()
    button(page, "Import 1 test").click()
    toast(page, "Imported 1 test")
    link(page, "Open the problem to publish").click()
    page.get_by_label("Language").select_option("python")
    page.get_by_label("Source code").fill("print(sum(map(int, open(0).read().split())))")
    button(page, "Submit").click()
    expect(page.locator("#outcome header").first).to_contain_text(
        re.compile(r"Accepted\s+1 / 1 points\s+Test run of the draft")
    )
    button(page, "Publish…").click()
    page.get_by_label("Everyone who is signed in").check()
    button(page, "Publish").click()
    toast(page, "Published version 1")
    expect(visit(student, f"/library/problems/sum-{slug}").locator("article img")).to_have_js_property(
        "naturalWidth", 1
    )

    link(page, "Edit the statement").click()
    expect(page.get_by_label("Statement")).to_have_value(draft.statement)
    page.get_by_label("Time limit").fill("2")
    button(page, "Save to the draft").click()
    expect(page.locator("aside .changes").first).to_have_text("Time limit 1 s → 2 s")
    button(page, "Publish…").click()
    button(page, "Publish").click()
    toast(page, "Published version 2")
    link(page, "Versions").click()
    button(page, "Start a draft from this").click()
    toast(page, "copy of version 1")
    button(page, "Discard…").click()
    expect(page.locator("dialog[open]")).to_contain_text("Time limit 2 s → 1 s")
    button(page, "Discard the draft").click()
    toast(page, "Discarded")
    link(page, "Library").click()
    page.get_by_role("searchbox").fill(f"SÚM {slug}")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_contain_text(["Public · v2"])


def test_an_old_page_does_not_undo_a_colleagues_settings(visit, teacher, slug):
    published(teacher, slug, SUM_TESTS, public=True)
    teacher.update_draft(slug, title="Next", **at(teacher, slug))
    publishing, settings = (visit(teacher, f"/library/problems/{slug}{tab}") for tab in ("", "/settings"))
    teacher.update_problem(slug, feedback=FEEDBACK_VERDICTS)
    settings.get_by_label("Only its editors").check()
    button(settings, "Save").click()
    expect(settings.get_by_label("Verdicts only")).to_be_checked()
    button(publishing, "Publish…").click()
    button(publishing, "Publish").click()
    toast(publishing, "Published version 2, for its editors only")
    assert teacher.get_problem(slug).feedback == FEEDBACK_VERDICTS


def test_neither_back_nor_an_image_gets_old_text_past_the_conflict_check(visit, teacher, slug):
    teacher.create_problem(slug)
    page = visit(teacher, f"/library/problems/{slug}/statement", expecting=[409])
    page.get_by_label("Statement").fill("first")
    button(page, "Save to the draft").click()
    toast(page, "Saved")
    teacher.update_draft(slug, statement="theirs", **at(teacher, slug))
    page.go_back()
    expect(page.locator("#preview")).to_have_text("theirs")
    expect(page.get_by_label("Statement")).to_have_value("theirs")
    teacher.update_draft(slug, statement="theirs again", **at(teacher, slug))
    page.get_by_label("Statement").focus()  # so that the image goes into the line that they changed
    page.set_input_files("[name=image]", upload("a.gif", PIXEL))
    toast(page, "Added a.gif")
    button(page, "Save to the draft").click()
    expect(page.locator(".clash")).to_contain_text("theirs again")
    assert teacher.get_version(slug).statement == "theirs again"


def test_settings_and_editors(visit, account, teacher, slug):
    colleague = account(ROLE_TEACHER)
    teacher.create_problem(slug)
    page = visit(teacher, f"/library/problems/{slug}/settings")
    page.get_by_label("Verdicts only").check()
    button(page, "Save").click()
    toast(page, "Saved")
    page.get_by_label("Another editor").fill(colleague.name)
    button(page, "Add editor").click()
    button(page, "Make owner…").click()
    button(page, "Make owner").click()
    expect(page.locator("main")).to_contain_text("The owner or an admin chooses")
    button(page, "Archive this problem").click()
    expect(button(page, "Bring it back")).to_be_visible()
    problem = teacher.get_problem(slug)
    assert (problem.feedback, problem.owner, problem.archived, problem.public) == (
        FEEDBACK_VERDICTS,
        colleague.name,
        True,
        False,
    )


def test_a_student_signs_in_tries_submits_and_reads_the_result(visit, teacher, student, slug):
    published(teacher, slug, SUM_TESTS, samples=[("0 3\n", "3\n")], public=True)
    page = visit(None, f"/library/problems/{slug}", expecting=[400], permissions=["clipboard-read", "clipboard-write"])
    page.get_by_label("Username").fill(student.name)
    for password in ("wrong", student.password):
        page.get_by_label("Password").fill(password)
        with page.expect_response("**/sign-in"):
            page.keyboard.press("Enter")
    button(page, "Copy the input of sample 1").click()
    expect(page.locator("[data-copy]").first).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "0 3\n"

    page.set_input_files("#source-file", upload("mine.py", b"\nprint(input()[-1] + ' ')\r\n"))
    expect(page.get_by_label("Language")).to_have_value("python")
    button(page, "Run samples").click()
    expect(page.locator("#outcome header")).to_contain_text(re.compile(r"Accepted\s+Run on the samples"))
    page.get_by_text("My own input", exact=True).click()
    page.get_by_role("textbox", name="My own input").fill("xyz")
    button(page, "Run on my input").click()
    expect(page.locator("#outcome .detail pre")).to_have_text("z")
    button(page, "Submit").dblclick(delay=60)
    expect(page.locator("aside li")).to_contain_text(["Wrong answer"])
    [submission] = student.list_submissions()
    assert student.get_submission(submission.id).source.content == b"\nprint(input()[-1] + ' ')\n"

    page.reload()
    expect(page.get_by_label("Language")).to_have_value("python")
    page.locator("aside li a").click()
    page.go_back()
    expect(page.locator("#outcome h2")).to_have_text("Wrong answer")
    page.go_forward()
    expect(page.locator(".detail mark")).to_have_text(["3", "2"])
    expect(page.locator(".detail .differs").last).to_have_text("2·")
    expect(page.locator("#source .nb").first).to_have_text("print")
    teacher.update_problem(slug, feedback=FEEDBACK_VERDICTS)
    page.reload()
    expect(page.locator("tbody").get_by_role("button")).to_have_text(["Sample 1"])
    expect(page.get_by_text("Not shown")).to_have_count(3)
    [cookie] = page.context.cookies(page.url)
    button(page, "Sign out").click()
    expect(page).to_have_url(re.compile("/sign-in$"))
    page.context.add_cookies([cookie])
    page.goto("/library")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")


@pytest.mark.parametrize("victim", ["gateway", "catalog"])
def test_results_arrive_test_by_test_and_resume_after_an_outage(visit, stack, admin, student, slug, victim):
    published(admin, slug, [("", "")] * 3, public=True, time_limit_ms=GATED_TIME_LIMIT_MS)
    page = visit(student, "/account", expecting=["net::ERR"])  # a first visit is slow, and a gate holds only so long
    gate = Gate()
    submission = student.submit(slug, python(gate.code))
    page.goto(f"/submissions/{submission.id}")
    expect(page.locator("h2").first).to_have_text("Running")
    gate.let_one_through()
    expect(page.locator("tbody tr")).to_have_count(1)
    with frozen(stack.process.pid):  # which would start the victim again
        os.kill(stack.pid_of(victim), signal.SIGKILL)
        expect(page.locator("#stale")).to_contain_text("Not updated since")
        if victim == "catalog":
            expect(visit(student, "/library", expecting=[503]).locator("main")).to_contain_text(
                "catalog is not answering"
            )
        gate.let_one_through()
    gate.let_one_through()
    expect(page.locator("header", has_text="points")).to_contain_text("3 / 3", timeout=60_000)
    expect(page.locator("#stale")).to_be_empty()
    eventually(lambda: stack.run("user", "show").returncode == 0)
    admin.get_user()


def test_a_teacher_sees_how_the_class_did(visit, account, teacher, slug):
    published(teacher, slug, SUM_TESTS, public=True)
    students = [account() for _ in range(3)]
    for student, source in zip(students, (RIGHT, python("print(3)"), python("print(30)")), strict=True):
        student.wait(student.submit(slug, source).id)
    page = visit(teacher, f"/library/problems/{slug}/results")
    expect(page.locator(".chart > *")).to_have_text(["Test 3", "2", "Test 1", "1", "Test 2", "1"])
    expect(page.locator("tbody tr", has=link(page, students[0].name))).to_contain_text("3 / 3")
    with page.expect_download() as download:
        link(page, "Download CSV").click()
    assert download.value.path().read_text().count("\n") == 4
    page.get_by_role("navigation", name="Problem").get_by_text("Submissions").click()
    page.get_by_label("Verdict").select_option(label="Wrong answer")
    page.get_by_label("Username").fill(students[1].name)
    button(page, "Filter").click()
    expect(page.locator("tbody tr")).to_have_count(1)


def test_a_teacher_imports_a_class_and_looks_after_accounts(visit, stack, teacher, slug):
    page = visit(teacher, "/users", expecting=[400])
    button(page, "Import a roster").click()
    page.set_input_files("[name=roster]", upload("c.csv", b"username\nno good\n"))
    button(page, "Import").click()
    expect(page.locator("dialog[open]").get_by_role("alert")).to_contain_text("Line 2")
    page.set_input_files("[name=roster]", upload("c.csv", f"username,name\n{slug}-s,Één\n".encode()))
    button(page, "Import").click()
    with page.expect_download() as download:
        button(page, "Download CSV").click()
    password = page.locator("#secrets code").text_content()
    assert download.value.path().read_text("utf-8-sig").splitlines()[1] == f"{slug}-s,Één,{password}"
    assert teacher.sign_in(f"{slug}-s", password).secret
    button(page, "Done").click()
    button(page, "Reset password…").click()
    button(page, "Reset password").click()
    expect(page.locator("#secrets code")).not_to_have_text(password)
    assert "cannot be shown again" in answer(button(page, "Done"))
    button(page, "Edit…").click()
    page.get_by_role("checkbox", name="Disabled").check()
    answer(button(page, "Save"))
    expect(page.locator("#users tbody")).to_contain_text(re.compile(r"Één.*Disabled", re.DOTALL))

    link(page, teacher.name).click()
    for label, value in (
        ("Current password", teacher.password),
        ("New password", "long enough"),
        ("Repeat it", "long enough"),
    ):
        page.get_by_label(label).fill(value)
    button(page, "Change password").click()
    toast(page, "Changed your password")
    button(page, "New token").click()
    button(page, "Create").click()
    with stack.client(page.locator("#secrets pre").text_content()) as client:
        assert client.get_user().name == teacher.name
    button(page, "Copy").click()
    button(page, "Done").click()
    page.once("dialog", lambda question: question.accept())
    button(page, "Revoke").click()
    toast(page, "Revoked")
    assert len(teacher.list_tokens()) == 1


def test_the_admins_link_signs_in_once(visit, stack):
    address = stack.run("user", "link", "admin").stdout.strip()
    expect(visit(None, address).locator("main")).to_contain_text("This account has no password yet")
    expect(visit(None, address).locator("main")).to_contain_text("This link was used already")
