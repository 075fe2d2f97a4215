"""Batch tasks: the solution reads a test's input and ends, and then what it printed is checked."""

from dicast.internal.v1.job_pb2 import TASK_KEEP_OUTPUTS
from dicast.limits import KB, PREVIEW_BYTES
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, TestResult
from dicast_judge.running.slot import Slot
from dicast_judge.tasks.building import compile_examiners, compile_solution
from dicast_judge.tasks.contract import JobInputs, Machine, PreparedTask
from dicast_judge.tasks.program import ProgramTask

UNJUDGED_OUTPUT_BYTES = 64 * KB


def prepare(inputs: JobInputs, machine: Machine) -> PreparedTask:
    solution = compile_solution(inputs, machine)
    examiners = compile_examiners(inputs, machine)
    return BatchTask(inputs, solution, examiners)


class BatchTask(ProgramTask):
    def run_test(self, slot: Slot, number: int) -> TestResult:
        test = self.manifest.tests[number - 1]
        test_input = self.read_blob(test.input)
        limits = self.limits_for(test)
        outcome = self.without_marks(slot.run(slot.solutions, self.solution_launch(limits), test_input))

        has_answer = test.HasField("output")
        shown_bytes = PREVIEW_BYTES if has_answer else UNJUDGED_OUTPUT_BYTES
        result = self.result_of_run(outcome, limits, shown_bytes)
        if result.verdict != VERDICT_ACCEPTED:
            return result

        keeps_output = self.manifest.task == TASK_KEEP_OUTPUTS
        if has_answer and not keeps_output:
            result.MergeFrom(self.check_output(slot, test, test_input, self.read_blob(test.output), outcome.stdout))
        else:
            result.fraction = 1
        if keeps_output and self.write_blob:
            result.whole_output.CopyFrom(self.write_blob(outcome.stdout))
        return result
