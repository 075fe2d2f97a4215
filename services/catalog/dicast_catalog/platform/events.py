"""Reads the events that the outbox has stored, by their positions."""

from typing import NamedTuple

from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.outbox import EventType

BETWEEN = "position > $after AND position <= $until"
OF_A_TEAM = f"team_id IS NOT NULL AND type IN ('{EventType.TEAM}', '{EventType.CLARIFICATION}')"
OF_A_TEAMS_SUBMISSION = f"team_id IS NOT NULL AND type IN ('{EventType.SUBMISSION}', '{EventType.RESULT}')"
OF_A_CLARIFICATION = f"type = '{EventType.CLARIFICATION}'"


class Changed(NamedTuple):
    """What some of a contest's events name."""

    contest: bool
    teams: list[int]
    submissions: list[int]
    submitters: list[int]
    """The teams of those submissions."""
    clarifications: list[int]


async def changed_in(sql: Sql, contest_id: int, after: int, until: int) -> Changed:
    [row] = await sql.fetch(
        f"""SELECT bool_or(type = '{EventType.CONTEST}') AS contest,
                array_agg(DISTINCT team_id) FILTER (WHERE {OF_A_TEAM}) AS teams,
                array_agg(DISTINCT submission_id) FILTER (WHERE {OF_A_TEAMS_SUBMISSION}) AS submissions,
                array_agg(DISTINCT team_id) FILTER (WHERE {OF_A_TEAMS_SUBMISSION}) AS submitters,
                array_agg(DISTINCT clarification_id) FILTER (WHERE {OF_A_CLARIFICATION}) AS clarifications
            FROM events WHERE contest_id = $contest_id AND {BETWEEN}""",
        contest_id=contest_id,
        after=after,
        until=until,
    )
    return Changed(
        contest=bool(row["contest"]),
        teams=row["teams"] or [],
        submissions=row["submissions"] or [],
        submitters=row["submitters"] or [],
        clarifications=row["clarifications"] or [],
    )


async def end_of_batch(sql: Sql, contest_id: int | None, after: int, until: int, size: int) -> int:
    """Returns the position at which `size` events of the contest, or of any kind, have gone by, or else `until`."""
    if not contest_id:
        return min(until, after + size)
    position = await sql.fetchval(
        """SELECT position FROM events WHERE contest_id = $contest_id AND position > $after
           ORDER BY position OFFSET $skipped LIMIT 1""",
        contest_id=contest_id,
        after=after,
        skipped=size - 1,
    )
    return min(until, position or until)


async def judged(sql: Sql, contest_id: int | None, after: int, until: int) -> list[int]:
    """Returns the submissions that got a result, in the contest or anywhere."""
    query = f"SELECT DISTINCT submission_id FROM events WHERE {BETWEEN} AND type = '{EventType.RESULT}'"
    if contest_id:
        query += " AND contest_id = $contest_id"
    rows = await sql.fetch(query, contest_id=contest_id, after=after, until=until)
    return [row["submission_id"] for row in rows]
