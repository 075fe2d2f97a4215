"""The SQL of rejudges, and of the jury's rulings."""

from collections.abc import Sequence
from typing import NamedTuple

import asyncpg

from dicast.errors import NotReady
from dicast.internal.v1.job_pb2 import Job
from dicast.v1 import rejudge_pb2 as api
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, VERDICT_JUDGE_ERROR, Judging, Verdict
from dicast.v1.rejudge_pb2 import Rejudge, RejudgeState, ResultChange
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests.scores import Attempt
from dicast_catalog.contests.team_store import ATTEMPT, ATTEMPT_JOINS, attempt_of
from dicast_catalog.platform.database import BULK_SECONDS, Sql
from dicast_catalog.platform.outbox import EventType, insert_events
from dicast_catalog.platform.requests import Page
from dicast_catalog.problems.store import EDITABLE
from dicast_catalog.queue.new_jobs import insert_jobs, job_parameters
from dicast_catalog.submissions.judging_store import RESULT_COLUMNS, RESULT_VALUES, result_parameters
from dicast_server import queue

SHOWN = 500
PAIRS = """rejudged r JOIN submissions s ON s.id = r.submission_id JOIN judgings old ON old.id = r.old_judging_id
    LEFT JOIN judgings j ON j.id = r.judging_id"""
DIFFERS = """(j.finished_at IS NOT NULL AND (j.verdict, j.score) IS DISTINCT FROM (old.verdict, old.score)
    AND (NOT r.open OR s.judging_id = old.id))"""
# Whose result the jury has overridden, or someone has retried, in the meantime stays as it is.
APPLIES = f"(s.judging_id = r.old_judging_id AND j.verdict <> {VERDICT_JUDGE_ERROR})"


class StoredRejudge(NamedTuple):
    rejudge: Rejudge
    contest_id: int | None
    problem_id: int | None


class Waiting(NamedTuple):
    """A submission whose new judging is yet to be made."""

    submission_id: int
    problem_id: int
    language: str
    source: bytes
    old: bytes
    old_version: int
    version_id: int
    version: int


def sender_of(rejudge_id: int) -> str:
    return f"rejudge {rejudge_id}"


async def insert(sql: Sql, caller: Caller, new: StoredRejudge, stops: bool, request_id: str | None) -> tuple[int, bool]:
    """Its id, and whether it is new."""
    [row] = await sql.fetch(
        """INSERT INTO rejudges (user_id, request_id, contest_id, problem_id, content, stops_at_failure)
           VALUES ($1, $2, $3, $4, $5, $6)
           ON CONFLICT (user_id, request_id) DO UPDATE SET user_id = $1 RETURNING id, created_at = now()""",
        caller.id,
        request_id,
        new.contest_id,
        new.problem_id,
        new.rejudge.SerializeToString(),
        stops,
    )
    return row[0], row[1]


async def choose(sql: Sql, rejudge_id: int, new: StoredRejudge, problem_id: int, version_id: int) -> list[str]:
    """Adds the submissions to one problem, and gives their languages."""
    filters = new.rejudge
    try:
        rows = await sql.fetch(
            f"""WITH chosen AS (
                   SELECT s.id, s.judging_id, s.language FROM submissions s JOIN judgings j ON j.id = s.judging_id
                   WHERE s.problem_id = $3 AND s.run = 0 AND NOT s.draft
                       AND {"s.contest_id = $4" if new.contest_id else "s.contest_id IS NULL AND $4::bigint IS NULL"}
                       AND j.overrides IS NULL AND ($5::integer = 0 OR j.verdict = $5) AND $6 IN ('', s.language)
                       AND ($7 = '' OR s.user_id = (SELECT id FROM users WHERE name = $7))
                       AND ($8 = '' OR s.team_id = (SELECT id FROM teams WHERE (contest_id, handle) = ($4, $8)))
               ), added AS (
                   INSERT INTO rejudged (rejudge_id, version_id, submission_id, old_judging_id)
                   SELECT $1, $2, id, judging_id FROM chosen
               ) SELECT DISTINCT language FROM chosen""",
            rejudge_id,
            version_id,
            problem_id,
            new.contest_id,
            filters.verdict,
            filters.language,
            filters.user,
            filters.team,
            timeout=BULK_SECONDS,
        )
    except asyncpg.UniqueViolationError:
        raise NotReady("Some of these submissions are in another rejudge. Apply or discard that one first.") from None
    return [row[0] for row in rows]


