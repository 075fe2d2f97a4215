import os
import re
from zipfile import ZIP_STORED

import pytest
from playwright.sync_api import expect

from dicast.limits import KB
from dicast.v1.problem_pb2 import PROBLEM_KIND_SPREADSHEET
from dicast.v1.test_pb2 import TestChanges
from dicast.v1.user_pb2 import ROLE_TEACHER
from tests.pages.browsing import button, in_both_browsers, upload
from tests.pages.questions import agreeing
from tests.running import SUM_TESTS, at, published, stored, zip_of

CLUTTER = os.urandom(2 * KB)  # which makes the ZIP larger than any form without it
ZIP = zip_of({"1.in": "7 7\r\n", "1.out": "14\n", "2.in": "", "2.out": "", "x.txt": "", ".DS_Store": CLUTTER})


@pytest.fixture
def path(teacher, slug):
    """Sample 1 has the id 4, and Tests 2 to 4 the ids 1 to 3."""
    published(teacher, slug, SUM_TESTS, samples=[("0 1\n", "1\n")], public=True)
    return f"/library/problems/{slug}/tests"


def choose(page, test, item):
    button(page, f"Actions for {test}").click()
    page.locator("#menu").get_by_text(item, exact=True).click()


def dialog(page):
    return page.locator("dialog[open]").last


def saved(page, label):
    button(dialog(page), label).click()
    expect(page.locator("dialog[open]")).to_have_count(0)


def row(page, test):
    return page.locator(f"tr[data-test='{test}'] td")


def test_the_head_says_which_version_this_is(visit, teacher, slug, path):
    page = visit(teacher, path)
    for words in ("Problem limits: 1 s and 256 MB", "Published version 1", "Students see the first KB of each"):
        expect(page.locator("main")).to_contain_text(words)
    choose(page, "Test 2", "Move down")
    expect(page.locator("main")).to_contain_text("will be version 2. Students are solving version 1")
    expect(row(page, 1)).to_have_text(["", "3", "Test 3", "4 B", "2 B", "1", "—", "—", "⋯"])
    expect(button(page, "Actions for Test 3")).to_be_focused()
    page.get_by_role("link", name="Open the problem to publish").click()
    expect(page.get_by_role("link", name="Manage tests")).to_be_visible()


@in_both_browsers
@pytest.mark.parametrize("convert", [True, False])
def test_pasted_text_and_files_arrive_unchanged_by_the_browser(visit, teacher, slug, path, convert):
    page = visit(teacher, path)
    button(page, "Add test").click()
    dialog(page).get_by_label("Input text").fill("\n a\né\t\n\nb")
    dialog(page).get_by_role("group", name="Expected output").get_by_role("radio", name="File").check()
    dialog(page).locator("[name=output_file]").set_input_files(upload("a.out", b"\xef\xbb\xbfx\r\n"))
    dialog(page).get_by_label("Convert CRLF").set_checked(convert)
    dialog(page).get_by_label("Time limit").fill("2,5")
    saved(page, "Add test")
    expect(row(page, 5)).to_contain_text(["Test 5", "2.5 s"])
    assert stored(teacher, slug, 5, "input") == "\n a\né\t\n\nb".encode()
    assert stored(teacher, slug, 5, "output") == (b"x\n" if convert else b"\xef\xbb\xbfx\r\n")


def test_editing_only_points_leaves_the_bytes_alone(visit, teacher, slug, path):
    odd, large = b"\n\xef\xbb\xbfa\r\nb\r", b"a" * (64 * KB + 1)
    teacher.add_test(slug, odd, large, keep_line_endings=True, **at(teacher, slug))
    page = visit(teacher, path)
    choose(page, "Test 5", "Edit…")
    expect(dialog(page).get_by_role("radio", name="Edit the text")).to_have_count(1)
    dialog(page).get_by_label("Points").fill("9")
    saved(page, "Save")
    assert [stored(teacher, slug, 5, side) for side in ("input", "output")] == [odd, large]
    choose(page, "Test 2", "Edit…")
    expect(dialog(page).get_by_label("Input text")).to_have_value("1 2\n")
    dialog(page).get_by_label("Expected output text").fill("4\n")
    saved(page, "Save")
    assert (stored(teacher, slug, 1, "output"), teacher.list_tests(slug).tests[4].points) == (b"4\n", 9)


