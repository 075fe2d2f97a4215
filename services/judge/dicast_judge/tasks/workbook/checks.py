"""One rule on what the reader found. A message tells what the student's workbook has, and never an expected value."""

import functools
from collections.abc import Callable, Iterator, Sequence

from dicast.errors import quoted
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER, TestResult
from dicast.v1.rule_pb2 import Rule
from dicast_judge.tasks.workbook.formats import has_format
from dicast_judge.tasks.workbook.notices import notice_about
from dicast_judge.tasks.workbook.reader.formulas import function_name
from dicast_judge.tasks.workbook.report import Cell, area_for
from dicast_judge.tasks.workbook.values import Expected, content_in_words, expected_of, is_equal

MOST_NAMED = 5
NO_VALUE = (
    "has a formula with no saved value, which dicast cannot calculate. "
    "Open the workbook in a spreadsheet program, save it, and send it again"
)
ERRORS_WHATEVER_THE_INPUTS = ("#NAME?", "#REF!")
Check = Callable[[int, Cell], str]
"""From a cell and its position to what is wrong with it, if anything."""


def result_of(rule: Rule, cells: list[Cell] | None, from_1904: bool, model: Sequence[Expected] = ()) -> TestResult:
    """Returns a rule's verdict. `model` has the model workbook's values of the cells, for a rule that needs them."""
    area = area_for(rule)
    if cells is None:
        return without_sheet(rule, area.sheet)
    notice = notice_about(area, cells)
    for check in checks_of(rule, from_1904, model):
        for position, cell in enumerate(cells):
            if fault := check(position, cell):
                name = area.cell_name(position)
                result = failed(rule, f"{name} {fault}.")
                result.judge_message = notice
                if rule.inputs and not cell.is_unknown:
                    found = f"With the changed inputs, {name} {content_in_words(cell, from_1904)}."
                    result.judge_message = f"{found} {notice}".strip()
                return result
    if rule.inputs and all(cell.note and cell.note.is_unmoved for cell in cells):
        notice = f"The changed inputs make no difference to {rule.cell}, so a typed value passes too. {notice}".strip()
    message = success_in_words(rule, cells, from_1904)
    return TestResult(verdict=VERDICT_ACCEPTED, fraction=1, message=message, judge_message=notice)


def without_sheet(rule: Rule, name: str) -> TestResult:
    return failed(rule, f"There is no sheet {quoted(name)}." if name else "No worksheet is visible.")


def failed(rule: Rule, message: str) -> TestResult:
    return TestResult(verdict=VERDICT_WRONG_ANSWER, message=message, hint=rule.hint)


def checks_of(rule: Rule, from_1904: bool, model: Sequence[Expected]) -> Iterator[Check]:
    if rule.value or rule.model:
        expected = model if rule.model else [expected_of(cell) for row in rule.value for cell in row.cells]
        tolerance = rule.tolerance if rule.HasField("tolerance") else None
        fault = functools.partial(changed_value_fault, rule) if rule.inputs else value_fault
        yield lambda position, cell: fault(cell, from_1904, expected[position], tolerance)
    if rule.formula or rule.uses:
        function = function_name(rule.uses)
        yield lambda _, cell: formula_fault(cell, from_1904, function)
    if rule.format:
        yield lambda _, cell: format_fault(cell, rule.format)


def value_fault(cell: Cell, from_1904: bool, expected: Expected, tolerance: float | None) -> str:
    if cell.formula and cell.value is None:
        return NO_VALUE
    if is_equal(cell, from_1904, expected, tolerance):
        return ""
    when = " when it is calculated" if cell.note and cell.note.replaced is not None else ""
    return f"{content_in_words(cell, from_1904)}{when}, which is not what is expected"


def changed_value_fault(rule: Rule, cell: Cell, from_1904: bool, expected: Expected, tolerance: float | None) -> str:
    """It never says what the cell came to. From that, a formula such as =B2 would learn the changed inputs."""
    if cell.formula and cell.value is None:
        return NO_VALUE
    if cell.is_unknown:
        # Only the model can say what such a cell should be without the change.
        is_broken = cell.is_error and cell.value in ERRORS_WHATEVER_THE_INPUTS
        return value_fault(cell, from_1904, expected, tolerance) if rule.model or is_broken else ""
    if is_equal(cell, from_1904, expected, tolerance):
        return ""
    return f"does not have the expected value {change_in_words(rule)}"


def change_in_words(rule: Rule) -> str:
    names = [changed.cell for changed in rule.inputs]
    if len(names) == 1:
        return f"when {names[0]} is changed"
    if len(names) > MOST_NAMED:
        return f"when {', '.join(names[:MOST_NAMED])} and other cells are changed"
    return f"when {', '.join(names[:-1])} and {names[-1]} are changed"


def formula_fault(cell: Cell, from_1904: bool, function: str) -> str:
    if not cell.formula:
        content = content_in_words(cell, from_1904)
        return content if cell.value in (None, "") else f"{content}, and no formula"
    if not cell.formula.refers:
        return "has a formula that refers to no cell"
    if function and function not in cell.formula.functions:
        called = ", ".join(quoted(each)[1:-1] for each in cell.formula.functions[:MOST_NAMED])
        fault = f"has a formula that does not call {function}"
        return f"{fault}. It calls {called}" if called else fault
    return ""


def format_fault(cell: Cell, wanted: str) -> str:
    if has_format(cell.format, wanted):
        return ""
    return f"has the number format {quoted(cell.format)}, which is not what is expected"


def success_in_words(rule: Rule, cells: list[Cell], from_1904: bool) -> str:
    if rule.sheet:
        return f"There is a sheet {quoted(rule.sheet)}."
    is_one = len(cells) == 1
    parts = []
    if any(cell.is_unknown for cell in cells):
        parts.append("is accepted")
    elif rule.inputs:
        parts.append(f"has the expected value {change_in_words(rule)}")
    elif rule.value or rule.model:
        parts.append(content_in_words(cells[0], from_1904) if is_one else "has the expected value")
    if rule.uses:
        parts.append(f"has a formula that calls {function_name(rule.uses)}")
    elif rule.formula:
        parts.append("has a formula")
    if rule.format:
        parts.append("has the expected number format")
    subject = area_for(rule).cell_name(0) if is_one else f"Every cell of {rule.cell}"
    return f"{subject} {' and '.join(parts)}."
