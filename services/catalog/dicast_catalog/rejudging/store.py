"""The SQL of making, reviewing and closing rejudges."""

from collections.abc import Sequence
from typing import NamedTuple

import asyncpg

from dicast.errors import NotReady
from dicast.v1 import rejudge_pb2 as api
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, VERDICT_JUDGE_ERROR, Judging, Verdict
from dicast.v1.rejudge_pb2 import Rejudge, RejudgeState, ResultChange
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests.attempt_store import ATTEMPT, ATTEMPT_JOINS, attempt_of
from dicast_catalog.contests.scores import Attempt
from dicast_catalog.platform.database import BULK_SECONDS, Sql
from dicast_catalog.platform.outbox import EventType, insert_events
from dicast_catalog.platform.requests import Page
from dicast_catalog.scopes import kinds as scopes
from dicast_catalog.scopes.editors import EDITABLE

CHANGES_SHOWN = 500
OLD_AND_NEW = """rejudged r JOIN submissions s ON s.id = r.submission_id JOIN judgings old ON old.id = r.old_judging_id
    LEFT JOIN judgings j ON j.id = r.judging_id"""
"""Each rejudged submission `s`, with its `old` judging and, once that is made, its new judging `j`."""
DIFFERS = """(j.finished_at IS NOT NULL AND (j.verdict, j.score) IS DISTINCT FROM (old.verdict, old.score)
    AND (NOT r.open OR s.judging_id = old.id))"""
# A submission keeps its result if the jury has overridden it, or someone has retried it, in the meantime.
APPLIES = f"(s.judging_id = r.old_judging_id AND j.verdict <> {VERDICT_JUDGE_ERROR})"


class StoredRejudge(NamedTuple):
    rejudge: Rejudge
    contest_id: int | None
    problem_id: int | None


class NewestVersion(NamedTuple):
    """A problem's newest published version."""

    number: int
    caller_edits: bool


async def insert(
    sql: Sql, caller: Caller, new: StoredRejudge, stops_at_failure: bool, request_id: str | None
) -> tuple[int, bool]:
    """Returns the rejudge's id, and whether it is new. It is not if the request is a repetition."""
    [row] = await sql.fetch(
        """INSERT INTO rejudges (user_id, request_id, contest_id, problem_id, content, stops_at_failure)
           VALUES ($user_id, $request_id, $contest_id, $problem_id, $content, $stops_at_failure)
           ON CONFLICT (user_id, request_id) DO UPDATE SET user_id = $user_id
           RETURNING id, created_at = now() AS is_new""",
        user_id=caller.id,
        request_id=request_id,
        contest_id=new.contest_id,
        problem_id=new.problem_id,
        content=new.rejudge.SerializeToString(),
        stops_at_failure=stops_at_failure,
    )
    return row["id"], row["is_new"]


async def add_submissions(sql: Sql, rejudge_id: int, new: StoredRejudge, problem_id: int, version_id: int) -> list[str]:
    """Adds the submissions to one problem that fit the rejudge's filters, and returns their languages."""
    filters = new.rejudge
    in_scope = "s.contest_id = $contest_id" if new.contest_id else scopes.IN_LIBRARY
    try:
        rows = await sql.fetch(
            f"""WITH chosen AS (
                    SELECT s.id, s.judging_id, s.language FROM submissions s JOIN judgings j ON j.id = s.judging_id
                    WHERE s.problem_id = $problem_id AND {in_scope}
                        AND j.overrides IS NULL
                        AND ($verdict::integer = 0 OR j.verdict = $verdict)
                        AND $language IN ('', s.language)
                        AND ($user = '' OR s.user_id = (SELECT id FROM users WHERE name = $user))
                        AND ($team = '' OR s.team_id = (
                            SELECT id FROM teams WHERE contest_id = $contest_id AND handle = $team))
                ), added AS (
                    INSERT INTO rejudged (rejudge_id, version_id, submission_id, old_judging_id)
                    SELECT $rejudge_id, $version_id, id, judging_id FROM chosen
                ) SELECT DISTINCT language FROM chosen""",
            rejudge_id=rejudge_id,
            version_id=version_id,
            problem_id=problem_id,
            contest_id=new.contest_id,
            verdict=filters.verdict,
            language=filters.language,
            user=filters.user,
            team=filters.team,
            timeout=BULK_SECONDS,
        )
    except asyncpg.UniqueViolationError:
        raise NotReady("Some of these submissions are in another rejudge. Apply or discard that one first.") from None
    return [row["language"] for row in rows]


