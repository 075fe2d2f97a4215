"""One job on its way from source to result, in steps that any slot can take."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import TypeVar

from dicast.internal.v1.job_pb2 import TASK_KEEP_OUTPUTS, TASK_VALIDATE, Job, JobResult, Manifest
from dicast.v1.files_pb2 import Digest
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_RUNTIME_ERROR, TestResult
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED, Program
from dicast.workbooks.kinds import WORKBOOK_LANGUAGE
from dicast_judge.grading.examination import Examination
from dicast_judge.grading.memory import Lacking
from dicast_judge.grading.programs import Programs
from dicast_judge.grading.slot import INCLUDED, Built, Slot, Sources
from dicast_judge.grading.toolchains import Toolchain
from dicast_judge.grading.workbooks import grade_workbook
from dicast_judge.sandbox.errors import SandboxError
from dicast_rules.drivers import PYTHON, included_for, python_driver
from dicast_rules.manifests import stopping
from dicast_rules.scoring import still_needed
from dicast_rules.source_languages import is_source

TRIES = 3
# A turn is long enough that compiling again, on another node, costs little beside it.
MIN_TURN_SECONDS = 2
MAX_TURN_SECONDS = 8
COMPILES_PER_TURN = 4
Result = TypeVar("Result")
log = logging.getLogger(__name__)


class Grading:
    """`tests_done` grows as tests end, in any order, and `done` gets the result.

    One that takes turns stops early if it is long, and says how to divide the tests that are left. That lets other
    nodes share them, and other jobs go first.
    """

    def __init__(
        self,
        job: Job,
        manifest: Manifest,
        read_blob: Callable[[Digest], bytes],
        write_blob: Callable[[bytes], Digest] | None = None,
        takes_turns: bool = False,
    ) -> None:
        self.job = job
        self._manifest = stopping(manifest, job.stop_at_failure)
        self._takes_turns = takes_turns
        self._read_blob = read_blob
        self._write_blob = write_blob
        self.tests_done: list[TestResult] = []
        self.done: Future[JobResult] = Future()
        self.done.set_running_or_notify_cancel()
        self.error: Exception | None = None
        """What made it fail."""
        self._left = deque(job.tests)
        self._running = 0
        self._compiler_message = ""
        self._lock = threading.Lock()
        self._turn = self._started = self._test_seconds = 0.0
        self._failures: set[tuple[str, int]] = set()
        """The groups and verdicts that have come up."""
        self._examination: Examination

    def compile(self, slot: Slot, toolchains: Mapping[str, Toolchain], programs: Programs) -> None:
        def build(language: str, sources: Sources) -> tuple[Built | None, str]:
            if language not in toolchains or toolchains[language].missing:
                raise Lacking(f"The problem needs the language {language}, which this machine lacks.", language)
            built, message = retrying(lambda: programs.compile(slot, toolchains[language], sources))
            if not built:
                programs.prove(slot, toolchains[language])  # the source is to blame only if the compiler still works
            return built, message

        if self.job.language == WORKBOOK_LANGUAGE:
            workbook = self._sources().main
            numbers = self.job.tests
            return self._end(retrying(lambda: grade_workbook(slot, workbook, self._manifest, numbers, self._read_blob)))
        started = time.monotonic()
        examiners = {}
        solution = self._sources()
        included: dict[str, bytes] = {}
        sources = solution
        if self._manifest.task != TASK_VALIDATE:
            included = self._included()
            sources = with_included(solution, included)
        built, self._compiler_message = build(self.job.language, sources)
        self._turn = min(max(MIN_TURN_SECONDS, COMPILES_PER_TURN * (time.monotonic() - started)), MAX_TURN_SECONDS)
        if not built:
            return self._end(JobResult(compile_error=True, compiler_message=self._compiler_message))
        if is_source(built.toolchain.entry.source, PYTHON) and (driver := python_driver(included)):
            starter, message = build(self.job.language, Sources(included[driver.name], is_problems_own=True))
            if not starter:
                return self._end(not_compiled(driver.name, message))
            others = {name: content for name, content in included.items() if name != driver.name}
            built = starter.beside({**solution.others, **others, driver.solution: solution.main})
        for program in self._examiners():
            own, message = build(program.language, self._sources_of(program))
            if not own:
                return self._end(not_compiled(program.name, message))
            examiners[program.role] = program, own
        self._examination = Examination(
            self._manifest, built, self.job.program, examiners, self._read_blob, self._write_blob
        )
        self._started = time.monotonic()
        self._programs = programs
        return None

    def _sources(self) -> Sources:
        if self.job.HasField("program"):
            return self._sources_of(self.job.program)
        return Sources(self._read_blob(self.job.source_blob) if self.job.source_blob.hash else self.job.source)

    def _included(self) -> dict[str, bytes]:
        files = included_for(self._manifest.programs, self.job.language)
        return {file.name: self._read_blob(file.digest) for file in files}

    def _sources_of(self, program: Program) -> Sources:
        main, *others = program.files
        return Sources(self._read_blob(main.digest), {file.name: self._read_blob(file.digest) for file in others}, True)

    def _examiners(self) -> list[Program]:
        is_judged = self._manifest.task not in (TASK_VALIDATE, TASK_KEEP_OUTPUTS) and not self.job.own_input.hash
        return [each for each in self._manifest.programs if is_judged and each.role != PROGRAM_ROLE_INCLUDED]

    def next_test(self) -> int:
        """The number of a test that the caller must now run, or 0."""
        with self._lock:
            if not self._left:
                return 0
            self._running += 1
            return self._left.popleft()

    def run_test(self, slot: Slot, number: int) -> None:
        started = time.monotonic()
        date = time.time()
        examination = self._examination
        result = retrying(lambda: examination.result_of(slot, number))
        used = (examination.built, *(built for _, built in examination.examiners.values()))
        if result.verdict != VERDICT_ACCEPTED and slot.restore_prepared(used, date):
            result = retrying(lambda: examination.result_of(slot, number))
        result.number, failure = number, (self._manifest.tests[number - 1].group, result.verdict)
        with self._lock:
            self.tests_done.append(result)
            if result.verdict != VERDICT_ACCEPTED and failure not in self._failures:
                self._failures.add(failure)
                self._left = deque(still_needed(self._manifest, self._left, self.tests_done))
            self._running -= 1
            self._test_seconds += time.monotonic() - started
            if self._takes_turns and self._has_had_its_turn():
                self._left.clear()
            if self._left or self._running:
                return
        for built in self._suspects():  # a program is to blame only if its runtime still works
            self._programs.prove_runtime(slot, built.toolchain)
        self._end(self._with_tests())

    def stop(self, reason: str) -> None:
        """Starts no more tests. It ends with those that have run, or else as declined."""
        with self._lock:
            is_idle = self._left and not self._running
            self._left.clear()
        if is_idle:
            self._end(self._with_tests() if self.tests_done and not self._suspects() else JobResult(declined=reason))

    def fail(self, error: Exception) -> None:
        self.error = self.error or error
        self._end(JobResult(failure=str(error) or type(error).__name__))

    def _suspects(self) -> list[Built]:
        """The programs that may have crashed. A testlib checker that cannot start looks like one that rejects."""
        examiners = [built for _, built in self._examination.examiners.values()] if self._failures else []
        has_crashed = any(verdict == VERDICT_RUNTIME_ERROR for _, verdict in self._failures)
        return examiners + [self._examination.built] * has_crashed

    def _has_had_its_turn(self) -> bool:
        spent = time.monotonic() - self._started
        still_needed = spent / len(self.tests_done) * len(self._left)
        return spent > self._turn and (still_needed > self._turn / 2 or spent > 2 * self._turn)

    def _with_tests(self) -> JobResult:
        result = JobResult(compiler_message=self._compiler_message, tests=self.tests_done)
        if still_needed(self._manifest, self.job.tests, self.tests_done):
            # A little less than a turn's worth, so that the new jobs seldom need dividing again.
            result.tests_per_job = max(1, int(0.75 * self._turn * len(self.tests_done) / self._test_seconds))
        return result

    def _end(self, result: JobResult) -> None:
        with self._lock:
            self._left.clear()
            if not self.done.done():
                self.done.set_result(result)


def with_included(solution: Sources, included: Mapping[str, bytes]) -> Sources:
    # Compile.java knows a driver by the prefix. A reference solution gets no more time to compile than a student's.
    named = {INCLUDED + name if name.endswith(".java") else name: content for name, content in included.items()}
    return Sources(solution.main, {**solution.others, **named})


def not_compiled(name: str, message: str) -> JobResult:
    """Returns the result for a program of the problem's own, which is not the solution's fault."""
    return JobResult(failure=f"{name} does not compile.\n{message[:2000]}", hopeless=True)


def retrying(step: Callable[[], Result]) -> Result:
    """A box that has failed starts afresh when it is next used."""
    for _ in range(TRIES - 1):
        try:
            return step()
        except SandboxError as error:
            log.info("Trying again in a new sandbox: %s", error)
    return step()
