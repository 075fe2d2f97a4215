"""What every form promises: it acts once, the page finds out what happened to it, and Cancel cancels."""

import itertools
import re
from collections.abc import Callable
from typing import NamedTuple

import pytest
from playwright.sync_api import expect

from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from tests.pages.bad_link import CATALOG_SILENT, PROXY_PAGE, bad_link
from tests.pages.browsing import button, in_both_browsers, upload
from tests.running import SUM_TESTS, published, zip_of
from tests.testfiles.packages.making import LEGACY
from tests.workbooks.making import BUDGET, published_task

CONFIRMED = "The reply was lost, but dicast confirms that this was done."
FAILED_REQUESTS = ["ERR_EMPTY_RESPONSE", "ERR_CONNECTION", 404, 409, 503, 504]


@pytest.fixture
def link(stack):
    with bad_link(stack.url) as running:
        yield running


@pytest.fixture
def page(visit, link, teacher):
    """The teacher's browser, behind the bad link."""
    opened = visit(None, "about:blank", expecting=FAILED_REQUESTS)
    opened.context.add_cookies([{"name": f"dicast-{link.server_address[1]}", "value": teacher.token, "url": link.url}])
    opened.on("dialog", lambda question: question.accept())
    return opened


class Creating(NamedTuple):
    path: str
    opener: str
    """The id of its dialog, or else a selector of the form."""
    fields: dict[str, object]
    count: Callable[[], int]
    shows: str = ""
    """A selector of what a success shows."""
    checks_first: bool = False


def creating_forms(teacher, slug):
    def version():
        return teacher.get_version(slug)

    def count_of(listing, *arguments):
        return lambda: len(listing(*arguments))

    problem = f"/library/problems/{slug}"
    task = f"/library/problems/{slug}-task"
    contest = f"/contests/{slug}"
    archive = upload("tests.zip", zip_of({"1.in": "7 1\n", "1.out": "8\n"}))
    source = upload("model.py", b"print(3)")
    secret = "#secrets[open] [data-secret]"
    result = "#outcome h2"
    problems = count_of(lambda: teacher.list_problems(editable=True))
    users = count_of(teacher.list_users)
    return [
        Creating(problem, "#solve", {"language": "python", "source": "1"}, count_of(teacher.list_submissions), result),
        Creating(task, "#hand-in", {"source": BUDGET}, count_of(teacher.list_submissions), result),
        Creating(f"{problem}/record", "rejudge", {}, count_of(teacher.list_rejudges, slug), "h1:has-text('Rejudge')"),
        Creating(f"{problem}/tests", "add", {"input_text": "1", "output_text": "2"}, lambda: len(version().tests)),
        Creating(f"{problem}/tests", "zip", {"archive": archive}, lambda: len(version().tests), checks_first=True),
        Creating(f"{problem}/grading", "add-group", {"name": "Small", "points": "5"}, lambda: len(version().groups)),
        Creating(f"{problem}/grading", "program", {"source": source}, lambda: len(version().programs)),
        Creating(f"{problem}/grading", "attach", {"attachment": source}, lambda: len(version().attachments)),
        Creating(
            f"{task}/rules", "rule", {"cell": "A1", "value": "1"}, lambda: len(teacher.list_rules(f"{slug}-task").rules)
        ),
        Creating("/library", "create", {"title": f"Сумма {slug}"}, problems, f"a[href*='/summa-{slug}/']"),
        Creating(
            "/library",
            "package",
            {"package": upload(f"Ёж {slug}.zip", zip_of(LEGACY))},
            problems,
            f"a[href*='/yozh-{slug}/']",
            checks_first=True,
        ),
        Creating(
            "/contests",
            "create",
            {"title": f"{slug} of the all-island programming olympiad for schools"},
            count_of(teacher.list_contests),
            f"a[href$='/{slug}-of-the-all-island/teams']",
        ),
        Creating(
            f"{contest}/clarifications",
            "form[action$='/clarifications']",
            {"text": "Lunch"},
            count_of(teacher.list_clarifications, slug),
        ),
        Creating(f"{contest}/teams", "roster", {"roster": upload("a.csv", f"user\n{slug}-t".encode())}, users, secret),
        Creating("/users", "roster", {"roster": upload("b.csv", f"user\n{slug}-r".encode())}, users, secret),
        Creating("/users", "add-user", {"name": f"{slug}-u"}, users, secret),
        Creating("/account", "new-token", {}, count_of(teacher.list_tokens), secret),
    ]


