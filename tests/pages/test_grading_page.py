from playwright.sync_api import expect

from dicast.v1.program_pb2 import (
    PROGRAM_ROLE_CHECKER,
    PROGRAM_ROLE_SOLUTION,
    PROTOCOL_KATTIS,
    Group,
    Program,
    TokenRule,
)
from dicast.v1.test_pb2 import TestChanges
from tests.pages.browsing import button, upload
from tests.pages.questions import answer
from tests.running import RIGHT, at, python, zip_of
from tests.testfiles.packages.making import LEGACY


def add_solution(page, name, source):
    button(page, "Add program").click()
    page.set_input_files("[name=source]", upload(name, source))
    button(page.get_by_role("dialog"), "Add").click()
    expect(page.get_by_role("link", name=name)).to_be_visible()


def test_a_teacher_reads_a_failed_verification_on_a_phone_and_is_warned_by_it(admin, visit, problem):
    admin.create_group(problem, Group(name="small", points=30), **at(admin, problem))
    admin.update_tests(problem, [1, 2], TestChanges(group="small"), **at(admin, problem))
    page = visit(admin, f"/library/problems/{problem}/grading", viewport={"width": 390, "height": 800})
    add_solution(page, f"{'very_long_' * 5}name.py", RIGHT.content)
    add_solution(page, "three.py", b"print(3)")
    page.get_by_role("link", name="Verification").click()
    button(page, "Verify").click()
    expect(page.get_by_text("three.py: Expected")).to_be_visible()
    expect(page.locator("td.failed")).to_have_count(2)
    expect(page.locator(".grid .groups")).to_contain_text("small")
    expect(page.locator("#solutions")).to_contain_text("small: 30 / 30")
    for figure in (page.locator("#solutions td:last-child").first, page.locator(".grid tbody td").first):
        box = figure.bounding_box()
        assert box["x"] + box["width"] <= 390

    page.get_by_role("link", name="Problem", exact=True).click()
    button(page, "Publish…").click()
    expect(page.get_by_role("dialog")).to_contain_text("verification failed")
    page.get_by_label("Publish it anyway").check()
    page.get_by_role("dialog").locator("button.primary").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert admin.get_problem(problem).published_version == 2


def test_two_editors_changes_to_the_rules_and_the_groups_merge(admin, visit, problem):
    page = visit(admin, f"/library/problems/{problem}/grading", expecting=[409])
    dialog = page.get_by_role("dialog")
    rules = page.locator("#rules")
    rules.get_by_label("Word by word").check()
    rules.get_by_label("Absolute tolerance").fill("1.2345678e-6")
    rules.locator("[value=python]").check()
    admin.update_draft(problem, output_limit_mb=7, groups=[Group(name="small", points=30)], **at(admin, problem))
    button(page, "Add group").click()
    dialog.get_by_label("Name").fill("small")
    dialog.get_by_label("Points", exact=True).fill("70")
    button(dialog, "Add").click()
    expect(dialog).to_contain_text('already a group "small"')
    dialog.get_by_label("Name").fill("large")
    dialog.get_by_role("checkbox", name="small").check()
    button(dialog, "Add").click()
    expect(page.get_by_text("Added large.")).to_be_visible()
    button(rules, "Save").click()
    expect(page.get_by_text("Saved in the draft.")).to_be_visible()
    draft = admin.get_version(problem)
    assert (draft.tokens.absolute_tolerance, draft.output_limit_mb, draft.languages) == (1.2345678e-6, 7, ["python"])

    button(page, "Edit small").click()
    expect(dialog.get_by_role("checkbox", name="large")).to_be_hidden()
    dialog.get_by_label("Name").fill("tiny")
    admin.update_group(problem, "small", points=25, **at(admin, problem))
    admin.create_group(problem, Group(name="extra"), **at(admin, problem))
    button(dialog, "Save").click()
    button(page, "Move extra up").press("Enter")
    expect(page.get_by_text("Moved extra up.")).to_be_visible()
    expect(button(page, "Move extra up")).to_be_focused()
    groups = [(each.name, each.points, each.requires) for each in admin.get_version(problem).groups]
    assert groups == [("tiny", 25, []), ("extra", 0, []), ("large", 70, ["tiny"])]

    rules.get_by_label("In any letter case").check()
    admin.update_draft(problem, comparison="lines", **at(admin, problem))
    button(rules, "Save").click()
    button(rules, "Keep mine").click()
    button(rules, "Save").click()
    expect(page.get_by_text("Saved in the draft.")).to_be_visible()
    assert admin.get_version(problem).tokens == TokenRule(ignore_case=True, absolute_tolerance=1.2345678e-6)


