import asyncio
import io
import zipfile
from datetime import date
from pathlib import Path

import openpyxl
import pytest

from dicast.errors import Invalid
from dicast_catalog.accounts import roster_process
from dicast_catalog.accounts.roster import Choices, read_layout, read_roster
from dicast_catalog.accounts.roster_workbook import number_as_shown
from tests.running import zip_of

SAVED = Path(__file__).parents[1] / "workbooks" / "saved"


def workbook(sheets, change=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def usernames(content, **choices):
    return [student.username for student in read_roster(content, Choices(**choices))]


def test_numbers_are_read_as_they_are_shown():
    def pad(book):
        book.active["A3"].number_format = "0000000"

    rows = [["Class 7B"], ["Student ID", "Name", "Born"], [45678, "One", date(2010, 1, 2)], [123456789012], ["007"]]
    assert usernames(workbook({"A": rows}, pad)) == ["0045678", "123456789012", "007"]


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("General", "45678"),
        ("#,##0.00", "45678"),
        ("0.00E+00", "45678"),
        ("000", "45678"),
        ("[$-409]0000000_);@", "0045678"),
        ('"s"000000', "s045678"),
        (r"000\-0000", "004-5678"),
        ("##000000", "045678"),
    ],
)
def test_a_number_format_adds_only_zeros_and_fixed_text(code, shown):
    assert number_as_shown(45678, code) == shown


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (date(2026, 3, 4), "a date"),
        (1234567890123456789, "a number whose last digits"),
        ("#N/A", "the error #N/A"),
        ("=B2", "a formula that was never calculated"),
    ],
)
def test_a_username_that_cannot_be_known_is_refused(value, words):
    with pytest.raises(Invalid, match=f"Line 2: Its username is {words}"):
        read_roster(workbook({"A": [["username", "email"], [value, "a@b.example"]]}))


def test_a_merged_cell_counts_for_each_of_its_rows():
    def merge(book):
        for area in ("A1:C1", "A3:A5", "C3:C6"):
            book.active.merge_cells(area)

    rows = [["Finals"], ["Team", "Name", "School"], ["Red", "A", "North"], [None, "B"], [None, "C"], [None, "D"]]
    roster = read_roster(workbook({"A": rows}, merge), Choices(with_teams=True))
    assert [(each.team, each.organization) for each in roster] == [*[("Red", "North")] * 3, ("", "North")]


def test_one_of_several_rosters_has_to_be_chosen():
    sheets = {"Notes": [["Read me"]], "7A": [["username"], ["a"]], "7B": [["username"], ["b"]], "Empty": []}
    content = workbook(sheets)
    with pytest.raises(Invalid, match='several sheets that could be the roster: "7A", "7B"'):
        read_roster(content)
    with pytest.raises(Invalid, match=r'sheet "7C"\. It has "Notes", "7A", "7B"'):
        usernames(content, sheet="7C")
    assert usernames(content, sheet="7b") == ["b"]
    layout = read_layout(content, Choices())
    assert (layout.sheets, layout.sheet) == (["Notes", "7A", "7B"], "")

    def hide(book):
        book["7A"].sheet_state = "hidden"
        book["7B"].row_dimensions[2].hidden = True

    notes = read_roster(workbook(sheets, hide)).notes
    assert notes == ['Read the sheet "7B", and not "Notes".', "Also read 1 hidden row."]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ((SAVED / "budget.xls").read_bytes(), "old .xls format. Open it, save it as"),
        ((SAVED / "budget.ods").read_bytes(), "OpenDocument"),
        ((SAVED / "budget.xlsx").read_bytes(), "does not know which column|several sheets"),
        ((SAVED / "budget.xlsx").read_bytes()[:2000], "damaged"),
        (zip_of({"class.csv": "username\na"}), "not an .xlsx workbook"),
        (b"<html><table><tr><td>username", "a web page"),
    ],
    ids=["xls", "ods", "no roster", "cut off", "zip", "html"],
)
def test_other_files_are_refused_with_the_way_out(content, words):
    with pytest.raises(Invalid, match=words):
        read_roster(content)


def test_a_workbook_that_unpacks_to_too_much_is_refused():
    original = zipfile.ZipFile(io.BytesIO(workbook({"A": [["username"], ["a"]]})))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in original.namelist():
            before, _, after = original.read(name).partition(b"username")
            with archive.open(name, "w") as part:
                part.write(before)
                for _ in range(200 if after else 0):
                    part.write(b"a" * 1_000_000)
                part.write(after)
    with pytest.raises(Invalid, match="too much time or memory"):
        asyncio.run(roster_process.roster_in(content.getvalue(), Choices()))


def test_a_header_of_two_rows_makes_no_account():
    rows = [["Username", "Name"], [None, "First name", "Last name"], ["s1", "One", "A"]]
    with pytest.raises(Invalid, match="Line 2: It repeats a part of the header"):
        read_roster(workbook({"A": rows}, lambda book: book.active.merge_cells("A1:A2")))


def test_the_largest_allowed_roster_fits_in_the_readers_memory():
    name = "😀".ljust(150, "a")
    content = "username,name\n" + "".join(f"s{number},{name}\n" for number in range(50_000))
    roster = asyncio.run(roster_process.roster_in(content.encode(), Choices()))
    assert (len(roster), roster[-1].name) == (50_000, name)
