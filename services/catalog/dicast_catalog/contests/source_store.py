"""The SQL of the ZIP of a contest's submissions."""

from collections.abc import Collection

import asyncpg

from dicast.limits import MB
from dicast_catalog.platform.database import Sql
from dicast_catalog.scopes.contest.store import MEMBERS

ROWS_AT_ONCE = 1000
BYTES_AT_ONCE = 2 * MB
SenderKey = tuple[int, int]
"""The ids of a team and of an account."""


async def sources(sql: Sql, contest_id: int, after: int) -> list[asyncpg.Record]:
    """Returns the teams' next submissions, and stops once their sources have BYTES_AT_ONCE."""
    return await sql.fetch(
        f"""SELECT s.id, s.team_id, s.user_id, listed.label, p.kind, j.verdict, j.score::float, s.ignored, s.language,
                s.created_at AT TIME ZONE 'UTC' AS time_utc, s.file_names[1] AS filename, s.file_contents[1] AS source
            FROM (
                SELECT *, sum(size) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) - size AS bytes_before FROM submissions
                WHERE contest_id = $contest_id AND id > $after AND team_id IS NOT NULL
                    AND (problem_id IN (SELECT problem_id FROM contest_problems WHERE contest_id = $contest_id)) IS TRUE
                ORDER BY id LIMIT {ROWS_AT_ONCE}
            ) s JOIN judgings j ON j.id = s.judging_id JOIN problems p ON p.id = s.problem_id
                JOIN contest_problems listed ON (listed.contest_id, listed.problem_id) = ($contest_id, s.problem_id)
            WHERE bytes_before < {BYTES_AT_ONCE} ORDER BY s.id""",
        contest_id=contest_id,
        after=after,
    )


async def senders(sql: Sql, keys: Collection[SenderKey]) -> dict[SenderKey, asyncpg.Record]:
    rows = await sql.fetch(
        f"""SELECT t.id AS team_id, u.id AS user_id, t.handle, t.name AS team_name, t.organization, {MEMBERS},
                u.name AS username, u.display_name
            FROM unnest($team_ids::bigint[], $user_ids::bigint[]) wanted (team, account)
                JOIN teams t ON t.id = wanted.team JOIN users u ON u.id = wanted.account""",
        team_ids=[team_id for team_id, _ in keys],
        user_ids=[user_id for _, user_id in keys],
    )
    return {(row["team_id"], row["user_id"]): row for row in rows}
