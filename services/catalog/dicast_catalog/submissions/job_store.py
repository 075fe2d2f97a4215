"""The SQL of jobs, and of the languages that nodes have."""

from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

import asyncpg

from dicast.internal.v1.job_pb2 import Job
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, Judging
from dicast.v1.language_pb2 import Language
from dicast.v1.submission_pb2 import RunKind
from dicast.v1.version_pb2 import Version
from dicast_catalog.database import Sql

JOB = "jobs.content, jobs.attempt, jobs.submission_id, jobs.lane, jobs.sequence"


class Pending(NamedTuple):
    job: Job
    lane: str
    sequence: int | None = None


class Underway(NamedTuple):
    """A job, and what scoring it takes."""

    job: Job
    version: Version
    run: RunKind.ValueType


def pending(row: asyncpg.Record) -> Pending:
    job = Job.FromString(row["content"])
    job.attempt, job.submission_id = row["attempt"], row["submission_id"]
    return Pending(job, row["lane"], row["sequence"])


async def with_token(sql: Sql, token: str, submission_id: int = 0) -> Underway | None:
    row = await sql.fetchrow(
        f"""SELECT {JOB}, v.content AS version, s.run FROM jobs
            JOIN judgings j ON j.id = jobs.judging_id JOIN versions v ON v.id = j.version_id
            JOIN submissions s ON s.id = jobs.submission_id
            WHERE token = $1 AND $2::bigint IN (0, s.id)""",
        *(token, submission_id),
    )
    return Underway(pending(row).job, Version.FromString(row["version"]), row["run"]) if row else None


async def confirm(sql: Sql, job: Job, stream: str, sequence: int) -> None:
    # Losing this in a crash only sends the job again, so it need not wait for the disk.
    await sql.fetch(
        """UPDATE jobs SET stream = $3, sequence = $4 FROM set_config('synchronous_commit', 'off', true)
           WHERE token = $1 AND attempt = $2""",
        *(job.token, job.attempt, stream, sequence),
    )


async def next_attempt(sql: Sql, job: Job) -> Pending | None:
    """None if this attempt is already over."""
    row = await sql.fetchrow(
        f"""UPDATE jobs SET attempt = attempt + 1, stream = NULL, sequence = NULL, queued_at = now()
            WHERE token = $1 AND attempt = $2 RETURNING {JOB}""",
        *(job.token, job.attempt),
    )
    return pending(row) if row else None


async def finish(sql: Sql, job: Job, judging: Judging, failure: str) -> None:
    await sql.fetch(
        """WITH finished AS (
               UPDATE judgings SET content = $2, verdict = $3, score = $4, failure = $5, failed_tests = $6,
                   finished_at = now()
               FROM jobs WHERE token = $1 AND id = judging_id AND finished_at IS NULL RETURNING id
           )
           DELETE FROM jobs USING finished WHERE judging_id = id""",
        *(job.token, judging.SerializeToString(), judging.verdict, Decimal(str(judging.score))),
        failure.replace("\0", "") or None,
        [test.number for test in judging.tests if test.verdict != VERDICT_ACCEPTED] if judging.tests else None,
    )


async def not_in_stream(sql: Sql, stream: str, most: int) -> list[Pending]:
    """Jobs that another stream confirmed, or that none has within a few seconds."""
    rows = await sql.fetch(
        f"""SELECT {JOB} FROM jobs WHERE stream <> $1 OR (stream IS NULL AND queued_at < now() - interval '3 seconds')
            ORDER BY submission_id LIMIT $2""",
        *(stream, most),
    )
    return [pending(row) for row in rows]


async def oldest_in_stream(sql: Sql, stream: str, lane: str, most: int) -> list[Pending]:
    rows = await sql.fetch(
        f"""SELECT {JOB} FROM jobs WHERE lane = $2 AND stream = $1 AND queued_at < now() - interval '3 seconds'
            ORDER BY queued_at LIMIT $3""",
        *(stream, lane, most),
    )
    return [pending(row) for row in rows]


async def save_languages(sql: Sql, languages: Iterable[Language]) -> None:
    by_id = dict(sorted((language.id, language.SerializeToString()) for language in languages))
    await sql.fetch(
        """INSERT INTO languages SELECT *, now() FROM unnest($1::text[], $2::bytea[])
           ON CONFLICT (id) DO UPDATE SET content = excluded.content, seen_at = now()""",
        *(list(by_id), list(by_id.values())),
    )


async def languages(sql: Sql) -> list[Language]:
    """Those of the nodes that were heard from last. So submissions are still taken while every node is down."""
    rows = await sql.fetch(
        """SELECT content FROM languages WHERE seen_at > (SELECT max(seen_at) FROM languages) - interval '30 seconds'
           ORDER BY id"""
    )
    return [Language.FromString(row["content"]) for row in rows]
