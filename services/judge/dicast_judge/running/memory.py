"""A node's memory, handed out so that no program starts without what its limit allows it to use."""

import contextlib
import enum
import os
import threading
from collections.abc import Iterator
from typing import Protocol

from dicast.errors import NotReady
from dicast.limits import MB, size_in_words
from dicast_judge.sandbox.cgroups import inherited_memory_limits
from dicast_judge.sandbox.errors import Preempted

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


class Priority(enum.Enum):
    """Work for a contest takes slots and memory from executions. Other work neither takes nor gives."""

    CONTEST = enum.auto()
    ORDINARY = enum.auto()
    EXECUTION = enum.auto()


class Holder(Protocol):
    """What reserves memory: a slot. It has one reservation at most."""

    priority: Priority
    is_preempted: bool

    def preempt(self) -> None: ...


class Allowance:
    """Grants memory in the order of asking, so that small requests cannot starve a large one. Contests go first."""

    def __init__(self, total: int) -> None:
        self.total = total
        self._held: dict[Holder, int] = {}
        self._waiting: list[Holder] = []
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def reserving(self, size: int, holder: Holder) -> Iterator[None]:
        if size > self.total:
            has = f"this machine has {size_in_words(self.total)} for programs"
            raise Lacking(
                f"The memory limit is {size_in_words(size)}, and {has}. Lower it, or use a larger machine.",
                str(size // MB),
            )
        with self._changed:
            if self._waiting or size > self._free():
                self._wait_for_turn(size, holder)
            self._held[holder] = size
        try:
            yield
        finally:
            with self._changed:
                del self._held[holder]
                self._changed.notify_all()

    def wake_waiters(self) -> None:
        """Lets a holder that is waiting see that it has been preempted."""
        with self._changed:
            self._changed.notify_all()

    def _free(self) -> int:
        return self.total - sum(self._held.values())

    def _wait_for_turn(self, size: int, holder: Holder) -> None:
        self._waiting.append(holder)
        self._waiting.sort(key=lambda each: each.priority != Priority.CONTEST)
        try:
            while not holder.is_preempted:
                if self._waiting[0] is holder:
                    if size <= self._free():
                        return
                    if holder.priority == Priority.CONTEST:
                        self._take_from_executions(size - self._free())
                self._changed.wait()
            raise Preempted
        finally:
            self._waiting.remove(holder)
            self._changed.notify_all()

    def _take_from_executions(self, lacking: int) -> None:
        """Preempts those that started last, since they lose the least work."""
        for holder, size in reversed(self._held.items()):
            if lacking > 0 and holder.priority == Priority.EXECUTION:
                lacking -= size
                if not holder.is_preempted:
                    holder.preempt()
