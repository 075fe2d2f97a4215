"""The connection to PostgreSQL."""

import asyncio
import contextlib
import contextvars
import logging
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any, Literal, NamedTuple, cast

import asyncpg

from dicast.errors import Invalid, Unavailable
from dicast.settings import setting
from dicast_catalog.platform import schema
from dicast_catalog.platform.connecting import RawConnection, connected, sessions_last
from dicast_catalog.platform.database_settings import check_encrypted, connect_arguments
from dicast_catalog.platform.parameters import bind
from dicast_server.lifecycle import LONG_WORK_SECONDS, patiently

QUERY_SECONDS = 15
BULK_SECONDS = 500
MAX_BATCH = 100
BUSY_CALLS = 120
BUSY_SECONDS = 0.05
GATHER_SECONDS = 0.003
"""gRPC hands over requests one at a time, so batches form only if they are waited for. At this rate that pays."""
PREPARED_STATEMENTS = 100
INSERT_EVENTS = "INSERT INTO events"
"""A statement is known to write to the outbox by these words."""
SETTINGS = {
    # A replica that freezes must not hold a problem's lock for ever.
    "idle_in_transaction_session_timeout": "30s",
    # A plan made while the queue is empty would scan it, and is kept when a contest fills it.
    "enable_seqscan": "off",
    "jit": "off",
}
OUTAGES = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,  # from a pooled connection that the server has just ended
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,  # such as a deadlock, after which the same request can work
    asyncpg.ReadOnlySQLTransactionError,  # during a failover, or from a managed server whose disk is full
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.InvalidAuthorizationSpecificationError,  # when its password is changed under a running catalog
    asyncpg.TargetServerAttributeNotMatched,  # during a failover, when no host is the primary
)
log = logging.getLogger(__name__)


class BatchKey(NamedTuple):
    """Calls share a batch only if they have all of this in common."""

    query: str
    lock: int | None


class Call(NamedTuple):
    """One caller's part of a batch."""

    order: Any
    values: list[object]
    answer: asyncio.Future[asyncpg.Record]


class Sql(ABC):
    """A transaction, or the database, where each query is its own transaction.

    `$name` in a query takes the keyword argument of that name. No parameter can be called `timeout` or `lock`.
    """

    @abstractmethod
    async def fetch(self, query: str, /, *, timeout: Any = None, **parameters: object) -> list[asyncpg.Record]:
        """Returns all rows. `timeout` is in seconds."""

    async def fetchrow(self, query: str, /, **parameters: object) -> asyncpg.Record | None:
        rows = await self.fetch(query, **parameters)
        return rows[0] if rows else None

    async def fetchval(self, query: str, /, **parameters: object) -> Any:
        row = await self.fetchrow(query, **parameters)
        return row[0] if row else None


class Transaction(Sql):
    def __init__(self, connection: RawConnection) -> None:
        self._connection = connection
        self.wrote_events = False

    async def fetch(self, query: str, /, *, timeout: Any = None, **parameters: object) -> list[asyncpg.Record]:
        statement = bind(query, parameters)
        if INSERT_EVENTS in query:
            self.wrote_events = True
        return await self._connection.fetch(statement.text, *statement.values, timeout=timeout)


class LastStatement(NamedTuple):
    """The statement that ends each transaction of one task. Tasks that it starts inherit this, and ignore it."""

    task: asyncio.Task[Any] | None
    run: Callable[[Sql], Awaitable[None]]


last_statement: contextvars.ContextVar[LastStatement | None] = contextvars.ContextVar("last_statement", default=None)


@contextlib.contextmanager
def ending_transactions_with(run: Callable[[Sql], Awaitable[None]] | None) -> Iterator[None]:
    """Runs `run` in each of this task's transactions, just before it commits. If it raises, nothing is committed."""
    earlier = last_statement.set(LastStatement(asyncio.current_task(), run) if run else None)
    try:
        yield
    finally:
        last_statement.reset(earlier)


