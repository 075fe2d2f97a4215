"""What every form promises: typed work stays, and a tab acts only as the person named on it."""

import pytest
from playwright.sync_api import expect

from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from tests.pages.browsing import button
from tests.running import SUM_TESTS, at, eventually, published
from tests.workbooks.making import published_task

CONTROLS = ":is(input:not([type=hidden], [type=file], [type=password], [data-transient]), select, textarea)[name]"
TYPE_EVERYWHERE = f"""(form) => {{
    for (const control of form.querySelectorAll("{CONTROLS}:enabled")) {{
        if (control.type === "checkbox") control.checked = !control.checked;
        else if (control.type === "radio") control.checked = !control.defaultChecked;
        else if (control.type === "datetime-local") control.value = "2031-02-03T04:05";
        else if (control.matches("select")) control.selectedIndex = control.length - 1;
        else control.value += "7";
        control.dispatchEvent(new Event("input", {{ bubbles: true }}));
    }}
}}"""
ALL_VALUES = """() => [...document.querySelectorAll("form[method=post]:not(dialog:not([open]) *)")]
    .flatMap((form) => [...new FormData(form)].filter(([, value]) => typeof value === "string"))"""
RELOAD_PARTS = "import(document.querySelector('script[type=module]').src).then((app) => app.reload())"
KEPT = "Object.entries(localStorage).filter(([name]) => name.startsWith('kept '))"


def answer_questions(page, accept=True):
    """Returns a list that gets the kind of each question that the page asks."""
    asked = []

    def answer(question):
        asked.append(question.type)
        question.accept() if accept else question.dismiss()

    page.on("dialog", answer)
    return asked


def sign_in(page, client):
    page.goto("/sign-in")
    page.get_by_label("Username").fill(client.name)
    page.get_by_label("Password").fill(client.password)
    button(page, "Sign in").click()
    page.wait_for_url("**/library")


@pytest.fixture
def pages_with_forms(teacher, student, account, slug):
    account(by=teacher)
    published(teacher, slug, SUM_TESTS, samples=[("0 3\n", "3\n")])
    published_task(teacher, f"{slug}-task")
    teacher.create_contest(slug, CONTEST_RULE_ICPC, 60, problems=[slug])
    teacher.add_participants(slug, [student.name])
    student.clarify(slug, "May n be 0?")
    teacher.update_draft(slug, title="A draft", **at(teacher, slug))
    paths = ["/library", "/users", "/account", "/contests", f"/library/problems/{slug}-task/rules"]
    paths += [f"/library/problems/{slug}{tab}" for tab in ("", "/statement", "/tests", "/grading", "/settings")]
    paths += [f"/contests/{slug}/{tab}" for tab in ("settings", "teams", "clarifications", "rejudges")]
    return paths


def check_that_it_stays(page, where):
    typed = page.evaluate(ALL_VALUES)
    page.evaluate(RELOAD_PARTS)
    assert page.evaluate(ALL_VALUES) == typed, where
    page.reload()
    expect(page.locator(".restored").first, where).to_be_visible()
    eventually(lambda: page.evaluate(ALL_VALUES) == typed)


def test_what_is_typed_in_any_form_stays_until_it_is_discarded(visit, teacher, pages_with_forms):
    page = visit(teacher, "/library", timezone_id="Asia/Kolkata")
    asked = answer_questions(page)
    checked = 0
    for path in pages_with_forms:
        page.goto(path)
        with_fields = page.locator(f"dialog:has({CONTROLS})").evaluate_all("all => all.map((each) => each.id)")
        for name in with_fields:
            opener = page.locator(f"[data-open='{name}']:visible")
            if not opener.count():
                continue
            opener.first.click()
            page.locator("dialog[open] form").evaluate(TYPE_EVERYWHERE)
            check_that_it_stays(page, f"{path}#{name}")
            page.keyboard.press("Escape")
            expect(page.locator("dialog[open]")).to_have_count(0)
            page.wait_for_function(f"() => !{KEPT}.length")
            assert asked == ["beforeunload", "confirm"], f"{path}#{name}"
            asked.clear()
            checked += 1

        forms = page.locator(f"form[method=post]:not(dialog *):has({CONTROLS})").all()
        for form in forms:
            form.evaluate(TYPE_EVERYWHERE)
        if forms:
            page.locator("h1").first.click()  # a browser asks only someone who has used the page
            check_that_it_stays(page, path)
            assert asked == ["beforeunload"], path
            while page.evaluate(f"{KEPT}.length"):
                with page.expect_navigation():
                    button(page, "Discard it").first.click()
            asked.clear()
            checked += len(forms)
    assert checked >= 25


