"""An execution of one case, whose short source is compiled by the run itself. That saves one of its two processes.

If the compiler would have anything to say, the run exits with NEEDS_COMPILER before the program starts. The source is
then compiled in the usual way, so the caller gets the same answer as with several cases.
"""

import codecs
from collections.abc import Callable

from dicast.limits import KB
from dicast.v1.execution_pb2 import ExecuteRequest
from dicast.v1.judging_pb2 import TestResult
from dicast_judge.running.endings import VERDICTS
from dicast_judge.running.slot import Built, Slot
from dicast_judge.running.toolchains import Toolchain
from dicast_judge.tasks.contract import PreparedTask, WrappingTask

NEEDS_COMPILER = 211
"""A program that exits with this code itself merely runs twice."""
MAX_SOURCE_BYTES = 8 * KB
"""Compiling counts towards the case's limits here, so it must be brief."""


def uncompiled_program(request: ExecuteRequest, toolchain: Toolchain) -> Built | None:
    """Returns None if the request needs the compiler first."""
    entry = toolchain.entry
    # An operator's own commands, which do not fork, know nothing of this.
    if not (entry.compiles_in_run and toolchain.forks(entry.compile) and toolchain.forks(entry.run)):
        return None
    if len(request.cases) != 1 or request.files or request.cases[0].files or request.HasField("checker"):
        return None
    source = request.source.encode().removeprefix(codecs.BOM_UTF8)
    if len(source) > MAX_SOURCE_BYTES:
        return None
    return Built(toolchain, {entry.source: source}, "", {})


class UncompiledTask(WrappingTask):
    """`compile_task` returns the same task with its source compiled, or raises SolutionRejected."""

    def __init__(self, task: PreparedTask, compile_task: Callable[[Slot], PreparedTask]) -> None:
        super().__init__(task)
        self._compile_task = compile_task

    def run_test(self, slot: Slot, number: int) -> TestResult:
        result = self._task.run_test(slot, number)
        if result.captured.exit_code == NEEDS_COMPILER:
            self._task = self._compile_task(slot)
            self.compiler_message = self._task.compiler_message
            return self._task.run_test(slot, number)
        if result.captured.exit_code < 0 or result.verdict in VERDICTS.values():
            self._compile_task(slot)  # It may have been the compiler that crashed or broke the limit.
        return result
