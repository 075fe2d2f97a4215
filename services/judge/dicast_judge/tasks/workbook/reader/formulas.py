"""What a formula calls, and whether it refers to a cell. A file has formulas in English, whoever typed them."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

STRING = r'"(?:[^"]|"")*+"'
TOKEN = re.compile(
    rf"""{STRING} | '(?:[^']|'')*+'! | \#[A-Z/0]++[!?]?
    | (?P<table> \[ (?:'.|[^\[\]']|\[(?:'.|[^\[\]'])*+\])*+ \] )
    | (?P<lines> \$?[A-Z]{{1,3}}:\$?[A-Z]{{1,3}} | \$?\d+:\$?\d+ ) (?![\w.(!])
    | (?P<word> [\w.$\\]++ ) (?P<after> \s*+\( | ! )?""",
    re.VERBOSE,
)
CELL = re.compile(r"\$?[A-Z]{1,3}\$?[0-9]+")
PREFIXES = re.compile(r"^(?:_XL(?:FN|WS|UDF)\.)+")
# Google Sheets saves a formula that Excel might not know as text, in pieces, inside a call of this name.
GOOGLE_WRAPPER = re.compile(rf"=?IFERROR\(__XLUDF\.DUMMYFUNCTION\(({STRING}(?:&{STRING})*+)\)")
GOOGLE_SPILL = '"COMPUTED_VALUE"'
SPILL_AND_AT = {"ANCHORARRAY", "SINGLE"}
"""How Excel saves the operators # and @."""


class Formula(NamedTuple):
    functions: list[str]
    refers: bool


def understood(text: str, names_of_cells: Collection[str] = ()) -> Formula:
    text = text.upper()
    if wrapped := GOOGLE_WRAPPER.match(text):
        text = "".join(piece[1:-1].replace('""', '"') for piece in re.findall(STRING, wrapped[1]))
        if text == GOOGLE_SPILL:
            return Formula([], True)
    functions = set()
    refers = False
    for table, lines, word, after in TOKEN.findall(text):
        if after.endswith("("):
            functions.add(function_name(word))
        elif not after and not refers:
            refers = bool(table or lines or CELL.fullmatch(word)) or word in names_of_cells
    return Formula(sorted(functions - SPILL_AND_AT), refers or "INDIRECT" in functions)


def function_name(word: str) -> str:
    return PREFIXES.sub("", word.upper())


def names_for_cells(definitions: Mapping[str, str]) -> set[str]:
    """Returns the defined names that lead to a cell. One can also stand for a constant."""
    found: set[str] = set()
    left = {name.upper(): text for name, text in definitions.items()}
    while more := {name for name, text in left.items() if name not in found and understood(text, found).refers}:
        found |= more
    return found
