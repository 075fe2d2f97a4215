"""The SQL of the files that executions name by key."""

from collections import Counter
from typing import NamedTuple

import asyncpg

from dicast.v1.execution_pb2 import ExecutionFile
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql

FILE = "key, length(content) AS size, expires_at"
CALLERS_KEPT = "(user_id, external_user) = ($caller_id, $external_user) AND expires_at > now()"


class Found(NamedTuple):
    size: int
    content: bytes | None
    """None if the files are too large together."""


def file_of(row: asyncpg.Record) -> ExecutionFile:
    return ExecutionFile(key=row["key"], size=row["size"], expire_time=row["expires_at"])


async def put(sql: Sql, caller: Caller, key: str, content: bytes, keep_seconds: int) -> ExecutionFile:
    [row] = await sql.fetch(
        f"""INSERT INTO execution_files (user_id, external_user, key, content, expires_at)
            VALUES ($caller_id, $external_user, $key, $content, now() + $keep_seconds::integer * interval '1 second')
            ON CONFLICT (user_id, external_user, key)
                DO UPDATE SET content = excluded.content, expires_at = excluded.expires_at
            RETURNING {FILE}""",
        **caller.as_parameters(),
        key=key,
        content=content,
        keep_seconds=keep_seconds,
    )
    return file_of(row)


async def find(sql: Sql, caller: Caller, key: str) -> ExecutionFile | None:
    query = f"SELECT {FILE} FROM execution_files WHERE {CALLERS_KEPT} AND key = $key"
    row = await sql.fetchrow(query, **caller.as_parameters(), key=key)
    return file_of(row) if row else None


async def contents(sql: Sql, caller: Caller, uses: Counter[str], max_size: int) -> dict[str, Found]:
    """Returns the files that exist, by key. Their bytes are read only if all their uses fit in `max_size`."""
    rows = await sql.fetch(
        f"""SELECT key, length(content) AS size,
                CASE WHEN sum(length(content) * uses) OVER () <= $max_size::integer THEN content END AS content
            FROM unnest($keys::text[], $uses::bigint[]) wanted(key, uses) JOIN execution_files USING (key)
            WHERE {CALLERS_KEPT}""",
        **caller.as_parameters(),
        keys=list(uses),
        uses=list(uses.values()),
        max_size=max_size,
    )
    return {row["key"]: Found(row["size"], row["content"]) for row in rows}


async def delete(sql: Sql, caller: Caller, key: str) -> bool:
    """Returns whether there was such a file."""
    query = f"DELETE FROM execution_files WHERE {CALLERS_KEPT} AND key = $key RETURNING true"
    return bool(await sql.fetchval(query, **caller.as_parameters(), key=key))


async def delete_expired(sql: Sql, limit: int) -> int:
    """Returns how many were deleted."""
    rows = await sql.fetch(
        """DELETE FROM execution_files WHERE ctid = ANY(ARRAY(
               SELECT ctid FROM execution_files WHERE expires_at < now() LIMIT $limit FOR UPDATE SKIP LOCKED))
           RETURNING true""",
        limit=limit,
    )
    return len(rows)
