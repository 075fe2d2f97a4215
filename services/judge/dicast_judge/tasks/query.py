"""SQL tasks: a test's input builds the tables, and the rows that the solution selects are its output.

The language's `run` does all that. It ends with BROKEN_TEST if the test's own statements fail, which no SQL can fake.
"""

from dicast.v1.judging_pb2 import VERDICT_JUDGE_ERROR, VERDICT_RUNTIME_ERROR
from dicast.v1.test_pb2 import Test
from dicast_judge.running.slot import Slot
from dicast_judge.tasks.batch import BatchTask, Run
from dicast_judge.tasks.building import compile_examiners, compile_with_included
from dicast_judge.tasks.contract import JobInputs, Machine, PreparedTask, TaskKind
from dicast_rules.previews import preview
from dicast_rules.tasks.query import QUERY

FAILED_STATEMENT = 2
BROKEN_TEST = 3


def prepare(inputs: JobInputs, machine: Machine) -> PreparedTask:
    return QueryTask(inputs, compile_with_included(inputs, machine), compile_examiners(inputs, machine))


class QueryTask(BatchTask):
    shows_values = True

    def run_solution(self, slot: Slot, test: Test, test_input: bytes) -> Run:
        limits = self.limits_for(test)
        outcome = slot.run(slot.solutions, self.solution_launch(limits), test_input)
        run = self.run_of(test, outcome, limits)
        result = run.result
        if result.verdict != VERDICT_RUNTIME_ERROR or outcome.exit_code not in (FAILED_STATEMENT, BROKEN_TEST):
            return run
        result.ClearField("stderr")
        result.message = preview(outcome.stderr).strip()
        if outcome.exit_code == BROKEN_TEST and test.HasField("output"):  # one's own input has none
            result.verdict = VERDICT_JUDGE_ERROR
            result.judge_message = result.message
            result.message = "The test's own SQL is wrong, which says nothing about the solution."
        return run


QUERY_KIND = TaskKind(QUERY, prepare)