def fill_in(page, opener, fields):
    """Returns the form's own button."""
    if re.fullmatch(r"[\w-]+", opener):
        page.locator(f":is([data-open='{opener}'], [data-{opener}]):visible").first.click()
        opener = f"#{opener} form"
    for name, value in fields.items():
        control = page.locator(f"{opener} [name='{name}']")
        if not isinstance(value, str):
            control.set_input_files(value)
        elif control.evaluate("each => each.matches('select')"):
            control.select_option(value)
        else:
            control.fill(value)
    return page.locator(f"{opener} button.primary")


def check_first(page, submit):
    """Returns the button of the report that the check opens."""
    submit.click()
    return page.locator("dialog[id$=report][open] button.primary")


def test_every_form_that_creates_does_so_once_when_its_reply_is_lost(page, link, teacher, slug):
    published(teacher, slug, SUM_TESTS)
    published_task(teacher, f"{slug}-task")
    teacher.create_contest(slug, CONTEST_RULE_ICPC, 60)
    for form, instead in zip(creating_forms(teacher, slug), itertools.cycle([b"", PROXY_PAGE, CATALOG_SILENT])):
        where = f"{form.path} {form.opener}"
        before = form.count()
        page.goto(link.url + form.path)
        submit = fill_in(page, form.opener, form.fields)
        if form.checks_first:
            submit = check_first(page, submit)
            expect(submit).to_be_visible()
        link.lose_replies(instead)
        submit.click()
        expect(page.locator("#toast"), where).to_have_text(CONFIRMED)
        assert form.count() == before + 1, where
        expect(page.locator("dialog[open]:not(#secrets)"), where).to_have_count(0)
        expect(page.locator(form.shows or "main").first, where).to_be_visible()
        if form.path.endswith(("/users", "/teams")):
            teacher.sign_in(page.locator("#secrets td").first.inner_text(), page.locator(form.shows).inner_text())


def test_a_browsers_own_second_try_is_not_taken_for_a_colleagues_change(page, link, teacher, slug):
    published_task(teacher, slug)
    before = len(teacher.list_rules(slug).rules)
    page.goto(f"{link.url}/library/problems/{slug}/rules")
    page.once("dialog", lambda _: link.lose_replies(only_one=True))
    button(page, "Remove Rule 1").click()
    expect(page.locator("#toast")).to_have_text(CONFIRMED)
    assert len(teacher.list_rules(slug).rules) == before - 1


def test_while_nothing_answers_the_page_does_not_guess_and_pressing_again_is_safe(page, link, teacher, slug):
    teacher.create_problem(slug)
    page.goto(f"{link.url}/library/problems/{slug}/tests")
    refusal = page.locator("#add .refusal")

    def add_into_silence(text):
        link.lose_replies(PROXY_PAGE)
        link.refuses_settling = True
        submit = fill_in(page, "add", {"input_text": text})
        submit.click()
        expect(refusal).to_contain_text("It is not known yet whether this was done.")
        return submit

    submit = add_into_silence("1")
    page.fill("#add [name=input_text]", "edited")
    submit.click()
    link.refuses_settling = False
    expect(refusal).to_have_text("What you sent was done, but what you changed after that is not saved.")
    expect(page.locator("#add [name=input_text]")).to_have_value("edited")
    button(page.locator("#add"), "Cancel").click()

    add_into_silence("2")
    page.reload()
    link.refuses_settling = False
    expect(page.locator("#toast")).to_have_text("What you last sent from this page was done.")
    expect(page.locator("dialog[open]")).to_have_count(0)
    assert len(teacher.list_tests(slug).tests) == 2

    teacher.update_problem(slug, archived=True)
    link.lose_replies(PROXY_PAGE)
    fill_in(page, "add", {"input_text": "3"}).click()
    expect(refusal).to_contain_text("nothing was changed")


