"""Rewrites a formula with plain references in place of names, tables and runs of sheets, and lists those references."""

import functools
import re
from typing import NamedTuple

from openpyxl.utils.cell import column_index_from_string

from ..areas import LAST_COLUMN, LAST_ROW, Area
from ..books import Book
from ..formulas import STRING, function_name
from ..sheets import Source
from . import functions

CELL = r"\$?[A-Za-z]{1,3}\$?[0-9]+"
TOKEN = re.compile(
    rf"""(?: (?P<sheets> '(?:[^']|'')++' | (?!{CELL}:) [\w.]++ (?::[\w.]++)? ) ! )?
    (?: (?P<cells> {CELL}(?::{CELL})? | \$?[A-Za-z]{{1,3}}:\$?[A-Za-z]{{1,3}} | \$?[0-9]+:\$?[0-9]+ ) (?![\w.(\[!])
      | (?P<literal> {STRING} | \#(?:N/A|DIV/0!|VALUE!|NUM!|NULL!|REF!|NAME\?)
          | (?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[Ee][-+]?[0-9]++)? | (?i:TRUE|FALSE)(?![\w.(\[]) )
      | (?P<function> [\w.]++ ) \(
      | (?P<name> [\w.\\]++ ) (?P<brackets> \[ (?:'.|[^\[\]']|\[(?:'.|[^\[\]'])*+\])*+ \] )?
    )
    | (?P<space> \s++ ) | (?P<sign> [-+*/^&=<>%,;(){{}}] ) | .""",
    re.VERBOSE | re.DOTALL,
)
CORNER = re.compile(r"(?:(\$?)([A-Za-z]+))?(?:(\$?)([0-9]+))?")
INTERSECTION = re.compile(r"[\w)\]]\s+[\w$('\[]")
CONSTANT = re.compile(rf"{STRING}|-?[0-9.]+(?:[Ee][-+]?[0-9]+)?%?|TRUE|FALSE")
PARAMETER_PREFIX = "_xlpm."
"""Goes before a name that LET defines."""


class Translation(NamedTuple):
    text: str
    is_array: bool
    references: list[Area]
    functions: frozenset[str]
    obstacle: str = ""
    """Why it cannot be calculated, to follow the cell's name in a sentence."""
    may_read_anything: bool = False
    """Whether its references may not be all that it depends on."""


class Untranslatable(Exception):
    """Its message is the obstacle."""


class Call(NamedTuple):
    function: str
    arguments: list[list[Area]]
    """The references that stand directly in each argument."""


class Translator:
    def __init__(self, book: Book, last_row: int) -> None:
        self._book = book
        self._last_row = last_row
        self._trusted = functions.trusted_in(book)

    def translate(self, source: Source, own: Area) -> Translation:
        called = functions_in(source.text)
        lacking = called - self._trusted
        obstacle = f"calls {min(lacking)[:40]}" if lacking else ""
        if self._book.rounds_as_shown:
            obstacle = 'is in a workbook with "precision as displayed"'
        try:
            text, references = self._rewritten(source, own, called)
        except Untranslatable as cause:
            return Translation("", source.is_array, [], called, obstacle or str(cause), may_read_anything=True)
        may_read_anything = not lacking <= functions.READ_ONLY_THEIR_ARGUMENTS
        return Translation(text, source.is_array, references, called, obstacle, may_read_anything)

    def _rewritten(self, source: Source, own: Area, called: frozenset[str]) -> tuple[str, list[Area]]:
        if not source.text:
            raise Untranslatable("has an empty formula")
        # An engine can take a second to go through a whole column, of which only the rows in use matter.
        shortens_columns = not source.is_array and "SUMPRODUCT" not in called
        pieces = []
        references = []
        calls = [Call("", [[]])]
        for token in tokens_of(source.text):
            meaning = self._meaning(token, source, own)
            if isinstance(meaning, str):
                follow_calls(calls, token)
                pieces.append(meaning)
                continue
            calls[-1].arguments[-1].extend(meaning)
            if shortens_columns and calls[-1].function not in functions.COUNT_EMPTY_CELLS:
                meaning = [self._shortened(area) for area in meaning]
            references += meaning
            as_range = ":" in (token["cells"] or "")
            pieces.append(",".join(written(area, own, as_range) for area in meaning))
        return "".join(pieces), references

    def _meaning(self, token: re.Match[str], source: Source, own: Area) -> str | list[Area]:
        """Returns the cells that the token refers to, or else its text for the engines."""
        if token["cells"]:
            bounds = bounds_of(token["cells"], source.rows_moved, source.columns_moved)
            return [Area(sheet, *bounds) for sheet in self._sheets(token["sheets"], own)]
        if token["name"] and not token["name"].startswith(PARAMETER_PREFIX):
            return self._named(token, own)
        if token["space"] and not INTERSECTION.match(token.string, max(token.start() - 1, 0)):
            return ""
        if token["function"]:
            return token[0] if token[0].startswith("_") else token[0].upper()
        if token["literal"] or token["sign"] or token["name"]:
            return token["literal"] or token[0]
        raise Untranslatable("refers to another file, or in a way that dicast does not follow")

    def _named(self, token: re.Match[str], own: Area) -> str | list[Area]:
        name = token["name"].upper()
        if table := self._book.tables.get(name):
            if part := table.part(token["brackets"] or "", own.top):
                return [part]
            raise Untranslatable("refers to a part of a table that dicast cannot find")
        definitions = self._book.definitions
        scope = self._sheets(token["sheets"], own)[0]
        text = definitions.get((scope, name)) or definitions.get((None, name), "")
        if CONSTANT.fullmatch(text):
            return f"({text})"
        found = TOKEN.fullmatch(text)
        if found and found["cells"] and is_absolute(found["cells"]):
            return self._meaning(found, Source(text), own)
        raise Untranslatable(f"uses the name {token['name'][:40]}, which is neither a fixed range nor a constant")

    def _sheets(self, prefix: str | None, own: Area) -> range:
        if not prefix:
            return range(own.sheet, own.sheet + 1)
        if prefix.startswith("'"):
            prefix = prefix[1:-1].replace("''", "'")
        numbers = []
        for name in prefix.split(":"):
            number = self._book.sheet_number(name)
            if number is None:
                raise Untranslatable("refers to another file, or to a sheet that is missing")
            numbers.append(number)
        return range(min(numbers), max(numbers) + 1)

    def _shortened(self, area: Area) -> Area:
        if area.top == 1 and area.bottom == LAST_ROW:
            return area._replace(bottom=min(self._last_row + 1, LAST_ROW))
        return area


