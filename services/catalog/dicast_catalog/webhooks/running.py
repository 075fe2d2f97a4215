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


async def keep_delivering(
    database: Database, news: News, blobs: Blobs, transport: Transport, has_deliveries: asyncio.Event
) -> None:
    """Queues, sends and forgets deliveries. Whoever else commits new ones sets `has_deliveries`."""
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(ResultFollower(database, news, has_deliveries).keep_following())
        tasks.create_task(Sender(database, Contents(database, blobs), transport, has_deliveries).keep_sending())
        tasks.create_task(keep_trimming_log(database))
