import pytest

from dicast.spreadsheets import as_csv, as_text


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@a", " =1", "007", "1e5", "3-4", "1.50", "123456789012"])
def test_what_a_spreadsheet_would_change_is_marked_as_text(text):
    assert as_text(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "a-b", "a@b.example", "20260001", "7b", "a = b"])
def test_other_text_is_left_alone(text):
    assert as_text(text) == text


def test_no_formula_starts_where_another_separator_would_split_the_cell():
    assert as_text("a;=1\t+2") == "a;'=1\t'+2"


def test_numbers_stay_numbers():
    assert as_csv([("é,", -1, 2.0, 0.25)]) == '\ufeff"é,",-1,2,0.25\r\n'
