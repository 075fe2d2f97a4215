"""The SQL that finds, releases and retries stored jobs."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import asyncpg

from dicast.internal.v1.job_pb2 import Job
from dicast_catalog.platform.database import Database, Sql
from dicast_server import queue

JOB = "jobs.content, jobs.attempt, jobs.work_id, jobs.lane, jobs.route, jobs.sequence"
JOB_IN_PROGRESS = f"""{JOB}, jobs.sender, jobs.judging_id, jobs.is_part, jobs.failures,
    extract(epoch FROM now() - jobs.created_at)::float AS age_seconds"""
"""The columns that `job_in_progress_of` takes."""
LANES = ", ".join(f"('{lane}')" for lane in queue.LANES)
SENDERS_QUEUES = f"SELECT $sender::text AS sender, $route::text AS route, lane FROM (VALUES {LANES}) lanes(lane)"
"""The lanes are written out. Were they a parameter, PostgreSQL would plan the statement anew for every result."""
ALL_HELD_QUEUES = "SELECT DISTINCT sender, route, lane FROM jobs WHERE held"
RELEASED = "ARRAY(SELECT ROW(content, attempt, work_id, lane, route) FROM released ORDER BY id) AS released"
"""The column that `released_jobs` takes, for a statement that includes `releasing`."""


class QueuedJob(NamedTuple):
    """A job, and its place in NATS."""

    job: Job
    lane: str
    route: str
    sequence: int | None = None
    """Its number in the stream, once NATS has confirmed it."""


class JobInProgress(NamedTuple):
    """A job, and what dealing with its result takes."""

    job: Job
    lane: str
    route: str
    sender: str
    judging_id: int
    is_part: bool
    failures: int
    age_seconds: float


class DeletedJob(NamedTuple):
    token: str
    route: str
    sequence: int | None
    """Its number in the stream, if NATS had confirmed it."""


def job_of(content: bytes, attempt: int, work_id: int) -> Job:
    job = Job.FromString(content)
    job.attempt = attempt
    job.work_id = work_id
    return job


def queued_job_of(row: asyncpg.Record) -> QueuedJob:
    job = job_of(row["content"], row["attempt"], row["work_id"])
    return QueuedJob(job, row["lane"], row["route"], row["sequence"])


def released_jobs(released: Iterable[tuple[Any, ...]]) -> list[QueuedJob]:
    jobs = []
    for content, attempt, work_id, lane, route in released:
        jobs.append(QueuedJob(job_of(content, attempt, work_id), lane, route))
    return jobs


def job_in_progress_of(row: asyncpg.Record) -> JobInProgress:
    return JobInProgress(
        job=job_of(row["content"], row["attempt"], row["work_id"]),
        lane=row["lane"],
        route=row["route"],
        sender=row["sender"],
        judging_id=row["judging_id"],
        is_part=row["is_part"],
        failures=row["failures"],
        age_seconds=row["age_seconds"],
    )


async def confirm(database: Database, token: str, attempt: int, stream: str, sequence: int) -> bool:
    """Records that NATS has this attempt of the job. Returns False if the attempt is over, or the job deleted."""
    # Losing this in a crash only sends the job again, so it need not wait for the disk.
    row = await database.fetch_batched(
        """WITH confirmed AS (
               UPDATE jobs SET stream = $stream, sequence = $sequence WHERE token = $token AND attempt = $attempt
               RETURNING true
           )
           SELECT (TABLE confirmed), set_config('synchronous_commit', 'off', true)""",
        token=token,
        attempt=attempt,
        stream=stream,
        sequence=sequence,
    )
    return bool(row)


async def next_attempt(sql: Sql, job: Job, failed: bool, route: str) -> QueuedJob | None:
    """Returns the job to send again, or None if this attempt is already over."""
    row = await sql.fetchrow(
        f"""UPDATE jobs SET attempt = attempt + 1, failures = failures + $new_failures, stream = NULL, sequence = NULL,
                queued_at = now(), route = $route
            WHERE token = $token AND attempt = $attempt RETURNING {JOB}""",
        token=job.token,
        attempt=job.attempt,
        new_failures=1 if failed else 0,
        route=route,
    )
    return queued_job_of(row) if row else None


async def delete(sql: Sql, token: str) -> bool:
    """Returns whether the job was still there."""
    return bool(await sql.fetchval("DELETE FROM jobs WHERE token = $token RETURNING true", token=token))


async def delete_all_of(sql: Sql, judging_id: int) -> list[DeletedJob]:
    query = "DELETE FROM jobs WHERE judging_id = $judging_id RETURNING token, route, sequence"
    return [DeletedJob(**row) for row in await sql.fetch(query, judging_id=judging_id)]


async def delete_needless(sql: Sql, judging_id: int, needed: set[int]) -> None:
    """Deletes the judging's jobs that have none of the `needed` tests."""
    rows = await sql.fetch("SELECT token, content FROM jobs WHERE judging_id = $judging_id", judging_id=judging_id)
    tokens = [row["token"] for row in rows if needed.isdisjoint(Job.FromString(row["content"]).tests)]
    await sql.fetch("DELETE FROM jobs WHERE token = ANY($tokens)", tokens=tokens)


def releasing(queues: str, jobs_that_count: str = "true") -> str:
    """Returns the steps of a statement that lets held jobs go, oldest first, until each queue has `$window` out."""
    in_queue = f"(sender, lane, route) = (q.sender, q.lane, q.route) AND {jobs_that_count}"
    return f"""next AS MATERIALIZED (
            SELECT token FROM ({queues}) q, LATERAL (
                SELECT token FROM jobs WHERE {in_queue} AND held ORDER BY work_id, id
                LIMIT CASE WHEN EXISTS (SELECT FROM jobs WHERE {in_queue} AND held)
                    THEN greatest(0, $window - (SELECT count(*) FROM jobs WHERE {in_queue} AND NOT held))
                    ELSE 0 END
                FOR UPDATE SKIP LOCKED) oldest
        ), released AS (
            UPDATE jobs SET held = false, queued_at = now() WHERE token = ANY(ARRAY(TABLE next)) RETURNING id, {JOB}
        )"""


async def release(sql: Sql, window: int, sender: str = "", route: str = "") -> list[QueuedJob]:
    """Lets held jobs go until a sender (by default, each) has `window` out per lane and route."""
    queues = SENDERS_QUEUES if sender else ALL_HELD_QUEUES
    query = f"WITH {releasing(queues)} SELECT {RELEASED}"
    return released_jobs(await sql.fetchval(query, window=window, sender=sender, route=route))


async def not_in_stream(sql: Sql, stream: str, limit: int) -> list[QueuedJob]:
    """Returns the jobs that another stream confirmed, or that none has within a few seconds."""
    rows = await sql.fetch(
        f"""SELECT {JOB} FROM jobs
            WHERE NOT held AND (stream <> $stream OR (stream IS NULL AND queued_at < now() - interval '3 seconds'))
            ORDER BY work_id, id LIMIT $limit""",
        stream=stream,
        limit=limit,
    )
    return [queued_job_of(row) for row in rows]


async def oldest_in_stream(sql: Sql, stream: str, lane: str, route: str, limit: int) -> list[QueuedJob]:
    rows = await sql.fetch(
        f"""SELECT {JOB} FROM jobs
            WHERE (lane, route) = ($lane, $route) AND NOT held AND stream = $stream
                AND queued_at < now() - interval '3 seconds'
            ORDER BY queued_at LIMIT $limit""",
        stream=stream,
        lane=lane,
        route=route,
        limit=limit,
    )
    return [queued_job_of(row) for row in rows]