def test_a_refused_form_keeps_what_was_typed_and_marks_the_field(visit, teacher, path):
    page = visit(teacher, path, expecting=[400])
    button(page, "Add test").click()
    dialog(page).get_by_label("Input text").fill("typed")
    for value, words in (("1001", "from 0 to 1000"), ("many", "not a whole number")):
        dialog(page).get_by_label("Points").fill(value)
        button(dialog(page), "Add test").click()
        expect(dialog(page).get_by_role("alert")).to_contain_text(words)
    expect(dialog(page).get_by_label("Points")).to_have_attribute("aria-invalid", "true")
    expect(dialog(page).get_by_label("Points")).to_be_focused()
    expect(dialog(page).get_by_label("Input text")).to_have_value("typed")


def test_a_name_opens_the_first_kb_and_then_all_of_it(visit, teacher, slug, path):
    teacher.add_test(slug, b"\n" + b"i" * 2000, b"o" * (256 * KB + 1), **at(teacher, slug))
    page = visit(teacher, path)
    button(page, "Test 5").click()
    texts = page.locator(".detail pre")
    expect(button(page, "Show full")).to_have_count(1)
    assert texts.all_text_contents() == ["\n" + "i" * 1023, "o" * 1024]
    button(page, "Show full").click()
    expect(texts.first).to_have_text("i" * 2000)
    with page.expect_download() as download:
        choose(page, "Test 5", "Download expected output")
    assert (download.value.suggested_filename, download.value.path().stat().st_size) == ("5.out", 256 * KB + 1)


def test_ticked_tests_are_changed_or_deleted_together(visit, teacher, slug, path):
    teacher.update_tests(slug, [1], TestChanges(points=5, time_limit_ms=500, memory_limit_mb=50), **at(teacher, slug))
    page = visit(teacher, path)
    expect(page.locator("#sample-tests input")).to_have_count(0)
    page.get_by_role("checkbox", name="Select all").check()
    button(page.locator("#selection"), "Points and limits…").click()
    dialog(page).get_by_role("group", name="Time limit").get_by_label("Use the problem's limit").check()
    dialog(page).get_by_label("New memory limit").fill("64")
    saved(page, "Apply")
    button(page.locator("#sample-tests"), "Points and limits…").click()
    expect(dialog(page).get_by_role("link", name="Edit the statement")).to_be_visible()
    dialog(page).get_by_label("New points").fill("2")
    saved(page, "Apply")
    settings = [(test.points, test.time_limit_ms, test.memory_limit_mb) for test in teacher.list_tests(slug).tests]
    assert settings == [(2, 0, 0), (5, 0, 64), (1, 0, 64), (1, 0, 64)]
    page.get_by_label("Select Test 4").uncheck()
    button(page, "Delete…").click()
    expect(dialog(page)).to_contain_text("Delete 2 tests?")
    saved(page, "Delete")
    expect(row(page, 3).nth(2)).to_have_text("Test 2")
    expect(page.locator("#selection")).to_be_hidden()


@in_both_browsers
def test_a_zip_is_checked_and_then_imported_without_a_second_upload(visit, teacher, slug, path):
    page = visit(teacher, path)
    files = page.evaluate_handle(
        "bytes => { const d = new DataTransfer(); d.items.add(new File([new Uint8Array(bytes)], 't.zip')); return d }",
        list(ZIP),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": files})
    expect(dialog(page)).to_contain_text("t.zip")
    expect(dialog(page)).to_contain_text("3 hidden tests will go")
    button(page, "Check ZIP").click()
    for words in ("2 pairs, named NAME.in / NAME.out, 7 B in all", "CRLF converted", "x.txt", "Skipped: 1 file"):
        expect(page.locator("#report")).to_contain_text(words)
    button(page, "Back").click()
    assert not teacher.get_problem(slug).has_draft
    dialog(page).get_by_label("Replace hidden tests").check()
    button(page, "Check ZIP").click()
    with page.expect_request("**/zip/import") as request:
        button(page, "Import 2 tests").click()
    expect(page.locator("#hidden-tests tbody tr")).to_have_count(2)
    expect(page.locator("dialog[open]")).to_have_count(0)
    assert int(request.value.all_headers()["content-length"]) < len(ZIP)
    assert stored(teacher, slug, 5, "input") == b"7 7\n"


@in_both_browsers
def test_a_zip_that_grew_after_it_was_chosen_is_asked_for_again(visit, teacher, path, tmp_path):
    archive = tmp_path / "t.zip"
    archive.write_bytes(zip_of({"1.in": "1"}))
    os.utime(archive, (0, 1))
    page = visit(teacher, path)
    button(page, "Upload ZIP").click()
    page.set_input_files("[name=archive]", archive)
    button(page, "Check ZIP").click()
    button(page, "Back").click()
    archive.write_bytes(ZIP)
    button(page, "Check ZIP").click()
    expect(dialog(page)).to_contain_text("t.zip has changed since you chose it")
    page.set_input_files("[name=archive]", archive)
    button(page, "Check ZIP").click()
    expect(button(page, "Import 2 tests")).to_be_enabled()


def test_a_slow_upload_shows_its_progress(visit, teacher, path):
    page = visit(teacher, path)
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 500 * KB}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", slow)
    button(page, "Upload ZIP").click()
    page.set_input_files("[name=archive]", upload("t.zip", zip_of({"1.in": "1" * 1000 * KB, "1.out": ""}, ZIP_STORED)))
    button(page, "Check ZIP").click()
    bar = page.locator("#zip progress")
    expect(bar).to_be_visible()
    expect(bar).to_have_attribute("value", re.compile(r"^0\.\d"))
    expect(button(page, "Import 1 test")).to_be_visible()


