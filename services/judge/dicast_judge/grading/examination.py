"""One program on one test, from the test's files to its result."""

import math
import re
from collections.abc import Callable

from dicast.internal.v1.job_pb2 import TASK_KEEP_OUTPUTS, TASK_RECORD, TASK_VALIDATE, TASK_VERIFY, Manifest
from dicast.limits import KB, MB, PREVIEW_BYTES
from dicast.v1.files_pb2 import Digest
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR, VERDICT_WRONG_ANSWER, TestResult
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INTERACTOR, PROTOCOL_KATTIS, Program, ProgramRole
from dicast.v1.test_pb2 import Test
from dicast_judge.grading import protocols
from dicast_judge.grading.compare import first_difference
from dicast_judge.grading.endings import ending_of
from dicast_judge.grading.slot import Built, Slot, run_limits
from dicast_judge.grading.tokens import first_token_difference
from dicast_judge.sandbox import spawner
from dicast_judge.sandbox.box import Launch, Limits, Outcome
from dicast_judge.sandbox.exchange import RECORD_BYTES, Exchange
from dicast_rules import exchanges
from dicast_rules.previews import preview
from dicast_rules.scoring import MIN_OUTPUT_LIMIT, limits_of, output_limit_of, worths

UNJUDGED_OUTPUT_BYTES = 64 * KB
OWN_PROGRAM_TIME_MS = 10_000
OWN_PROGRAM_MEMORY_MB = 1024
HARMLESS_RELAYED_PIECES = 20
"""Recording so few cannot use up the spare second of a wall-time limit."""


