"""What the reader is asked: which cells to report, and which to change first. It is never told an expected value."""

from collections.abc import Sequence

import msgspec

from dicast.v1.rule_pb2 import ChangedInput, Rule
from dicast_judge.tasks.workbook.report import area_for
from dicast_judge.tasks.workbook.values import Moment, expected_of
from dicast_rules.workbooks.areas import area_of


def request_for(rules: Sequence[Rule], calculates: bool = True) -> bytes:
    return msgspec.json.encode({"calculates": calculates, "questions": list(map(question_for, rules))})


def question_for(rule: Rule) -> dict[str, object]:
    return {
        "area": area_for(rule),
        "about_formulas": rule.formula or bool(rule.uses),
        "about_values": asks_for_values(rule),
        "inputs": list(map(input_for, rule.inputs)),
    }


def asks_for_values(rule: Rule) -> bool:
    return rule.model or bool(rule.value)


def input_for(changed: ChangedInput) -> tuple[str, int, int, float | str | bool | None, bool]:
    """Returns the cell's sheet, row and column, its value, and whether that is a date."""
    area = area_of(changed.cell)
    value = expected_of(changed.value)
    if isinstance(value, Moment):
        return area.sheet, area.top, area.left, value.days, value.is_date
    return area.sheet, area.top, area.left, None if value == "" else value, False
