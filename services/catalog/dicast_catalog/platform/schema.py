"""Applies the numbered files in migrations/, and asks PostgreSQL what they have made.

A migration is SQL. One that must rewrite stored messages is a Python file instead, with a function
`migrate(connection)`. It imports nothing of dicast, which will change, and makes no tables.
"""

import contextlib
import functools
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from importlib import import_module, resources

from dicast.errors import NotReady
from dicast_catalog.platform.connecting import RawConnection

Migration = str | Callable[[RawConnection], Awaitable[None]]
LOCK = int.from_bytes(b"dicast")
# A column either owns its sequence, or shares another's through its default.
COLUMNS_WITH_SEQUENCES = """
    SELECT attrelid::regclass::text AS table, quote_ident(attname) AS name, coalesce(
        pg_get_serial_sequence(attrelid::regclass::text, attname)::regclass::oid,
        (SELECT used.oid FROM pg_attrdef d
            JOIN pg_depend ON (classid, objid) = ('pg_attrdef'::regclass, d.oid)
            JOIN pg_class used ON (refclassid, refobjid) = ('pg_class'::regclass, used.oid)
         WHERE (adrelid, adnum) = (attrelid, attnum) AND used.relkind = 'S')) AS sequence
    FROM pg_attribute WHERE attrelid = ANY($1::text[]::regclass[]) AND attnum > 0 AND NOT attisdropped"""


@functools.cache
def migrations() -> dict[int, Migration]:
    """Returns the SQL or the function of each migration by its number, in order."""
    found: dict[int, Migration] = {}
    for file in (resources.files("dicast_catalog") / "migrations").iterdir():
        name, _, suffix = file.name.partition(".")
        number = name.partition("_")[0]
        if suffix == "sql":
            found[int(number)] = file.read_text(encoding="utf-8")
        elif suffix == "py":
            found[int(number)] = import_module(f"dicast_catalog.migrations.{name}").migrate
    return dict(sorted(found.items()))


async def migrate(connection: RawConnection, level: int = 0) -> None:
    """Applies those that are new, up to `level` if given, all or none. Replicas that start together take turns."""
    level = level or max(migrations())
    async with connection.transaction():
        await connection.execute("SELECT pg_advisory_xact_lock($1)", LOCK)
        await connection.execute("CREATE TABLE IF NOT EXISTS migrations (number integer PRIMARY KEY)")
        applied = {row["number"] for row in await connection.fetch("SELECT number FROM migrations")}
        if applied - migrations().keys():
            raise NotReady("The database was written by a newer dicast. Upgrade this one.")
        for number, migration in migrations().items():
            if number not in applied and number <= level:
                if isinstance(migration, str):
                    await connection.execute(migration)
                else:
                    await migration(connection)
                await connection.execute("INSERT INTO migrations VALUES ($1)", number)


async def tables(connection: RawConnection) -> list[str]:
    """Returns the tables that the migrations have made in this database, by name.

    The schema may also hold tables of another program or an extension, which a restore must never drop.
    """
    rows = await connection.fetch(
        """SELECT relname FROM pg_class WHERE relkind = 'r'
               AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'migrations'::regclass)
           ORDER BY relname"""
    )
    return [row["relname"] for row in rows if is_named_by_a_migration(row["relname"])]


def is_named_by_a_migration(table: str) -> bool:
    mention = re.compile(rf"\b(TABLE|TABLE IF NOT EXISTS|RENAME TO) {re.escape(table)}\b")
    return any(mention.search(each) for each in migrations().values() if isinstance(each, str))


@contextlib.asynccontextmanager
async def without_foreign_keys(connection: RawConnection, names: list[str]) -> AsyncIterator[None]:
    """Lets these tables be filled in any order, and checks their rows at the end. It must be inside a transaction.

    Turning the checks off would need a superuser, whereas a table's owner may drop a key and add it again.
    """
    keys = await connection.fetch(
        """SELECT conrelid::regclass::text AS table, quote_ident(conname) AS name, pg_get_constraintdef(oid) AS rule
           FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY($1::text[]::regclass[])""",
        names,
    )
    for key in keys:
        await connection.execute(f"ALTER TABLE {key['table']} DROP CONSTRAINT {key['name']}")
    yield
    for key in keys:
        await connection.execute(f"ALTER TABLE {key['table']} ADD CONSTRAINT {key['name']} {key['rule']}")


async def continue_sequences(connection: RawConnection, names: list[str]) -> None:
    """Moves these tables' sequences past the ids of rows that were copied in."""
    columns = await connection.fetch(COLUMNS_WITH_SEQUENCES, names)
    highest_ids: dict[int, list[str]] = {}
    for column in columns:
        if column["sequence"]:
            highest = f"(SELECT max({column['name']}) FROM {column['table']})"
            highest_ids.setdefault(column["sequence"], []).append(highest)
    for sequence, queries in highest_ids.items():
        await connection.execute(f"SELECT setval($1::oid, greatest({', '.join(queries)}))", sequence)
