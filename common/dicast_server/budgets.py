"""Shares of what one replica has, so that an account waits behind its own requests and nobody else does."""

import asyncio
import contextlib
from collections import Counter, deque
from collections.abc import AsyncIterator, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from dicast.errors import TooMuch

TOO_MANY_REQUESTS = "Too many of your requests are under way at once. Wait for them, and then send this one again."
RETRY_SECONDS = 1
PAUSE_PER_WAITING_CLAIM = 0.0005
LONGEST_PAUSE_SECONDS = 0.025


class Claim(NamedTuple):
    amount: int
    granted: asyncio.Future[None]


@dataclass
class Grant:
    pause_seconds: float = 0
    """How long the amount stays taken after its use has ended."""


class Budget:
    """An amount of something, such as bytes or turns, of which each holder may have a share at a time.

    A claim that is larger than the share, or than the total, is granted when it would be the only one.
    Holders who wait are served in rotation. A claim is refused if it waits too long, or behind too many of its own.
    With `slows_backlog`, each grant ends with a pause that grows with the number of its holder's waiting claims.
    """

    def __init__(
        self,
        *,
        share: int,
        total: int | None = None,
        max_waiting: int = 2000,
        wait_seconds: float = 60,
        refusal: str = TOO_MANY_REQUESTS,
        slows_backlog: bool = False,
    ) -> None:
        self._share = share
        self._total = total
        self._max_waiting = max_waiting
        self._wait_seconds = wait_seconds
        self._refusal = refusal
        self._slows_backlog = slows_backlog
        self._used = 0
        self._held: Counter[Hashable] = Counter()
        self._waiting: dict[Hashable, deque[Claim]] = {}

    @contextlib.asynccontextmanager
    async def hold(self, holder: Hashable, amount: int = 1) -> AsyncIterator[Grant]:
        if holder not in self._waiting and self._fits(holder, amount):
            self._take(holder, amount)
        else:
            await self._wait(holder, amount)
        grant = Grant()
        if self._slows_backlog:
            grant.pause_seconds = min(self.waiting(holder) * PAUSE_PER_WAITING_CLAIM, LONGEST_PAUSE_SECONDS)
        try:
            yield grant
        finally:
            if grant.pause_seconds:
                asyncio.get_running_loop().call_later(grant.pause_seconds, self._give_back, holder, amount)
            else:
                self._give_back(holder, amount)

    def held(self, holder: Hashable) -> int:
        return self._held[holder]

    def waiting(self, holder: Hashable) -> int:
        return len(self._waiting.get(holder, ()))

    async def _wait(self, holder: Hashable, amount: int) -> None:
        if self.waiting(holder) >= self._max_waiting:
            raise TooMuch(self._refusal, retry_after=RETRY_SECONDS)
        claim = Claim(amount, asyncio.get_running_loop().create_future())
        self._waiting.setdefault(holder, deque()).append(claim)
        try:
            await asyncio.wait([claim.granted], timeout=self._wait_seconds)
            if not claim.granted.done():
                raise TooMuch(self._refusal, retry_after=RETRY_SECONDS)
        except BaseException:
            if claim.granted.done():
                self._give_back(holder, amount)
            else:
                self._withdraw(holder, claim)
            raise

    def _fits(self, holder: Hashable, amount: int) -> bool:
        held = self._held[holder]
        within_share = not held or held + amount <= self._share
        within_total = self._total is None or not self._used or self._used + amount <= self._total
        return within_share and within_total

    def _take(self, holder: Hashable, amount: int) -> None:
        self._held[holder] += amount
        self._used += amount

    def _give_back(self, holder: Hashable, amount: int) -> None:
        self._used -= amount
        self._held[holder] -= amount
        if not self._held[holder]:
            del self._held[holder]
        if holder in self._waiting:  # it has just been served, so it goes to the back
            self._waiting[holder] = self._waiting.pop(holder)
        self._serve_waiting(holder)

    def _withdraw(self, holder: Hashable, claim: Claim) -> None:
        self._waiting[holder].remove(claim)
        self._serve_waiting(holder)

    def _serve_waiting(self, changed: Hashable) -> None:
        """Without a total, nothing that one holder does can let another in."""
        holders = self._waiting.keys() & {changed} if self._total is None else list(self._waiting)
        for holder in holders:
            claims = self._waiting[holder]
            while claims and self._fits(holder, claims[0].amount):
                claim = claims.popleft()
                self._take(holder, claim.amount)
                claim.granted.set_result(None)
            if not claims:
                del self._waiting[holder]
