"""Wakes the calls that wait for executions, whichever replica stores their results."""

import asyncio
import contextlib
from collections.abc import Iterator

from nats.aio.client import Client
from nats.aio.msg import Msg

from dicast.v1.judging_pb2 import Judging
from dicast_catalog.executions import store
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database

SUBJECT = "dicast.executions"
RECHECK_SECONDS = 2


class Waiter:
    """One call's interest in one execution."""

    def __init__(self) -> None:
        self.woken = asyncio.Event()
        self.is_stale = False
        """Whether the stored execution has changed since the call last read it."""
        self.finished: Judging | None = None
        """The result, if this replica has stored it, so that it need not be read."""

    async def until_woken(self) -> None:
        if not self.is_stale:
            await self.woken.wait()
        self.woken.clear()


class Waiters:
    def __init__(self, database: Database, nats: Client) -> None:
        self._database = database
        self._nats = nats
        self._by_execution: dict[int, list[Waiter]] = {}

    async def start(self, tasks: asyncio.TaskGroup) -> None:
        await self._nats.subscribe(SUBJECT, cb=self._on_news)
        tasks.create_task(self._keep_checking())

    @contextlib.contextmanager
    def waiting_for(self, row_id: int) -> Iterator[Waiter]:
        waiter = Waiter()
        waiters = self._by_execution.setdefault(row_id, [])
        waiters.append(waiter)
        try:
            yield waiter
        finally:
            waiters.remove(waiter)
            if not waiters:
                del self._by_execution[row_id]

    async def announce(self, row_id: int, finished: Judging | None = None) -> None:
        """Tells every replica that the execution has more results, or is deleted. Call it once that is committed."""
        self._wake(row_id, finished)
        await logged(self._nats.publish(SUBJECT, str(row_id).encode()))

    def _wake(self, row_id: int, finished: Judging | None = None) -> None:
        for waiter in self._by_execution.get(row_id, ()):
            waiter.finished = waiter.finished or finished
            waiter.is_stale = True
            waiter.woken.set()

    async def _on_news(self, message: Msg) -> None:
        self._wake(int(message.data))

    async def _keep_checking(self) -> None:
        """Makes up for news that NATS drops, with one query for all of this replica's waiters."""
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            if self._by_execution:
                await logged(self._check(list(self._by_execution)))

    async def _check(self, ids: list[int]) -> None:
        unfinished = await store.unfinished_among(self._database, ids)
        for row_id in set(ids) - unfinished:
            self._wake(row_id)
