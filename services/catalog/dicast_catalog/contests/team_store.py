"""The SQL of teams, and of what a scoreboard is made from."""

import functools
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from dicast.v1.team_pb2 import Team
from dicast_catalog.contests.scores import Attempt, Entrant
from dicast_catalog.contests.store import MEMBERS, TEAM, team_of
from dicast_catalog.contests.team_rules import CHANGEABLE, Candidate
from dicast_catalog.platform.batches import batches
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.requests import Page
from dicast_catalog.platform.searching import search_patterns

WHOLE_TEAM = f"{TEAM}, {MEMBERS}, t.revision AS jurors_revision"
TEAM_OF_MEMBER = """(SELECT team_id FROM participants
    WHERE contest_id = $1 AND user_id = (SELECT id FROM users WHERE name = lower($2 COLLATE "default") COLLATE "C"))"""
ATTEMPT = """extract(epoch FROM s.created_at)::float, s.id, s.problem_id, j.verdict, coalesce(j.score, 0)::float,
    j.max_score::float, own.group_names, own.group_points, coalesce(own.score, 0)::float, v.manifest"""
ATTEMPT_JOINS = """JOIN judgings own ON own.id = coalesce(j.overrides, j.id) JOIN versions v ON v.id = j.version_id"""
"""ATTEMPT needs these besides the submission `s` and its judging `j`. `own` is the judge's, under any override."""


class FirstInCell(NamedTuple):
    """The time of the earliest of some submissions by one team to one problem."""

    team: int
    problem: int
    time: float


async def candidates(sql: Sql, contest_id: int, names: Sequence[str]) -> dict[str, Candidate]:
    rows = await sql.fetch(
        """SELECT u.name, u.id, u.display_name, u.role,
               EXISTS (SELECT FROM jurors WHERE (contest_id, user_id) = ($1, u.id)),
               (SELECT handle FROM participants m JOIN teams t ON t.id = team_id
                WHERE (m.contest_id, user_id) = ($1, u.id))
           FROM users u WHERE u.name = ANY($2)""",
        contest_id,
        names,
    )
    return {row[0]: Candidate(*row[1:]) for row in rows}


async def existing(sql: Sql, contest_id: int) -> AsyncIterator[Team]:
    query = f"SELECT {TEAM} FROM teams t WHERE contest_id = $1 AND NOT removed"
    async for rows in batches(await sql.fetch(query, contest_id)):
        for row in rows:
            yield team_of(row)


async def enrol(sql: Sql, contest_id: int, teams: Collection[Team], memberships: Mapping[int, str]) -> None:
    """A team that exists stays as it is, and one that was removed comes back with the names that it is given now."""
    await sql.fetch(
        """WITH team AS (
               INSERT INTO teams (contest_id, handle, name, organization)
               SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[])
               ON CONFLICT (contest_id, handle) DO UPDATE
                   SET removed = false, extra_minutes = CASE WHEN teams.removed THEN 0 ELSE teams.extra_minutes END,
                       name = CASE WHEN teams.removed THEN excluded.name ELSE teams.name END,
                       organization = CASE WHEN teams.removed THEN excluded.organization ELSE teams.organization END
               RETURNING id, handle
           ), event AS (INSERT INTO events (contest_id, team_id) SELECT $1, id FROM team)
           INSERT INTO participants SELECT $1, user_id, team.id
           FROM unnest($5::bigint[], $6::text[]) membership(user_id, handle) JOIN team USING (handle)""",
        contest_id,
        *([getattr(each, field) for each in teams] for field in ("id", "name", "organization")),
        list(memberships),
        list(memberships.values()),
    )


async def set_organizations(sql: Sql, contest_id: int, organizations: Mapping[str, str]) -> None:
    """Takes each team's new organization by the team's id."""
    await sql.fetch(
        """WITH team AS (
               UPDATE teams t SET organization = given.organization, revision = revision + 1
               FROM unnest($2::text[], $3::text[]) given(handle, organization)
               WHERE t.contest_id = $1 AND t.handle = given.handle RETURNING t.contest_id, t.id
           ) INSERT INTO events (contest_id, team_id) TABLE team""",
        contest_id,
        list(organizations),
        list(organizations.values()),
    )


async def of_member(sql: Sql, contest_id: int, name: str) -> int | None:
    team_id: int | None = await sql.fetchval(f"SELECT {TEAM_OF_MEMBER}", contest_id, name)
    return team_id


async def find(sql: Sql, contest_id: int, name: str) -> tuple[int, Team] | None:
    """By its id, or else by a member's name, or else by its own if no other has that."""
    row = await sql.fetchrow(
        f"""SELECT id, {WHOLE_TEAM} FROM teams t WHERE id = coalesce(
                (SELECT id FROM teams WHERE (contest_id, handle) = ($1, $2) AND NOT removed), {TEAM_OF_MEMBER},
                (SELECT min(id) FROM teams WHERE (contest_id, name) = ($1, $2) AND NOT removed HAVING count(*) = 1))""",
        contest_id,
        name,
    )
    return (row["id"], team_of(row)) if row else None


