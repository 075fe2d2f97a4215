"""Deletes expired executions and files. Readers ignore those already, so this only makes room."""

import asyncio

from dicast_catalog.executions import file_store, store
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database

EVERY_SECONDS = 10
AT_ONCE = 200
"""Few, since each may have 16 MB to delete."""


async def keep_deleting_expired(database: Database) -> None:
    while True:
        await logged(delete_expired(database))
        await asyncio.sleep(EVERY_SECONDS)


async def delete_expired(database: Database) -> None:
    for delete_some in (store.delete_expired, file_store.delete_expired):
        while await delete_some(database, AT_ONCE) == AT_ONCE:
            pass