def test_a_bad_file_is_marked_and_blocks_the_import(visit, teacher, path):
    page = visit(teacher, path)
    button(page, "Upload ZIP").click()
    good = {f"{number}.{side}": "" for number in range(199) for side in ("in", "out")}
    archive = zip_of(good | {"z<b>.in": "1".encode("utf-16"), "z<b>.out": ""})
    page.set_input_files("[name=archive]", upload("t.zip", archive))
    button(page, "Check ZIP").click()
    for place in (page.locator("#report .notice"), page.locator("#report tbody tr").first):
        expect(place).to_contain_text('"z<b>.in" is UTF-16')
        expect(place).to_be_in_viewport()
    expect(button(page, "Import 200 tests")).to_be_disabled()


def test_the_second_of_two_editors_is_told_and_keeps_their_text(visit, account, teacher, slug, path):
    colleague = account(ROLE_TEACHER)
    teacher.add_editor(slug, colleague.name)
    first, second = visit(teacher, path), visit(colleague, path, expecting=[409])
    button(second, "Add test").click()
    dialog(second).get_by_label("Input text").fill("mine")
    first.get_by_label("Select Test 2").check()
    button(first, "Delete…").click()
    saved(first, "Delete")
    button(dialog(second), "Add test").click()
    expect(dialog(second).get_by_role("alert")).to_contain_text("The tests changed in the meantime")
    expect(second.locator("#hidden-tests tbody tr")).to_have_count(2)
    teacher.update_draft(slug, statement="This is no change to the tests.", **at(teacher, slug))
    saved(second, "Add test")
    assert stored(teacher, slug, 5, "input") == b"mine"


def test_after_a_conflict_an_edit_shows_the_colleagues_file_and_escape_asks_first(visit, teacher, slug, path):
    page = visit(teacher, f"{path}?version=1", expecting=[409])
    choose(page, "Test 2", "Edit…")
    dialog(page).get_by_label("Expected output text").press_sequentially("9")
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda question: question.dismiss())
        page.keyboard.press("Escape")
    teacher.update_test(slug, 1, test_input=b"theirs", **at(teacher, slug))
    button(dialog(page), "Save").click()
    expect(dialog(page).get_by_label("Input text")).to_have_value("theirs")
    saved(page, "Save")
    assert (asked.value.type, stored(teacher, slug, 1, "input"), b"9" in stored(teacher, slug, 1, "output")) == (
        "confirm",
        b"theirs",
        True,
    )


def test_where_both_edited_a_test_the_second_sees_both_and_chooses(visit, teacher, slug, path):
    page = visit(teacher, path)
    choose(page, "Test 2", "Edit…")
    dialog(page).get_by_label("Input text").fill("mine\n1 2\n")
    dialog(page).get_by_label("Points").fill("7")
    changes = TestChanges(points=5, time_limit_ms=500)
    teacher.update_test(slug, 1, test_input=b"1 2\ntheirs\n", output=b"theirs", changes=changes, **at(teacher, slug))
    button(dialog(page), "Save").click()
    expect(dialog(page).get_by_role("alert")).to_contain_text("The tests changed in the meantime")
    expect(page.locator(".clash pre")).to_have_text(["mine\n1 2", "1 2\ntheirs", "7", "5"])
    expect(dialog(page).get_by_label("Expected output text")).to_have_value("theirs")
    expect(dialog(page).get_by_label("Time limit")).to_have_value("0.5")
    button(page, "Keep mine").first.click()
    button(page, "Take theirs").click()
    saved(page, "Save")
    test = teacher.list_tests(slug).tests[1]
    assert [stored(teacher, slug, 1, side) for side in ("input", "output")] == [b"mine\n1 2\n", b"theirs"]
    assert (test.points, test.time_limit_ms) == (5, 500)


