"""A machine's slots, each with a thread, and which step each takes next."""

import contextlib
import functools
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from dicast.errors import NotReady
from dicast.limits import MB
from dicast.settings import cache_folder
from dicast.v1.language_pb2 import Language
from dicast.workbooks.kinds import WORKBOOK_LANGUAGE
from dicast_judge.grading.grading import Grading
from dicast_judge.grading.memory import Allowance, memory_for_programs
from dicast_judge.grading.prepared import BrokenToolchain, Preparations
from dicast_judge.grading.programs import Programs
from dicast_judge.grading.slot import Slot
from dicast_judge.grading.toolchains import Toolchain, language_of, mounts_for
from dicast_judge.grading.workbooks import prove_reader
from dicast_judge.sandbox.box import SYSTEM_FOLDERS
from dicast_judge.sandbox.cgroups import Cgroups, find_cgroups
from dicast_judge.sandbox.errors import SandboxError
from dicast_judge.sandbox.host import check_inherited_limits
from dicast_judge.workbooks.launching import reader_mounts

Result = TypeVar("Result")


@contextlib.contextmanager
def open_grader(slots: int, private: Path, toolchains: dict[str, Toolchain]) -> Iterator["Grader"]:
    """`private` is where the tests are, which programs must not see. Raises NotReady where it cannot isolate."""
    for folder in (*SYSTEM_FOLDERS, *mounts_for(toolchains.values()), *reader_mounts().values()):
        if private.resolve().is_relative_to(Path(folder).resolve()):
            raise NotReady(f"Solutions could read the tests in {private}, because they can read {folder}. Move them.")
    with find_cgroups() as cgroups, contextlib.closing(Grader(slots, cgroups, toolchains, cache_folder())) as grader:
        try:
            check_inherited_limits()
            grader.slots[0].compilers.start()
        except SandboxError as error:
            raise NotReady(str(error)) from None
        yield grader


class Grader:
    """A slot compiles a job and runs its tests. With no job of its own, it runs the tests of other slots' jobs."""

    def __init__(self, slots: int, cgroups: Cgroups | None, toolchains: dict[str, Toolchain], cache: Path) -> None:
        self.cgroups = cgroups
        self.toolchains = toolchains
        self._programs = Programs()
        self.memory = Allowance(memory_for_programs())
        mounts = mounts_for(toolchains.values())
        self._preparations = Preparations(cache, cgroups, mounts)
        self.slots = [Slot(cgroups, mounts, self._preparations, self.memory) for _ in range(slots)]
        self.busy_slots = 0
        self._chores: deque[Callable[[Slot], None]] = deque()
        self._waiting: deque[Grading] = deque()
        self._started: deque[Grading] = deque()
        self._changed = threading.Condition()
        self._closing = False
        self._threads = [threading.Thread(target=self._work, args=[slot], name="slot") for slot in self.slots]
        for thread in self._threads:
            thread.start()

    def grade(self, grading: Grading) -> Grading:
        with self._changed:
            self._waiting.append(grading)
            self._changed.notify()
        return grading

    def prove(self, language: str) -> Future[object]:
        """Has the next free slot run a language's self-test."""
        if language == WORKBOOK_LANGUAGE:
            return self._ask(prove_reader)
        return self._ask(lambda slot: self._programs.prove(slot, self.toolchains[language]))

    def warm_up(self) -> tuple[list[Language], list[str]]:
        """Before any job: the languages that pass their self-test, and why each of the others is off."""
        installed = [each for each in self.toolchains.values() if not each.missing]
        languages = []
        off = []
        for trial in [self._ask(functools.partial(self._try_out, each)) for each in installed]:
            try:
                languages.append(trial.result())
            except BrokenToolchain as error:
                off.append(str(error))
        for slot in self.slots:
            slot.compilers.start()
            slot.solutions.start()
        return languages, off + [each.how_to_install() for each in self.toolchains.values() if each.missing]

    def warm_up_reader(self) -> tuple[list[Language], list[str]]:
        """Likewise for the reader of workbooks, which a node announces as one more language."""
        try:
            return [self._ask(prove_reader).result()], []
        except BrokenToolchain as error:
            return [], [str(error)]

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

    def _ask(self, work: Callable[[Slot], Result]) -> Future[Result]:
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
                while not (chosen := self._choose(own)) and not self._closing:
                    self._changed.wait()
                if not chosen:
                    return
                self.busy_slots += 1
            step, grading, is_new = chosen
            own = grading if is_new else own
            try:
                step(slot)
            except Exception as error:  # noqa: BLE001
                if grading and not self._closing:
                    grading.fail(error)
            with self._changed:
                self.busy_slots -= 1

    def _choose(self, own: Grading | None) -> tuple[Callable[[Slot], None], Grading | None, bool] | None:
        """The next step, the grading that it is part of, and whether that is a new one."""
        if self._chores:  # even while closing, when they fail at once, because someone waits for each
            return self._chores.popleft(), None, False
        if self._closing:
            return None
        if own and (number := own.next_test()):
            return functools.partial(own.run_test, number=number), own, False
        if self._waiting:
            return functools.partial(self._compile, self._waiting[0]), self._waiting.popleft(), True
        while self._started:
            if number := self._started[0].next_test():
                return functools.partial(self._started[0].run_test, number=number), self._started[0], False
            self._started.popleft()
        return None

    def _compile(self, grading: Grading, slot: Slot) -> None:
        grading.compile(slot, self.toolchains, self._programs)
        with self._changed:
            self._started = deque(each for each in (*self._started, grading) if not each.done.done())
            self._changed.notify_all()
