"""The SQL that reads a contest with the caller's part in it, and that says what a contest keeps secret."""

import asyncpg

from dicast.v1.contest_pb2 import Contest
from dicast.v1.team_pb2 import Team
from dicast.v1.user_pb2 import ROLE_ADMIN, ROLE_STUDENT
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql, at_most_one, one_row
from dicast_catalog.platform.requests import Page
from dicast_catalog.scopes.contest.rules import ContestAccess

TEAM_FIELDS = ("name", "organization", "hidden", "disqualified", "extra_minutes", "removed")
MEMBERS = "ARRAY(SELECT name FROM participants JOIN users ON id = user_id WHERE team_id = t.id ORDER BY 1) AS members"
TEAM_COLUMNS = ", ".join(f"t.{each}" for each in ("handle", *TEAM_FIELDS))
WHOLE_TEAM = f"{TEAM_COLUMNS}, {MEMBERS}, t.revision AS jurors_revision"
TEAM_OF_MEMBER = """(SELECT team_id FROM participants WHERE contest_id = $contest_id
    AND user_id = (SELECT id FROM users WHERE name = lower($name COLLATE "default") COLLATE "C"))"""


def on_jury(contest_id: str) -> str:
    """Returns the condition that the caller is on this contest's jury. It takes `Caller.as_parameters()`."""
    named = f"EXISTS (SELECT FROM jurors WHERE contest_id = {contest_id} AND user_id = $caller_id)"
    return f"($caller_role = {ROLE_ADMIN} OR ($caller_role <> {ROLE_STUDENT} AND {named}))"


def closed(problem_id: str, contest_id: str = "") -> str:
    """Returns the condition that a contest which the caller does not judge keeps this problem secret.

    That closes it in the library, and also inside any contest that is over and ended before that one.
    """
    ends_later = ""
    if contest_id:
        own_end = f"(SELECT end_at FROM contests WHERE id = {contest_id} AND end_at <= now())"
        ends_later = f"AND keeper.end_at > {own_end}"
    return f"""EXISTS (
        SELECT FROM contest_problems held JOIN contests keeper ON keeper.id = held.contest_id
        WHERE held.problem_id = {problem_id} AND NOT keeper.reopened AND NOT {on_jury("keeper.id")} {ends_later})"""


SELECT_ACCESS = f"""
    SELECT c.id, c.content, now(), {on_jury("c.id")} AS on_jury, t.id AS team_id, {TEAM_COLUMNS},
        c.revision, t.revision AS team_revision
    FROM contests c LEFT JOIN participants m ON (m.contest_id, m.user_id) = (c.id, $caller_id)
        LEFT JOIN teams t ON t.id = m.team_id
    WHERE (c.public OR t.id IS NOT NULL OR {on_jury("c.id")})"""
WITH_SLUG = at_most_one(f"{SELECT_ACCESS} AND c.slug = $slug")
PROBLEM = at_most_one(
    f"""SELECT id, kind, {closed("p.id", "$contest_id::bigint")} AND NOT {on_jury("$contest_id::bigint")} AS closed
        FROM problems p WHERE slug = $slug"""
)


def team_of(row: asyncpg.Record) -> Team:
    fields = {name: row[name] for name in TEAM_FIELDS}
    return Team(id=row["handle"], members=row.get("members"), revision=row.get("jurors_revision", 0), **fields)


def access_of(row: asyncpg.Record) -> ContestAccess:
    access = ContestAccess(
        id=row["id"],
        contest=Contest.FromString(row["content"]),
        now=row["now"],
        on_jury=row["on_jury"],
        team_id=None,
        team=None,
        revision=row["revision"],
    )
    if row["team_id"] and not access.on_jury:  # someone can be made an admin after joining a team
        access.team_id = row["team_id"]
        access.team = team_of(row)
        access.revision += row["team_revision"]
    return access


async def find(sql: Sql, caller: Caller, slug: str) -> ContestAccess | None:
    """Returns None if there is no such contest, or if the caller may not see it."""
    row = await one_row(sql, WITH_SLUG, **caller.as_parameters(), slug=slug)
    return access_of(row) if row else None


async def contests_of(sql: Sql, caller: Caller, page: Page) -> list[ContestAccess]:
    query = f"{SELECT_ACCESS} AND c.id < $below ORDER BY c.id DESC LIMIT $limit"
    rows = await sql.fetch(query, **caller.as_parameters(), below=page.below, limit=page.limit)
    return [access_of(row) for row in rows]


async def problem_in(sql: Sql, caller: Caller, contest_id: int, slug: str) -> asyncpg.Record:
    """Returns the problem's `id`, its `kind`, and whether it is `closed`."""
    row = await one_row(sql, PROBLEM, **caller.as_parameters(), contest_id=contest_id, slug=slug)
    assert row
    return row


async def lock(sql: Sql, slug: str) -> None:
    await sql.fetch("SELECT FROM contests WHERE slug = $slug FOR NO KEY UPDATE", slug=slug)


async def find_team(sql: Sql, contest_id: int, name: str) -> tuple[int, Team] | None:
    """Finds a team by its id, or else by a member's name, or else by its own name if no other team has that."""
    row = await sql.fetchrow(
        f"""SELECT id, {WHOLE_TEAM} FROM teams t WHERE id = coalesce(
                (SELECT id FROM teams WHERE contest_id = $contest_id AND handle = $name AND NOT removed),
                {TEAM_OF_MEMBER},
                (SELECT min(id) FROM teams WHERE contest_id = $contest_id AND name = $name AND NOT removed
                 HAVING count(*) = 1))""",
        contest_id=contest_id,
        name=name,
    )
    return (row["id"], team_of(row)) if row else None
