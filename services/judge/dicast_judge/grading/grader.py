"""A machine's slots, each with a thread, and which step each takes next."""

import contextlib
import functools
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

from dicast.errors import NotReady
from dicast.limits import MB
from dicast.settings import cache_folder
from dicast.v1.cluster_pb2 import NodeKind
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import ProblemKind
from dicast_judge.grading.grading import Grading
from dicast_judge.running.memory import Allowance, Priority, memory_for_programs
from dicast_judge.running.prepared import BrokenToolchain, Preparations
from dicast_judge.running.programs import Programs
from dicast_judge.running.slot import Slot
from dicast_judge.running.toolchains import Toolchain, language_of, mounts_for
from dicast_judge.sandbox.box import SYSTEM_FOLDERS
from dicast_judge.sandbox.cgroups import Cgroups, find_cgroups
from dicast_judge.sandbox.errors import SandboxError
from dicast_judge.sandbox.host import check_inherited_limits
from dicast_judge.tasks.contract import Machine, TaskKind
from dicast_judge.tasks.kinds import BY_NAME, TASK_KINDS, task_box_mounts


@contextlib.contextmanager
def open_grader(slots: int, private: Path, toolchains: dict[str, Toolchain]) -> Iterator[Grader]:
    """Starts a grader, or raises NotReady where it cannot isolate. `private` is the folder that holds the tests."""
    check_hidden_from_programs(private, toolchains)
    with find_cgroups() as cgroups, contextlib.closing(Grader(slots, cgroups, toolchains, cache_folder())) as grader:
        try:
            check_inherited_limits()
            grader.slots[0].compilers.start()
        except SandboxError as error:
            raise NotReady(str(error)) from None
        yield grader


def check_hidden_from_programs(private: Path, toolchains: dict[str, Toolchain]) -> None:
    visible = [*SYSTEM_FOLDERS, *mounts_for(toolchains.values())]
    for mounts in task_box_mounts().values():
        visible.extend(mounts.values())
    for folder in visible:
        if private.resolve().is_relative_to(Path(folder).resolve()):
            raise NotReady(f"Solutions could read the tests in {private}, because they can read {folder}. Move them.")


class Step(NamedTuple):
    """What a slot does next."""

    run: Callable[[Slot], None]
    grading: Grading | None
    """The grading that it is part of, unless it is a chore."""
    starts_grading: bool = False


