"""The cells of one sheet, each with its saved value and its formula.

openpyxl's public loader gives one or the other, and gives up on a flaw in any part, such as a font or a chart. Its
parser of cells, used here, is private, which is why pyproject.toml holds openpyxl to one minor version.
"""

import datetime
import math
from collections.abc import Sequence
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import Element, iterparse

from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.datetime import to_excel
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import COL_TAG, FORMULA_TAG, ROW_TAG, VALUE_TAG, WorkSheetParser

Value = float | str | bool | None
Content = tuple[Value, bool, int, str | None]
"""The value, whether it is an error such as #N/A, the style's number, and the formula."""


class Source(NamedTuple):
    """A formula as the file has it. One that is shared was written for a cell this far up and to the left."""

    text: str
    rows_moved: int = 0
    columns_moved: int = 0
    is_array: bool = False


class Sheet:
    def __init__(self, source: IO[bytes], strings: Sequence[str], epoch: datetime.datetime) -> None:
        parser: Any = WorkSheetParser(source, strings, data_only=True)
        self._epoch = epoch
        self.rows: dict[int, dict[int, Content]] = {}
        self._shared: dict[str | None, tuple[str, int, int]] = {}
        self._sharers: list[tuple[int, int, str | None]] = []
        self._arrays: list[tuple[Any, str]] = []
        self._row_styles: dict[int, int] = {}
        self._column_styles: list[tuple[range, int]] = []
        self.sources: dict[tuple[int, int, int, int], Source] = {}
        """Its formulas, by the top, left, bottom and right of the cells that each fills."""
        self.has_hidden_rows = False
        self.results: set[Value] = set()
        """What its formulas came to. None stands for a result that was not saved."""
        for _, element in iterparse(source):
            if element.tag == COL_TAG:
                columns = range(int(element.get("min", 1)), int(element.get("max", 0)) + 1)
                self._column_styles.append((columns, int(element.get("style", 0))))
            elif element.tag == ROW_TAG:
                row, cells = parser.parse_row(element)
                if element.get("customFormat") in ("1", "true"):
                    self._row_styles[row] = int(element.get("s", 0))
                if element.get("hidden") in ("1", "true"):
                    self.has_hidden_rows = True
                for cell, parsed in zip(element, cells, strict=True):
                    self._add(cell, parsed)
                element.clear()
        for row, column, group in self._sharers:
            text, first_row, first_column = self._shared.get(group, ("", row, column))
            # The references are not shifted here, since what a formula calls is the same in every cell that shares it.
            self.rows[row][column] = (*self.rows[row][column][:3], text)
            self.sources[row, column, row, column] = Source(text, row - first_row, column - first_column)

    def contents(self, top: int, left: int, bottom: int, right: int) -> list[Content]:
        """Returns the cells row by row. One that the file leaves out has its row's style, or else its column's."""
        columns = {
            column: next((style for span, style in self._column_styles if column in span), 0)
            for column in range(left, right + 1)
        }
        rows = ((self.rows.get(row, {}), self._row_styles.get(row)) for row in range(top, bottom + 1))
        found: list[Content] = [
            cells.get(column) or (None, False, style if own is None else own, None)
            for cells, own in rows
            for column, style in columns.items()
        ]
        for (first_column, first_row, last_column, last_row), formula in self._arrays:
            for row in range(max(top, first_row), min(bottom, last_row) + 1):
                for column in range(max(left, first_column), min(right, last_column) + 1):
                    at = (row - top) * (right - left + 1) + column - left
                    found[at] = (*found[at][:3], formula)
        return found

    def _add(self, cell: Element, parsed: dict[str, Any]) -> None:
        row = parsed["row"]
        column = parsed["column"]
        value = self._plain(parsed["value"])
        formula = None
        if value is None and cell.get("t") == "str" and cell.find(VALUE_TAG) is not None:
            value = ""
        if (element := cell.find(FORMULA_TAG)) is not None:
            formula = element.text or ""
            kind = element.get("t")
            self.results.add(value)
            if kind == "shared" and formula:
                self._shared[element.get("si")] = (formula, row, column)
                self.sources[row, column, row, column] = Source(formula)
            elif kind == "shared":
                self._sharers.append((row, column, element.get("si")))
            elif kind in ("array", "dataTable") and (cells := element.get("ref")):
                formula = formula or f"TABLE({element.get('r1')})"
                bounds: Any = range_boundaries(cells)
                self._arrays.append((bounds, formula))
                left, top, right, bottom = map(int, bounds)
                self.sources[top, left, bottom, right] = Source(formula, is_array=True)
            elif formula:  # Excel can give an empty one to the other cells of an array
                self.sources[row, column, row, column] = Source(formula)
        content = (value, parsed["data_type"] == "e", parsed["style_id"] or 0, formula)
        self.rows.setdefault(row, {})[column] = content

    def _plain(self, value: Any) -> Value:
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, str):
            if "_x" not in value:
                return value
            # An escape such as _xD83D_ can be half of a character.
            return unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if not isinstance(value, int | float):  # a date that was saved as ISO 8601 text
            value = to_excel(value, self._epoch)  # type: ignore[no-untyped-call]
        number = float(value)
        return number if math.isfinite(number) else str(number)