def preparing() -> contextlib.AbstractContextManager[None]:
    """Marks transactions that only lead up to what the caller asked for, and so write no receipt."""
    return ending_transactions_with(None)


class Database(Sql):
    def __init__(self, pool: asyncpg.Pool[asyncpg.Record], has_sessions: bool) -> None:
        self._pool = pool
        self._has_sessions = has_sessions
        """It is false behind transaction pooling, where settings and prepared statements last for one transaction."""
        self.has_new_events = asyncio.Event()
        """It is set after each commit of events, so that those who follow them need not poll."""
        self._waiting: dict[BatchKey, list[Call]] = {}
        self._senders: dict[BatchKey, asyncio.Task[None]] = {}
        self._recent_calls: deque[float] = deque([0.0], BUSY_CALLS)

    async def fetch(self, query: str, /, *, timeout: Any = None, **parameters: object) -> list[asyncpg.Record]:
        statement = bind(query, parameters)
        async with self._for_one_query() as connection:
            rows = await connection.fetch(statement.text, *statement.values, timeout=timeout)
        if INSERT_EVENTS in query:
            self.has_new_events.set()
        return rows

    @contextlib.asynccontextmanager
    async def transaction(self) -> AsyncIterator[Sql]:
        async with self._transaction() as connection:
            sql = Transaction(connection)
            yield sql
            if (last := last_statement.get()) and last.task is asyncio.current_task():
                await last.run(sql)
        if sql.wrote_events:
            self.has_new_events.set()

    def snapshot(self) -> contextlib.AbstractAsyncContextManager[RawConnection]:
        return self._transaction(isolation="repeatable_read", readonly=True)

    def _for_one_query(self) -> contextlib.AbstractAsyncContextManager[RawConnection]:
        return self._connection() if self._has_sessions else self._transaction()

    @contextlib.asynccontextmanager
    async def _transaction(self, **options: Any) -> AsyncIterator[RawConnection]:
        async with self._connection() as connection, connection.transaction(**options):
            if not self._has_sessions:
                await connection.execute(set_commands("LOCAL"))
            yield connection

    @contextlib.asynccontextmanager
    async def _connection(self) -> AsyncIterator[RawConnection]:
        with translated_errors():
            async with asyncio.timeout(QUERY_SECONDS):  # the pool's own time-out would start a task each time
                connection = await self._pool.acquire()
            try:
                yield cast(RawConnection, connection)
            except asyncpg.ReadOnlySQLTransactionError:
                await self._pool.expire_connections()  # they would stay read-only, or on the old primary
                raise
            finally:
                await self._pool.release(connection, timeout=QUERY_SECONDS)

    async def fetch_batched(self, query: str, /, *, lock: Any = None, **parameters: object) -> asyncpg.Record | None:
        """Runs a busy query. Calls that come while one is under way share the next round trip and commit.

        The query must give exactly one row, whose first column is null if there is nothing. If it can wait for a
        lock, `lock` says which, so that it delays no call that needs another, and no batch holds two.
        A batch runs in the order of each call's first parameter, so give the key of the row that it locks first.
        """
        statement = bind(query, parameters)
        order = next(iter(parameters.values()))
        answer: asyncio.Future[asyncpg.Record] = asyncio.get_running_loop().create_future()
        key = BatchKey(statement.text, lock)
        self._waiting.setdefault(key, []).append(Call(order, statement.values, answer))
        self._recent_calls.append(time.monotonic())
        if key not in self._senders:
            self._senders[key] = asyncio.create_task(self._send_batches(key), context=contextvars.Context())
        row = await answer
        return None if row[0] is None else row

    async def _send_batches(self, key: BatchKey) -> None:
        waiting = self._waiting[key]
        try:
            while waiting:
                is_busy = time.monotonic() - self._recent_calls[0] < BUSY_SECONDS
                if is_busy and len(waiting) < MAX_BATCH:
                    await asyncio.sleep(GATHER_SECONDS)
                batch = waiting[:MAX_BATCH]
                del waiting[:MAX_BATCH]
                # In one order everywhere, or two replicas could each hold a row that the other needs.
                batch.sort(key=lambda call: call.order)
                await self._send(key.query, batch)
        finally:
            del self._senders[key]
            del self._waiting[key]

    async def _send(self, query: str, batch: list[Call]) -> None:
        try:
            async with self._for_one_query() as connection:
                rows = await connection.fetchmany(query, [call.values for call in batch])
            if INSERT_EVENTS in query:
                self.has_new_events.set()
            for call, row in zip(batch, rows, strict=True):
                if not call.answer.done():
                    call.answer.set_result(row)
        except Exception as error:  # noqa: BLE001
            for call in batch:
                if len(batch) > 1 and not isinstance(error, Unavailable):
                    await self._send(query, [call])  # one caller's mistake must not be the others'
                elif not call.answer.done():
                    call.answer.set_exception(error)


