"""The connection to PostgreSQL, and its migrations."""

import contextlib
import logging
from collections.abc import AsyncIterator, Iterator
from importlib import resources
from typing import Any, Protocol

import asyncpg

from dicast.errors import Invalid, NotReady, Unavailable
from dicast.lifecycle import patiently

MIGRATION_LOCK = int.from_bytes(b"dicast")
QUERY_SECONDS = 15
MIGRATION_SECONDS = 3600
OUTAGES = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,  # from a pooled connection that the server has just ended
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,  # such as a deadlock, after which the same request can work
    asyncpg.IdleInTransactionSessionTimeoutError,
)
log = logging.getLogger(__name__)


class Sql(Protocol):
    """A transaction, or the database, where each query is its own transaction."""

    async def fetch(self, query: str, /, *arguments: object) -> list[asyncpg.Record]: ...
    async def fetchrow(self, query: str, /, *arguments: object) -> asyncpg.Record | None: ...
    async def fetchval(self, query: str, /, *arguments: object) -> Any: ...


class Database:
    def __init__(self, pool: "asyncpg.Pool[asyncpg.Record]") -> None:
        self._pool = pool

    async def fetch(self, query: str, /, *arguments: object) -> list[asyncpg.Record]:
        with translated_errors():
            async with self._pool.acquire(timeout=QUERY_SECONDS) as connection:
                return await connection.fetch(query, *arguments)

    async def fetchrow(self, query: str, /, *arguments: object) -> asyncpg.Record | None:
        return next(iter(await self.fetch(query, *arguments)), None)

    async def fetchval(self, query: str, /, *arguments: object) -> Any:
        row = await self.fetchrow(query, *arguments)
        return row[0] if row else None

    @contextlib.asynccontextmanager
    async def transaction(self) -> AsyncIterator[Sql]:
        with translated_errors():
            async with self._pool.acquire(timeout=QUERY_SECONDS) as connection, connection.transaction():
                yield connection


@contextlib.asynccontextmanager
async def open_database(url: str) -> AsyncIterator[Database]:
    async def keep_session(_: object) -> None:
        """Nothing here sets session state, so the pool's query to reset it is spared."""

    await patiently(lambda: migrate(url))
    pool = await asyncpg.create_pool(
        url,
        min_size=0,
        max_size=10,
        timeout=5,
        command_timeout=QUERY_SECONDS,
        reset=keep_session,
        # A replica that freezes must not hold a problem's lock for ever.
        server_settings={"idle_in_transaction_session_timeout": "30s"},
    )
    try:
        yield Database(pool)
    finally:
        pool.terminate()


async def migrate(url: str) -> None:
    """Applies the numbered files that are new, all or none. Replicas that start together take turns."""
    files = {int(file.name.partition("_")[0]): file for file in (resources.files(__package__) / "migrations").iterdir()}
    with translated_errors():
        try:
            connection = await asyncpg.connect(url, timeout=5, command_timeout=MIGRATION_SECONDS)
        except (ValueError, asyncpg.InvalidAuthorizationSpecificationError, asyncpg.InvalidCatalogNameError) as error:
            raise Invalid(f"PostgreSQL cannot be used ({error}). Check DICAST_DATABASE_URL.") from None
        try:
            async with connection.transaction():
                await connection.execute("SELECT pg_advisory_xact_lock($1)", MIGRATION_LOCK)
                await connection.execute("CREATE TABLE IF NOT EXISTS migrations (number integer PRIMARY KEY)")
                applied = {row["number"] for row in await connection.fetch("SELECT number FROM migrations")}
                if applied - files.keys():
                    raise NotReady("The database was written by a newer dicast. Upgrade this one.")
                for number in sorted(files.keys() - applied):
                    await connection.execute(files[number].read_text(encoding="utf-8"))
                    await connection.execute("INSERT INTO migrations VALUES ($1)", number)
        finally:
            connection.terminate()


@contextlib.contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except asyncpg.CharacterNotInRepertoireError:
        raise Invalid("Text cannot contain the NUL character. Remove it.") from None
    except OUTAGES as error:
        log.warning("PostgreSQL failed: %r", error)
        raise Unavailable("The database (PostgreSQL) is not answering. Try again in a moment.") from None
