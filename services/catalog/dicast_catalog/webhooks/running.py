"""Puts the parts of webhooks together."""

import asyncio

from dicast_catalog.platform.database import Database
from dicast_catalog.platform.news import News
from dicast_catalog.webhooks.contents import Contents
from dicast_catalog.webhooks.expiry import keep_trimming_log
from dicast_catalog.webhooks.following import ResultFollower
from dicast_catalog.webhooks.sending import Sender
from dicast_catalog.webhooks.transport import Transport
from dicast_server.blobs import Blobs


class Deliverer:
    """Queues, sends and forgets deliveries. Whoever else commits new ones sets `has_deliveries`."""

    def __init__(
        self, database: Database, news: News, blobs: Blobs, transport: Transport, has_deliveries: asyncio.Event
    ) -> None:
        self._database = database
        self._has_deliveries = has_deliveries
        self._follower = ResultFollower(database, news, has_deliveries)
        self._sender = Sender(database, Contents(database, blobs), transport, has_deliveries)

    def start(self, tasks: asyncio.TaskGroup) -> None:
        tasks.create_task(self._follower.keep_following())
        tasks.create_task(self._sender.keep_sending())
        tasks.create_task(keep_trimming_log(self._database))

    def wake(self) -> None:
        """Makes this replica look at once at what a user has created, enabled or replayed."""
        self._follower.has_changes.set()
        self._has_deliveries.set()
