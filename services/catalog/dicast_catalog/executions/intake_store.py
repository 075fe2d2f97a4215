"""The SQL that stores an execution with its judging and its job, in one statement."""

from typing import NamedTuple
from uuid import UUID

import asyncpg

from dicast.internal.v1.job_pb2 import Job
from dicast.v1.judging_pb2 import Judging
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.executions.store import COLUMNS, EXECUTIONS, IS_CALLERS, IS_KEPT, execution_of
from dicast_catalog.executions.views import StoredExecution
from dicast_catalog.judgings.intake_store import insert_receipt
from dicast_catalog.platform.database import Database, Sql, at_most_one, one_row
from dicast_catalog.platform.rates import Expense, spending
from dicast_catalog.queue.new_jobs import (
    HAS_JOB_AHEAD,
    HAS_ROOM,
    MUST_BE_HELD,
    PENDING_JOBS_AND_LANE,
    SENDERS_JOBS,
    QueueAdmission,
    insert_jobs,
    job_parameters,
)


class Load(NamedTuple):
    """What executions ask of the cluster while they are unfinished."""

    size: int
    work_seconds: int


class Room(NamedTuple):
    """How much an account may have unfinished. Each of a service's external users may have a part of that."""

    queue: QueueAdmission
    load: Load
    external_parts: int


class NewExecution(NamedTuple):
    caller: Caller
    public_id: UUID
    request_id: str | None
    fingerprint: bytes | None
    labels: list[str]
    keep_seconds: int
    callback_url: str | None
    load: Load
    judging: Judging
    job: Job


class Earlier(NamedTuple):
    """The execution that a request id made."""

    execution: StoredExecution
    fingerprint: bytes


def load_fits(rows: str, parts: str) -> str:
    """Returns an aggregate that says whether the new execution fits beside `rows`. A first one always does."""
    return f"""count(*) FILTER (WHERE {rows}) = 0 OR (
        count(*) FILTER (WHERE {rows}) < $max_pending::integer / {parts}
        AND sum(size) FILTER (WHERE {rows}) + $size::integer <= $max_size::bigint / {parts}
        AND sum(work_seconds) FILTER (WHERE {rows}) + $work_seconds::integer <= $max_work_seconds::bigint / {parts})"""


ADMISSION = f"""SELECT lane, pending_jobs,
        {HAS_ROOM} AND account_fits AND ($external_user = '' OR external_user_fits) AS has_room
    FROM (SELECT {PENDING_JOBS_AND_LANE} FROM {SENDERS_JOBS}) jobs, (
        SELECT {load_fits("true", "1")} AS account_fits,
            {load_fits("external_user = $external_user", "$external_parts::integer")} AS external_user_fits
        FROM executions WHERE user_id = $caller_id AND expires_at IS NULL
    ) unfinished"""
INSERT_JOB = insert_jobs(
    "work, admission",
    judging_id="judging_id",
    work_id="id",
    sender="$sender",
    lane="lane",
    held=f"{MUST_BE_HELD} AND {HAS_JOB_AHEAD}",
)
INSERT = f"""
    WITH admission AS MATERIALIZED (
        {ADMISSION}
    ), receipt AS (
        {insert_receipt("Execute", "has_room")}
    ), wanted AS (
        SELECT FROM admission LEFT JOIN receipt ON true
        WHERE has_room AND cancelled IS NOT true AND NOT EXISTS (
            SELECT FROM executions
            WHERE (user_id, external_user, request_id) = ($caller_id, $external_user, $request_id))
    ), paid AS (
        {spending("$share_key", "$share_cost", "$share_leeway", condition="EXISTS (TABLE wanted)")}
    ), work AS (
        INSERT INTO executions (public_id, user_id, external_user, request_id, fingerprint, language, labels, request,
            request_blob, size, work_seconds, keep_seconds, callback_url, judging_id)
        SELECT $public_id, $caller_id, $external_user, $request_id, $fingerprint, $language, $labels, $request,
            $request_blob, $size, $work_seconds, $keep_seconds, $callback_url, nextval('judgings_id_seq')
        FROM paid
        ON CONFLICT (user_id, external_user, request_id) WHERE request_id IS NOT NULL DO NOTHING
        RETURNING id, judging_id, created_at
    ), judging AS (
        INSERT INTO judgings (id, content, max_score, test_count) SELECT judging_id, $judging, 0, $test_count FROM work
    ), job AS (
        {INSERT_JOB} RETURNING held
    )
    SELECT has_room, lane, cancelled, id, judging_id, created_at, held,
        EXISTS (TABLE wanted) AND NOT EXISTS (TABLE paid) AS is_share_used_up
    FROM admission LEFT JOIN receipt ON true LEFT JOIN work ON true LEFT JOIN job ON true"""
WITH_REQUEST_ID = at_most_one(
    f"""SELECT {COLUMNS}, j.content, e.fingerprint FROM {EXECUTIONS}
        WHERE {IS_CALLERS} AND e.request_id = $request_id AND {IS_KEPT}"""
)
"""Every refused call asks this. It is batched, so that a flood of them takes one connection."""


def admission_parameters(caller: Caller, load: Load, room: Room) -> dict[str, object]:
    return {
        **room.queue._asdict(),  # `sender` comes first, so a batch is in that order
        **caller.as_parameters(),
        **load._asdict(),
        "max_size": room.load.size,
        "max_work_seconds": room.load.work_seconds,
        "external_parts": room.external_parts,
    }


async def has_room(database: Database, caller: Caller, load: Load, room: Room) -> bool:
    query = f"SELECT has_room FROM ({ADMISSION}) admission"
    return bool(await database.fetchval(query, **admission_parameters(caller, load, room)))


async def insert(database: Database, new: NewExecution, room: Room, storage: Expense) -> asyncpg.Record:
    """Stores the execution and charges its caller for it, if it may be stored. Otherwise the row has no `id`."""
    request = new.job.execution
    row = await database.fetch_batched(
        INSERT,
        lock=new.caller.id,  # a batch holds the rows of one account's shares
        order=new.caller.external,
        **admission_parameters(new.caller, new.load, room),
        **job_parameters(new.job),
        receipt_id=new.caller.request_id,
        share_key=storage.key,
        share_cost=storage.cost,
        share_leeway=storage.leeway,
        public_id=new.public_id,
        request_id=new.request_id,
        fingerprint=new.fingerprint,
        language=new.job.language,
        labels=new.labels,
        request=request.content,
        request_blob=request.digest.SerializeToString() or None,
        keep_seconds=new.keep_seconds,
        callback_url=new.callback_url,
        judging=new.judging.SerializeToString(),
        test_count=new.judging.test_count,
    )
    assert row
    return row


async def earlier(sql: Sql, caller: Caller, request_id: str) -> Earlier | None:
    row = await one_row(sql, WITH_REQUEST_ID, request_id=request_id, **caller.as_parameters())
    return Earlier(execution_of(row, Judging.FromString(row["content"])), row["fingerprint"]) if row else None


async def free_request_id(sql: Sql, caller: Caller, request_id: str) -> None:
    """Takes this request id from the execution that has it, if that has expired."""
    await sql.fetch(
        f"UPDATE executions e SET request_id = NULL WHERE {IS_CALLERS} AND request_id = $request_id AND NOT {IS_KEPT}",
        **caller.as_parameters(),
        request_id=request_id,
    )