@in_both_browsers
def test_cancel_cancels_a_request_that_is_under_way_or_says_that_it_was_too_late(page, link, teacher, slug):
    def cancel_while_held(submit):
        link.hold_forms()
        submit.click()
        assert link.form_arrived.wait(15)
        button(submit.locator(".."), "Cancel").click()
        expect(page.locator("#toast")).to_have_text("Cancelled. Nothing was changed.")
        link.passes_forms.set()
        assert link.form_answered.wait(15)

    package = {
        "package": upload(f"{slug}.zip", zip_of(LEGACY | {"data/secret/9.in": "1 2\r\n", "data/secret/9.ans": "3"}))
    }
    page.goto(f"{link.url}/library?show=mine")
    cancel_while_held(fill_in(page, "package", package))
    expect(page.locator("dialog[open]")).to_have_count(0)

    page.reload()
    submit = check_first(page, fill_in(page, "package", package))
    expect(page.locator("h3:text('Imported with changes') + ul")).to_contain_text("9.in")
    cancel_while_held(submit)
    assert not teacher.list_problems(editable=True)

    submit = check_first(page, page.locator("#package button.primary"))
    expect(submit).to_be_visible()
    link.lose_replies(PROXY_PAGE)
    link.refuses_settling = True
    submit.click()
    expect(page.locator("#package-report .refusal")).to_contain_text("not known yet")
    button(page.locator("#package-report"), "Cancel").click()
    link.refuses_settling = False
    expect(page.locator("#toast")).to_have_text("It was too late to cancel: this was done already.")
    expect(page.locator(f"a[href$='/{slug}']")).to_have_count(1)


def test_many_passwords_are_reset_together_and_close_only_once_they_are_safe(visit, teacher, slug):
    names = [f"{slug}-{'long' * 10}-a", f"{slug}-b", f"{slug}-other"]
    teacher.import_roster("\n".join(["username", *names]).encode())
    page = visit(teacher, "/users?q=-b", viewport={"width": 390, "height": 800})
    asked = []
    answers = [True, False, False, True]

    def answer(question):
        asked.append(question.message)
        question.accept() if answers.pop(0) else question.dismiss()

    page.on("dialog", answer)
    button(page, "Reset passwords…").click()
    button(page, "Reset passwords").click()
    expect(page.locator("[data-secret]")).to_have_count(1)
    page.keyboard.press("Escape")
    button(page, "Done").click()
    button(page, "Done").click()
    expect(page.locator("[data-secret]")).to_have_count(0)
    assert "Give 1 student a new password?" in asked[0]
    assert ["cannot be shown again" in each for each in asked[1:]] == [True] * 3

    page.goto("/users")
    page.get_by_label("Select the students on this page").check()
    page.get_by_label(f"Select {names[2]}").uncheck()
    button(page, "Reset passwords…").click()
    button(page, "Reset passwords").click()
    expect(page.locator("[data-secret]")).to_have_count(2)
    for row in page.locator("#secrets tbody tr").all():
        expect(row.locator("[data-secret]")).to_be_in_viewport(ratio=1)
        assert teacher.sign_in(row.locator("td").first.inner_text(), row.locator("[data-secret]").inner_text())
    with page.expect_download():
        button(page, "Download CSV").click()
    button(page, "Done").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    assert len(asked) == 4
