"""The SQL that finishes, reads and deletes executions.

An execution is deleted by deleting its judging, which takes its jobs with it too.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

import asyncpg

from dicast.internal.v1.job_pb2 import JobFile
from dicast.v1.files_pb2 import Digest
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, JUDGING_STATE_QUEUED, Judging
from dicast_catalog.accounts.rules import Caller, on_behalf_of
from dicast_catalog.executions.views import StoredExecution
from dicast_catalog.judgings.judging_store import FINISH_JUDGING, Ending
from dicast_catalog.platform.database import Sql, at_most_one, one_row
from dicast_catalog.platform.outbox import insert_execution_deliveries
from dicast_catalog.platform.requests import Page
from dicast_catalog.queue.job_store import RELEASED, QueuedJob, released_jobs

EXECUTIONS = "executions e JOIN judgings j ON j.id = e.judging_id"
COLUMNS = "e.id, e.public_id, e.judging_id, e.language, e.labels, e.keep_seconds, e.created_at, j.finished_at"
OUTLINE = f"{COLUMNS}, j.verdict, j.test_count, j.failure"
IS_KEPT = "(e.expires_at > now()) IS NOT false"
IS_CALLERS = "(e.user_id, e.external_user) = ($caller_id, $external_user)"
FINISH = f"""
    WITH {FINISH_JUDGING}, execution AS (
        UPDATE executions SET expires_at = now() + keep_seconds * interval '1 second'
        WHERE judging_id = (TABLE finished) RETURNING id, user_id, callback_url
    ), delivery AS (
        {insert_execution_deliveries("execution")} RETURNING id
    )
    SELECT (SELECT now() FROM execution) AS time, EXISTS (TABLE delivery) AS has_deliveries, {RELEASED}"""
WITH_ID = at_most_one(
    f"SELECT {COLUMNS}, j.content FROM {EXECUTIONS} WHERE e.id = $id AND ($even_if_expired OR {IS_KEPT})"
)
WITH_PUBLIC_ID = at_most_one(
    f"""SELECT {COLUMNS}, j.content FROM {EXECUTIONS}
        WHERE e.public_id = $public_id AND {IS_CALLERS} AND {IS_KEPT}"""
)


class StoredRequest(NamedTuple):
    file: JobFile
    """The request as its job has it."""
    request_id: str
    callback_url: str | None


class Finished(NamedTuple):
    time: datetime
    has_deliveries: bool
    """Whether a webhook or a callback is to be told."""
    released: list[QueuedJob]


class Deleted(NamedTuple):
    executions: int
    blobs: list[Digest]
    """Their large requests, which are to be removed once the deletion is committed."""


def label_items(labels: Mapping[str, str]) -> list[str]:
    return [f"{key}={value}" for key, value in labels.items()]


def execution_of(row: asyncpg.Record, judging: Judging) -> StoredExecution:
    if row["finished_at"]:
        judging.finish_time.FromDatetime(row["finished_at"])
    return StoredExecution(
        id=row["id"],
        public_id=row["public_id"],
        judging_id=row["judging_id"],
        language=row["language"],
        labels=dict(item.split("=", 1) for item in row["labels"]),
        keep_seconds=row["keep_seconds"],
        created_at=row["created_at"],
        judging=judging,
    )


def outline_of(row: asyncpg.Record) -> StoredExecution:
    """Returns an execution whose judging has no results and no compiler's output."""
    state = JUDGING_STATE_FINISHED if row["finished_at"] else JUDGING_STATE_QUEUED
    judging = Judging(state=state, verdict=row["verdict"], test_count=row["test_count"], failure=row["failure"])
    return execution_of(row, judging)


async def finish(sql: Sql, ending: Ending) -> Finished | None:
    """Stores the result. Returns None if the execution was finished already, or deleted."""
    row = await one_row(sql, FINISH, **ending.as_parameters())
    return Finished(row["time"], row["has_deliveries"], released_jobs(row["released"])) if row else None


async def with_id(sql: Sql, row_id: int, *, even_if_expired: bool = False) -> StoredExecution | None:
    row = await one_row(sql, WITH_ID, id=row_id, even_if_expired=even_if_expired)
    return execution_of(row, Judging.FromString(row["content"])) if row else None


