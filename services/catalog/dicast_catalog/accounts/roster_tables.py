"""A roster's cells, whichever kind of file they came from."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from dicast.limits import MB

MAX_BYTES = 8 * MB
HEADER_WITHIN_ROWS = 20
SAVE_AS = 'Save it from the spreadsheet program as "Excel Workbook (.xlsx)" or as "CSV UTF-8".'


class Unclear(str):
    """A cell whose text cannot be known. The string says why, and the cell is refused only if its column is used."""


class Row(NamedTuple):
    line: int
    cells: list[str]
    hidden: bool = False


class Table(NamedTuple):
    """A sheet of a workbook, or a text file as one separator divides it. Empty rows are left out."""

    first_rows: list[Row]
    read_rows: Callable[[], Iterator[Row]]
    sheet: str = ""
    separator: str = ""
