"""Shares of what the gateway has, so that one account waits behind its own requests and nobody else does."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from dicast.errors import TooMuch

Result = TypeVar("Result")


class Claim(NamedTuple):
    amount: int
    granted: asyncio.Future[None]


class Budget:
    """An amount of something, such as bytes or turns, of which each holder may have a share at a time.

    A claim that is larger than the share, or than the total, is granted when it would be the only one.
    Holders who wait are served in rotation. A claim is refused if it waits too long, or behind too many of its own.
    """

    def __init__(self, *, total: int, share: int, max_waiting: int, refusal: str, wait_seconds: float = 60) -> None:
        self._total = total
        self._share = share
        self._max_waiting = max_waiting
        self._refusal = refusal
        self._wait_seconds = wait_seconds
        self._used = 0
        self._held: Counter[str] = Counter()
        self._waiting: dict[str, list[Claim]] = {}

    @contextlib.asynccontextmanager
    async def hold(self, holder: str, amount: int = 1) -> AsyncIterator[None]:
        if holder not in self._waiting and self._fits(holder, amount):
            self._take(holder, amount)
        else:
            await self._wait(holder, amount)
        try:
            yield
        finally:
            self._give_back(holder, amount)

    async def _wait(self, holder: str, amount: int) -> None:
        if len(self._waiting.get(holder, ())) >= self._max_waiting:
            raise TooMuch(self._refusal)
        claim = Claim(amount, asyncio.get_running_loop().create_future())
        self._waiting.setdefault(holder, []).append(claim)
        try:
            await asyncio.wait([claim.granted], timeout=self._wait_seconds)
            if not claim.granted.done():
                raise TooMuch(self._refusal)
        except BaseException:
            if claim.granted.done():
                self._give_back(holder, amount)
            else:
                self._withdraw(holder, claim)
            raise

    def _fits(self, holder: str, amount: int) -> bool:
        held = self._held[holder]
        within_share = not held or held + amount <= self._share
        return within_share and (not self._used or self._used + amount <= self._total)

    def _take(self, holder: str, amount: int) -> None:
        self._held[holder] += amount
        self._used += amount

    def _give_back(self, holder: str, amount: int) -> None:
        self._used -= amount
        self._held[holder] -= amount
        if not self._held[holder]:
            del self._held[holder]
        if holder in self._waiting:  # it has just been served, so it goes to the back
            self._waiting[holder] = self._waiting.pop(holder)
        self._serve_waiting()

    def _withdraw(self, holder: str, claim: Claim) -> None:
        self._waiting[holder].remove(claim)
        self._serve_waiting()

    def _serve_waiting(self) -> None:
        for holder, claims in list(self._waiting.items()):
            while claims and self._fits(holder, claims[0].amount):
                claim = claims.pop(0)
                self._take(holder, claim.amount)
                claim.granted.set_result(None)
            if not claims:
                del self._waiting[holder]


TOO_MANY_REQUESTS = "Too many of your requests are under way at once. Wait for them, and then send this one again."
THREAD_COUNT = 3
THREADS = ThreadPoolExecutor(THREAD_COUNT, "large")
THREAD_TURNS = Budget(total=THREAD_COUNT, share=1, max_waiting=2000, refusal=TOO_MANY_REQUESTS, wait_seconds=300)


async def in_thread(holder: str, work: Callable[[], Result]) -> Result:
    """Runs Python code whose cost is in proportion to a bounded size, such as turning a large message into JSON.

    The event loop gets the interpreter back between any two of its steps. That does not hold within a regular
    expression, so what can be made slow on purpose goes to the processes of `dicast_gateway.workers`.
    """
    async with THREAD_TURNS.hold(holder):
        return await asyncio.get_running_loop().run_in_executor(THREADS, work)
