"""The numbered files in migrations/, and applying them."""

import functools
import re
from importlib import resources

import asyncpg

from dicast.errors import NotReady

LOCK = int.from_bytes(b"dicast")


@functools.cache
def migrations() -> dict[int, str]:
    files = (resources.files("dicast_catalog") / "migrations").iterdir()
    return dict(sorted((int(file.name.partition("_")[0]), file.read_text(encoding="utf-8")) for file in files))


def tables(level: int) -> list[str]:
    """After that migration, in the order of their making."""
    text = "".join(sql for number, sql in migrations().items() if number <= level)
    return re.findall(r"^CREATE (?:UNLOGGED )?TABLE (\w+)", text, re.MULTILINE)


async def migrate(connection: "asyncpg.Connection[asyncpg.Record]", level: int = 0) -> None:
    """Applies those that are new, up to `level` if given, all or none. Replicas that start together take turns."""
    async with connection.transaction():
        await connection.execute("SELECT pg_advisory_xact_lock($1)", LOCK)
        await connection.execute("CREATE TABLE IF NOT EXISTS migrations (number integer PRIMARY KEY)")
        applied = {row["number"] for row in await connection.fetch("SELECT number FROM migrations")}
        if applied - migrations().keys():
            raise NotReady("The database was written by a newer dicast. Upgrade this one.")
        for number, sql in migrations().items():
            if number not in applied and number <= (level or number):
                await connection.execute(sql)
                await connection.execute("INSERT INTO migrations VALUES ($1)", number)


async def continue_sequences(connection: "asyncpg.Connection[asyncpg.Record]", names: list[str]) -> None:
    """After rows were copied in with their ids."""
    for table in await connection.fetchval(
        """SELECT ARRAY(SELECT attrelid::regclass::text FROM pg_attribute WHERE attrelid = ANY($1::text[]::regclass[])
               AND attname = 'id' AND atttypid = 'bigint'::regtype)""",
        names,
    ):
        await connection.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")