async def newest_versions(sql: Sql, caller: Caller, slugs: Sequence[str]) -> dict[str, tuple[int, bool]]:
    """Returns, by slug, the problem's newest published version, and whether the caller edits the problem."""
    query = f"SELECT slug, published_version, {EDITABLE} FROM problems p WHERE slug = ANY($slugs)"
    rows = await sql.fetch(query, **caller.as_parameters(), slugs=slugs)
    return {row[0]: (row[1], row[2]) for row in rows}


async def add_sequel(sql: Sql, rejudge_id: int, sequel: Rejudge, version_ids: Sequence[int]) -> None:
    """Starts a rejudge of whatever in the contest is still on another version of these problems, if anything is."""
    await sql.fetch(
        """WITH late AS (
               SELECT s.id, s.judging_id, v.id
               FROM rejudges x JOIN submissions s USING (contest_id) JOIN judgings j ON j.id = s.judging_id
                   JOIN versions v ON v.problem_id = s.problem_id AND v.id = ANY($3)
               WHERE x.id = $1 AND s.run = 0 AND j.version_id <> v.id AND j.overrides IS NULL
                   AND NOT EXISTS (SELECT FROM rejudged WHERE submission_id = s.id AND open)
           ), sequel AS (
               INSERT INTO rejudges (user_id, contest_id, problem_id, content, stops_at_failure)
               SELECT user_id, contest_id, problem_id, $2, stops_at_failure FROM rejudges
               WHERE id = $1 AND EXISTS (TABLE late) RETURNING id
           ), added AS (
               INSERT INTO rejudged (rejudge_id, submission_id, old_judging_id, version_id)
               SELECT sequel.id, late.* FROM sequel, late
           )
           UPDATE rejudges SET sequel = (TABLE sequel) WHERE id = $1""",
        rejudge_id,
        sequel.SerializeToString(),
        version_ids,
    )


async def find(sql: Sql, rejudge_id: int, lock: bool = False) -> StoredRejudge | None:
    if lock:
        await sql.fetch("SELECT FROM rejudges WHERE id = $1 FOR NO KEY UPDATE", rejudge_id)
    return next(iter(await select(sql, "x.id = $1", rejudge_id)), None)


async def search(sql: Sql, contest_id: int | None, problem_id: int | None, page: Page) -> list[Rejudge]:
    whose = "x.contest_id = $1" if contest_id else "x.contest_id IS NULL AND x.problem_id = $1"
    clause = f"{whose} AND x.id < $2 ORDER BY x.id DESC LIMIT $3"
    return [each.rejudge for each in await select(sql, clause, contest_id or problem_id, page.below, page.limit)]


async def select(sql: Sql, clause: str, *arguments: object) -> list[StoredRejudge]:
    rows = await sql.fetch(
        f"""SELECT x.*, u.name, counts.* FROM rejudges x JOIN users u ON u.id = x.user_id, LATERAL (
                SELECT count(*) AS submissions, count(j.finished_at) AS judged, coalesce(sum(r.kept), 0) AS tests_kept,
                    count(*) FILTER (WHERE {DIFFERS} AND j.verdict <> {VERDICT_JUDGE_ERROR}) AS changed,
                    count(*) FILTER (WHERE j.verdict = {VERDICT_JUDGE_ERROR}) AS failed
                FROM {PAIRS} WHERE r.rejudge_id = x.id) counts
            WHERE {clause}""",
        *arguments,
    )
    return [StoredRejudge(rejudge_of(row), row["contest_id"], row["problem_id"]) for row in rows]


def rejudge_of(row: asyncpg.Record) -> Rejudge:
    counts = {name: row[name] for name in ("id", "submissions", "judged", "changed", "failed", "tests_kept", "sequel")}
    rejudge = Rejudge(**counts, creator=row["name"], create_time=row["created_at"])
    rejudge.MergeFromString(row["content"])
    is_ready = rejudge.judged == rejudge.submissions
    rejudge.state = row["outcome"] or (api.REJUDGE_STATE_READY if is_ready else api.REJUDGE_STATE_RUNNING)
    rejudge.submissions = row["discarded_submissions"] or rejudge.submissions
    return rejudge


