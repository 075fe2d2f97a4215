"""Removes rows whose time is over. Nothing depends on when this runs."""

import asyncio
import contextlib

from dicast.errors import Unavailable
from dicast_catalog.database import Database

EVERY_SECONDS = 600
EXPIRED = [
    "DELETE FROM tokens WHERE expires_at < now()",
    "DELETE FROM rates WHERE full_at < now()",
    "DELETE FROM imports WHERE expires_at < now()",
    "DELETE FROM test_requests WHERE created_at < now() - interval '1 day'",
    """DELETE FROM submissions WHERE id IN (
           SELECT id FROM submissions WHERE run <> 0 AND NOT draft AND created_at < now() - interval '1 day'
           LIMIT 20000 FOR UPDATE SKIP LOCKED)""",
]


async def keep_house(database: Database) -> None:
    while True:
        for query in EXPIRED:
            with contextlib.suppress(Unavailable):
                await database.fetch(query)
        await asyncio.sleep(EVERY_SECONDS)
