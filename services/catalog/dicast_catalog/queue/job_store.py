"""The SQL of jobs."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import asyncpg

from dicast.internal.v1.job_pb2 import Job
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, VERDICT_ACCEPTED, Judging
from dicast.v1.submission_pb2 import RunKind
from dicast_catalog.platform.database import Database, Sql, at_most_one, one_row
from dicast_catalog.submissions.rules import PENDING_BEFORE_OVERFLOW
from dicast_server import queue

JOB = "jobs.content, jobs.attempt, jobs.submission_id, jobs.lane, jobs.route, jobs.sequence"


class Pending(NamedTuple):
    job: Job
    lane: str
    route: str
    sequence: int | None = None


class Underway(NamedTuple):
    """A job, and what dealing with its result takes."""

    job: Job
    lane: str
    route: str
    sender: str
    judging_id: int
    is_part: bool
    failures: int
    age_seconds: float
    problem_id: int
    version: int
    run: RunKind.ValueType
    only_tests: list[int]


def pending(row: asyncpg.Record) -> Pending:
    job = Job.FromString(row["content"])
    job.attempt = row["attempt"]
    job.submission_id = row["submission_id"]
    return Pending(job, row["lane"], row["route"], row["sequence"])


WITH_TOKEN = at_most_one(
    f"""SELECT {JOB}, sender, jobs.judging_id, is_part, failures, v.problem_id, v.number AS version, s.run,
            j.only_tests, extract(epoch FROM now() - jobs.created_at)::float AS age_seconds
        FROM jobs JOIN judgings j ON j.id = jobs.judging_id JOIN versions v ON v.id = j.version_id
            JOIN submissions s ON s.id = jobs.submission_id
        WHERE token = $1"""
)


async def with_token(database: Database, token: str) -> Underway | None:
    row = await database.together(WITH_TOKEN, token)
    return Underway(pending(row).job, *(row[name] for name in Underway._fields[1:])) if row else None


async def confirm(database: Database, job: Job, stream: str, sequence: int) -> None:
    # Losing this in a crash only sends the job again, so it need not wait for the disk.
    await database.together(
        """WITH confirmed AS (UPDATE jobs SET stream = $3, sequence = $4 WHERE token = $1 AND attempt = $2)
           SELECT set_config('synchronous_commit', 'off', true)""",
        *(job.token, job.attempt, stream, sequence),
    )


async def next_attempt(sql: Sql, job: Job, failed: bool, route: str) -> Pending | None:
    """None if this attempt is already over."""
    row = await sql.fetchrow(
        f"""UPDATE jobs SET attempt = attempt + 1, failures = failures + $3, stream = NULL, sequence = NULL,
                queued_at = now(), route = $4
            WHERE token = $1 AND attempt = $2 RETURNING {JOB}""",
        *(job.token, job.attempt, int(failed), route),
    )
    return pending(row) if row else None


def tell_of_results(submissions: str) -> str:
    return f"""INSERT INTO events (contest_id, team_id, submission_id, is_result)
        SELECT contest_id, team_id, id, true FROM {submissions} WHERE run = 0"""


FINISHED = "content, verdict, score, failure, failed_tests, group_names, group_points, finished_at"
FINISH = f"""WITH finished AS (
        UPDATE judgings SET ({FINISHED}) = ($2, $3, $4, $5, $6, $7, $8, now())
        WHERE id = $1 AND finished_at IS NULL RETURNING id
    ), deleted AS (DELETE FROM jobs WHERE judging_id = $1 AND (SELECT count(*) FROM finished) >= 0),
    event AS ({tell_of_results("submissions")} AND judging_id = (TABLE finished))
    SELECT max(id) FROM finished"""


def finished_values(judging: Judging) -> tuple[object, ...]:
    """For all but the last of FINISHED. They are null while it is not."""
    if judging.state != JUDGING_STATE_FINISHED:
        return judging.SerializeToString(), *[None] * 6
    return (
        judging.SerializeToString(),
        judging.verdict,
        Decimal(str(judging.score)),
        judging.failure.replace("\0", "") or None,
        [test.number for test in judging.tests if test.verdict != VERDICT_ACCEPTED] if judging.tests else None,
        [group.name for group in judging.groups] or None,
        [group.points for group in judging.groups] or None,
    )


async def finish(sql: Sql, judging_id: int, judging: Judging) -> bool:
    """False if it was finished already. Its jobs go, once the judging's row is locked."""
    return bool(await one_row(sql, FINISH, judging_id, *finished_values(judging)))