async def changes(sql: Sql, rejudge_id: int) -> list[ResultChange]:
    rows = await sql.fetch(
        f"""SELECT s.id, u.name, p.slug, (old.verdict, old.score, old.max_score), (j.verdict, j.score, j.max_score),
                (SELECT name FROM teams WHERE id = s.team_id)
            FROM {PAIRS} JOIN users u ON u.id = s.user_id JOIN problems p ON p.id = s.problem_id
            WHERE r.rejudge_id = $1 AND ({DIFFERS} OR j.verdict = {VERDICT_JUDGE_ERROR})
            ORDER BY r.submission_id LIMIT {SHOWN}""",
        rejudge_id,
    )
    return [
        ResultChange(
            submission=row[0],
            user=row[1],
            problem=row[2],
            before=brief(*row[3]),
            after=brief(*row[4]),
            team_name=row[5],
        )
        for row in rows
    ]


def brief(verdict: Verdict.ValueType | None, score: float | None, max_score: float) -> Judging:
    judging = Judging(state=JUDGING_STATE_FINISHED, verdict=verdict, score=score or 0) if verdict else Judging()
    judging.max_score = max_score
    return judging


async def new_attempts(sql: Sql, rejudge_id: int) -> dict[int, dict[int, Attempt]]:
    """By team and submission: those that would count otherwise."""
    rows = await sql.fetch(
        f"""SELECT s.team_id, ({ATTEMPT}) FROM {PAIRS} {ATTEMPT_JOINS}
            WHERE r.rejudge_id = $1 AND s.team_id IS NOT NULL AND {APPLIES} AND ({DIFFERS}
                OR j.version_id <> old.version_id OR j.group_points IS DISTINCT FROM old.group_points)""",
        rejudge_id,
    )
    found: dict[int, dict[int, Attempt]] = {}
    for team_id, values in rows:
        found.setdefault(team_id, {})[values[1]] = attempt_of(values)
    return found


async def apply(sql: Sql, rejudge_id: int) -> None:
    await forget(sql, rejudge_id, "old_judging_id <> (SELECT judging_id FROM submissions WHERE id = submission_id)")
    await sql.fetch(
        f"""WITH moved AS (
                UPDATE submissions s SET judging_id = j.id FROM rejudged r JOIN judgings j ON j.id = r.judging_id
                WHERE r.rejudge_id = $1 AND s.id = r.submission_id AND {APPLIES} RETURNING s.*
            ) {insert_events(EventType.RESULT, "moved WHERE run = 0")}""",
        rejudge_id,
        timeout=BULK_SECONDS,
    )
    await sql.fetch("UPDATE rejudged SET open = false WHERE rejudge_id = $1", rejudge_id, timeout=BULK_SECONDS)
    await close(sql, rejudge_id, api.REJUDGE_STATE_APPLIED)


async def discard(sql: Sql, rejudge: Rejudge) -> None:
    await sql.fetch("UPDATE rejudges SET discarded_submissions = $2 WHERE id = $1", rejudge.id, rejudge.submissions)
    await forget(sql, rejudge.id, "true")
    await close(sql, rejudge.id, api.REJUDGE_STATE_DISCARDED)


async def forget(sql: Sql, rejudge_id: int, condition: str) -> None:
    """Jobs go with their judgings, so a result that is on its way is not taken."""
    await sql.fetch(
        f"""WITH gone AS (DELETE FROM rejudged WHERE rejudge_id = $1 AND {condition} RETURNING judging_id)
            DELETE FROM judgings WHERE id IN (TABLE gone)""",
        rejudge_id,
        timeout=BULK_SECONDS,
    )


async def close(sql: Sql, rejudge_id: int, outcome: RejudgeState.ValueType) -> None:
    await sql.fetch("UPDATE rejudges SET outcome = $2 WHERE id = $1", rejudge_id, outcome)


async def next_to_prepare(sql: Sql, most_jobs: int) -> asyncpg.Record | None:
    """Locks a rejudge that has submissions left, and room for their jobs."""
    return await sql.fetchrow(
        """SELECT id, content, stops_at_failure FROM rejudges x WHERE outcome IS NULL
               AND EXISTS (SELECT FROM rejudged WHERE rejudge_id = x.id AND judging_id IS NULL)
               AND NOT EXISTS (SELECT FROM jobs WHERE sender = 'rejudge ' || x.id OFFSET $1)
           ORDER BY id LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED""",
        most_jobs,
    )


async def waiting(sql: Sql, rejudge_id: int, most: int) -> list[Waiting]:
    rows = await sql.fetch(
        """SELECT s.id, s.problem_id, s.language, s.source, old.content,
               (SELECT number FROM versions WHERE id = old.version_id),
               r.version_id, (SELECT number FROM versions WHERE id = r.version_id)
           FROM rejudged r JOIN submissions s ON s.id = r.submission_id JOIN judgings old ON old.id = r.old_judging_id
           WHERE r.rejudge_id = $1 AND r.judging_id IS NULL ORDER BY r.submission_id LIMIT $2""",
        rejudge_id,
        most,
    )
    return [Waiting(*row) for row in rows]


