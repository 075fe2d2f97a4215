"""The cells of a roster that is an .xlsx workbook, as the spreadsheet program shows them.

openpyxl's public loader either keeps every cell as an object or knows nothing of merged ones. Its parser of cells,
used here, is private, which is why pyproject.toml holds openpyxl to one minor version.
"""

import bisect
import contextlib
import functools
import io
import itertools
import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, fromstring, iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, ROW_TAG, WorkSheetParser
from openpyxl.xml.constants import ARC_STYLE, SHEET_MAIN_NS

from dicast.errors import Invalid
from dicast_catalog.accounts.roster_tables import HEADER_WITHIN_ROWS, SAVE_AS, Row, Table, Unclear

MERGE_TAG = f"{{{SHEET_MAIN_NS}}}mergeCell"
LARGEST_EXACT_NUMBER = 10**15
AS_TEXT = "format that column as text, and type it again"
# Colours, languages, and the marks that only add space.
FORMAT_DECORATION = re.compile(r"\[[^\]]*\]|[_*].")
PLAIN_FORMAT = re.compile(r"General|@|(0|#[#,]*0?)(\.[0#]+)?(E\+0+)?", re.IGNORECASE)
FORMAT_PART = re.compile(r'"[^"]*"|\\.|.')


def workbook_tables(content: bytes) -> list[Table]:
    """Returns a table for each sheet that is neither hidden nor empty."""
    with damage_refused():
        book = Book(content)
        tables = []
        for entry, relation in book.package.parser.find_sheets():
            if entry.state != "visible" or not relation.Type.endswith("/worksheet"):
                continue
            if first_rows := list(itertools.islice(book.saved_rows(relation.target, []), HEADER_WITHIN_ROWS)):
                tables.append(Table(first_rows, functools.partial(book.shown_rows, relation.target), entry.name))
    if not tables:
        raise Invalid(f"The workbook has no sheet with anything to read. {SAVE_AS}", "roster")
    return tables


@contextlib.contextmanager
def damage_refused() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001 (a damaged file can raise almost anything)
        raise Invalid(f"The roster is damaged, or is not an .xlsx workbook. {SAVE_AS}", "roster") from None


class Book:
    def __init__(self, content: bytes) -> None:
        self.package: Any = ExcelReader(io.BytesIO(content), read_only=True, keep_links=False)
        self.package.read_manifest()
        self.package.read_strings()
        self.package.read_workbook()
        self._formats = self._number_formats()

    def shown_rows(self, path: str) -> Iterator[Row]:
        """Gives each row the text of the merged cells that span it."""
        merges: list[str] = []
        with damage_refused():
            rows = sorted(self.saved_rows(path, merges), key=lambda row: row.line)
            for area in merges:
                fill_merged(rows, area)
        return iter(rows)

    def saved_rows(self, path: str, merges: list[str]) -> Iterator[Row]:
        """Adds the merged areas to `merges`. A sheet lists them after its last row."""
        with self.package.archive.open(path) as source:
            parser: Any = WorkSheetParser(source, self.package.shared_strings, data_only=True)
            for _, element in iterparse(source):
                if element.tag == ROW_TAG:
                    line, parsed = parser.parse_row(element)
                    parser.row_dimensions.clear()
                    if cells := self._texts(parsed, element):
                        yield Row(line, cells, element.get("hidden") in ("1", "true"))
                    element.clear()
                elif element.tag == MERGE_TAG:
                    merges.append(element.attrib["ref"])

    def _texts(self, parsed: list[dict[str, Any]], row: Element) -> list[str]:
        texts = {}
        for cell, element in zip(parsed, row, strict=True):
            if text := self._text(cell, element):
                texts[cell["column"]] = text
        return [texts.get(column, "") for column in range(1, max(texts, default=0) + 1)]

    def _text(self, cell: dict[str, Any], element: Element) -> str:
        value = cell["value"]
        if value is None:
            if element.find(FORMULA_TAG) is not None and element.get("t") != "str":
                return Unclear("a formula that was never calculated; open the workbook and save it again")
            return ""
        if cell["data_type"] == "e":
            return Unclear(f"the error {value:.20}; mend its formula")
        if isinstance(value, str):
            return unescape(value).strip()
        if cell["data_type"] != "n":
            return Unclear(f"a date or a truth value; {AS_TEXT}")
        return number_as_shown(value, self._formats.get(cell["style_id"], "General"))

    def _number_formats(self) -> dict[int, str]:
        """Returns the format code of each cell style."""
        if ARC_STYLE not in self.package.archive.namelist():
            return {}
        styles = fromstring(self.package.archive.read(ARC_STYLE))
        codes = dict(BUILTIN_FORMATS)
        for custom in styles.iterfind("{*}numFmts/{*}numFmt"):
            codes[int(custom.attrib["numFmtId"])] = custom.attrib["formatCode"]
        # The built-in formats that openpyxl does not list are dates of East Asian countries.
        used = [codes.get(int(style.get("numFmtId", 0)), "yyyy") for style in styles.iterfind("{*}cellXfs/{*}xf")]
        return dict(enumerate(used))


def number_as_shown(number: float, code: str) -> str:
    """Returns 0045678 for 45678 in the format 0000000. A format for quantities adds no commas or decimals."""
    if not abs(number) < LARGEST_EXACT_NUMBER:
        return Unclear(f"a number whose last digits the spreadsheet program has lost; {AS_TEXT}")
    code = FORMAT_DECORATION.sub("", code.partition(";")[0]).strip()
    if not code or PLAIN_FORMAT.fullmatch(code):
        return f"{number:.15g}"
    parts = FORMAT_PART.findall(code)
    is_padded = "0" in parts and all(part in ("0", "#", "-", " ") or len(part) > 1 for part in parts)
    if not is_padded or number < 0 or number != int(number):
        return Unclear(f"a date, or a number in a special format; {AS_TEXT}")
    digits = str(int(number)).zfill(parts.count("0"))
    places = [index for index, part in enumerate(parts) if part in ("0", "#")]
    shown = [part.strip('"').removeprefix("\\") for part in parts]
    for index in reversed(places[1:]):
        shown[index] = digits[-1:]
        digits = digits[:-1]
    shown[places[0]] = digits
    return "".join(shown)


def fill_merged(rows: list[Row], area: str) -> None:
    """Copies a merged cell's text down its first column."""
    column, top, _, bottom = (bound or 0 for bound in range_boundaries(area))
    start = bisect.bisect_left(rows, top, key=lambda row: row.line)
    end = bisect.bisect_right(rows, bottom, key=lambda row: row.line)
    if start == end or rows[start].line != top or len(rows[start].cells) < column:
        return
    for row in rows[start + 1 : end]:
        row.cells.extend([""] * (column - len(row.cells)))
        row.cells[column - 1] = rows[start].cells[column - 1]
