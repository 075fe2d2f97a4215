"""A node's memory, handed out so that no program starts without what its limit allows it to use."""

import contextlib
import os
import threading
from collections.abc import Iterator

from dicast.errors import NotReady
from dicast.limits import MB, size_in_words
from dicast_judge.sandbox.cgroups import inherited_memory_limits

SHARE_FOR_PROGRAMS = 0.9
"""The rest is for the node itself, and the system."""


class Lacking(NotReady):
    """Another machine may have what this one lacks: a language by its id, or so many megabytes."""

    def __init__(self, message: str, need: str) -> None:
        super().__init__(message)
        self.need = need


def memory_for_programs() -> int:
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return int(min([machine, *inherited_memory_limits()]) * SHARE_FOR_PROGRAMS)


class Allowance:
    def __init__(self, total: int) -> None:
        self.total = total
        self._free = total
        self._released = threading.Condition()
        self._queue = threading.Lock()  # held while waiting, so that small requests cannot starve a large one

    @contextlib.contextmanager
    def reserving(self, size: int) -> Iterator[None]:
        if size > self.total:
            has = f"this machine has {size_in_words(self.total)} for programs"
            raise Lacking(
                f"The memory limit is {size_in_words(size)}, and {has}. Lower it, or use a larger machine.",
                str(size // MB),
            )
        with self._queue, self._released:
            self._released.wait_for(lambda: self._free >= size)
            self._free -= size
        try:
            yield
        finally:
            with self._released:
                self._free += size
                self._released.notify()
