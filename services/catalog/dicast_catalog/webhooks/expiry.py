"""Keeps the log of deliveries within its bounds."""

import asyncio

from dicast.v1.webhook_pb2 import DELIVERY_STATE_DELIVERED, DELIVERY_STATE_FAILED, DELIVERY_STATE_PENDING
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.webhooks import log_store

EVERY_SECONDS = 60
KEPT_DAYS = 14
KEPT = {DELIVERY_STATE_PENDING: 1_000_000, DELIVERY_STATE_DELIVERED: 100_000, DELIVERY_STATE_FAILED: 100_000}
"""How many deliveries one account may have in each state."""
AT_ONCE = 20_000


async def keep_trimming_log(database: Database) -> None:
    while True:
        await asyncio.sleep(EVERY_SECONDS)
        await logged(trim_log(database))


async def trim_log(sql: Sql) -> None:
    while await log_store.delete_old(sql, KEPT_DAYS, AT_ONCE) == AT_ONCE:
        pass
    for state, kept in KEPT.items():
        while await log_store.delete_surplus(sql, state, kept, AT_ONCE) == AT_ONCE:
            pass
