from playwright.sync_api import expect

from dicast_gateway.pages.line_edits import merged_passages, paragraph_edits_between
from tests.pages.browsing import button, upload
from tests.pages.questions import answer
from tests.running import at
from tests.workbooks.making import BUDGET, RULES, published_task, workbook


def test_a_teacher_makes_an_excel_task_and_tries_a_workbook(teacher, visit, slug):
    page = visit(teacher, "/library", expecting=[400])
    dialog = page.get_by_role("dialog")
    button(page, "New problem").first.click()
    dialog.get_by_label("Slug").fill(slug)
    dialog.get_by_label("An Excel workbook").check()
    button(dialog, "Create").click()
    page.get_by_role("link", name="Tests", exact=True).click()
    page.get_by_role("link", name="Open the rules").click()

    button(page, "Edit as text…").click()
    dialog.get_by_label("Rules in TOML").fill(RULES.decode().replace("uses", "use"))
    button(dialog, "Save").click()
    expect(dialog).to_contain_text('Rule 2, at line 8: "use" is not a key')
    dialog.get_by_label("Rules in TOML").fill(RULES.decode())
    button(dialog, "Save").click()
    button(page, "Edit Rule 1").click()
    expect(dialog.locator("[name=value]")).to_have_value("1250.5")
    dialog.get_by_label("Points").fill("5")
    button(dialog, "Save").click()
    button(page, "Add rule").click()
    dialog.locator("[name=cell]").fill("A1")
    dialog.locator("[name=value]").fill("<b>Food</b>")
    button(dialog, "Save").click()
    expect(page.locator("#rule-list")).to_contain_text('A1 is "<b>Food</b>"')

    button(page, "Add a model").click()
    page.set_input_files("[name=workbook]", BUDGET)
    button(dialog, "Save").click()
    expect(page.locator("#warnings")).to_contain_text('does not meet Rule 4: A1 has the text "Rent"')
    assert answer(button(page, "Remove Rule 4")) == 'Remove the rule that A1 is "<b>Food</b>"?'
    expect(page.locator("#warnings")).to_be_hidden()
    button(page, "Replace the model").click()
    page.set_input_files("[name=workbook]", upload("other.xlsx", workbook().content))
    assert "the earlier model workbook budget.xlsx" in answer(button(dialog, "Save"))
    expect(page.get_by_text("Replaced the earlier model workbook budget.xlsx.")).to_be_visible()
    button(page, "Add a file").click()
    page.set_input_files("[name=attachment]", upload("start.xlsx", workbook().content))
    button(dialog, "Add").click()
    expect(page.get_by_role("link", name="start.xlsx")).to_be_visible()
    page.set_input_files("[name=source]", BUDGET)
    button(page, "Try it").click()
    expect(page.locator("#outcome")).to_contain_text("7 / 7 points")


def test_a_rule_that_asks_for_a_formula_is_offered_changed_inputs(teacher, visit, slug):
    published_task(teacher, slug, model=BUDGET)
    page = visit(teacher, f"/library/problems/{slug}/rules", expecting=[400])
    dialog = page.get_by_role("dialog")
    expect(page.locator("#rule-list")).to_contain_text("only looks right")
    button(page, "Edit Rule 2").click()
    dialog.get_by_label("Changed inputs").fill("Costs 2024!B1 = 7")
    button(dialog, "Save").click()
    expect(dialog).to_contain_text("Changed inputs go with the value")
    dialog.get_by_label("Equal to the model workbook").check()
    button(dialog, "Save").click()
    expect(page.locator("#rule-list")).to_contain_text("equals the model when Costs 2024!B1 = 7; calls SUM")
    expect(page.locator("#rule-list")).not_to_contain_text("only looks right")
    button(page, "Edit Rule 2").click()
    expect(dialog.get_by_label("Changed inputs")).to_have_value("Costs 2024!B1 = 7")


def test_a_change_stays_with_its_rule_when_a_colleague_removes_another(teacher, visit, slug):
    def keep_only(*cells):
        rules = [rule for rule in teacher.list_rules(slug).rules if rule.cell in cells]
        teacher.set_rules(slug, rules, **at(teacher, slug))

    def saved():
        return [(rule.cell, rule.points, rule.hint) for rule in teacher.list_rules(slug).rules]

    published_task(teacher, slug, "".join(f'[[rule]]\ncell = "A{row}"\nformula = true\n' for row in "1234").encode())
    page = visit(teacher, f"/library/problems/{slug}/rules")
    dialog = page.get_by_role("dialog")
    button(page, "Edit Rule 2").click()
    dialog.get_by_label("Hint").fill("Mine")
    page.once("dialog", lambda question: question.dismiss())
    page.keyboard.press("Escape")
    rules = teacher.list_rules(slug).rules[1:]
    rules[0].points = 5
    teacher.set_rules(slug, rules, **at(teacher, slug))
    button(dialog, "Save").click()
    expect(page.get_by_text("Saved Rule 1.")).to_be_visible()
    assert saved() == [("A2", 5, "Mine"), ("A3", 1, ""), ("A4", 1, "")]

    button(page, "Edit as text…").click()
    text = dialog.get_by_label("Rules in TOML")
    text.fill(text.input_value().removesuffix("points = 1\n") + "points = 9\n")
    keep_only("A3", "A4")
    button(dialog, "Save").click()
    expect(page.get_by_text("Saved 2 rules.")).to_be_visible()
    assert saved() == [("A3", 1, ""), ("A4", 9, "")]

    button(page, "Edit Rule 1").click()
    dialog.get_by_label("Points").fill("2")
    keep_only("A4")
    assert "Add yours as a new rule?" in answer(button(dialog, "Save"))
    expect(page.get_by_text("Added Rule 2.")).to_be_visible()
    assert saved() == [("A4", 9, ""), ("A3", 2, "")]


def test_a_change_to_a_removed_paragraph_never_lands_in_its_lookalike():
    original = "cell = A1\npoints = 1\n\ncell = A2\npoints = 1\n"
    mine = paragraph_edits_between(original, "cell = A1\npoints = 1\n\ncell = A2\npoints = 9\n")
    theirs = paragraph_edits_between(original, "cell = A1\npoints = 1\n")
    clashes = [passage for passage in merged_passages(original, mine, theirs) if passage.clashes]
    assert clashes == [(["cell = A2", "points = 9", ""], [])]


def test_a_student_hands_in_a_workbook_and_reads_what_was_found(teacher, student, visit, slug):
    published_task(teacher, slug)
    page = visit(student, f"/library/problems/{slug}", expecting=[400])
    for name, content, words in (
        ("budget.csv", b"1,2", "is a .csv file"),
        ("budget.xlsx", workbook(["=A2"]).content[:2000], "damaged"),
        ("budget.xlsx", sent := workbook(["<i>12</i>"]).content, 'the text "<i>12</i>", which is not'),
    ):
        page.set_input_files("[name=source]", upload(name, content))
        button(page, "Submit").click()
        expect(page.locator("main")).to_contain_text(words)
    page.locator("#outcome").get_by_role("link").click()
    expect(page.locator("main")).to_contain_text("Hint: Add up both costs.")
    assert page.request.get(page.get_by_role("link", name="budget.xlsx").get_attribute("href")).body() == sent