def test_an_edit_converts_line_ends_only_with_the_box_ticked(visit, teacher, slug, path):
    def files():
        return [stored(teacher, slug, 1, side) for side in ("input", "output")]

    page = visit(teacher, path)
    choose(page, "Test 2", "Edit…")
    saved(page, "Save")
    expect(page.locator("#toast")).to_contain_text("Nothing changed")
    teacher.update_test(slug, 1, test_input=b"a\r\n", output=b"b\r\n", keep_line_endings=True, **at(teacher, slug))
    page.reload()
    choose(page, "Test 2", "Edit…")
    expect(dialog(page).get_by_label("Convert CRLF")).not_to_be_checked()
    dialog(page).get_by_label("Input text").fill("a\nmore\n")
    saved(page, "Save")
    assert files() == [b"a\r\nmore\r\n", b"b\r\n"]
    choose(page, "Test 2", "Edit…")
    dialog(page).get_by_label("Convert CRLF").check()
    dialog(page).get_by_role("group", name="Expected output").get_by_label("Keep").check()
    saved(page, "Save")
    assert files() == [b"a\nmore\n", b"b\r\n"]


def test_deleting_asks_about_what_a_colleague_changed_in_the_chosen_tests(visit, teacher, slug, path):
    page = visit(teacher, path, expecting=[409])
    for name in ("Test 2", "Test 3"):
        page.get_by_label(f"Select {name}").check()
    button(page, "Delete…").click()
    teacher.delete_tests(slug, [1], **at(teacher, slug))
    teacher.update_test(slug, 2, output=b"new", changes=TestChanges(points=5), **at(teacher, slug))
    button(dialog(page), "Delete").click()
    expect(dialog(page)).to_contain_text("Delete Test 2?")
    expect(dialog(page).get_by_role("alert")).to_contain_text("The tests changed in the meantime")
    with agreeing(page) as questions:
        saved(page, "Delete")
    assert "Test 2: changed expected output, points 1 → 5" in questions[0]
    assert [test.id for test in teacher.list_tests(slug).tests] == [4, 3]


def test_a_conflict_sends_a_zip_back_to_be_checked_with_its_options(visit, teacher, slug, path):
    page = visit(teacher, path, expecting=[409])
    button(page, "Upload ZIP").click()
    page.set_input_files("[name=archive]", upload("t.zip", ZIP))
    dialog(page).get_by_label("Replace hidden tests").check()
    button(page, "Check ZIP").click()
    expect(page.locator("#report")).to_contain_text("replace 3 hidden tests")
    teacher.add_test(slug, b"", b"", **at(teacher, slug))
    button(page, "Import 2 tests").click()
    expect(page.locator("#zip")).to_contain_text("The tests changed in the meantime")
    with agreeing(page) as questions:
        button(page, "Check ZIP").click()
        expect(page.locator("#report")).to_contain_text("replace 4 hidden tests")
    assert "Test 5: added" in questions[0]
    teacher.update_draft(slug, statement="This is no change to the tests.", **at(teacher, slug))
    button(page, "Import 2 tests").click()
    expect(page.locator("#toast")).to_contain_text("Imported 2 tests")


def test_the_menu_and_dialogs_work_by_keyboard(visit, teacher, slug, path):
    page = visit(teacher, path)
    button(page, "Actions for Test 2").focus()
    for key in ("Enter", "ArrowDown", "Enter"):  # Move up is disabled, so the second item is Move down
        page.keyboard.press(key)
    expect(button(page, "Actions for Test 3")).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(dialog(page)).to_contain_text("Edit Test 3")
    page.keyboard.press("Escape")
    expect(button(page, "Actions for Test 3")).to_be_focused()


def test_a_non_editor_sees_sizes_and_points_of_the_published_version(visit, teacher, student, slug, path):
    teacher.add_test(slug, b"", b"", **at(teacher, slug))
    page = visit(student, path.removesuffix("/tests"))
    page.get_by_role("link", name="View tests").click()
    expect(row(page, 2)).to_have_text(["", "3", "Test 3", "6 B", "3 B", "1", ""])
    expect(page.locator("#hidden-tests tbody tr")).to_have_count(3)
    expect(page.locator("#hidden-tests :is(button, a, input), dialog")).to_have_count(0)
    expect(page.locator("main")).not_to_contain_text("raft")
    for words in ("Total: 4 tests, worth 3 points", "You see the first KB of each in the results"):
        expect(page.locator("main")).to_contain_text(words)
    button(page, "Sample 1").click()
    expect(page.locator(".detail pre").first).to_have_text("0 1")


def test_an_excel_task_explains_that_it_has_no_tests(visit, teacher, slug):
    teacher.create_problem(slug, kind=PROBLEM_KIND_SPREADSHEET)
    expect(visit(teacher, f"/library/problems/{slug}/tests").locator("main")).to_contain_text("marked by rules alone")
