"""Batch tasks: the solution reads a test's input and ends, and then what it printed is checked."""

from collections.abc import Mapping
from typing import NamedTuple

from dicast.internal.v1.job_pb2 import TASK_KEEP_OUTPUTS
from dicast.limits import KB, PREVIEW_BYTES
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, TestResult
from dicast.v1.test_pb2 import Test
from dicast_judge.running.slot import Slot
from dicast_judge.sandbox.launches import Limits, Outcome
from dicast_judge.tasks.program import Pass, ProgramTask
from dicast_rules import exchanges

UNJUDGED_OUTPUT_BYTES = 64 * KB


class Run(NamedTuple):
    result: TestResult
    """Its verdict says only how the solution ended."""
    output: bytes


class BatchTask(ProgramTask):
    def run_test(self, slot: Slot, number: int) -> TestResult:
        test = self.manifest.tests[number - 1]
        test_input = self.read_blob(test.input)
        result, output = self.run_solution(slot, test, test_input)
        if result.verdict != VERDICT_ACCEPTED:
            return result

        keeps_output = self.manifest.task == TASK_KEEP_OUTPUTS
        if test.HasField("output") and not keeps_output:
            result.MergeFrom(self.check_output(slot, test, test_input, self.read_blob(test.output), output))
        else:
            result.fraction = 1
        if keeps_output and self.write_blob:
            result.whole_output.CopyFrom(self.write_blob(output))
        return result

    def run_pass(self, slot: Slot, test: Test, pass_input: bytes, feedback: Mapping[str, bytes]) -> Pass:
        result, output = self.run_solution(slot, test, pass_input)
        if test.sample and test.number <= exchanges.RECORDED_SAMPLES:
            result.exchange = exchanges.exchange_of_pass(pass_input, output)
        if result.verdict != VERDICT_ACCEPTED:
            return Pass(result)
        ruling, left = self.ask_checker(slot, test, pass_input, self.read_blob(test.output), output, feedback)
        result.MergeFrom(ruling)
        return Pass(result, left)

    def run_solution(self, slot: Slot, test: Test, test_input: bytes) -> Run:
        limits = self.limits_for(test)
        outcome = slot.run(slot.solutions, self.solution_launch(limits), test_input)
        return self.run_of(test, self.without_marks(outcome), limits)

    def run_of(self, test: Test, outcome: Outcome, limits: Limits) -> Run:
        shown_bytes = PREVIEW_BYTES if test.HasField("output") else UNJUDGED_OUTPUT_BYTES
        return Run(self.result_of_run(outcome, limits, shown_bytes), outcome.stdout)
