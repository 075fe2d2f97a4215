"""A job whose solution is a workbook. It is read once, and each test is a rule on the cells that were read."""

import time
from collections.abc import Mapping

from dicast.v1.judging_pb2 import TestResult
from dicast.v1.rule_pb2 import Rule
from dicast_judge.running.slot import Slot, retrying
from dicast_judge.tasks.building import sources_of
from dicast_judge.tasks.contract import (
    BrokenProblem,
    JobInputs,
    Machine,
    PreparedTask,
    Reader,
    SolutionRejected,
    TaskKind,
)
from dicast_judge.tasks.workbook.checks import result_of
from dicast_judge.tasks.workbook.reading import box_mounts, prove_reader, read_model, read_solution
from dicast_judge.tasks.workbook.report import Cell, Report
from dicast_judge.tasks.workbook.values import Expected, as_expected
from dicast_rules.tasks.workbook import WORKBOOK

MAX_REFUSAL_LENGTH = 1000


def prepare(inputs: JobInputs, machine: Machine) -> PreparedTask:
    """Reads the cells that the job's rules are about. An unreadable workbook is like a source that does not compile."""
    started = time.monotonic()
    workbook = sources_of(inputs, inputs.job.files).main
    rules = {number: inputs.manifest.tests[number - 1].rule for number in inputs.job.tests}
    model_values = retrying(lambda: values_in_model(machine.slot, inputs, rules))
    report = retrying(lambda: read_solution(machine.slot, workbook, list(rules.values())))
    if report.refusal:
        raise SolutionRejected(report.refusal[:MAX_REFUSAL_LENGTH])
    return WorkbookTask(rules, report, model_values, time.monotonic() - started)


WORKBOOK_KIND = TaskKind(WORKBOOK, prepare, Reader(prove_reader, box_mounts))


class WorkbookTask(PreparedTask):
    """The rules, the solution's cells and the model's values, each by the number of their test."""

    def __init__(
        self, rules: Mapping[int, Rule], report: Report, model_values: Mapping[int, list[Expected]], seconds: float
    ) -> None:
        self._rules = rules
        self._cells = dict(zip(rules, report.areas, strict=True))
        self._counts_from_1904 = report.counts_from_1904
        self._model_values = model_values
        self.solution_seconds = seconds

    def run_test(self, slot: Slot, number: int) -> TestResult:
        model_values = self._model_values.get(number, ())
        return result_of(self._rules[number], self._cells[number], self._counts_from_1904, model_values)


def values_in_model(slot: Slot, inputs: JobInputs, rules: Mapping[int, Rule]) -> dict[int, list[Expected]]:
    """Returns the expected values of the rules that take them from the model workbook."""
    model_rules = {number: rule for number, rule in rules.items() if rule.model}
    if not model_rules:
        return {}
    model = read_model(slot, inputs.manifest.model_workbook, list(model_rules.values()), inputs.read_blob)
    if model.refusal:
        raise BrokenProblem(f"The model workbook cannot be used. {model.refusal}")
    values = {}
    for (number, rule), cells in zip(model_rules.items(), model.areas, strict=True):
        if fault := model_fault(cells):
            raise BrokenProblem(f"Rule {number} is on {rule.cell}, and the model {fault}.")
        values[number] = [as_expected(cell, model.counts_from_1904) for cell in cells or ()]
    return values


def model_fault(cells: list[Cell] | None) -> str:
    """Returns why these cells of the model cannot serve as expected values, if they cannot."""
    if cells is None:
        return "has no such sheet"
    if any(cell.formula and cell.value is None for cell in cells):
        return "has a formula with no saved value there"
    if all(cell.value is None for cell in cells):
        return "has nothing there"
    return ""
