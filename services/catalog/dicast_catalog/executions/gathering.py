"""Takes in a busy account's executions several at a time, so that they share a round trip and a commit."""

import asyncio

from dicast_catalog.executions.following import Followers
from dicast_catalog.queue.overview import Overview

GATHER_SECONDS = 0.02
BACKLOG_WINDOWS = 4
"""With this many times more waiting than the queue lets out at once, a new execution would be held in any case."""


class Gathering:
    def __init__(self, followers: Followers, overview: Overview) -> None:
        self._followers = followers
        self._overview = overview
        self._batch_is_due: asyncio.Event | None = None

    async def wait_for_others(self, account_id: int) -> None:
        """Returns at once, unless the account has a backlog. Then it returns together with the others that wait."""
        if self._followers.count(account_id) < BACKLOG_WINDOWS * self._overview.window:
            return
        if not self._batch_is_due or self._batch_is_due.is_set():
            self._batch_is_due = asyncio.Event()
            asyncio.get_running_loop().call_later(GATHER_SECONDS, self._batch_is_due.set)
        await self._batch_is_due.wait()
