"""Puts events in order, and tells every replica that there are new ones.

An event is stored with the change that it tells of, and names only what changed. Transactions commit in any order, so
it gets its position afterwards, from whoever reads next. Positions thus appear without gaps, and one is a resume token.
"""

import asyncio
import contextlib
import contextvars
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

from nats.aio.client import Client
from nats.aio.msg import Msg

from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database

SUBJECT = "dicast.events"
PAUSE_SECONDS = 0.05
RECHECK_SECONDS = 2


class Shared[Result]:
    """Work that many want done after they asked. All who ask while it is under way share its next run."""

    def __init__(self, work: Callable[[], Coroutine[Any, Any, Result]]) -> None:
        self._work = work
        self._turn = asyncio.Lock()
        self._next: asyncio.Task[Result] | None = None

    async def __call__(self) -> Result:
        if not self._next:
            self._next = asyncio.create_task(self._run(), context=contextvars.Context())
        return await asyncio.shield(self._next)

    async def _run(self) -> Result:
        async with self._turn:
            self._next = None
            return await self._work()


class News:
    def __init__(self, database: Database, nats: Client) -> None:
        self._database = database
        self._nats = nats
        self._listeners: set[asyncio.Event] = set()
        self._known = 0
        self.latest = Shared(self._number_events)
        """Returns the last position, once all that was committed before the call has one."""

    async def start(self, tasks: asyncio.TaskGroup) -> None:
        await self._nats.subscribe(SUBJECT, cb=self._on_news)
        tasks.create_task(self._keep_publishing())
        tasks.create_task(self._keep_numbering())

    @contextlib.contextmanager
    def listening(self) -> Iterator[asyncio.Event]:
        """Gives an event that is set whenever the outbox may have something new."""
        heard = asyncio.Event()
        self._listeners.add(heard)
        try:
            yield heard
        finally:
            self._listeners.remove(heard)

    async def _number_events(self) -> int:
        position: int = await self._database.fetchval("SELECT number_events()")
        if position != self._known:
            self._known = position
            await self._on_news()
        return position

    async def _on_news(self, _: Msg | None = None) -> None:
        for each in self._listeners:
            each.set()

    async def _keep_publishing(self) -> None:
        while await self._database.has_new_events.wait():
            self._database.has_new_events.clear()
            await logged(self._nats.publish(SUBJECT))
            await asyncio.sleep(PAUSE_SECONDS)

    async def _keep_numbering(self) -> None:
        """Numbers events at intervals, in case NATS drops a message, and so that they never pile up unnumbered."""
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            await logged(self.latest())


async def wait_for(event: asyncio.Event, seconds: float) -> None:
    """Waits until the event is set or the time is up, and then clears it."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    event.clear()
