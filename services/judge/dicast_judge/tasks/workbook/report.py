"""What the reader is asked, and what it answers. It has opened an untrusted file, so its answer is checked too."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from dicast.v1.rule_pb2 import Rule
from dicast_rules.workbooks.areas import Area, area_of


class Formula(Struct, array_like=True, gc=False):
    functions: list[str]
    refers: bool


class Cell(Struct, array_like=True, gc=False):
    value: float | str | bool | None
    is_error: bool
    format: str
    formula: Formula | None
    """It is only filled in for a rule about formulas."""


class Report(Struct):
    refusal: str = ""
    """Why the workbook cannot be graded."""
    counts_from_1904: bool = False
    areas: list[list[Cell] | None] = []
    """For each rule, its cells row by row, or None if there is no such sheet."""


def area_for(rule: Rule) -> Area:
    return area_of(rule.cell) if rule.cell else Area(rule.sheet, 1, 1, 1, 1)


def request_for(rules: Sequence[Rule]) -> bytes:
    return msgspec.json.encode([(rule.formula or bool(rule.uses), *area_for(rule)) for rule in rules])


def report_in(output: bytes, rules: Sequence[Rule]) -> Report | None:
    """Returns the reader's report, or None if the output is not an answer to these rules."""
    try:
        report = msgspec.json.decode(output, type=Report)
    except msgspec.DecodeError:
        return None
    fits = len(report.areas) == len(rules) and all(
        cells is None or len(cells) == area_for(rule).size for rule, cells in zip(rules, report.areas, strict=True)
    )
    return report if report.refusal or fits else None
