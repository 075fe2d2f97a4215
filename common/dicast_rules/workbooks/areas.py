"""Cells and ranges, as a teacher writes them."""

import re
from typing import NamedTuple

from dicast.errors import Invalid, quoted

LAST_ROW = 1_048_576
LAST_COLUMN = 16_384
CORNER = r"\$?([A-Z]{1,3})\$?([1-9][0-9]{0,6})"
RANGE = re.compile(rf"{CORNER}(?: *: *{CORNER})?", re.IGNORECASE | re.ASCII)
SHEET_NAME = re.compile(r"(?!')[^\[\]:*?/\\]{1,31}(?<!')")


class Area(NamedTuple):
    """Rows and columns count from 1, and both ends belong to it."""

    sheet: str
    """Empty for the first."""
    top: int
    left: int
    bottom: int
    right: int

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    @property
    def width(self) -> int:
        return self.right - self.left + 1

    @property
    def size(self) -> int:
        return self.height * self.width

    def cell_name(self, position: int) -> str:
        """Returns the name of its cell at this position, counted from 0 along the rows."""
        row, column = divmod(position, self.width)
        cell = f"{column_letters(self.left + column)}{self.top + row}"
        return f"{self.sheet}!{cell}" if self.sheet else cell


def area_of(text: str) -> Area:
    sheet, has_sheet, cells = (part.strip() for part in text.rpartition("!"))
    if not (found := RANGE.fullmatch(cells)):
        raise Invalid(f"{quoted(text)} is not a cell or a range. Write it like B7, B2:D9 or Totals!B7.", "cell")
    if len(sheet) > 1 and sheet[0] == sheet[-1] == "'":
        sheet = sheet[1:-1].replace("''", "'")
    if has_sheet:
        check_sheet_name(sheet, "cell")
    top, bottom = sorted(int(each) for each in (found[2], found[4] or found[2]))
    left, right = sorted(column_number(each) for each in (found[1], found[3] or found[1]))
    if bottom > LAST_ROW or right > LAST_COLUMN:
        raise Invalid(f"{quoted(text)} lies outside a sheet, whose last cell is XFD{LAST_ROW}.", "cell")
    return Area(sheet, top, left, bottom, right)


def check_sheet_name(name: str, field: str) -> None:
    if not SHEET_NAME.fullmatch(name.strip()):
        rule = "A name has 1 to 31 characters, none of [ ] : * ? / \\, and no ' at either end"
        raise Invalid(f"No sheet can be named {quoted(name)}. {rule}.", field)


def column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def column_letters(number: int) -> str:
    before, last = divmod(number - 1, 26)
    return (column_letters(before) if before else "") + chr(ord("A") + last)