@functools.lru_cache(maxsize=1024)
def tokens_of(text: str) -> list[re.Match[str]]:
    return list(TOKEN.finditer(text.removeprefix("=")))


@functools.lru_cache(maxsize=1024)
def functions_in(text: str) -> frozenset[str]:
    return frozenset(function_name(token["function"]) for token in tokens_of(text) if token["function"])


def follow_calls(calls: list[Call], token: re.Match[str]) -> None:
    """Keeps `calls` as the calls that are open after this token."""
    if token["function"] or token["sign"] in ("(", "{"):
        calls.append(Call(function_name(token["function"] or ""), [[]]))
    elif token["sign"] == ",":
        calls[-1].arguments.append([])
    elif token["sign"] in (")", "}") and len(calls) > 1:
        check_shapes(calls.pop())


def check_shapes(call: Call) -> None:
    """Excel stretches the last range of a few functions, and so reads cells that the formula does not name."""
    guide = functions.STRETCH_THEIR_THIRD_ARGUMENT.get(call.function)
    if guide is None or len(call.arguments) < 3:
        return
    if len({area.shape for area in call.arguments[guide] + call.arguments[2]}) > 1:
        raise Untranslatable(f"calls {call.function} with ranges of different shapes")


def bounds_of(cells: str, rows_moved: int, columns_moved: int) -> tuple[int, int, int, int]:
    """Returns the top, left, bottom and right of a reference such as B2, $B$2:D9, B:D or 2:9."""
    rows = []
    columns = []
    for corner in cells.split(":"):
        fixes_column, letters, fixes_row, digits = CORNER.findall(corner)[0]
        if letters:
            columns.append(column_index_from_string(letters) + (0 if fixes_column else columns_moved))
        if digits:
            rows.append(int(digits) + (0 if fixes_row else rows_moved))
    rows = rows or [1, LAST_ROW]
    columns = columns or [1, LAST_COLUMN]
    if min(rows + columns) < 1 or max(rows) > LAST_ROW or max(columns) > LAST_COLUMN:
        raise Untranslatable("refers to a cell outside the sheet")
    return min(rows), min(columns), max(rows), max(columns)


def is_absolute(cells: str) -> bool:
    return cells.count("$") == len(re.findall("[A-Za-z]+|[0-9]+", cells))


def written(area: Area, own: Area, as_range: bool) -> str:
    address = area.address
    if as_range and ":" not in address:  # IronCalc's COUNTIF takes A2:A2, and not A2
        address = f"{address}:{address}"
    return address if area.sheet == own.sheet else f"{plain_sheet_name(area.sheet)}!{address}"


def plain_sheet_name(sheet: int) -> str:
    return f"Sheet{sheet}"
