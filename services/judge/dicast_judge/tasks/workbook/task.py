"""A job whose solution is a workbook. It is read once, and each test is a rule on the cells that were read."""

import time
from collections.abc import Mapping

from dicast.v1.judging_pb2 import TestResult
from dicast.v1.rule_pb2 import Rule
from dicast_judge.running.slot import Slot, retrying
from dicast_judge.tasks.building import sources_of
from dicast_judge.tasks.contract import (
    JobInputs,
    Machine,
    PreparedTask,
    Reader,
    SolutionRejected,
    TaskKind,
)
from dicast_judge.tasks.workbook.checks import result_of, without_sheet
from dicast_judge.tasks.workbook.models import values_in_model, with_unchanged_values
from dicast_judge.tasks.workbook.reading import box_mounts, prove_reader, read_solution
from dicast_judge.tasks.workbook.report import Report
from dicast_judge.tasks.workbook.values import Expected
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
    model_values = retrying(lambda: with_unchanged_values(machine.slot, inputs, rules, report, model_values))
    return WorkbookTask(rules, report, model_values, time.monotonic() - started)


WORKBOOK_KIND = TaskKind(WORKBOOK, prepare, Reader(prove_reader, box_mounts))


class WorkbookTask(PreparedTask):
    """The rules, the solution's cells and the model's values, each by the number of their test."""

    def __init__(
        self, rules: Mapping[int, Rule], report: Report, model_values: Mapping[int, list[Expected]], seconds: float
    ) -> None:
        self._rules = rules
        self._cells = dict(zip(rules, report.areas, strict=True))
        self._missing_sheets = dict(zip(rules, report.missing_sheets, strict=True))
        self._counts_from_1904 = report.counts_from_1904
        self._model_values = model_values
        self.solution_seconds = seconds

    def run_test(self, slot: Slot, number: int) -> TestResult:
        if (sheet := self._missing_sheets[number]) is not None:
            return without_sheet(self._rules[number], sheet)
        model_values = self._model_values.get(number, ())
        return result_of(self._rules[number], self._cells[number], self._counts_from_1904, model_values)
