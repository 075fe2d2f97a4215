"""Teachers and admins look after people, and find them by name."""

from playwright.sync_api import expect

from dicast.v1.user_pb2 import ROLE_STUDENT, ROLE_TEACHER
from tests.pages.browsing import button
from tests.running import RIGHT, SUM_TESTS, published


def test_an_older_page_changes_only_what_was_changed_and_asks_before_ending_tokens(visit, admin, teacher, account):
    student = account(by=teacher)
    admin.update_user(student.name, display_name=f"Ann {student.name}x")
    page = visit(admin, f"/users?q={student.name}x")
    dialog = page.locator("dialog[open]")
    questions = []

    def save(agreeing):
        def answer(question):
            questions.append(question.message)
            question.accept() if agreeing else question.dismiss()

        page.once("dialog", answer)
        with page.expect_event("dialog"):
            button(dialog, "Save").click()

    teacher.update_user(student.name, disabled=True)
    button(page, "Edit…").click()
    dialog.get_by_label("Full name").fill(f"Anne {student.name}x")
    button(dialog, "Save").click()
    expect(page.locator("tbody")).to_contain_text("Anne")
    assert admin.get_user(student.name).disabled

    teacher.update_user(student.name, disabled=False)
    page.reload()
    button(page, "Edit…").click()
    dialog.get_by_label("Disabled").check()
    save(agreeing=False)
    expect(dialog.locator("form")).not_to_have_attribute("aria-busy", "true")
    assert "tokens end for good" in questions[0]
    assert not admin.get_user(student.name).disabled

    dialog.get_by_label("Disabled").uncheck()
    dialog.get_by_label("Role").select_option(str(ROLE_TEACHER))
    assert admin.get_user(student.name).role == ROLE_STUDENT
    save(agreeing=True)
    expect(page.locator("#toast")).to_contain_text("no password now")
    assert "password and tokens end" in questions[1]
    assert admin.get_user(student.name).role == ROLE_TEACHER


def test_a_problems_lists_show_full_names_and_find_them(visit, teacher, account, slug):
    published(teacher, slug, SUM_TESTS, public=True)
    for name in ("Οδυσσέας Παπάς", "Ann Lee"):
        student = account(by=teacher)
        teacher.update_user(student.name, display_name=name)
        student.wait(student.submit(slug, RIGHT).id)
    page = visit(teacher, "/library")
    for tab in ("results", "submissions"):
        page.goto(f"/library/problems/{slug}/{tab}")
        expect(page.locator("tbody tr")).to_have_count(2)
        page.get_by_label("Name or username").fill("ΠΑΠΑΣ")
        page.keyboard.press("Enter")
        expect(page.locator("tbody tr")).to_contain_text(["Οδυσσέας Παπάς"])
        expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody a").first.click()
    expect(page.locator(".facts")).to_contain_text("Οδυσσέας Παπάς")
