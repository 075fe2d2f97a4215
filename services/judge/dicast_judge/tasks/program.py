"""What the kinds that run a solution share: its limits, what its ending means, and checking an output."""

import math
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from dicast.internal.v1.job_pb2 import TASK_VERIFY
from dicast.limits import KB, MB, PREVIEW_BYTES
from dicast.v1.judging_pb2 import VERDICT_JUDGE_ERROR, VERDICT_RUNTIME_ERROR, VERDICT_WRONG_ANSWER, TestResult, Verdict
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER, ProgramRole, TokenRule
from dicast.v1.test_pb2 import Test
from dicast_judge.checking import protocols
from dicast_judge.checking.compare import first_difference, first_unexpected_line
from dicast_judge.checking.tokens import first_token_difference, with_numbers_apart
from dicast_judge.running.endings import ending_of
from dicast_judge.running.slot import Built, Slot, run_limits
from dicast_judge.sandbox import spawner
from dicast_judge.sandbox.launches import Launch, Limits, Outcome
from dicast_judge.tasks.building import CompiledSolution
from dicast_judge.tasks.contract import JobInputs, PreparedTask
from dicast_judge.tasks.examiners import Examiner
from dicast_rules.previews import preview
from dicast_rules.scoring import limits_of, output_limit_of, worths

LEADING_BYTE_ORDER_MARKS = re.compile(rb"\A(?:\xef\xbb\xbf)+")
CHECKING_FAILED = "The problem's own checking failed, which says nothing about the solution."


class Pass(NamedTuple):
    """One run of the solution, once it is judged."""

    result: TestResult
    feedback: Mapping[str, bytes] = {}
    """The files that the checker or interactor left, if it had the last word."""


class ProgramTask(PreparedTask):
    """A compiled solution, with the checker and interactor that judge it. Each kind adds its own `run_test`."""

    shows_values = False
    """Whether dicast writes the output, with numbers next to brackets or bars, where a tolerance must still reach."""

    def __init__(
        self, inputs: JobInputs, solution: CompiledSolution, examiners: Mapping[ProgramRole.ValueType, Examiner]
    ) -> None:
        self.manifest = inputs.manifest
        self.read_blob = inputs.read_blob
        self.write_blob = inputs.write_blob
        self.solution = solution.built
        self.examiners = examiners
        self.checker = examiners.get(PROGRAM_ROLE_CHECKER)
        self.compiler_message = solution.compiler_message
        self.solution_seconds = solution.seconds
        self.programs = [solution.built, *(examiner.built for examiner in examiners.values())]
        self._worths = worths(self.manifest) if examiners else []
        self._output_limit = output_limit_of(self.manifest)
        self._overtime = self.manifest.overtime_factor if self.manifest.task == TASK_VERIFY else 1

    def suspects(self, failures: Collection[Verdict.ValueType]) -> list[Built]:
        if not failures:
            return []
        # A testlib checker that cannot start looks like one that rejects.
        suspects = [examiner.built for examiner in self.examiners.values()]
        if VERDICT_RUNTIME_ERROR in failures:
            suspects.append(self.solution)
        return suspects

    def limits_for(self, test: Test) -> Limits:
        """Returns the limits that the solution is judged by, with what its language adds."""
        language = self.solution.toolchain.entry
        time_ms, memory_mb = limits_of(self.manifest, test)
        time_ms = round(time_ms * language.time_factor)
        memory_mb += language.extra_memory_mb
        return run_limits(time_ms, memory_mb, self._output_limit)

    def solution_launch(self, limits: Limits) -> Launch:
        """Returns how to start the solution. A verification lets it run past its time limit."""
        if self._overtime != 1:
            limits = with_overtime(limits, self._overtime)
        return self.solution.launch(limits)

    def without_marks(self, outcome: Outcome) -> Outcome:
        """Drops the byte-order marks that some runtimes print before the program's own output."""
        if not self.solution.toolchain.entry.prints_marks:
            return outcome
        return outcome._replace(stdout=LEADING_BYTE_ORDER_MARKS.sub(b"", outcome.stdout))

    def result_of_run(self, outcome: Outcome, limits: Limits, shown_bytes: int = PREVIEW_BYTES) -> TestResult:
        """Returns what the solution used and how it ended. Here, "accepted" only means that it ended well."""
        if not outcome.exceeded and outcome.cpu_seconds > limits.cpu_seconds:  # it was given overtime
            outcome = outcome._replace(exceeded=spawner.TIME)
        verdict, message = ending_of(outcome, self.solution.toolchain.entry, limits)
        return TestResult(
            verdict=verdict,
            message=message,
            time_ms=math.ceil(outcome.cpu_seconds * 1000),
            memory_kb=outcome.memory_bytes // KB,
            time_limit_ms=round(limits.cpu_seconds * 1000),
            memory_limit_mb=limits.memory_bytes // MB,
            output=preview(outcome.stdout, shown_bytes),
            stderr=outcome.stderr[-PREVIEW_BYTES:].decode(errors="replace"),
        )

    def check_output(self, slot: Slot, test: Test, test_input: bytes, expected: bytes, output: bytes) -> TestResult:
        """Returns the fields to merge into the run's result, from the checker, the token rule or the line rule."""
        if self.checker is not None:
            return self.ask_checker(slot, test, test_input, expected, output).result
        if self.manifest.HasField("tokens"):
            difference = first_token_difference(expected, output, self.manifest.tokens)
            if difference and self.shows_values and has_tolerance(self.manifest.tokens):
                expected = with_numbers_apart(expected)
                difference = first_token_difference(expected, with_numbers_apart(output), self.manifest.tokens)
        elif self.manifest.any_order:
            difference = first_unexpected_line(expected, output)
        else:
            difference = first_difference(expected, output)
        if difference:
            return TestResult(verdict=VERDICT_WRONG_ANSWER, **difference._asdict())
        return TestResult(fraction=1)

    def ask_checker(
        self,
        slot: Slot,
        test: Test,
        test_input: bytes,
        expected: bytes,
        output: bytes,
        feedback: Mapping[str, bytes] | None = None,
    ) -> Pass:
        checker = self.examiners[PROGRAM_ROLE_CHECKER]
        call = protocols.call_of(checker.program, test_input, expected, output, test.checker_arguments)
        launch = checker.launch(slot, call, feedback)
        outcome = slot.run(slot.examiners, launch, call.stdin)
        return Pass(self.ruling_of(checker, outcome, launch.limits, test), outcome.kept)

    def ruling_of(self, examiner: Examiner, outcome: Outcome, limits: Limits, test: Test) -> TestResult:
        worth = float(self._worths[test.number - 1])
        ruling = protocols.ruling_of(examiner.program, outcome, limits, worth)
        if ruling.verdict == VERDICT_JUDGE_ERROR:
            ruling.message = CHECKING_FAILED
        return ruling


def has_tolerance(rule: TokenRule) -> bool:
    return rule.HasField("absolute_tolerance") or rule.HasField("relative_tolerance")


def with_overtime(limits: Limits, factor: float) -> Limits:
    """Returns limits with more time to compute. A program that only waits gets as little more time as can be."""
    cpu_seconds = limits.cpu_seconds * factor
    return limits._replace(cpu_seconds=cpu_seconds, wall_seconds=max(limits.wall_seconds, cpu_seconds * 1.1))