def test_nothing_is_replaced_or_removed_before_a_question_names_it(admin, visit, problem):
    admin.put_program(problem, Program(role=PROGRAM_ROLE_SOLUTION), python("print(0)"), **at(admin, problem))
    page = visit(admin, f"/library/problems/{problem}/grading")
    dialog = page.get_by_role("dialog")
    checker = Program(role=PROGRAM_ROLE_CHECKER, name="theirs.py", protocol=PROTOCOL_KATTIS)
    admin.put_program(problem, checker, python("exit(42)"), **at(admin, problem))
    before = admin.upload_attachment(problem, python("theirs"), **at(admin, problem))
    button(page, "Add program").click()
    dialog.get_by_label("Checker").check()
    dialog.get_by_label("Protocol").select_option("Kattis")
    page.set_input_files("[name=source]", upload("mine.py", b"exit(43)"))
    assert "the earlier checker theirs.py with mine.py?" in answer(button(dialog, "Add"), agree=False)
    assert admin.get_version(problem) == before
    answer(button(dialog, "Add"))
    expect(page.get_by_text("Replaced the earlier checker theirs.py.")).to_be_visible()

    button(page, "Add attachment").click()
    page.set_input_files("[name=attachment]", upload("solution.py", b"mine"))
    assert "the earlier attachment solution.py" in answer(button(dialog, "Add"))
    expect(page.get_by_text("Replaced the earlier attachment solution.py.")).to_be_visible()
    button(page, "Include files…").click()
    page.set_input_files("[name=files]", [upload("a.txt", b"1"), upload("b.txt", b"2")])
    button(dialog, "Add").click()
    expect(page.get_by_text("Added a.txt, b.txt.")).to_be_visible()
    answer(button(page, "Remove a.txt"))
    expect(page.get_by_text("Removed a.txt.")).to_be_visible()
    assert [file.name for file in admin.get_version(problem).programs[-1].files] == ["b.txt"]

    button(page, "Fill outputs…").click()
    dialog.get_by_label("Every test").check()
    assert "Replace 3 expected outputs" in answer(button(dialog, "Run and fill"), agree=False)
    button(dialog, "Cancel").click()
    admin.put_program(problem, checker, python("exit(42)"), **at(admin, problem))
    admin.put_program(problem, Program(role=PROGRAM_ROLE_SOLUTION), RIGHT, **at(admin, problem))
    assert "Someone has changed this" in answer(button(page, "Remove solution.py").first, agree=False)


def test_a_teacher_imports_a_package_and_keeps_a_language_that_no_node_has(teacher, visit, slug):
    page = visit(teacher, "/library")
    button(page, "Import a package").click()
    package = LEGACY | {"problem.yaml": LEGACY["problem.yaml"] + "\nlanguages: [python3, ruby]\n"}
    page.set_input_files("[name=package]", upload(f"{slug}.zip", zip_of(package)))
    button(page, "Check package").click()
    button(page, "Import").click()
    expect(page.locator("#solutions tr").filter(has_text="accepted/sum.py")).to_contain_text("Accepted")
    assert teacher.get_version(slug).time_limit_ms == 1000

    page.get_by_role("link", name="Grading").click()
    expect(page.get_by_role("checkbox", name="ruby No judge node has it now.")).to_be_checked()
    page.locator("#rules [value=java]").check()
    button(page.locator("#rules"), "Save").click()
    expect(page.get_by_text("Saved in the draft.")).to_be_visible()
    assert {"java", "python", "ruby"} <= set(teacher.get_version(slug).languages)


def test_a_package_without_solutions_is_imported_without_a_complaint(teacher, visit, slug):
    page = visit(teacher, "/library")
    button(page, "Import a package").click()
    package = {name: text for name, text in LEGACY.items() if not name.startswith("submissions/")}
    page.set_input_files("[name=package]", upload(f"{slug}.zip", zip_of(package)))
    button(page, "Check package").click()
    button(page, "Import").click()
    expect(page.locator("#toast")).to_have_text("Imported Sum.")