def test_kept_work_outlives_its_tab_and_a_sign_out_and_nobody_else_can_read_it(visit, account, problem):
    first, second = account(), account()
    page = visit(None, "/sign-in")
    sign_in(page, first)
    page.goto(f"/library/problems/{problem}")
    page.get_by_label("Source code").fill("print('my secret idea')")
    page.wait_for_function(f"() => {KEPT}.length")
    page.close()

    page = page.context.new_page()
    answer_questions(page)
    page.goto("/library")
    button(page, "Sign out").click()
    page.wait_for_url("**/sign-in")
    sign_in(page, second)
    page.goto(f"/library/problems/{problem}")
    [(_, record)] = page.evaluate(KEPT)
    assert "secret" not in record + page.evaluate("(text) => atob(text)", record.split()[1])
    expect(page.get_by_label("Source code")).to_have_value("")
    assert first.get_user(with_browser_key=True).browser_key not in page.content()

    sign_in(page, first)
    page.goto(f"/library/problems/{problem}")
    expect(page.get_by_label("Source code")).to_have_value("print('my secret idea')")


def test_two_tabs_with_one_form_each_keep_their_own_work(visit, student, problem):
    path = f"/library/problems/{problem}"
    first = visit(student, path)
    second = first.context.new_page()
    second.goto(path)
    for count, (tab, code) in enumerate([(first, "one way"), (second, "another way")], 1):
        answer_questions(tab)
        tab.get_by_label("Source code").fill(code)
        tab.wait_for_function(f"() => {KEPT}.length === {count}")
    first.reload()
    expect(first.get_by_label("Source code")).to_have_value("one way")
    first.close()
    second.close()

    later = first.context.new_page()
    later.goto(path)
    source = later.get_by_label("Source code")
    expect(source).to_have_value("another way")
    button(later, "Show that one").click()
    expect(source).to_have_value("one way")
    button(later, "Discard it").click()
    expect(source).to_have_value("another way")
    expect(button(later, "Show that one")).to_have_count(0)


def test_only_an_account_itself_gets_its_browser_key(admin, student):
    assert len(student.get_user(with_browser_key=True).browser_key) == 24
    assert student.get_user().browser_key == ""
    assert admin.get_user(student.name, with_browser_key=True).browser_key == ""


def test_a_tab_does_nothing_as_someone_who_signed_in_later(visit, account, problem):
    first, second = account(), account()
    old_tab = visit(first, f"/library/problems/{problem}", expecting=[403])
    old_tab.get_by_label("Language").select_option("python")
    old_tab.get_by_label("Source code").fill("print(3)")
    new_tab = old_tab.context.new_page()
    sign_in(new_tab, second)

    expect(old_tab.get_by_text(f"{first.name} is no longer signed in on this browser")).to_be_visible()
    button(old_tab, "Submit").click()
    expect(old_tab.locator("#solve .refusal")).to_contain_text(f"This tab belongs to {first.name}")
    assert second.list_submissions() == []

    sign_in(new_tab, first)
    button(old_tab, "Submit").click()
    expect(old_tab.locator("#outcome")).to_contain_text("Wrong answer")
    assert len(first.list_submissions()) == 1


@pytest.mark.parametrize("path", ["/v1/users/me", "/library", "/submissions/1/events"])
def test_no_kind_of_request_serves_another_users_tab(http, student, path):
    reply = http.get(path, params={"tab_user": "someone"}, headers={"Authorization": f"Bearer {student.token}"})
    assert reply.status_code == 403
    assert "This tab belongs to someone" in reply.text
