"""Turns the outbox's results into deliveries. Each webhook has its own position there, as a WatchResults stream has.

Executions write no events. The statement that finishes one queues its deliveries, if it has any.
"""

import asyncio
import time

from dicast_catalog.platform import events
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.news import PAUSE_SECONDS, RECHECK_SECONDS, News, wait_for
from dicast_catalog.submissions import store as submissions
from dicast_catalog.webhooks import queue_store, store
from dicast_catalog.webhooks.store import Follower

EVENTS_IN_A_BATCH = 1000
MAX_BACKLOG = 5000
"""While a webhook has more deliveries pending, its results stay in the outbox, where they cost nothing."""
REST_FACTOR = 3
"""A round is followed by a rest that is so many times as long, so that many webhooks cannot take over a catalog."""


class ResultFollower:
    def __init__(self, database: Database, news: News, has_deliveries: asyncio.Event) -> None:
        self._database = database
        self._news = news
        self._has_deliveries = has_deliveries
        self._has_followers = False
        self.has_changes = asyncio.Event()
        """To be set when a webhook has been created or changed. Other replicas notice that at their next round."""

    async def keep_following(self) -> None:
        with self._news.listening() as heard:
            while True:
                started = time.monotonic()
                await logged(self._advance_all(heard))
                await asyncio.sleep(max(PAUSE_SECONDS, REST_FACTOR * min(time.monotonic() - started, 1)))
                # While there is no webhook to tell, a result must not cost a query.
                await wait_for(heard if self._has_followers else self.has_changes, RECHECK_SECONDS)

    async def _advance_all(self, has_more: asyncio.Event) -> None:
        followers = await store.followers(self._database)
        self._has_followers = bool(followers)
        if not followers:
            return
        latest = await self._news.latest()
        for follower in followers:
            until = min(latest, follower.position + EVENTS_IN_A_BATCH)
            if follower.position < until and await self._advance(follower, until):
                has_more.set()  # it may be further behind, or another replica may have moved it less far

    async def _advance(self, follower: Follower, until: int) -> bool:
        """Returns False if the webhook has to wait for its backlog."""
        judged = await events.judged(self._database, None, follower.position, until)
        ids = [each.id for each in await submissions.results(self._database, follower.owner, judged)]
        if ids and await queue_store.has_backlog(self._database, follower.id, MAX_BACKLOG):
            return False
        await store.advance(self._database, follower, until, ids)
        if ids:
            self._has_deliveries.set()
        return True
