"""Writes and reads the record of who did what."""

from typing import Protocol

from dicast.v1.history_pb2 import Action
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.requests import Page


class Actor(Protocol):
    """Whoever makes a request."""

    @property
    def id(self) -> int: ...


async def note(
    sql: Sql, caller: Actor, text: str, *, contest_id: int | None = None, problem_id: int | None = None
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
