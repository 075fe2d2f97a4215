"""Programs compiled lately, so that a checker, or a solution that is run and then submitted, is compiled once."""

import hashlib
import threading
from collections import OrderedDict
from weakref import WeakValueDictionary

from dicast.limits import MB
from dicast_judge.running.memory import Priority
from dicast_judge.running.slot import Built, Slot, Sources
from dicast_judge.running.toolchains import Toolchain

CAPACITY_BYTES = 128 * MB
MAX_PROGRAMS = 1000


class Programs:
    """Compiled programs, keyed by the language, the sources and the arguments, in memory that no sandbox can write."""

    def __init__(self) -> None:
        self._of_problems = ProgramCache()
        # A flood of new sources would otherwise push a contest's checkers out.
        self._of_executions = ProgramCache()
        self._self_tests: dict[str, Built] = {}

    def prove(self, slot: Slot, toolchain: Toolchain) -> None:
        """Compiles and runs the language's self-test. Raises BrokenToolchain."""
        self._self_tests[toolchain.entry.id] = slot.prove(toolchain)

    def prove_runtime(self, slot: Slot, toolchain: Toolchain) -> None:
        """Runs the self-test as it was last compiled. Raises BrokenToolchain."""
        self._self_tests[toolchain.entry.id] = slot.prove(toolchain, self._self_tests.get(toolchain.entry.id))

    def compile(self, slot: Slot, toolchain: Toolchain, sources: Sources) -> tuple[Built | None, str]:
        cache = self._of_executions if slot.priority == Priority.EXECUTION else self._of_problems
        return cache.compile(slot, toolchain, sources)


class ProgramCache:
    """The programs that were used last, within CAPACITY_BYTES and MAX_PROGRAMS."""

    def __init__(self) -> None:
        self._kept: OrderedDict[object, tuple[Built, str]] = OrderedDict()
        self._kept_bytes = 0
        self._compiling: WeakValueDictionary[object, threading.Semaphore] = WeakValueDictionary()
        self._lock = threading.Lock()

    def compile(self, slot: Slot, toolchain: Toolchain, sources: Sources) -> tuple[Built | None, str]:
        key = key_of(toolchain, sources)
        with self._lock:
            turn = self._compiling.setdefault(key, threading.Semaphore())
        with turn:
            with self._lock:
                if key in self._kept:
                    self._kept.move_to_end(key)
                    return self._kept[key]
            built, message = slot.compile(toolchain, sources)
            if built:  # a refusal is not kept, since it may have come from a limit that was only just reached
                self._keep(key, built, message)
        return built, message

    def _keep(self, key: object, built: Built, message: str) -> None:
        with self._lock:
            self._kept[key] = built, message
            self._kept_bytes += size_of(built)
            while self._kept_bytes > CAPACITY_BYTES or len(self._kept) > MAX_PROGRAMS:
                _, (oldest, _) = self._kept.popitem(last=False)
                self._kept_bytes -= size_of(oldest)


def key_of(toolchain: Toolchain, sources: Sources) -> object:
    main = hashlib.sha256(sources.main).digest()
    others = tuple((name, hashlib.sha256(text).digest()) for name, text in sources.others.items())
    return toolchain.entry.id, sources.is_problems_own, sources.compiler_arguments, main, others


def size_of(built: Built) -> int:
    return sum(map(len, built.files.values()))
