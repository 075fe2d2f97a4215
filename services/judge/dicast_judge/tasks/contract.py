"""What every kind of task must do: prepare once, then run one test at a time.

A kind is a module with a TaskKind, whose function `prepare(inputs, machine)` returns a PreparedTask.

- `prepare` is called once for each job. It does what all of the job's tests share, such as compiling the solution or
  reading it. It gives no test a verdict.
- `PreparedTask.run_test` then judges one test.

The kind decides nothing else. Which tests run, in which order, on which slot and on which node is left to `grading`,
and points are left to the catalog.

What goes wrong is told by whose fault it is:

- The solution's: a test's verdict, or SolutionRejected from `prepare` if no test can be tried. The only test of a job
  may raise that too.
- The problem's: VERDICT_JUDGE_ERROR for one test, or BrokenProblem from `prepare`.
- This machine's: SandboxError, BrokenToolchain or Lacking, and never a verdict.
"""

import abc
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from dicast.internal.v1.job_pb2 import Job, Manifest
from dicast.v1.execution_pb2 import ExecuteRequest
from dicast.v1.files_pb2 import Digest
from dicast.v1.judging_pb2 import TestResult, Verdict
from dicast.v1.language_pb2 import Language
from dicast_judge.running.programs import Programs
from dicast_judge.running.slot import BoxMounts, Built, Slot
from dicast_judge.running.toolchains import Toolchain
from dicast_rules.tasks.contract import TaskKind as SharedKind


class JobInputs(NamedTuple):
    """A job, with the means to reach the files that it names."""

    job: Job
    manifest: Manifest
    read_blob: Callable[[Digest], bytes]
    write_blob: Callable[[bytes], Digest] | None
    execution: ExecuteRequest | None = None
    """The request, if the job is an execution. `manifest` is then the one that it implies."""


class Machine(NamedTuple):
    """What this machine lends to `prepare`. The slot goes on to other jobs afterwards, so a task must not keep it."""

    slot: Slot
    toolchains: Mapping[str, Toolchain]
    programs: Programs


class SolutionRejected(Exception):
    """The solution cannot be tried at all. Its author reads the message, as that of a compile error."""


class BrokenProblem(Exception):
    """Something of the problem's own does not work. The solution is not to blame, and trying again will not help."""


class PreparedTask(abc.ABC):
    """A solution that is ready for its tests."""

    compiler_message: str = ""
    """What the solution's author is told besides the verdicts, such as warnings."""
    solution_seconds: float = 0
    """How long it took to compile or read the solution. A node that takes over some tests must spend that again."""
    programs: Sequence[Built] = ()
    """The programs that a test runs. A failed test is run again if a file that their languages need was missing."""

    @abc.abstractmethod
    def run_test(self, slot: Slot, number: int) -> TestResult:
        """Returns the verdict, fraction and messages of the test with this number.

        Several slots call it at once, in any order. A test may be left out, or run again after a SandboxError. So no
        test may depend on another, or change the task. An expected answer must stay out of the solution's sandbox.
        """

    def suspects(self, failures: Collection[Verdict.ValueType]) -> list[Built]:
        """Returns the programs whose languages must pass a self-test before these failed verdicts can stand."""
        return []


class WrappingTask(PreparedTask):
    """A task that runs each test through another, and is like it in all else."""

    def __init__(self, task: PreparedTask) -> None:
        self._task = task
        self.compiler_message = task.compiler_message
        self.solution_seconds = task.solution_seconds
        self.programs = task.programs

    def suspects(self, failures: Collection[Verdict.ValueType]) -> list[Built]:
        return self._task.suspects(failures)


class Reader(NamedTuple):
    """A tool of a kind's own, which opens its solutions in a sandbox."""

    prove: Callable[[Slot], Language]
    """It runs the self-test and describes the tool, or raises BrokenToolchain. Both give the kind's name as its id."""
    box_mounts: Callable[[], BoxMounts]
    """It gives the boxes that every slot needs for the tool."""


class TaskKind(NamedTuple):
    shared: SharedKind
    prepare: Callable[[JobInputs, Machine], PreparedTask]
    reader: Reader | None = None
    """If there is one, a node announces the kind only after the reader's self-test."""
