"""Keeps the log of deliveries within its bounds. An execution's deliveries also go when it does."""

import asyncio

from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.webhooks import log_store

EVERY_SECONDS = 60
KEPT_DAYS = 14
KEPT_IN_EACH_STATE = 100_000
"""For one account."""
AT_ONCE = 20_000


async def keep_trimming_log(database: Database) -> None:
    while True:
        await asyncio.sleep(EVERY_SECONDS)
        await logged(trim_log(database))


async def trim_log(sql: Sql, kept: int = KEPT_IN_EACH_STATE) -> None:
    while await log_store.delete_old(sql, KEPT_DAYS, AT_ONCE) == AT_ONCE:
        pass
    while await log_store.delete_surplus(sql, kept, AT_ONCE) == AT_ONCE:
        pass
