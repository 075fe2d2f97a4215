"""The SQL of the record, and of events."""

from typing import NamedTuple

from dicast.v1.history_pb2 import Action
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.requests import Page


class Changed(NamedTuple):
    """What some of a contest's events name."""

    contest: bool
    teams: list[int]
    submissions: list[int]
    submitters: list[int]
    """The teams of those submissions."""
    clarifications: list[int]


async def note(
    sql: Sql, caller: Caller, text: str, *, contest_id: int | None = None, problem_id: int | None = None
) -> None:
    """Records an action, under its contest if it has one and otherwise under its problem."""
    await sql.fetch(
        """INSERT INTO actions (user_id, contest_id, problem_id, text)
           VALUES ($caller_id, $contest_id, $problem_id, $text)""",
        caller_id=caller.id,
        contest_id=contest_id,
        problem_id=None if contest_id else problem_id,
        text=text,
    )


async def actions(
    sql: Sql, page: Page, *, contest_id: int | None = None, problem_id: int | None = None
) -> list[Action]:
    """Returns the actions on a contest or on a problem, or all if neither is given."""
    condition = "true"
    if contest_id:
        condition = "a.contest_id = $contest_id"
    elif problem_id:
        condition = "a.problem_id = $problem_id"
    rows = await sql.fetch(
        f"""SELECT a.id, a.created_at AS time, u.name AS "user", c.slug AS contest, p.slug AS problem, a.text
            FROM actions a JOIN users u ON u.id = a.user_id
                LEFT JOIN contests c ON c.id = a.contest_id LEFT JOIN problems p ON p.id = a.problem_id
            WHERE {condition} AND a.id < $below ORDER BY a.id DESC LIMIT $limit""",
        contest_id=contest_id,
        problem_id=problem_id,
        below=page.below,
        limit=page.limit,
    )
    return [Action(**row) for row in rows]


async def changed_in(sql: Sql, contest_id: int, after: int, until: int) -> Changed:
    [row] = await sql.fetch(
        """SELECT bool_or(num_nonnulls(team_id, submission_id, clarification_id) = 0),
               array_agg(DISTINCT team_id) FILTER (WHERE team_id IS NOT NULL AND submission_id IS NULL),
               array_agg(DISTINCT submission_id) FILTER (WHERE team_id IS NOT NULL AND submission_id IS NOT NULL),
               array_agg(DISTINCT team_id) FILTER (WHERE team_id IS NOT NULL AND submission_id IS NOT NULL),
               array_agg(DISTINCT clarification_id) FILTER (WHERE clarification_id IS NOT NULL)
           FROM events WHERE contest_id = $1 AND position > $2 AND position <= $3""",
        *(contest_id, after, until),
    )
    return Changed(bool(row[0]), *(each or [] for each in row[1:]))


async def end_of_batch(sql: Sql, contest_id: int | None, after: int, until: int, size: int) -> int:
    if not contest_id:
        return min(until, after + size)
    query = "SELECT position FROM events WHERE contest_id = $1 AND position > $2 ORDER BY position OFFSET $3 LIMIT 1"
    return min(until, await sql.fetchval(query, contest_id, after, size - 1) or until)


async def judged(sql: Sql, contest_id: int | None, after: int, until: int) -> list[int]:
    rows = await sql.fetch(
        f"""SELECT DISTINCT submission_id FROM events WHERE position > $1 AND position <= $2 AND is_result
            {"AND contest_id = $3" if contest_id else ""}""",
        *(after, until, *filter(None, [contest_id])),
    )
    return [row[0] for row in rows]
