"""Removes rows whose time is over, and blobs that nothing names. Nothing depends on when this runs."""

import asyncio
import logging

from dicast.connection import Connection
from dicast.errors import DicastError, TooMuch
from dicast_catalog.cluster.collection import collect
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.rates import Rate
from dicast_catalog.receipts import store as receipts
from dicast_catalog.runs import store as runs

EVERY_SECONDS = 600
COLLECTING = Rate("collecting", 1, 6 * 3600, "It is done already, or another replica is at it.")
EXPIRED = [
    "DELETE FROM tokens WHERE expires_at < now()",
    "DELETE FROM rates WHERE full_at < now()",
    "DELETE FROM warm WHERE until < now()",
    "DELETE FROM nodes WHERE seen_at < (SELECT max(seen_at) FROM nodes) - interval '7 days'",
    "DELETE FROM packages WHERE expires_at < now()",
    "DELETE FROM imports WHERE expires_at < now()",
    "DELETE FROM test_requests WHERE created_at < now() - interval '1 day'",
    runs.DELETE_EXPIRED,
    *receipts.DELETE_EXPIRED,
]
log = logging.getLogger(__name__)


async def keep_house(database: Database, testfiles: Connection) -> None:
    while True:
        for query in EXPIRED:
            await logged(database.fetch(query))
        await asyncio.sleep(EVERY_SECONDS)
        await logged(collect_if_due(database, testfiles))


async def collect_if_due(database: Database, testfiles: Connection) -> None:
    try:
        await COLLECTING.spend(database, "")
        done = await collect(database, testfiles)
        log.info("Unused blobs: %s set aside, %s removed.", done.set_aside, done.removed)
    except TooMuch:
        pass
    except DicastError as error:
        log.warning("Unused blobs were not collected: %s", error)