class Examination:
    """`subject` is the problem's own program that `built` was made from, if it was."""

    def __init__(
        self,
        manifest: Manifest,
        built: Built,
        subject: Program,
        examiners: dict[ProgramRole.ValueType, tuple[Program, Built]],
        read_blob: Callable[[Digest], bytes],
        write_blob: Callable[[bytes], Digest] | None,
    ) -> None:
        self._manifest = manifest
        self.built = built
        self._subject = subject
        self.examiners = examiners
        self._read_blob = read_blob
        self._write_blob = write_blob
        self._worths = worths(manifest) if examiners else []
        self._output_limit = output_limit_of(manifest)
        self._overtime = manifest.overtime_factor if manifest.task == TASK_VERIFY else 1

    def result_of(self, slot: Slot, number: int) -> TestResult:
        test = self._manifest.tests[number - 1]
        task = self._manifest.task
        test_input = self._read_blob(test.input)
        if task == TASK_VALIDATE:
            return self._validate(slot, test, test_input)
        entry, (time_ms, memory_mb) = self.built.toolchain.entry, limits_of(self._manifest, test)
        time_ms = round(time_ms * entry.time_factor)
        memory_mb = memory_mb + entry.extra_memory_mb
        limits = run_limits(time_ms, memory_mb, self._output_limit)
        launch = self.built.launch(limits if self._overtime == 1 else with_overtime(limits, self._overtime))
        if PROGRAM_ROLE_INTERACTOR in self.examiners:
            return self._converse(slot, test, test_input, launch, limits)
        outcome = slot.run(slot.solutions, launch, test_input)
        if entry.prints_marks:
            outcome = outcome._replace(stdout=re.sub(rb"\A(?:\xef\xbb\xbf)+", b"", outcome.stdout))
        is_judged = test.HasField("output") and task != TASK_KEEP_OUTPUTS
        result = self._as_result(outcome, limits, PREVIEW_BYTES if test.HasField("output") else UNJUDGED_OUTPUT_BYTES)
        if result.verdict == VERDICT_ACCEPTED:
            if is_judged:
                result.MergeFrom(self._check(slot, test, test_input, outcome.stdout))
            else:
                result.fraction = 1
            if task == TASK_KEEP_OUTPUTS and self._write_blob:
                result.whole_output.CopyFrom(self._write_blob(outcome.stdout))
        return result

    def _as_result(self, outcome: Outcome, limits: Limits, shown_bytes: int = PREVIEW_BYTES) -> TestResult:
        if not outcome.exceeded and outcome.cpu_seconds > limits.cpu_seconds:  # it was given overtime
            outcome = outcome._replace(exceeded=spawner.TIME)
        verdict, message = ending_of(outcome, self.built.toolchain.entry, limits)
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

    def _check(self, slot: Slot, test: Test, test_input: bytes, output: bytes) -> TestResult:
        expected = self._read_blob(test.output)
        if PROGRAM_ROLE_CHECKER in self.examiners:
            checker, built = self.examiners[PROGRAM_ROLE_CHECKER]
            call = protocols.call_of(checker, test_input, expected, output, test.checker_arguments)
            launch = own_launch(slot, checker, built, call)
            return self._ruling(checker, slot.run(slot.examiners, launch, call.stdin), launch.limits, test)
        if self._manifest.HasField("tokens"):
            difference = first_token_difference(expected, output, self._manifest.tokens)
        else:
            difference = first_difference(expected, output)
        return (
            TestResult(verdict=VERDICT_WRONG_ANSWER, **difference._asdict()) if difference else TestResult(fraction=1)
        )

    def _converse(self, slot: Slot, test: Test, test_input: bytes, solution: Launch, limits: Limits) -> TestResult:
        interactor, built = self.examiners[PROGRAM_ROLE_INTERACTOR]
        call = protocols.call_of(interactor, test_input, self._read_blob(test.output), b"", test.checker_arguments)
        launch = own_launch(slot, interactor, built, call)

        def accepts(outcome: Outcome) -> bool:
            return self._ruling(interactor, outcome, launch.limits, test).verdict == VERDICT_ACCEPTED

        def talk(more_seconds: float, recording: bool) -> Exchange:
            patient = solution.limits._replace(wall_seconds=solution.limits.wall_seconds + more_seconds)
            outlasting = launch.limits._replace(wall_seconds=launch.limits.wall_seconds + patient.wall_seconds)
            first = solution._replace(limits=patient)
            second = launch._replace(limits=outlasting)
            return slot.converse(first, second, accepts, recording)

        def talk_fairly(more_seconds: float) -> Exchange:
            exchange = talk(more_seconds, self._records(test))
            if recording_may_be_to_blame(exchange, limits):
                return talk(more_seconds, recording=False)._replace(record=exchange.record)
            return exchange

        exchange = talk_fairly(0)
        if exchange.solution.exceeded == spawner.WALL_TIME and exchange.interactor.cpu_seconds > limits.cpu_seconds / 4:
            exchange = talk_fairly(launch.limits.wall_seconds)  # it may have been waiting for the interactor to think
        result = self._as_result(exchange.solution, limits)
        result.exchange = self._kept_of(exchange.record)
        if exchange.solution.exceeded == spawner.WALL_TIME:
            result.message += " Does it flush its output?"
        ruling = self._ruling(interactor, exchange.interactor, launch.limits, test)
        if ruling.verdict != VERDICT_ACCEPTED and exchange.interactor_decided:
            result.ClearField("message")
        elif result.verdict != VERDICT_ACCEPTED:
            return result
        elif ruling.fraction == 1 and interactor.protocol != PROTOCOL_KATTIS and self._checks_interactors_output():
            ruling = self._check(slot, test, test_input, exchange.interactor.kept.get(protocols.TESTLIB_OUTPUT, b""))
        result.MergeFrom(ruling)
        return result

    def _records(self, test: Test) -> bool:
        return self._manifest.task == TASK_RECORD or (test.sample and test.number <= exchanges.RECORDED_SAMPLES)

    def _kept_of(self, record: bytes) -> str:
        text = record.decode(errors="replace").replace("\0", "\N{REPLACEMENT CHARACTER}")
        if self._manifest.task == TASK_RECORD:
            return exchanges.shortened(text, RECORD_BYTES)
        return exchanges.shortened(text, exchanges.RECORDED_SAMPLE_BYTES, exchanges.RECORDED_SAMPLE_LINES)

    def _checks_interactors_output(self) -> bool:
        return PROGRAM_ROLE_CHECKER in self.examiners or self._manifest.HasField("tokens")

    def _ruling(self, program: Program, outcome: Outcome, limits: Limits, test: Test) -> TestResult:
        ruling = protocols.ruling_of(program, outcome, limits, float(self._worths[test.number - 1]))
        if ruling.verdict == VERDICT_JUDGE_ERROR:
            ruling.message = "The problem's own checking failed, which says nothing about the solution."
        return ruling

    def _validate(self, slot: Slot, test: Test, test_input: bytes) -> TestResult:
        own = (each.arguments for each in test.validator_arguments if each.validator in ("", self._subject.name))
        call = protocols.Call([*self._subject.arguments, *(word for words in own for word in words)], test_input, ())
        launch = own_launch(slot, self._subject, self.built, call)
        return protocols.validation_of(self._subject, slot.run(slot.examiners, launch, test_input), launch.limits)


def recording_may_be_to_blame(exchange: Exchange, limits: Limits) -> bool:
    """Tells whether the solution ran out of time after recording had often held it up."""
    solution = exchange.solution
    is_late = solution.exceeded in (spawner.TIME, spawner.WALL_TIME) or solution.cpu_seconds > limits.cpu_seconds
    return is_late and exchange.relayed_pieces > HARMLESS_RELAYED_PIECES


def with_overtime(limits: Limits, factor: float) -> Limits:
    """For computing. One that only waits gets as little more time as can be."""
    cpu_seconds = limits.cpu_seconds * factor
    return limits._replace(cpu_seconds=cpu_seconds, wall_seconds=max(limits.wall_seconds, cpu_seconds * 1.1))


def own_launch(slot: Slot, program: Program, built: Built, call: protocols.Call) -> Launch:
    memory_mb = program.memory_limit_mb or min(OWN_PROGRAM_MEMORY_MB, slot.memory.total // 2 // MB)
    launch = built.launch(run_limits(program.time_limit_ms or OWN_PROGRAM_TIME_MS, memory_mb, MIN_OUTPUT_LIMIT))
    # Its files stay out of /tmp, where one could be taken for its feedback.
    launch = launch._replace(in_folder=built.has_others, data=None)
    return launch._replace(argv=launch.argv + call.arguments, inputs=call.inputs, keep=call.keep)