async def claim_part(sql: Sql, found: Underway) -> Judging | None:
    """Locks the judging and deletes the job. Gives the results so far, unless this job's are among them."""
    content = await sql.fetchval(
        "SELECT content FROM judgings WHERE id = $1 AND finished_at IS NULL FOR NO KEY UPDATE", found.judging_id
    )
    deleted = await sql.fetchval("DELETE FROM jobs WHERE token = $1 RETURNING true", found.job.token)
    return Judging.FromString(content) if deleted and content is not None else None


async def add_parts(sql: Sql, found: Underway, parts: Sequence[Job]) -> None:
    """They are held until released. Of a practice job, only the first can stay in its lane."""
    await sql.fetch(
        f"""INSERT INTO jobs (judging_id, submission_id, sender, route, token, content, is_part, held, lane)
            SELECT $1, $2, $3, $4, token, content, true, true, CASE
                WHEN $5 = '{queue.PRACTICE}' AND (position > 1 OR
                    EXISTS (SELECT FROM jobs WHERE sender = $3 OFFSET {PENDING_BEFORE_OVERFLOW - 1}))
                THEN '{queue.OVERFLOW}' ELSE $5 END
            FROM unnest($6::text[], $7::bytea[]) WITH ORDINALITY part(token, content, position) ORDER BY position""",
        *(found.judging_id, found.job.submission_id, found.sender, found.route, found.lane),
        *([each.token for each in parts], [each.SerializeToString() for each in parts]),
    )


async def drop_needless(sql: Sql, judging_id: int, needed: set[int]) -> None:
    rows = await sql.fetch("SELECT token, content FROM jobs WHERE judging_id = $1", judging_id)
    tokens = [row["token"] for row in rows if needed.isdisjoint(Job.FromString(row["content"]).tests)]
    await sql.fetch("DELETE FROM jobs WHERE token = ANY($1)", tokens)


async def save_progress(sql: Sql, judging_id: int, judging: Judging) -> None:
    await sql.fetch("UPDATE judgings SET content = $2 WHERE id = $1", judging_id, judging.SerializeToString())


async def release(sql: Sql, window: int, sender: str = "", route: str = "") -> list[Pending]:
    """Lets held jobs go, oldest first, until a sender (by default, each) has `window` out per lane and route."""
    if sender:
        queues = "SELECT $2::text sender, $3::text AS route, unnest($4::text[]) lane"
        arguments = [sender, route, queue.LANES]
    else:
        queues = "SELECT DISTINCT sender, route, lane FROM jobs WHERE held"
        arguments = []
    same = "(sender, lane, route) = (q.sender, q.lane, q.route)"
    rows = await sql.fetch(
        f"""WITH next AS MATERIALIZED (
                SELECT token FROM ({queues}) q, LATERAL (
                    SELECT token FROM jobs WHERE {same} AND held ORDER BY submission_id, id
                    LIMIT CASE WHEN EXISTS (SELECT FROM jobs WHERE {same} AND held)
                        THEN greatest(0, $1 - (SELECT count(*) FROM jobs WHERE {same} AND NOT held)) ELSE 0 END
                    FOR UPDATE SKIP LOCKED) oldest
            )
            UPDATE jobs SET held = false, queued_at = now() WHERE token = ANY(ARRAY(TABLE next)) RETURNING id, {JOB}""",
        *(window, *arguments),
    )
    return [pending(row) for row in sorted(rows, key=lambda row: row["id"])]


async def not_in_stream(sql: Sql, stream: str, most: int) -> list[Pending]:
    """Jobs that another stream confirmed, or that none has within a few seconds."""
    rows = await sql.fetch(
        f"""SELECT {JOB} FROM jobs
            WHERE NOT held AND (stream <> $1 OR (stream IS NULL AND queued_at < now() - interval '3 seconds'))
            ORDER BY submission_id, id LIMIT $2""",
        *(stream, most),
    )
    return [pending(row) for row in rows]


async def oldest_in_stream(sql: Sql, stream: str, lane: str, route: str, most: int) -> list[Pending]:
    rows = await sql.fetch(
        f"""SELECT {JOB} FROM jobs WHERE (lane, route) = ($2, $3) AND NOT held AND stream = $1
                AND queued_at < now() - interval '3 seconds'
            ORDER BY queued_at LIMIT $4""",
        *(stream, lane, route, most),
    )
    return [pending(row) for row in rows]