async def newest_versions(sql: Sql, caller: Caller, slugs: Sequence[str]) -> dict[str, NewestVersion]:
    query = f"SELECT slug, published_version, {EDITABLE} AS editable FROM problems p WHERE slug = ANY($slugs)"
    rows = await sql.fetch(query, **caller.as_parameters(), slugs=slugs)
    return {row["slug"]: NewestVersion(row["published_version"], row["editable"]) for row in rows}


async def add_sequel(sql: Sql, rejudge_id: int, sequel: Rejudge, version_ids: Sequence[int]) -> None:
    """Starts a rejudge of whatever in the contest is still on another version of these problems, if anything is."""
    await sql.fetch(
        """WITH late AS (
               SELECT s.id, s.judging_id, v.id
               FROM rejudges x JOIN submissions s USING (contest_id) JOIN judgings j ON j.id = s.judging_id
                   JOIN versions v ON v.problem_id = s.problem_id AND v.id = ANY($version_ids)
               WHERE x.id = $rejudge_id AND j.version_id <> v.id AND j.overrides IS NULL
                   AND NOT EXISTS (SELECT FROM rejudged WHERE submission_id = s.id AND open)
           ), sequel AS (
               INSERT INTO rejudges (user_id, contest_id, problem_id, content, stops_at_failure)
               SELECT user_id, contest_id, problem_id, $content, stops_at_failure FROM rejudges
               WHERE id = $rejudge_id AND EXISTS (TABLE late) RETURNING id
           ), added AS (
               INSERT INTO rejudged (rejudge_id, submission_id, old_judging_id, version_id)
               SELECT sequel.id, late.* FROM sequel, late
           )
           UPDATE rejudges SET sequel = (TABLE sequel) WHERE id = $rejudge_id""",
        rejudge_id=rejudge_id,
        content=sequel.SerializeToString(),
        version_ids=version_ids,
    )


async def find(sql: Sql, rejudge_id: int, lock: bool = False) -> StoredRejudge | None:
    if lock:
        await sql.fetch("SELECT FROM rejudges WHERE id = $rejudge_id FOR NO KEY UPDATE", rejudge_id=rejudge_id)
    found = await select(sql, "x.id = $rejudge_id", rejudge_id=rejudge_id)
    return found[0] if found else None


async def search(sql: Sql, contest_id: int | None, problem_id: int | None, page: Page) -> list[Rejudge]:
    in_scope = "x.contest_id = $contest_id" if contest_id else "x.contest_id IS NULL AND x.problem_id = $problem_id"
    clause = f"{in_scope} AND x.id < $below ORDER BY x.id DESC LIMIT $limit"
    found = await select(sql, clause, contest_id=contest_id, problem_id=problem_id, below=page.below, limit=page.limit)
    return [each.rejudge for each in found]


async def select(sql: Sql, clause: str, **parameters: object) -> list[StoredRejudge]:
    rows = await sql.fetch(
        f"""SELECT x.*, u.name, counts.* FROM rejudges x JOIN users u ON u.id = x.user_id, LATERAL (
                SELECT count(*) AS submissions, count(j.finished_at) AS judged, coalesce(sum(r.kept), 0) AS tests_kept,
                    count(*) FILTER (WHERE {DIFFERS} AND j.verdict <> {VERDICT_JUDGE_ERROR}) AS changed,
                    count(*) FILTER (WHERE j.verdict = {VERDICT_JUDGE_ERROR}) AS failed
                FROM {OLD_AND_NEW} WHERE r.rejudge_id = x.id) counts
            WHERE {clause}""",
        **parameters,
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
        f"""SELECT s.id, u.name AS username, p.slug, (SELECT name FROM teams WHERE id = s.team_id) AS team_name,
                old.verdict AS old_verdict, old.score AS old_score, old.max_score AS old_max_score,
                j.verdict, j.score, j.max_score
            FROM {OLD_AND_NEW} JOIN users u ON u.id = s.user_id JOIN problems p ON p.id = s.problem_id
            WHERE r.rejudge_id = $rejudge_id AND ({DIFFERS} OR j.verdict = {VERDICT_JUDGE_ERROR})
            ORDER BY r.submission_id LIMIT {CHANGES_SHOWN}""",
        rejudge_id=rejudge_id,
    )
    return [
        ResultChange(
            submission=row["id"],
            user=row["username"],
            problem=row["slug"],
            before=brief_judging(row["old_verdict"], row["old_score"], row["old_max_score"]),
            after=brief_judging(row["verdict"], row["score"], row["max_score"]),
            team_name=row["team_name"],
        )
        for row in rows
    ]


