import io
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from dicast_rules.spreadsheets import FORMULA_START, CsvWriter, as_text
from dicast_rules.xlsx import XlsxWriter
from tests.strategies import jumbles


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@a", " =1"])
def test_what_would_run_as_a_formula_is_marked_as_text(text):
    assert as_text(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "a-b", "a@b.example", "0045678", "1e5", "3-4", "123456789012", "a = b"])
def test_other_text_is_left_alone(text):
    assert as_text(text) == text


def test_no_formula_starts_where_another_separator_would_split_the_cell():
    assert as_text("a;=1\t+2") == "a;'=1\t'+2"


def test_the_quick_way_for_plain_cells_skips_no_separator():
    for separator in map(chr, range(0x10000)):
        cell = f"a{separator}=1"
        assert (as_text(cell) != cell) == bool(FORMULA_START.search(cell)), cell


def test_numbers_stay_numbers_and_only_the_first_piece_has_a_byte_order_mark():
    writer = CsvWriter()
    content = writer.add([("é,", -1, 2.0, 0.25)]) + writer.add([("b",)]) + writer.finish()
    assert content.decode() == '\ufeff"é,",-1,2,0.25\r\nb\r\n'


def sheet_of(rows):
    writer = XlsxWriter()
    return openpyxl.load_workbook(io.BytesIO(writer.add(rows) + writer.finish())).active


def test_a_workbook_keeps_the_type_of_each_cell():
    row = ("007", "=1+1", 0.25, 7, datetime(2026, 3, 4, 5, 6, 7))
    [cells] = sheet_of([row])
    assert tuple(cell.value for cell in cells) == row
    assert [cell.data_type for cell in cells] == ["s", "s", "n", "n", "d"]


AWKWARD_TEXT = ["0", " ", "<", "&amp;", '"', "=", "é", "😀", "\x01", "\r", "\n", "\uffff", "_x0041_"]


@settings(max_examples=10)
@given(st.lists(jumbles(AWKWARD_TEXT, min_size=5, max_size=5).map("".join), min_size=30, max_size=30))
def test_any_text_reads_back_from_a_workbook(row):
    [read_back] = sheet_of([row]).values
    assert list(map(unescape, read_back)) == row


def test_a_workbook_that_is_never_finished_goes_quietly(monkeypatch):
    complaints = []
    monkeypatch.setattr("sys.unraisablehook", complaints.append)
    XlsxWriter().add([("a",)])
    assert complaints == []


@pytest.mark.parametrize("count", [1, 500])
def test_a_column_is_wide_enough_for_an_email_address(count):
    username = "firstname.lastname@students.school.example"
    writer = XlsxWriter()
    pieces = [writer.add([("username", "tries")])]
    pieces += [writer.add([(username, number)]) for number in range(count)]
    sheet = openpyxl.load_workbook(io.BytesIO(b"".join(pieces) + writer.finish())).active
    assert sheet.column_dimensions["A"].width > len(username) > sheet.column_dimensions["B"].width
    assert [cell.value for cell in sheet["B"]] == ["tries", *range(count)]
