"""What the reader answers. It has opened an untrusted file, so its answer is checked too."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from dicast.v1.rule_pb2 import Rule
from dicast_rules.workbooks.areas import Area, area_of


class Formula(Struct, array_like=True, gc=False):
    functions: list[str]
    refers: bool


class Note(Struct, array_like=True, gc=False):
    doubt: str
    """Which formula behind the cell could not be calculated, and why."""
    is_unknown: bool
    """Whether that leaves its result for the changed inputs unknown. Its value is then the one without the change."""
    replaced: float | str | bool | None
    """The saved value, if the formula gives another."""
    is_unmoved: bool
    """Whether the changed inputs leave its value as it was."""


class Cell(Struct, array_like=True, gc=False):
    value: float | str | bool | None
    is_error: bool
    format: str
    formula: Formula | None
    """It is only filled in for a rule about formulas."""
    note: Note | None = None

    @property
    def is_unknown(self) -> bool:
        return self.note is not None and self.note.is_unknown


class Report(Struct):
    refusal: str = ""
    """Why the workbook cannot be graded."""
    counts_from_1904: bool = False
    areas: list[list[Cell] | None] = []
    """For each rule, its cells row by row, or None if there is no such sheet."""
    missing_sheets: list[str | None] = []
    """For each rule, the name of a sheet that its changed inputs are on and that is missing."""


def area_for(rule: Rule) -> Area:
    return area_of(rule.cell) if rule.cell else Area(rule.sheet, 1, 1, 1, 1)


def report_in(output: bytes, rules: Sequence[Rule]) -> Report | None:
    """Returns the reader's report, or None if the output is not an answer to these rules."""
    try:
        report = msgspec.json.decode(output, type=Report)
    except msgspec.DecodeError:
        return None
    fits = len(report.areas) == len(report.missing_sheets) == len(rules) and all(
        cells is None or len(cells) == area_for(rule).size for rule, cells in zip(rules, report.areas, strict=True)
    )
    return report if report.refusal or fits else None
