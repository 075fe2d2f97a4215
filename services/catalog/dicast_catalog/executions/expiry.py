"""Deletes expired executions and files. Readers ignore those already, so this only makes room."""

import asyncio

from dicast_catalog.executions import file_store, store
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database
from dicast_server.blobs import Blobs

EVERY_SECONDS = 10
AT_ONCE = 200
"""Few, since each may have 16 MB to delete."""


async def keep_deleting_expired(database: Database, blobs: Blobs) -> None:
    while True:
        await logged(delete_expired(database, blobs))
        await asyncio.sleep(EVERY_SECONDS)


async def delete_expired(database: Database, blobs: Blobs) -> None:
    while True:
        deleted = await store.delete_expired(database, AT_ONCE)
        await logged(blobs.remove(deleted.blobs))
        if deleted.executions < AT_ONCE:
            break
    while await file_store.delete_expired(database, AT_ONCE) == AT_ONCE:
        pass
