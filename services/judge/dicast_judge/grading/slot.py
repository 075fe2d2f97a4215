"""One core's worth of judging: a box for compilers, a box for solutions, and what their outcomes mean."""

import math
import re
import signal
from collections.abc import Mapping
from typing import NamedTuple

from dicast.limits import DEFAULT_MEMORY_LIMIT_MB, KB, MB, PREVIEW_BYTES, size_in_words
from dicast.previews import preview
from dicast.v1 import judging_pb2
from dicast.v1.judging_pb2 import TestResult, Verdict
from dicast_judge.grading.compare import first_difference
from dicast_judge.grading.memory import Allowance
from dicast_judge.grading.precompiled import MOUNT_POINT, PrecompiledHeaders
from dicast_judge.grading.toolchains import Toolchain
from dicast_judge.sandbox import spawner
from dicast_judge.sandbox.box import FOLDER_BYTES, Box, Limits, Outcome
from dicast_judge.sandbox.cgroups import Cgroups

COMPILE_LIMITS = Limits(cpu_seconds=15, wall_seconds=30, memory_bytes=1024 * MB, output_bytes=16 * MB)
COMPILER_MESSAGE_BYTES = 16 * KB
UNJUDGED_OUTPUT_BYTES = 64 * KB
COMPILER_EXCEEDED = {
    spawner.TIME: f"Compiling took more than {COMPILE_LIMITS.cpu_seconds} s.",
    spawner.WALL_TIME: f"The compiler did not finish within {COMPILE_LIMITS.wall_seconds} s.",
    spawner.MEMORY: f"Compiling needed more than {size_in_words(COMPILE_LIMITS.memory_bytes)} of memory.",
    spawner.OUTPUT: f"The compiler printed more than {size_in_words(COMPILE_LIMITS.output_bytes)}.",
}


class Program(NamedTuple):
    toolchain: Toolchain
    argv: list[str]
    files: dict[str, bytes]


class BrokenToolchain(Exception):
    """A language fails its self-test. No solution in it can be blamed for anything."""


class Slot:
    def __init__(
        self, cgroups: Cgroups | None, mounts: Mapping[str, str], headers: PrecompiledHeaders, memory: Allowance
    ) -> None:
        self._headers, self._memory = headers, memory
        self.compilers = Box(cgroups, {**mounts, MOUNT_POINT: str(headers.folder)}, for_compilers=True)
        self.solutions = Box(cgroups, mounts)

    def compile(self, toolchain: Toolchain, source: bytes) -> tuple[Program | None, str]:
        """The program, unless the compiler refused the source, and the compiler's message."""
        files, box = {toolchain.source: source}, self.compilers
        with self._memory.reserving(min(COMPILE_LIMITS.memory_bytes, self._memory.total)):
            argv = toolchain.command(toolchain.compile) + self._headers.arguments_for(source, toolchain, box)
            outcome = box.run(argv, files, b"", COMPILE_LIMITS)
            if (
                outcome.exit_code
                and toolchain.retry
                and re.search(str(toolchain.retry["when"]).encode(), outcome.stdout)
            ):
                outcome = box.run(toolchain.command(toolchain.retry["compile"]), files, b"", COMPILE_LIMITS)
        message = preview(outcome.stdout, COMPILER_MESSAGE_BYTES)
        if outcome.exceeded:
            return None, f"{COMPILER_EXCEEDED[outcome.exceeded]}\n{message}".strip()
        if outcome.exit_code and "No space left on device" in message:
            return None, f"The compiled program is over {size_in_words(FOLDER_BYTES)}. Is a large array initialised?"
        if outcome.exit_code:
            return None, message or f"The compiler failed. {exit_in_words(outcome.exit_code)}"
        return Program(toolchain, toolchain.command(toolchain.run), self.compilers.files()), message

    def run(self, program: Program, test_input: bytes, expected: bytes | None, limits: Limits) -> TestResult:
        """With no expected output, any output passes, and more of it is kept."""
        with self._memory.reserving(limits.memory_bytes):
            outcome = self.solutions.run(program.argv, program.files, test_input, limits)
        verdict, message = ending_of(outcome, program.toolchain, limits)
        result = TestResult(
            verdict=verdict,
            message=message,
            time_ms=math.ceil(outcome.cpu_seconds * 1000),
            memory_kb=outcome.memory_bytes // KB,
            output=preview(outcome.stdout, UNJUDGED_OUTPUT_BYTES if expected is None else PREVIEW_BYTES),
            stderr=outcome.stderr[-PREVIEW_BYTES:].decode(errors="replace"),
        )
        if verdict == judging_pb2.VERDICT_ACCEPTED:
            if expected is not None and (difference := first_difference(expected, outcome.stdout)):
                result.MergeFrom(TestResult(verdict=judging_pb2.VERDICT_WRONG_ANSWER, **difference._asdict()))
            else:
                result.fraction = 1
        return result

    def prove(self, toolchain: Toolchain) -> None:
        program, message = self.compile(toolchain, toolchain.self_test.encode())
        if program:
            result = self.run(program, b"40 2\n", b"42\n", run_limits(10_000, DEFAULT_MEMORY_LIMIT_MB, MB))
            if result.verdict == judging_pb2.VERDICT_ACCEPTED:
                return
            message = f"{result.message} {result.stderr}"
        reason = " ".join(message.split())[:300]
        fix = f"sudo apt install --reinstall {toolchain.package}"
        raise BrokenToolchain(f"{toolchain.name} is off because it fails its self-test ({reason}). Try: {fix}")

    def version_of(self, toolchain: Toolchain) -> str:
        outcome = self.compilers.run([toolchain.path, "--version"], {}, b"", COMPILE_LIMITS)
        return preview(outcome.stdout).partition("\n")[0]


def run_limits(time_limit_ms: int, memory_limit_mb: int, output_bytes: int) -> Limits:
    seconds = time_limit_ms / 1000
    return Limits(seconds, 2 * seconds + 1, memory_limit_mb * MB, output_bytes)


def ending_of(outcome: Outcome, toolchain: Toolchain, limits: Limits) -> tuple[Verdict.ValueType, str]:
    """The verdict and its reason, before the output is looked at."""
    if not outcome.exceeded and not outcome.exit_code:
        return judging_pb2.VERDICT_ACCEPTED, ""
    if outcome.exceeded == spawner.TIME:
        return judging_pb2.VERDICT_TIME_LIMIT_EXCEEDED, f"It used more than {limits.cpu_seconds:g} s of CPU time."
    if outcome.exceeded == spawner.WALL_TIME:
        return judging_pb2.VERDICT_TIME_LIMIT_EXCEEDED, f"It was still waiting after {limits.wall_seconds:g} s."
    if outcome.exceeded == spawner.OUTPUT:
        return judging_pb2.VERDICT_OUTPUT_LIMIT_EXCEEDED, f"It printed more than {size_in_words(limits.output_bytes)}."
    if outcome.exceeded or (toolchain.out_of_memory and re.search(toolchain.out_of_memory.encode(), outcome.stderr)):
        return judging_pb2.VERDICT_MEMORY_LIMIT_EXCEEDED, f"It needed more than {size_in_words(limits.memory_bytes)}."
    return judging_pb2.VERDICT_RUNTIME_ERROR, exit_in_words(outcome.exit_code)


def exit_in_words(code: int) -> str:
    return (
        f"It exited with code {code}." if code > 0 else f"It was killed by signal {-code} ({signal.strsignal(-code)})."
    )
