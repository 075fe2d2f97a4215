"""Lets a few uploads in at a time, and keeps a slow one from holding a turn that another is waiting for."""

import asyncio
import contextlib
import math
import sys
import time
from collections.abc import AsyncIterator

from google.protobuf.message import Message

from dicast import uploads
from dicast.errors import Unavailable
from dicast.limits import size_in_words
from dicast_server.budgets import Budget

MAX_SECONDS_BEHIND = 20
EVERYONE = "everyone"
"""The one holder of the budget: uploads get their turns in the order in which they came."""


class UploadTurns:
    """An upload may be as slow as it likes until another waits. From then on it must keep up `bytes_a_second`."""

    def __init__(self, at_once: int, bytes_a_second: int) -> None:
        # A turn comes soon, since a slow upload loses its own. So no upload is refused for waiting.
        self._turns = Budget(share=at_once, max_waiting=sys.maxsize, wait_seconds=math.inf)
        self._bytes_a_second = bytes_a_second

    @contextlib.asynccontextmanager
    async def take[Request: Message](self, requests: AsyncIterator[Request]) -> AsyncIterator[AsyncIterator[Request]]:
        """Waits for a turn, and gives the iterator to read the requests from."""
        async with self._turns.hold(EVERYONE):
            yield self._paced(requests)

    async def _paced[Request: Message](self, requests: AsyncIterator[Request]) -> AsyncIterator[Request]:
        seconds_behind = 0.0
        asked = time.monotonic()
        while (request := await self._next(requests)) is not None:
            if self._turns.waiting(EVERYONE):
                size = sum(len(file.content) for _, file in uploads.files_of(request))
                late = time.monotonic() - asked - size / self._bytes_a_second
                seconds_behind = max(0, seconds_behind + late)
            if seconds_behind > MAX_SECONDS_BEHIND:
                raise self._too_slow()
            yield request
            asked = time.monotonic()

    async def _next[Request: Message](self, requests: AsyncIterator[Request]) -> Request | None:
        """Returns the next request, which may be long in coming only while no other upload waits."""
        arrival = asyncio.ensure_future(anext(requests, None))
        try:
            while True:
                await asyncio.wait([arrival], timeout=MAX_SECONDS_BEHIND)
                if arrival.done():
                    return arrival.result()
                if self._turns.waiting(EVERYONE):
                    raise self._too_slow()
        finally:
            arrival.cancel()

    def _too_slow(self) -> Unavailable:
        return Unavailable(
            f"The upload was slower than {size_in_words(self._bytes_a_second)} a second while others waited "
            "for its turn. Send it again later, or over a faster connection."
        )