class Grader:
    """A slot prepares a job and runs its tests. With no job of its own, it runs the tests of other slots' jobs.

    A contest's job takes the slots of executions. Those end with the cases that they have finished.
    """

    def __init__(self, slots: int, cgroups: Cgroups | None, toolchains: dict[str, Toolchain], cache: Path) -> None:
        self.cgroups = cgroups
        self.toolchains = toolchains
        self._programs = Programs()
        self.memory = Allowance(memory_for_programs())
        mounts = mounts_for(toolchains.values())
        self._preparations = Preparations(cache, cgroups, mounts)
        task_mounts = task_box_mounts()
        self.slots = [Slot(cgroups, mounts, task_mounts, self._preparations, self.memory) for _ in range(slots)]
        self._busy: dict[Slot, Step] = {}
        """In the order in which they began."""
        self._chores: deque[Callable[[Slot], None]] = deque()
        self._waiting: deque[Grading] = deque()
        self._started: list[Grading] = []
        self._changed = threading.Condition()
        self._closing = False
        self._threads = [threading.Thread(target=self._work, args=[slot], name="slot") for slot in self.slots]
        for thread in self._threads:
            thread.start()

    @property
    def busy_slots(self) -> int:
        return len(self._busy)

    def grade(self, grading: Grading) -> Grading:
        with self._changed:
            self._waiting.append(grading)
            if grading.priority == Priority.CONTEST:
                self._hand_back_idle_executions()
                self._make_room_for_contests()
            self._changed.notify()
        return grading

    def cancel(self, execution: Grading) -> None:
        """Ends an execution now, with the cases that are running."""
        with self._changed:
            execution.stop("The execution was deleted.")
            if execution in self._waiting:
                self._waiting.remove(execution)
            for slot, step in self._busy.items():
                if step.grading is execution:
                    slot.preempt()

    def prove(self, name: str) -> Future[object]:
        """Has the next free slot run the self-test of the language or the kind of task with this name."""
        if name in BY_NAME:
            return self._ask(functools.partial(prove_kind, BY_NAME[name]))
        return self._ask(lambda slot: self._programs.prove(slot, self.toolchains[name]))

    def warm_up(self) -> tuple[list[Language], list[str]]:
        """Returns the languages that pass their self-test, and why each of the others is off. Call it first."""
        installed = [each for each in self.toolchains.values() if not each.missing]
        trials = [self._ask(functools.partial(self._try_out, each)) for each in installed]
        languages, off = outcomes_of(trials)
        for slot in self.slots:
            slot.compilers.start()
            slot.solutions.start()
        return languages, off + [each.how_to_install() for each in self.toolchains.values() if each.missing]

    def warm_up_kinds(self) -> tuple[list[NodeKind], dict[ProblemKind.ValueType, str]]:
        """Returns the kinds of task that this machine can judge, and why each of the others is off."""
        kinds = []
        off = {}
        for task in TASK_KINDS:
            try:
                kinds.append(self._ask(functools.partial(prove_kind, task)).result())
            except BrokenToolchain as error:
                off[task.shared.problem_kind] = str(error)
        return kinds, off

    def close(self) -> None:
        """Stops whatever is running. Unfinished gradings stay unfinished."""
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        for slot, thread in zip(self.slots, self._threads, strict=True):
            while thread.is_alive():
                for box in (self._preparations.box, *slot.boxes):
                    box.interrupt()
                thread.join(0.02)
            for box in slot.boxes:
                box.close()

    def _try_out(self, toolchain: Toolchain, slot: Slot) -> Language:
        try:
            self._programs.prove(slot, toolchain)
        except BrokenToolchain:
            if not toolchain.entry.prepared:
                raise
            self._programs.prove(slot, toolchain)  # what it had prepared may have been damaged, and is now built anew
        language = language_of(toolchain.entry)
        language.max_memory_limit_mb = self.memory.total // MB - toolchain.entry.extra_memory_mb
        language.version = slot.version_of(toolchain)
        return language

    def _ask[Result](self, work: Callable[[Slot], Result]) -> Future[Result]:
        outcome: Future[Result] = Future()
        outcome.set_running_or_notify_cancel()

        def chore(slot: Slot) -> None:
            try:
                outcome.set_result(work(slot))
            except Exception as error:  # noqa: BLE001
                outcome.set_exception(error)

        with self._changed:
            self._chores.append(chore)
            self._changed.notify()
        return outcome

    def _work(self, slot: Slot) -> None:
        own: Grading | None = None
        while True:
            with self._changed:
                while not (step := self._next_step(own)) and not self._closing:
                    self._changed.wait()
                if not step:
                    return
                self._busy[slot] = step
                slot.resume(step.grading.priority if step.grading else Priority.ORDINARY)
                if slot.priority == Priority.CONTEST:
                    self._make_room_for_contests()
            if step.starts_grading:
                own = step.grading
            try:
                step.run(slot)
            except Exception as error:  # noqa: BLE001
                if step.grading and not self._closing:
                    step.grading.fail(error)
            with self._changed:
                del self._busy[slot]
                self._started = [each for each in self._started if not each.done.done()]

    def _hand_back_idle_executions(self) -> None:
        for grading in (*self._waiting, *self._started):
            if grading.priority == Priority.EXECUTION:
                grading.give_way_if_idle()
        self._waiting = deque(each for each in self._waiting if not each.done.done())

    def _make_room_for_contests(self) -> None:
        """Preempts as many executions as contests can use slots. Those that began last go first, and lose the least."""
        wanted = len(of_contests(self._waiting))
        wanted += sum(grading.count_tests_left() for grading in of_contests(self._started))
        coming = len(self.slots) - sum(not slot.is_preempted for slot in self._busy)
        for slot in reversed(self._busy):
            if coming < wanted and slot.priority == Priority.EXECUTION and not slot.is_preempted:
                slot.preempt()
                coming += 1

    def _next_step(self, own: Grading | None) -> Step | None:
        """Prefers a chore, and then a contest's work."""
        if self._chores:  # even while closing, when they fail at once, because someone waits for each
            return Step(self._chores.popleft(), grading=None)
        if self._closing:
            return None
        for_contest = self._step_among(of_contests(self._waiting), of_contests(self._started), own)
        return for_contest or self._step_among(self._waiting, self._started, own)

    def _step_among(self, waiting: Sequence[Grading], started: Sequence[Grading], own: Grading | None) -> Step | None:
        """Prefers a test of the slot's own job, then a new job, and then a test of any other job."""
        if own and own in started and (number := own.next_test()):
            return Step(functools.partial(own.run_test, number=number), own)
        if waiting:
            grading = waiting[0]
            self._waiting.remove(grading)
            return Step(functools.partial(self._prepare, grading), grading, starts_grading=True)
        for grading in started:
            if number := grading.next_test():
                return Step(functools.partial(grading.run_test, number=number), grading)
        return None

    def _prepare(self, grading: Grading, slot: Slot) -> None:
        grading.prepare(Machine(slot, self.toolchains, self._programs))
        with self._changed:
            self._started.append(grading)
            # This slot takes one test itself, unless a contest's work comes first.
            if grading.count_tests_left() > 1 or of_contests([*self._waiting, *self._started]):
                self._changed.notify_all()


def of_contests(gradings: Sequence[Grading]) -> list[Grading]:
    return [each for each in gradings if each.priority == Priority.CONTEST]


def prove_kind(task: TaskKind, slot: Slot) -> NodeKind:
    """Returns what a node announces of the kind. Raises BrokenToolchain if its reader fails the self-test."""
    reader = task.reader.prove(slot) if task.reader else None
    return NodeKind(kind=task.shared.problem_kind, reader=reader)


def outcomes_of(self_tests: list[Future[Language]]) -> tuple[list[Language], list[str]]:
    """Waits for self-tests. Returns the languages that passed, and the reason for each that did not."""
    languages = []
    reasons = []
    for self_test in self_tests:
        try:
            languages.append(self_test.result())
        except BrokenToolchain as error:
            reasons.append(str(error))
    return languages, reasons
