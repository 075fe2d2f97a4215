"""The SQL of contests. A contest is one message, and what queries need of it is copied out whenever it is saved."""

from datetime import datetime

from dicast.v1.contest_pb2 import Contest
from dicast.v1.judging_pb2 import VERDICT_JUDGE_ERROR
from dicast.v1.rejudge_pb2 import REJUDGE_STATE_DISCARDED
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests.problem_rules import label_order
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.outbox import EventType, add_events, insert_events
from dicast_rules.contests import last_end


async def with_problem_ids(sql: Sql, contest_id: int) -> tuple[Contest, dict[str, int]]:
    """Returns the contest, and the ids of its problems by their slugs."""
    rows = await sql.fetch(
        """SELECT content, p.slug, p.id FROM contests c
               LEFT JOIN (contest_problems JOIN problems p ON p.id = problem_id) ON contest_id = c.id
           WHERE c.id = $contest_id""",
        contest_id=contest_id,
    )
    return Contest.FromString(rows[0]["content"]), {row["slug"]: row["id"] for row in rows}


async def hold_back_submissions(sql: Sql, contest_id: int) -> None:
    """Waits for the submissions that are being stored, and makes later ones wait for this transaction."""
    await sql.fetch("SELECT hold_back_submissions($contest_id)", contest_id=contest_id)


async def insert(sql: Sql, caller: Caller, slug: str, request_id: str | None) -> int | None:
    """Stores an empty contest, which `save` must then fill. Returns its id, or None if the slug is taken."""
    contest_id: int | None = await sql.fetchval(
        """INSERT INTO contests (slug, owner_id, request_id, content, public, full_feedback, reopened, end_at)
           VALUES ($slug, $owner_id, $request_id, '', false, false, false, now())
           ON CONFLICT DO NOTHING RETURNING id""",
        slug=slug,
        owner_id=caller.id,
        request_id=request_id,
    )
    return contest_id


async def was_made_by(sql: Sql, slug: str, caller: Caller, request_id: str | None) -> bool:
    query = "SELECT true FROM contests WHERE slug = $slug AND owner_id = $owner_id AND request_id = $request_id"
    return bool(await sql.fetchval(query, slug=slug, owner_id=caller.id, request_id=request_id))


async def save(sql: Sql, contest_id: int, contest: Contest) -> None:
    """Stores the contest with its jury and its problems. The transaction must hold the contest's lock."""
    contest.problems.sort(key=label_order)
    await sql.fetch(
        f"""WITH no_problems AS (DELETE FROM contest_problems WHERE contest_id = $contest_id),
                no_jurors AS (DELETE FROM jurors WHERE contest_id = $contest_id),
                saved AS (
                    UPDATE contests
                    SET content = $content, public = $public, full_feedback = $full_feedback, reopened = $reopened,
                        end_at = $end_at, revision = revision + 1
                    WHERE id = $contest_id RETURNING id
                )
            {insert_events(EventType.CONTEST, "saved")}""",
        contest_id=contest_id,
        content=contest.SerializeToString(),
        public=contest.public_scoreboard,
        full_feedback=contest.full_feedback,
        reopened=contest.reopened,
        end_at=last_end(contest),
    )
    await sql.fetch(
        """WITH jury AS (INSERT INTO jurors SELECT $contest_id, id FROM users WHERE name = ANY($jury))
           INSERT INTO contest_problems SELECT $contest_id, id, label
           FROM problems JOIN unnest($slugs::text[], $labels::text[]) given(slug, label) USING (slug)""",
        contest_id=contest_id,
        jury=list(contest.jury),
        slugs=[each.problem for each in contest.problems],
        labels=[each.label for each in contest.problems],
    )


async def last_submitted(sql: Sql, contest_id: int, slug: str = "") -> datetime | None:
    """Returns when a team last submitted, to that problem or to any, less the team's extra time."""
    moment: datetime | None = await sql.fetchval(
        """SELECT max(created_at - extra_minutes * interval '1 minute')
           FROM submissions s JOIN teams t ON t.id = team_id
           WHERE s.contest_id = $contest_id
               AND ($slug = '' OR problem_id = (SELECT id FROM problems WHERE slug = $slug))""",
        contest_id=contest_id,
        slug=slug,
    )
    return moment


async def is_unsettled(sql: Sql, contest_id: int) -> bool:
    """Returns whether a rejudge is open, or a submission that counts is pending or has a Judge error."""
    query = f"""SELECT EXISTS (SELECT FROM rejudges WHERE contest_id = $contest_id AND outcome IS NULL) OR EXISTS (
        SELECT FROM submissions s JOIN judgings j ON j.id = judging_id
        WHERE contest_id = $contest_id AND team_id IS NOT NULL AND NOT ignored
            AND (verdict IS NULL OR verdict = {VERDICT_JUDGE_ERROR}))"""
    return bool(await sql.fetchval(query, contest_id=contest_id))


async def judged_on_other_tests(sql: Sql, contest_id: int, contest: Contest) -> list[str]:
    """Returns the slugs of the problems with submissions that were judged on other tests than the contest has now.

    It leaves out a problem whose results the jury let stand, by discarding its last rejudge.
    """
    problems = [each for each in contest.problems if not each.withdrawn]
    rows = await sql.fetch(
        f"""SELECT slug FROM unnest($slugs::text[], $versions::integer[]) pin (slug, number)
                JOIN problems p USING (slug)
                JOIN versions v ON (v.problem_id, v.number) = (p.id, pin.number)
            WHERE EXISTS (
                SELECT FROM submissions s JOIN judgings j ON j.id = judging_id JOIN versions old ON old.id = version_id
                WHERE contest_id = $contest_id AND s.problem_id = p.id AND team_id IS NOT NULL
                    AND NOT ignored AND overrides IS NULL AND old.manifest <> v.manifest
            ) AND (
                SELECT outcome = {REJUDGE_STATE_DISCARDED} AND created_at > v.published_at FROM rejudges
                WHERE contest_id = $contest_id AND coalesce(problem_id, p.id) = p.id ORDER BY id DESC LIMIT 1
            ) IS NOT true""",
        contest_id=contest_id,
        slugs=[each.problem for each in problems],
        versions=[each.version for each in problems],
    )
    return [row["slug"] for row in rows]


async def announce_submissions(sql: Sql, contest_id: int, slug: str) -> None:
    """Tells followers again of the submissions to a problem that starts or stops counting, or has another maximum."""
    submissions = """submissions WHERE contest_id = $contest_id AND team_id IS NOT NULL
        AND problem_id = (SELECT id FROM problems WHERE slug = $slug)"""
    await add_events(sql, EventType.SUBMISSION, submissions, contest_id=contest_id, slug=slug)
