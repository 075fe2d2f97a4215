"""What the node asks of the reader. Nothing in it says what a cell should hold."""

from typing import Any, NamedTuple

from .areas import Area
from .books import Book
from .calculating.results import Results

DAYS_TO_1904 = 1462


class Question(NamedTuple):
    area: Area
    about_formulas: bool
    about_values: bool
    inputs: Results
    """The cells to change first."""
    change: str
    """The same for questions with the same inputs, and empty if there are none."""
    missing_sheet: str | None
    """The name of a sheet that one of those cells is on, and that the workbook does not have."""


def question_in(book: Book, asked: dict[str, Any]) -> Question | None:
    """Returns the question in this workbook's terms, or None if the workbook does not have its sheet."""
    name, *bounds = asked["area"]
    sheet = book.sheet_number(name)
    if sheet is None:
        return None
    inputs: Results = {}
    missing_sheet = None
    for name, row, column, value, is_date in asked["inputs"]:
        number = book.sheet_number(name)
        if number is None:
            missing_sheet = name
        elif is_date and book.counts_from_1904:
            inputs[number, row, column] = value - DAYS_TO_1904
        else:
            inputs[number, row, column] = value
    change = repr(inputs) if inputs else ""
    area = Area(sheet, *bounds)
    return Question(area, asked["about_formulas"], asked["about_values"], inputs, change, missing_sheet)