def at_most_one(query: str) -> str:
    """Returns a query for `fetch_batched`, made from one that gives a row or none."""
    return f"SELECT found.* FROM (SELECT) one LEFT JOIN ({query}) found ON true"


async def one_row(sql: Sql, query: str, /, *, lock: Any = None, **parameters: object) -> asyncpg.Record | None:
    """Runs the query with `fetch_batched`, or by itself if it is part of a transaction."""
    if isinstance(sql, Database):
        return await sql.fetch_batched(query, lock=lock, **parameters)
    row = await sql.fetchrow(query, **parameters)
    return None if not row or row[0] is None else row


def database_url() -> str:
    url = setting("DATABASE_URL")
    check_encrypted(url)
    return url


@contextlib.asynccontextmanager
async def open_database(url: str) -> AsyncIterator[Database]:
    async def keep_session(_: object) -> None:
        """A session's settings never change, so the pool's query to reset them is spared."""

    async def set_up(connection: RawConnection) -> None:
        if has_sessions:
            await connection.execute(set_commands("SESSION"))
        # asyncpg decodes an array inside a record only once it has met that type as a column.
        async with connection.transaction():
            await connection.fetch("SELECT NULL::float[]")

    async def prepare() -> bool:
        await migrate(url)
        with translated_errors():
            return await sessions_last(url, QUERY_SECONDS)

    has_sessions = await patiently(prepare)
    if not has_sessions:
        log.info("PostgreSQL is behind transaction pooling, which makes queries slower than session pooling does.")
    pool = await asyncpg.create_pool(
        **connect_arguments(url),
        min_size=0,
        max_size=10,
        command_timeout=QUERY_SECONDS,
        statement_cache_size=PREPARED_STATEMENTS if has_sessions else 0,
        init=set_up,
        reset=keep_session,
    )
    try:
        yield Database(pool, has_sessions)
    finally:
        pool.terminate()


def set_commands(scope: Literal["SESSION", "LOCAL"]) -> str:
    """Returns SETTINGS as commands, because PgBouncer refuses them as startup parameters."""
    return "; ".join(f"SET {scope} {name} = '{value}'" for name, value in SETTINGS.items())


@contextlib.asynccontextmanager
async def own_connection(url: str) -> AsyncIterator[RawConnection]:
    """Opens a connection outside the pool, for long work."""
    with translated_errors():
        async with connected(url, LONG_WORK_SECONDS) as connection:
            yield connection


async def migrate(url: str) -> None:
    async with own_connection(url) as connection:
        await schema.migrate(connection)


@contextlib.contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except asyncpg.CharacterNotInRepertoireError:
        raise Invalid("Text cannot contain the NUL character. Remove it.") from None
    except OUTAGES as error:
        if (task := asyncio.current_task()) and task.cancelling():  # the rollback of a cancelled transaction failed too
            raise asyncio.CancelledError from None
        log.warning("PostgreSQL failed: %r", error)
        if isinstance(error, asyncpg.DiskFullError):
            raise Unavailable("The database's disk is full. Ask the administrator to free some space.") from None
        raise Unavailable("The database (PostgreSQL) is not answering. Try again in a moment.") from None
