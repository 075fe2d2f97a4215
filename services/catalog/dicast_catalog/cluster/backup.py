"""The whole record and its blobs as one ZIP: `backup.json`, `tables/NAME` in COPY's text format, and `blobs/HASH`."""

import contextlib
import json
import zipfile
import zlib
from collections.abc import AsyncIterator, Callable, Iterator
from typing import IO, BinaryIO, NamedTuple, cast

from dicast.connection import Connection
from dicast.errors import Corrupt, Invalid, NotFound, NotReady
from dicast.v1.files_pb2 import Digest
from dicast_catalog.accounts.token_store import set_admin_token
from dicast_catalog.cluster.collection import blobs_in_use
from dicast_catalog.platform import schema
from dicast_catalog.platform.database import RawConnection, Transaction, database_url, own_connection
from dicast_rules.digests import batches
from dicast_server.blobs import Blobs, connect_to_testfiles
from dicast_server.lifecycle import all_or_first_error, patiently

FORMAT = 1
ABOUT_THIS_CLUSTER = ("installation", "nodes", "rates", "responses")
"""Tables that a backup leaves out."""
Progress = Callable[[int, int], None]
"""Is told how many blobs are done, of how many."""


class Contents(NamedTuple):
    problems: int
    submissions: int
    users: int
    files: int
    lost_files: int = 0
    """Those that were already missing or damaged in S3."""


@contextlib.asynccontextmanager
async def connections() -> AsyncIterator[tuple[RawConnection, Connection]]:
    async with own_connection(database_url()) as database, contextlib.AsyncExitStack() as resources:
        resources.push_async_callback((testfiles := connect_to_testfiles("CATALOG_SECRET")).close)
        try:
            yield database, testfiles
        except OSError as error:
            if isinstance(error, TimeoutError) or database.is_closed():
                raise
            raise NotReady(f"The backup's file cannot be used: {error.strerror or error}.") from None


async def back_up(target: IO[bytes], progress: Progress) -> Contents:
    """The tables are of one moment. Blobs never change, and outlast their use by the collector's grace period."""
    async with connections() as (database, testfiles):
        blobs, lost = Blobs(testfiles), list[Digest]()
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            async with database.transaction(isolation="repeatable_read", readonly=True):
                level = await database.fetchval("SELECT max(number) FROM migrations")
                for table in saved_tables(level):
                    with archive.open(f"tables/{table}", "w", force_zip64=True) as file:
                        await database.copy_from_table(table, output=cast(BinaryIO, file))
                digests = [Digest(hash=name, size=size) for name, size in (await blobs_in_use(database)).items()]
                contents = await contents_of(database, len(digests))

            async def save(digest: Digest) -> None:
                try:
                    archive.writestr(f"blobs/{digest.hash}", await patiently(lambda: blobs.read(digest)))
                except (NotFound, Corrupt):
                    lost.append(digest)

            for batch in in_batches(digests, progress):
                await all_or_first_error(map(save, batch))
            # Last, so that a backup which was cut short is never taken for a whole one.
            archive.writestr("backup.json", json.dumps({"format": FORMAT, "migration": level}))
    return contents._replace(files=len(digests) - len(lost), lost_files=len(lost))


async def restore(source: IO[bytes], progress: Progress) -> Contents:
    """All or nothing. The stack's own admin token, nodes and id stay, so it never collects the original's blobs."""
    try:
        with zipfile.ZipFile(source) as archive:
            about = json.loads(archive.read("backup.json"))
            if about["format"] != FORMAT or about["migration"] not in schema.migrations():
                raise NotReady("This backup was made by a newer dicast. Upgrade this one.")
            async with connections() as (database, testfiles):
                await check_empty(database)
                count = await restore_blobs(archive, Blobs(testfiles), progress)
                async with database.transaction():
                    await restore_tables(archive, database, about["migration"])
                await database.execute("ANALYZE")
                return await contents_of(database, count)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError) as error:
        raise Invalid(f"This is not a whole backup of dicast ({error}). Nothing was restored.") from None


async def restore_blobs(archive: zipfile.ZipFile, blobs: Blobs, progress: Progress) -> int:
    entries = (each for each in archive.infolist() if each.filename.startswith("blobs/"))
    digests = [Digest(hash=each.filename.removeprefix("blobs/"), size=each.file_size) for each in entries]

    async def store(digest: Digest) -> None:
        content = archive.read(f"blobs/{digest.hash}")
        if await patiently(lambda: blobs.write(content)) != digest:
            raise zipfile.BadZipFile(f"{digest.hash} is damaged")

    for batch in in_batches(digests, progress):
        await all_or_first_error(map(store, batch))
    return len(digests)


async def restore_tables(archive: zipfile.ZipFile, database: RawConnection, level: int) -> None:
    """Into the schema that the backup was made from, which is then migrated like any other."""
    everything = ", ".join(schema.tables(max(schema.migrations())))
    await database.execute(f"LOCK {everything}")
    await check_empty(database)
    nodes = await database.fetch("SELECT name, content FROM nodes")
    installation = await database.fetchval("SELECT id FROM installation")
    admin_token = await database.fetchval("SELECT hash FROM tokens WHERE configured")
    await database.execute(f"DROP TABLE migrations, {everything}")
    await schema.migrate(database, level)
    await database.execute(f"TRUNCATE {', '.join(saved_tables(level))}")
    for table in saved_tables(level):
        with archive.open(f"tables/{table}") as file:
            await database.copy_to_table(table, source=cast(BinaryIO, file))
    await database.execute("SET CONSTRAINTS ALL IMMEDIATE")
    await schema.continue_sequences(database, saved_tables(level))
    await schema.migrate(database)
    await database.executemany("INSERT INTO nodes (name, content) VALUES ($1, $2)", map(tuple, nodes))
    await database.execute("UPDATE installation SET id = $1", installation)
    if admin_token:
        await set_admin_token(Transaction(database), admin_token)


async def check_empty(database: RawConnection) -> None:
    if not await database.fetchval("SELECT to_regclass('migrations')::text"):
        raise NotReady("The catalog has never run on this database. Start it, and then restore.")
    held = await contents_of(database, 0)
    if held.problems or held.users > 1 or await database.fetch("SELECT FROM contests LIMIT 1"):
        raise NotReady("This stack has problems, contests or users, which restoring would destroy. Use an empty one.")


async def contents_of(database: RawConnection, files: int) -> Contents:
    [row] = await database.fetch(
        """SELECT (SELECT count(*) FROM problems), (SELECT count(*) FROM submissions WHERE run = 0),
               (SELECT count(*) FROM users)"""
    )
    return Contents(row[0], row[1], row[2], files)


def saved_tables(level: int) -> list[str]:
    return [table for table in schema.tables(level) if table not in ABOUT_THIS_CLUSTER]


def in_batches(digests: list[Digest], progress: Progress) -> Iterator[list[Digest]]:
    done = 0
    for batch in batches(digests):
        yield batch
        progress(done := done + len(batch), len(digests))
