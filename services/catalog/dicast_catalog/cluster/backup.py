"""Backs up and restores the whole record and its blobs.

A backup is one ZIP: `backup.json`, `tables/NAME` in COPY's text format, and `blobs/HASH`.
"""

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
from dicast_catalog.platform.connecting import RawConnection
from dicast_catalog.platform.database import Transaction, database_url, own_connection
from dicast_rules.digests import batches
from dicast_server.blobs import Blobs, connect_to_testfiles
from dicast_server.lifecycle import all_or_first_error, patiently

FORMAT = 1
ABOUT_THIS_CLUSTER = ("installation", "nodes", "rates", "responses")
"""A backup leaves these tables out."""
Progress = Callable[[int, int], None]
"""A function that is told how many blobs are done, of how many."""


class Contents(NamedTuple):
    problems: int
    submissions: int
    users: int
    files: int
    lost_files: int = 0
    """How many files were already missing or damaged in S3."""


@contextlib.asynccontextmanager
async def connections() -> AsyncIterator[tuple[RawConnection, Connection]]:
    async with own_connection(database_url()) as database, contextlib.AsyncExitStack() as resources:
        testfiles = connect_to_testfiles("CATALOG_SECRET")
        resources.push_async_callback(testfiles.close)
        try:
            yield database, testfiles
        except OSError as error:
            if isinstance(error, TimeoutError) or database.is_closed():
                raise
            raise NotReady(f"The backup's file cannot be used: {error.strerror or error}.") from None


async def back_up(target: IO[bytes], progress: Progress) -> Contents:
    """Saves the tables as of one moment. Blobs never change, and outlast their use by the collector's grace period."""
    async with connections() as (database, testfiles):
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            async with database.transaction(isolation="repeatable_read", readonly=True):
                level = await database.fetchval("SELECT max(number) FROM migrations")
                await save_tables(archive, database)
                sizes = await blobs_in_use(database)
                contents = await contents_of(database, len(sizes))
            digests = [Digest(hash=name, size=size) for name, size in sizes.items()]
            missing = await save_blobs(archive, Blobs(testfiles), digests, progress)
            lost_count = await count_still_in_use(database, missing)
            # Last, so that a backup which was cut short is never taken for a whole one.
            archive.writestr("backup.json", json.dumps({"format": FORMAT, "migration": level}))
    return contents._replace(files=len(digests) - len(missing), lost_files=lost_count)


async def save_tables(archive: zipfile.ZipFile, database: RawConnection) -> None:
    for table in await saved_tables(database):
        with archive.open(f"tables/{table}", "w", force_zip64=True) as file:
            await database.copy_from_table(table, output=cast(BinaryIO, file))


async def count_still_in_use(database: RawConnection, missing: list[Digest]) -> int:
    """Returns how many of these are lost. The others went with executions that were deleted during the backup."""
    if not missing:
        return 0
    async with database.transaction(isolation="repeatable_read", readonly=True):
        in_use = await blobs_in_use(database)
    return sum(digest.hash in in_use for digest in missing)


async def save_blobs(archive: zipfile.ZipFile, blobs: Blobs, digests: list[Digest], progress: Progress) -> list[Digest]:
    """Returns those that could not be saved, because they are missing or damaged."""
    lost = []

    async def save(digest: Digest) -> None:
        try:
            content = await patiently(lambda: blobs.read(digest))
        except NotFound, Corrupt:
            lost.append(digest)
        else:
            archive.writestr(f"blobs/{digest.hash}", content)

    for batch in batches_with_progress(digests, progress):
        await all_or_first_error(map(save, batch))
    return lost


async def restore(source: IO[bytes], progress: Progress) -> Contents:
    """Restores all or nothing.

    The stack keeps its own admin token, nodes and id, so it never collects the original's blobs.
    """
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

    for batch in batches_with_progress(digests, progress):
        await all_or_first_error(map(store, batch))
    return len(digests)


async def restore_tables(archive: zipfile.ZipFile, database: RawConnection, level: int) -> None:
    """Builds the schema that the backup was made from, fills it, and then migrates it like any other."""
    everything = ", ".join(await schema.tables(database))
    await database.execute(f"LOCK {everything}")
    await check_empty(database)
    nodes = await database.fetch("SELECT name, content FROM nodes")
    installation = await database.fetchval("SELECT id FROM installation")
    admin_token = await database.fetchval("SELECT hash FROM tokens WHERE configured")
    await database.execute(f"DROP TABLE migrations, {everything}")
    await schema.migrate(database, level)
    await fill_tables(archive, database)
    await schema.migrate(database)
    await silence_webhooks(database)
    await database.executemany("INSERT INTO nodes (name, content) VALUES ($1, $2)", map(tuple, nodes))
    await database.execute("UPDATE installation SET id = $1", installation)
    if admin_token:
        await set_admin_token(Transaction(database), admin_token)


async def silence_webhooks(database: RawConnection) -> None:
    """Keeps a restored copy from calling anyone. The original may still be running, or have sent newer results."""
    reason = "It was restored from a backup."
    await database.execute("UPDATE webhooks SET disabled_reason = $1 WHERE disabled_reason IS NULL", reason)
    await database.execute("UPDATE executions SET callback_url = NULL WHERE callback_url IS NOT NULL")
    await database.execute("DELETE FROM deliveries WHERE webhook_id IS NULL")


async def fill_tables(archive: zipfile.ZipFile, database: RawConnection) -> None:
    tables = await saved_tables(database)
    async with schema.without_foreign_keys(database, await schema.tables(database)):
        await database.execute(f"TRUNCATE {', '.join(tables)}")
        for table in tables:
            with archive.open(f"tables/{table}") as file:
                await database.copy_to_table(table, source=cast(BinaryIO, file))
    await schema.continue_sequences(database, tables)


async def check_empty(database: RawConnection) -> None:
    if not await database.fetchval("SELECT to_regclass('migrations')::text"):
        raise NotReady("The catalog has never run on this database. Start it, and then restore.")
    held = await contents_of(database, 0)
    if held.problems or held.users > 1 or await database.fetch("SELECT FROM contests LIMIT 1"):
        raise NotReady("This stack has problems, contests or users, which restoring would destroy. Use an empty one.")


async def contents_of(database: RawConnection, files: int) -> Contents:
    [row] = await database.fetch(
        """SELECT (SELECT count(*) FROM problems) AS problems,
               (SELECT count(*) FROM submissions) AS submissions, (SELECT count(*) FROM users) AS users"""
    )
    return Contents(row["problems"], row["submissions"], row["users"], files)


async def saved_tables(database: RawConnection) -> list[str]:
    return [table for table in await schema.tables(database) if table not in ABOUT_THIS_CLUSTER]


def batches_with_progress(digests: list[Digest], progress: Progress) -> Iterator[list[Digest]]:
    done = 0
    for batch in batches(digests):
        yield batch
        done += len(batch)
        progress(done, len(digests))
