"""Lines in which each account or address waits only behind its own work. Every replica has its own."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Hashable
from dataclasses import dataclass

from dicast.errors import TooMuch


@dataclass
class Turn:
    pause_seconds: float = 0
    """How long after this turn's end the next may start."""


@dataclass
class Line:
    semaphore: asyncio.Semaphore
    length: int = 0
    """How many have a turn or wait for one."""


class Turns:
    """Gives each holder `at_once` turns. With a `limit`, no more than that many have a turn or wait for one."""

    def __init__(self, at_once: int, limit: int | None = None, refusal: str = "") -> None:
        self._at_once = at_once
        self._limit = limit
        self._refusal = refusal
        self._lines: dict[Hashable, Line] = {}

    @contextlib.asynccontextmanager
    async def take(self, holder: Hashable) -> AsyncIterator[Turn]:
        line = self._lines.get(holder)
        if line is None:
            line = self._lines[holder] = Line(asyncio.Semaphore(self._at_once))
        if line.length == self._limit:
            raise TooMuch(self._refusal.format(limit=self._limit))
        line.length += 1
        try:
            await line.semaphore.acquire()
        except asyncio.CancelledError:
            self._leave(holder)
            raise
        turn = Turn()
        try:
            yield turn
        finally:
            if turn.pause_seconds:
                asyncio.get_running_loop().call_later(turn.pause_seconds, self._end_turn, holder)
            else:
                self._end_turn(holder)

    def _end_turn(self, holder: Hashable) -> None:
        self._lines[holder].semaphore.release()
        self._leave(holder)

    def _leave(self, holder: Hashable) -> None:
        self._lines[holder].length -= 1
        if not self._lines[holder].length:
            del self._lines[holder]