async def search(sql: Sql, contest_id: int, query: str, page: Page) -> list[Team]:
    rows = await sql.fetch(
        f"""SELECT {WHOLE_TEAM} FROM teams t WHERE contest_id = $1 AND handle > $3 AND NOT removed AND (
                concat_ws(' ', handle, name, organization) ~ ALL($5::text[]) OR id = {TEAM_OF_MEMBER})
            ORDER BY handle LIMIT $4""",
        contest_id,
        query.strip(),
        page.after,
        page.limit,
        search_patterns(query),
    )
    return list(map(team_of, rows))


async def members_of(sql: Sql, contest_id: int, handles: Sequence[str]) -> dict[str, list[str]]:
    query = f"SELECT handle, {MEMBERS} FROM teams t WHERE contest_id = $1 AND handle = ANY($2)"
    return {row["handle"]: row["members"] for row in await sql.fetch(query, contest_id, handles)}


async def save(sql: Sql, team_id: int, team: Team) -> None:
    await changed(
        sql, team_id, f"({', '.join(CHANGEABLE)}) = ($2, $3, $4, $5, $6)", (getattr(team, each) for each in CHANGEABLE)
    )


async def remove_member(sql: Sql, team_id: int, name: str) -> None:
    query = "DELETE FROM participants USING users WHERE team_id = $1 AND user_id = id AND name = $2"
    await sql.fetch(query, team_id, name)
    await changed(
        sql,
        team_id,
        """removed = NOT EXISTS (SELECT FROM participants WHERE team_id = $1)
               AND NOT EXISTS (SELECT FROM submissions WHERE team_id = $1 AND run = 0)""",
    )


async def reveal(sql: Sql, team_id: int, problem_id: int) -> None:
    await changed(sql, team_id, "revealed = revealed || $2::bigint", [problem_id])


async def changed(sql: Sql, team_id: int, assignments: str, arguments: Iterable[object] = ()) -> None:
    await sql.fetch(
        f"""WITH team AS (
                UPDATE teams SET {assignments}, revision = revision + 1 WHERE id = $1 RETURNING contest_id, id
            ) INSERT INTO events (contest_id, team_id) TABLE team""",
        team_id,
        *arguments,
    )


async def longest_extra_minutes(sql: Sql, contest_id: int) -> int:
    query = "SELECT max(extra_minutes) FROM teams WHERE contest_id = $1 AND NOT removed"
    return await sql.fetchval(query, contest_id) or 0


async def ids(sql: Sql, contest_id: int) -> list[int]:
    return [row[0] for row in await sql.fetch("SELECT id FROM teams WHERE contest_id = $1", contest_id)]


async def entrants(sql: Sql, team_ids: Sequence[int]) -> dict[int, Entrant]:
    rows = await sql.fetch(
        f"""SELECT t.id, {TEAM}, t.revealed, ARRAY(
                SELECT ({ATTEMPT}) FROM submissions s JOIN judgings j ON j.id = s.judging_id {ATTEMPT_JOINS}
                WHERE s.team_id = t.id AND s.run = 0 AND NOT s.ignored ORDER BY s.created_at, s.id) AS attempts
            FROM teams t WHERE t.id = ANY($1)""",
        team_ids,
    )
    return {
        row["id"]: Entrant(team_of(row), list(map(attempt_of, row["attempts"])), tuple(row["revealed"])) for row in rows
    }


async def firsts_in_cells(sql: Sql, contest_id: int, submission_ids: Sequence[int]) -> list[FirstInCell]:
    rows = await sql.fetch(
        """SELECT team_id, problem_id, extract(epoch FROM min(created_at))::float FROM submissions
           WHERE id = ANY($2) AND contest_id = $1 AND team_id IS NOT NULL GROUP BY team_id, problem_id""",
        contest_id,
        submission_ids,
    )
    return [FirstInCell(*row) for row in rows]


def attempt_of(values: Sequence[Any]) -> Attempt:
    time, submission, problem, verdict, score, max_score, group_names, group_points, judged_score, manifest = values
    return Attempt(
        time=time,
        id=submission,
        problem=problem,
        verdict=verdict,
        score=one_copy_of(score),
        max_score=one_copy_of(max_score),
        group_names=group_names or (),
        group_points=group_points or (),
        judged_score=one_copy_of(judged_score),
        manifest=one_copy_of(manifest),
    )


@functools.lru_cache(4096, typed=True)
def one_copy_of(value: Any) -> Any:
    """A large contest keeps hundreds of thousands of attempts in memory, with the same few scores and manifests."""
    return value


async def with_ids(sql: Sql, team_ids: Sequence[int]) -> list[Team]:
    return list(map(team_of, await sql.fetch(f"SELECT {TEAM} FROM teams t WHERE id = ANY($1) ORDER BY id", team_ids)))
