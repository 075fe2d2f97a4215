"""Multi-pass tasks, as the Kattis format has them: the checker or interactor can have the solution run again.

It does so by accepting, with the next input in NEXT_INPUT in its feedback folder. Its other files there stay for the
next pass. Nothing of the solution's does, and each pass has the test's limits.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR, TestResult
from dicast.v1.test_pb2 import Test
from dicast_judge.running.slot import Slot
from dicast_judge.sandbox.exchange import RECORD_BYTES
from dicast_judge.sandbox.scratch import MAX_LISTED_FILES
from dicast_judge.tasks.contract import WrappingTask
from dicast_judge.tasks.program import CHECKING_FAILED, Pass, ProgramTask
from dicast_rules.exchanges import NEXT_PASS, shortened

NEXT_INPUT = "nextpass.in"


class RunsPasses(Protocol):
    def __call__(self, slot: Slot, test: Test, pass_input: bytes, feedback: Mapping[str, bytes]) -> Pass: ...


class MultiPassTask(WrappingTask):
    def __init__(self, task: ProgramTask, run_pass: RunsPasses) -> None:
        super().__init__(task)
        self._manifest = task.manifest
        self._read_blob = task.read_blob
        self._run_pass = run_pass

    def run_test(self, slot: Slot, number: int) -> TestResult:
        test = self._manifest.tests[number - 1]
        feedback = {NEXT_INPUT: self._read_blob(test.input)}
        results = []
        while NEXT_INPUT in feedback:
            pass_input = feedback.pop(NEXT_INPUT)
            result, left = self._run_pass(slot, test, pass_input, feedback)
            results.append(result)
            feedback = dict(left)
            if fault := self._fault_in(result, feedback, len(results)):
                result.MergeFrom(TestResult(verdict=VERDICT_JUDGE_ERROR, message=CHECKING_FAILED, judge_message=fault))
                result.fraction = 0
            if result.verdict != VERDICT_ACCEPTED:
                break
        return result_of_passes(results)

    def _fault_in(self, result: TestResult, feedback: Mapping[str, bytes], passes: int) -> str:
        """Says how the checker or interactor has broken the format's rules, if it has."""
        if result.verdict == VERDICT_JUDGE_ERROR:
            return ""
        if len(feedback) > MAX_LISTED_FILES:
            return f"It left over {MAX_LISTED_FILES} files in its feedback folder."
        if NEXT_INPUT not in feedback:
            return ""
        if result.verdict != VERDICT_ACCEPTED:
            return f"It wrote {NEXT_INPUT}, and did not accept."
        if passes == self._manifest.max_passes:
            return f"It asked for another pass after the {passes} that the problem allows."
        return ""


def result_of_passes(results: Sequence[TestResult]) -> TestResult:
    """Returns the last pass's result, with the most that any pass used."""
    result = results[-1]
    result.time_ms = max(each.time_ms for each in results)
    result.memory_kb = max(each.memory_kb for each in results)
    if any(each.exchange for each in results):
        whole = f"{NEXT_PASS}\n".join(each.exchange for each in results)
        result.exchange = shortened(whole, RECORD_BYTES)
    if result.verdict not in (VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR):
        result.message = f"It failed in pass {len(results)}. {result.message}".strip()
    return result