async def outline_with_id(sql: Sql, row_id: int) -> StoredExecution | None:
    row = await sql.fetchrow(f"SELECT {OUTLINE} FROM {EXECUTIONS} WHERE e.id = $id AND {IS_KEPT}", id=row_id)
    return outline_of(row) if row else None


async def callers_own(sql: Sql, caller: Caller, public_id: UUID) -> StoredExecution | None:
    row = await one_row(sql, WITH_PUBLIC_ID, public_id=public_id, **caller.as_parameters())
    return execution_of(row, Judging.FromString(row["content"])) if row else None


async def request_of(sql: Sql, row_id: int) -> StoredRequest | None:
    query = "SELECT request, request_blob, request_id, callback_url FROM executions WHERE id = $id"
    row = await sql.fetchrow(query, id=row_id)
    if not row:
        return None
    digest = Digest.FromString(row["request_blob"]) if row["request_blob"] else None
    return StoredRequest(JobFile(content=row["request"], digest=digest), row["request_id"] or "", row["callback_url"])


async def page_of(sql: Sql, caller: Caller, labels: Sequence[str], page: Page) -> list[StoredExecution]:
    """Returns the caller's executions, newest first, as outlines. `id > 0` is the condition of their index."""
    rows = await sql.fetch(
        f"""SELECT {OUTLINE} FROM {EXECUTIONS}
            WHERE {IS_CALLERS} AND e.id > 0 AND e.id < $below AND e.labels @> $labels AND {IS_KEPT}
            ORDER BY e.id DESC LIMIT $limit""",
        **caller.as_parameters(),
        below=page.below,
        labels=labels,
        limit=page.limit,
    )
    return [outline_of(row) for row in rows]


async def unfinished_among(sql: Sql, ids: Sequence[int]) -> set[int]:
    rows = await sql.fetch("SELECT id FROM executions WHERE id = ANY($ids) AND (expires_at IS NULL) IS TRUE", ids=ids)
    return {row["id"] for row in rows}


async def has_job(sql: Sql, judging_id: int, token: str) -> bool:
    query = "SELECT (SELECT true FROM jobs WHERE token = $token AND judging_id = $judging_id)"
    return bool(await one_row(sql, query, token=token, judging_id=judging_id))


async def maker_of(sql: Sql, row_id: int) -> Caller | None:
    """Returns who made the execution, with the role that their storage is counted by."""
    row = await sql.fetchrow(
        """SELECT u.id, u.name, u.role, e.external_user
           FROM executions e JOIN users u ON u.id = e.user_id WHERE e.id = $id""",
        id=row_id,
    )
    if not row:
        return None
    account = Caller(row["id"], row["name"], row["role"], token_id=0)
    return on_behalf_of(account, row["external_user"]) if row["external_user"] else account


async def lock_callers_own(sql: Sql, caller: Caller, public_id: UUID) -> asyncpg.Record | None:
    """Locks the execution's judging, and returns its `id` and `judging_id`."""
    return await sql.fetchrow(
        f"""SELECT e.id, e.judging_id FROM {EXECUTIONS}
            WHERE e.public_id = $public_id AND {IS_CALLERS} AND {IS_KEPT} FOR UPDATE OF j""",
        **caller.as_parameters(),
        public_id=public_id,
    )


def deleting(judging_ids: str) -> str:
    """Returns a statement that deletes executions, and gives each one's `request_blob` for `deleted_of`."""
    return f"""WITH deleted AS (DELETE FROM judgings WHERE id = ANY(ARRAY({judging_ids})) RETURNING id)
        SELECT (SELECT request_blob FROM executions WHERE judging_id = deleted.id) FROM deleted"""


def deleted_of(rows: Sequence[asyncpg.Record]) -> Deleted:
    return Deleted(len(rows), [Digest.FromString(row["request_blob"]) for row in rows if row["request_blob"]])


async def delete(sql: Sql, judging_id: int) -> Deleted:
    return deleted_of(await sql.fetch(deleting("SELECT $judging_id::bigint"), judging_id=judging_id))


async def delete_expired(sql: Sql, limit: int) -> Deleted:
    """Deletes the oldest. It leaves each for a moment, for a waiting call that has yet to hear of it."""
    expired = f"""SELECT j.id FROM {EXECUTIONS} WHERE e.expires_at < now() - interval '10 seconds'
        ORDER BY e.expires_at LIMIT $limit FOR UPDATE OF j SKIP LOCKED"""
    return deleted_of(await sql.fetch(deleting(expired), limit=limit))
