"""One job on its way from solution to result, in steps that any slot can take. It is the same for every kind."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from dicast.internal.v1.job_pb2 import Job, JobResult, Manifest
from dicast.v1.execution_pb2 import ExecuteRequest
from dicast.v1.files_pb2 import Digest
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, TestResult, Verdict
from dicast_judge.running.memory import Priority
from dicast_judge.running.programs import Programs
from dicast_judge.running.slot import Built, Slot, retrying
from dicast_judge.sandbox.errors import Preempted
from dicast_judge.tasks.contract import BrokenProblem, JobInputs, Machine, PreparedTask, SolutionRejected
from dicast_judge.tasks.kinds import task_of
from dicast_rules.manifests import stopping
from dicast_rules.scoring import still_needed

# A turn is long enough that compiling again, on another node, costs little beside it.
MIN_TURN_SECONDS = 2
MAX_TURN_SECONDS = 8
COMPILES_PER_TURN = 4
GAVE_WAY = "The execution gave way to a contest."


class Grading:
    """`tests_done` grows as tests end, in any order, and `done` gets the result.

    One that takes turns stops early if it is long, and says how to divide the tests that are left. That lets other
    nodes share them, and other jobs go first. An execution that is preempted hands back its tests too: if it stayed, it
    could keep other jobs off the node for a whole contest.
    """

    def __init__(
        self,
        job: Job,
        manifest: Manifest,
        read_blob: Callable[[Digest], bytes],
        write_blob: Callable[[bytes], Digest] | None = None,
        takes_turns: bool = False,
        execution: ExecuteRequest | None = None,
        priority: Priority = Priority.ORDINARY,
    ) -> None:
        self.job = job
        self.priority = priority
        self._manifest = stopping(manifest, job.stop_at_failure)
        self._inputs = JobInputs(job, self._manifest, read_blob, write_blob, execution)
        self._takes_turns = takes_turns
        self.tests_done: list[TestResult] = []
        self.done: Future[JobResult] = Future()
        self.done.set_running_or_notify_cancel()
        self.error: Exception | None = None
        """What made it fail."""
        self._tests_left = deque(job.tests)
        self._tests_running = 0
        self._lock = threading.Lock()
        self._turn_seconds = 0.0
        self._turn_started = 0.0
        self._test_seconds = 0.0
        self._failures: set[tuple[str, Verdict.ValueType]] = set()
        """The groups and verdicts that have come up."""
        self._task: PreparedTask
        self._programs: Programs

    def prepare(self, machine: Machine) -> None:
        """Has the job's kind get ready for the tests, or ends the job if it cannot."""
        kind = task_of(self._inputs.job)
        try:
            self._task = kind.prepare(self._inputs, machine)
        except SolutionRejected as rejection:
            self._reject(rejection)
            return
        except BrokenProblem as fault:
            self._end(JobResult(failure=str(fault), hopeless=True))
            return
        except Preempted:
            self._end(JobResult(declined=GAVE_WAY, preempted=True))
            return
        self._programs = machine.programs
        worthwhile_seconds = COMPILES_PER_TURN * self._task.solution_seconds
        self._turn_seconds = min(max(MIN_TURN_SECONDS, worthwhile_seconds), MAX_TURN_SECONDS)
        self._turn_started = time.monotonic()
        if not self.job.tests:
            self._end(self._result_of_tests())

    def count_tests_left(self) -> int:
        return len(self._tests_left)

    def next_test(self) -> int:
        """Returns the number of a test that the caller must now run, or 0."""
        with self._lock:
            if not self._tests_left:
                return 0
            self._tests_running += 1
            return self._tests_left.popleft()

    def run_test(self, slot: Slot, number: int) -> None:
        """Runs the test, and ends the job if it was the last."""
        started = time.monotonic()
        try:
            result = self._result_of_test(slot, number)
        except SolutionRejected as rejection:
            self._reject(rejection)
            return
        except Preempted:
            result = None
        with self._lock:
            self._tests_running -= 1
            if result:
                self._record(result, time.monotonic() - started)
            else:
                self._tests_left.clear()
            if self._tests_left or self._tests_running:
                return
        if not self.tests_done:
            self._end(JobResult(declined=GAVE_WAY, preempted=True))
            return
        if self.priority == Priority.EXECUTION:
            slot.resume(Priority.ORDINARY)  # a self-test is too short to be worth preempting
        for built in self._suspects():  # a program is to blame only if its runtime still works
            self._programs.prove_runtime(slot, built.toolchain)
        self._end(self._result_of_tests())
        del self._task  # it can be large, and an idle slot holds on to its last grading

    def stop(self, reason: str) -> None:
        """Starts no more tests. It ends with those that have run, or else as declined."""
        with self._lock:
            is_idle = bool(self._tests_left) and not self._tests_running
            self._tests_left.clear()
        if is_idle:
            self._hand_back(JobResult(declined=reason))

    def give_way_if_idle(self) -> None:
        """Ends an execution that is waiting for a slot. No slot may take a test of it meanwhile."""
        if self._tests_left and not self._tests_running:
            self._hand_back(JobResult(declined=GAVE_WAY, preempted=True))

    def fail(self, error: Exception) -> None:
        self.error = self.error or error
        self._end(JobResult(failure=str(error) or type(error).__name__))

    def _hand_back(self, declined: JobResult) -> None:
        """Ends with the tests that have run, unless there are none, or they need a self-test first."""
        if self.tests_done and not self._suspects():
            self._end(self._result_of_tests())
        else:
            self._end(declined)

    def _reject(self, rejection: SolutionRejected) -> None:
        self._end(JobResult(compile_error=True, compiler_message=str(rejection)))

    def _result_of_test(self, slot: Slot, number: int) -> TestResult:
        task = self._task
        date = time.time()
        result = retrying(lambda: task.run_test(slot, number))
        if result.verdict != VERDICT_ACCEPTED and slot.restore_prepared(task.programs, date):
            result = retrying(lambda: task.run_test(slot, number))
        result.number = number
        return result

    def _record(self, result: TestResult, seconds: float) -> None:
        """Notes a test's end, and drops the tests that are no longer to run here. The caller holds the lock."""
        self.tests_done.append(result)
        if result.verdict != VERDICT_ACCEPTED:
            failure = (self._manifest.tests[result.number - 1].group, result.verdict)
            if failure not in self._failures:
                self._failures.add(failure)
                self._tests_left = deque(still_needed(self._manifest, self._tests_left, self.tests_done))
        self._test_seconds += seconds
        if self._takes_turns and self._has_had_its_turn():
            self._tests_left.clear()

    def _suspects(self) -> list[Built]:
        return self._task.suspects({verdict for _, verdict in self._failures})

    def _has_had_its_turn(self) -> bool:
        spent = time.monotonic() - self._turn_started
        if spent <= self._turn_seconds:
            return False
        seconds_to_go = spent / len(self.tests_done) * len(self._tests_left)
        return seconds_to_go > self._turn_seconds / 2 or spent > 2 * self._turn_seconds

    def _result_of_tests(self) -> JobResult:
        result = JobResult(compiler_message=self._task.compiler_message, tests=self.tests_done)
        if still_needed(self._manifest, self.job.tests, self.tests_done):
            tests_per_turn = self._turn_seconds * len(self.tests_done) / self._test_seconds
            # A little less than a turn's worth, so that the new jobs seldom need dividing again.
            result.tests_per_job = max(1, int(0.75 * tests_per_turn))
        return result

    def _end(self, result: JobResult) -> None:
        with self._lock:
            self._tests_left.clear()
            if not self.done.done():
                self.done.set_result(result)
