"""The expected values that rules take from the model workbook."""

from collections.abc import Mapping

from dicast.errors import quoted
from dicast.v1.rule_pb2 import Rule
from dicast_judge.running.slot import Slot
from dicast_judge.tasks.contract import BrokenProblem, JobInputs
from dicast_judge.tasks.workbook.notices import doubt_of
from dicast_judge.tasks.workbook.reading import read_model
from dicast_judge.tasks.workbook.report import Cell, Report
from dicast_judge.tasks.workbook.values import Expected, as_expected

ModelValues = dict[int, list[Expected]]
"""By the number of the test."""


def values_in_model(slot: Slot, inputs: JobInputs, rules: Mapping[int, Rule]) -> ModelValues:
    model_rules = {number: rule for number, rule in rules.items() if rule.model}
    if not model_rules:
        return {}
    model = model_report(slot, inputs, list(model_rules.values()))
    values = {}
    for (number, rule), cells, sheet in zip(model_rules.items(), model.areas, model.missing_sheets, strict=True):
        if sheet is not None:
            raise BrokenProblem(f"Rule {number} changes a cell on {quoted(sheet)}, and the model has no such sheet.")
        if fault := model_fault(cells):
            raise BrokenProblem(f"Rule {number} is on {rule.cell}, and the model {fault}.")
        values[number] = [as_expected(cell, model.counts_from_1904) for cell in cells or ()]
    return values


def with_unchanged_values(
    slot: Slot, inputs: JobInputs, rules: Mapping[int, Rule], solution: Report, values: ModelValues
) -> ModelValues:
    """Where the solution's result for changed inputs is unknown, both workbooks are compared without the change."""
    unknown = {}
    for (number, rule), cells in zip(rules.items(), solution.areas, strict=True):
        if rule.model and cells and any(cell.is_unknown for cell in cells):
            unknown[number] = cells
    if not unknown:
        return values
    model = model_report(slot, inputs, [Rule(cell=rules[number].cell, model=True) for number in unknown])
    amended = {number: list(expected) for number, expected in values.items()}
    for (number, cells), model_cells in zip(unknown.items(), model.areas, strict=True):
        for position, model_cell in enumerate(model_cells or ()):
            if cells[position].is_unknown:
                amended[number][position] = as_expected(model_cell, model.counts_from_1904)
    return amended


def model_report(slot: Slot, inputs: JobInputs, rules: list[Rule]) -> Report:
    model = read_model(slot, inputs.manifest.model_workbook, rules, inputs.read_blob)
    if model.refusal:
        raise BrokenProblem(f"The model workbook cannot be used. {model.refusal}")
    return model


def model_fault(cells: list[Cell] | None) -> str:
    """Returns why these cells of the model cannot serve as expected values, if they cannot."""
    if cells is None:
        return "has no such sheet"
    for cell in cells:
        if cell.note and cell.note.is_unknown:
            return f"cannot be calculated with the changed inputs, because {doubt_of(cell.note)}"
    if any(cell.formula and cell.value is None for cell in cells):
        return "has a formula there with no saved value, which dicast cannot calculate"
    if all(cell.value is None for cell in cells):
        return "has nothing there"
    return ""