async def add_judging(sql: Sql, rejudge_id: int, to: Waiting, judging: Judging, job: Job | None) -> None:
    """Stores a submission's new judging with its job, which is held. Without a job, the judging is finished."""
    insert_job = insert_jobs(
        "judging WHERE $job_token IS NOT NULL",
        judging_id="id",
        submission_id="$submission_id",
        sender="$sender",
        lane="$lane",
        held="true",
        is_part="$kept::integer > 0",
    )
    await sql.fetch(
        f"""WITH judging AS (
                INSERT INTO judgings
                    (submission_id, problem_id, version_id, max_score, test_count, {RESULT_COLUMNS}, finished_at)
                VALUES ($submission_id, $problem_id, $version_id, $max_score, $test_count, {RESULT_VALUES},
                    CASE WHEN $job_token::text IS NULL THEN now() END) RETURNING id
            ), job AS ({insert_job})
            UPDATE rejudged SET judging_id = judging.id, kept = $kept FROM judging
            WHERE (rejudge_id, submission_id) = ($rejudge_id, $submission_id)""",
        rejudge_id=rejudge_id,
        submission_id=to.submission_id,
        problem_id=to.problem_id,
        version_id=to.version_id,
        max_score=judging.max_score,
        test_count=judging.test_count,
        kept=len(judging.tests),
        sender=sender_of(rejudge_id),
        lane=queue.BACKGROUND,
        **job_parameters(job),
        **result_parameters(judging),
    )


async def judges_own(sql: Sql, submission_id: int) -> tuple[int, Judging]:
    """Locks the submission. Gives its current judging, or the one that that overrides."""
    await sql.fetch("SELECT FROM submissions WHERE id = $1 FOR NO KEY UPDATE", submission_id)
    [row] = await sql.fetch(
        """SELECT own.id, own.content FROM submissions s JOIN judgings j ON j.id = s.judging_id
               JOIN judgings own ON own.id = coalesce(j.overrides, j.id) WHERE s.id = $1""",
        submission_id,
    )
    return row[0], Judging.FromString(row[1])


async def add_override(sql: Sql, caller: Caller, overridden: int, judging: Judging, reason: str) -> int:
    judging_id: int = await sql.fetchval(
        f"""INSERT INTO judgings (overrides, submission_id, problem_id, version_id, max_score, test_count,
                juror_id, reason, {RESULT_COLUMNS}, finished_at)
            SELECT id, submission_id, problem_id, version_id, max_score, test_count,
                $juror_id, $reason, {RESULT_VALUES}, now()
            FROM judgings WHERE id = $overridden RETURNING id""",
        overridden=overridden,
        juror_id=caller.id,
        reason=reason,
        **result_parameters(judging),
    )
    return judging_id


async def is_ignored(sql: Sql, submission_id: int) -> bool:
    return bool(await sql.fetchval("SELECT ignored FROM submissions WHERE id = $1", submission_id))


async def rule(sql: Sql, submission_id: int, column: str, value: object) -> None:
    await sql.fetch(
        f"""WITH ruled AS (UPDATE submissions SET {column} = $value WHERE id = $submission_id RETURNING *)
            {insert_events(EventType.RESULT, "ruled WHERE run = 0")}""",
        submission_id=submission_id,
        value=value,
    )


async def judgings_of(sql: Sql, submission_id: int) -> Sequence[Judging]:
    """Without those of a rejudge that is still open."""
    rows = await sql.fetch(
        """SELECT j.content, j.finished_at AS finish_time, r.rejudge_id AS rejudge, j.id, j.reason,
               (SELECT name FROM users WHERE id = j.juror_id) AS juror
           FROM judgings j JOIN submissions s ON s.id = j.submission_id LEFT JOIN rejudged r ON r.judging_id = j.id
           WHERE s.id = $1 AND r.open IS NOT TRUE ORDER BY j.id = s.judging_id DESC, j.id DESC LIMIT 20""",
        submission_id,
    )
    found = [
        Judging(
            finish_time=row["finish_time"],
            rejudge=row["rejudge"],
            revision=row["id"],
            juror=row["juror"],
            reason=row["reason"],
        )
        for row in rows
    ]
    for judging, row in zip(found, rows, strict=True):
        judging.MergeFromString(row["content"])
    return found
