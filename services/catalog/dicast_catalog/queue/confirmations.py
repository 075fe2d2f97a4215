"""Records where NATS has put each job, which is how a sweep tells a waiting job from a lost one.

A quick job has its result before anyone asks. So the record is written a moment late, and only if it is still needed.
"""

import asyncio
from typing import NamedTuple

from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database
from dicast_catalog.queue import job_store
from dicast_catalog.queue.streams import Streams

DELAY_SECONDS = 0.2
"""A record is late by up to twice this, which must be well under the 3 s after which a sweep sends the job again."""


class Published(NamedTuple):
    """One attempt of a job, and its place in NATS."""

    token: str
    attempt: int
    stream: str
    sequence: int


class Confirmations:
    def __init__(self, database: Database, streams: Streams) -> None:
        self._database = database
        self._streams = streams
        self._delayed: dict[str, Published] = {}
        self._has_delayed = asyncio.Event()

    async def confirm(self, published: Published) -> None:
        """Records the job's place, or takes it out of NATS if it is no longer wanted."""
        is_wanted = await job_store.confirm(self._database, **published._asdict())
        if not is_wanted:
            await self._streams.remove(published.token, published.sequence)

    def confirm_later(self, published: Published) -> None:
        self._delayed[published.token] = published
        self._has_delayed.set()

    async def confirm_if_delayed(self, token: str) -> None:
        if published := self._delayed.pop(token, None):
            await self.confirm(published)

    def forget(self, token: str, attempt: int) -> None:
        """Spares the record of an attempt that a node has answered."""
        published = self._delayed.get(token)
        if published and published.attempt == attempt:
            del self._delayed[token]

    async def keep_confirming(self, tasks: asyncio.TaskGroup) -> None:
        while await self._has_delayed.wait():
            self._has_delayed.clear()
            due = set(self._delayed)
            await asyncio.sleep(DELAY_SECONDS)
            for token in due.intersection(self._delayed):
                tasks.create_task(logged(self.confirm_if_delayed(token)))
