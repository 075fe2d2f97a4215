"""A student's work on a problem's page."""

import re

from playwright.sync_api import expect

from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.problem_pb2 import PROBLEM_KIND_FUNCTION
from tests.catalog.test_exchanges import interactive
from tests.pages.browsing import button, upload
from tests.running import RIGHT, SUM_TESTS, at, eventually, published


def test_samples_show_their_exchanges_in_the_statement_and_in_results(visit, teacher, student, slug):
    interactive(teacher, slug)
    page = visit(student, f"/library/problems/{slug}/tests")
    button(page, "Sample 2").click()
    expect(page.locator(".detail dd")).to_have_text(["4", "8"])
    assert "secret" not in page.inner_html("main")
    teacher.create_contest(slug, CONTEST_RULE_ICPC, 60, problems=[slug])
    teacher.add_participants(slug, [student.name])
    page.goto(f"/contests/{slug}/problems/A")
    expect(page.locator("article .dialogue dd")).to_have_text(["one", "two", "4", "8"])
    page.get_by_label("Language").select_option("python")
    page.get_by_label("Source code").fill("print('<b>' + input())")
    button(page, "Run samples").click()
    expect(page.locator("#outcome .dialogue dd")).to_have_text(["1", "<b>1", "4", "<b>4"])
    page.get_by_label("Source code").fill("print(2 * int(input()))")
    button(page, "Submit").click()
    expect(page.locator("#outcome h2")).to_have_text("Accepted")
    expect(page.locator("#outcome .dialogue dd")).to_have_text(["1", "2", "4", "8"])
    assert "secret" not in page.inner_html("main")

    jury = visit(teacher, page.locator("#outcome header a").get_attribute("href"), expecting=[400])
    button(jury, "Test 3").click()
    button(jury, "Run again and record the exchange").click()
    expect(jury.locator(".detail dd")).to_have_text(["777", "1554"])

    jury.goto(f"/library/problems/{slug}/settings")
    expect(jury.locator("#settings")).to_contain_text("their own standard error, but not the interactor's files")
    jury.goto(f"/library/problems/{slug}/statement")
    exchange = jury.get_by_role("textbox", name="Exchange").nth(1)
    exchange.fill("<4\n8")
    button(jury, "Save to the draft").click()
    expect(exchange).to_be_focused()
    expect(exchange).to_have_accessible_description(re.compile("Line 2 of the exchange of sample 2"))
    exchange.fill("<4\n>eight")
    button(jury, "Save to the draft").click()
    expect(jury.locator("article .dialogue dd")).to_have_text(["one", "two", "4", "eight"])


def test_code_comes_back_with_its_language_and_input(visit, teacher, student, slug):
    first, second, third = (f"{slug}-{end}" for end in "abc")
    for each in (first, second, third):
        published(teacher, each, SUM_TESTS, public=True)
    teacher.update_draft(third, languages=["c", "cpp"], **at(teacher, third))
    teacher.publish(third, **at(teacher, third))
    student.submit(first, RIGHT)
    page = visit(student, f"/library/problems/{first}")
    language = page.get_by_label("Language")
    source = page.get_by_label("Source code")
    expect(language).to_have_value("python")
    source.fill("print(1)")
    page.get_by_text("My own input", exact=True).click()
    page.get_by_role("textbox", name="My own input").fill("5 6")

    with page.expect_event("dialog") as question:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.set_input_files("#source-file", upload("other.c", b"int main() {}"))
    assert "other.c" in question.value.message
    page.on("dialog", lambda dialog: dialog.accept())

    page.goto(f"/library/problems/{third}")
    expect(language).to_have_value("cpp")
    page.set_input_files("#source-file", upload("other.c", b"int main() {}"))
    expect(language).to_have_value("c")
    page.wait_for_function(f"() => Object.keys(localStorage).some((name) => name.includes('{third}'))")
    page.goto(f"/library/problems/{second}")
    expect(language).to_have_value("c")
    page.goto(f"/library/problems/{first}")
    expect(source).to_have_value("print(1)")
    expect(language).to_have_value("python")
    expect(page.get_by_role("textbox", name="My own input")).to_have_value("5 6")


def test_a_function_task_offers_its_languages_and_says_what_a_call_gave(visit, teacher, student, problem, slug):
    calls = [("double(2)\n", "4\n")]
    teacher.put_problem(f"{slug}-f", calls, samples=calls, kind=PROBLEM_KIND_FUNCTION, public=True)
    page = visit(student, f"/library/problems/{problem}")
    page.get_by_label("Language").select_option("c")
    page.goto(f"/library/problems/{slug}-f")
    expect(page.locator("article .file header").first).to_contain_text("Test code")
    expect(page.get_by_label("Language").locator("option")).to_have_text(["Python 3"])
    page.get_by_label("Source code").fill("def double(n): return '<b>'")
    button(page, "Submit").click()
    expect(page.locator("#outcome")).to_contain_text("double(2) gave '<b>', expected 4")

    editor = visit(teacher, f"/library/problems/{slug}-f/statement")
    expect(editor.get_by_role("textbox", name="Test code")).to_have_value("double(2)\n")
    editor.goto(f"/library/problems/{slug}-f/grading")
    expect(editor.get_by_label("Input file")).to_have_count(0)
    editor.get_by_label("Ignore the prompts").check()
    editor.locator("#rules").get_by_role("button", name="Save").click()
    eventually(lambda: teacher.get_version(f"{slug}-f").ignore_prompts)