def brief_judging(verdict: Verdict.ValueType | None, score: float | None, max_score: float) -> Judging:
    judging = Judging(state=JUDGING_STATE_FINISHED, verdict=verdict, score=score or 0) if verdict else Judging()
    judging.max_score = max_score
    return judging


async def new_attempts(sql: Sql, rejudge_id: int) -> dict[int, dict[int, Attempt]]:
    """Returns the attempts that the rejudge would change, by the ids of their teams and submissions."""
    rows = await sql.fetch(
        f"""SELECT s.team_id, ({ATTEMPT}) FROM {OLD_AND_NEW} {ATTEMPT_JOINS}
            WHERE r.rejudge_id = $rejudge_id AND s.team_id IS NOT NULL AND {APPLIES} AND ({DIFFERS}
                OR j.version_id <> old.version_id OR j.group_points IS DISTINCT FROM old.group_points)""",
        rejudge_id=rejudge_id,
    )
    found: dict[int, dict[int, Attempt]] = {}
    for team_id, values in rows:
        attempt = attempt_of(values)
        found.setdefault(team_id, {})[attempt.id] = attempt
    return found


async def apply(sql: Sql, rejudge_id: int) -> None:
    superseded = "old_judging_id <> (SELECT judging_id FROM submissions WHERE id = submission_id)"
    await take_out_submissions(sql, rejudge_id, superseded)
    await sql.fetch(
        f"""WITH moved AS (
                UPDATE submissions s SET judging_id = j.id FROM rejudged r JOIN judgings j ON j.id = r.judging_id
                WHERE r.rejudge_id = $rejudge_id AND s.id = r.submission_id AND {APPLIES} RETURNING s.*
            ) {insert_events(EventType.RESULT, "moved")}""",
        rejudge_id=rejudge_id,
        timeout=BULK_SECONDS,
    )
    query = "UPDATE rejudged SET open = false WHERE rejudge_id = $rejudge_id"
    await sql.fetch(query, rejudge_id=rejudge_id, timeout=BULK_SECONDS)
    await close(sql, rejudge_id, api.REJUDGE_STATE_APPLIED)


async def discard(sql: Sql, rejudge: Rejudge) -> None:
    query = "UPDATE rejudges SET discarded_submissions = $submissions WHERE id = $rejudge_id"
    await sql.fetch(query, rejudge_id=rejudge.id, submissions=rejudge.submissions)
    await take_out_submissions(sql, rejudge.id, "true")
    await close(sql, rejudge.id, api.REJUDGE_STATE_DISCARDED)


async def take_out_submissions(sql: Sql, rejudge_id: int, condition: str) -> None:
    """Takes submissions out of a rejudge, and deletes their new judgings.

    Jobs go with their judgings, so a result that is on its way is not taken.
    """
    await sql.fetch(
        f"""WITH gone AS (DELETE FROM rejudged WHERE rejudge_id = $rejudge_id AND {condition} RETURNING judging_id)
            DELETE FROM judgings WHERE id IN (TABLE gone)""",
        rejudge_id=rejudge_id,
        timeout=BULK_SECONDS,
    )


async def close(sql: Sql, rejudge_id: int, outcome: RejudgeState.ValueType) -> None:
    query = "UPDATE rejudges SET outcome = $outcome WHERE id = $rejudge_id"
    await sql.fetch(query, rejudge_id=rejudge_id, outcome=outcome)
