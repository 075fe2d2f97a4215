"""The SQL of teams."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence

from dicast.v1.team_pb2 import Team
from dicast_catalog.contests.team_rules import CHANGEABLE, Candidate
from dicast_catalog.platform.chunks import chunks_of
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.outbox import EventType, insert_events
from dicast_catalog.platform.requests import Page
from dicast_catalog.platform.searching import matches, search_patterns
from dicast_catalog.scopes.contest.store import MEMBERS, TEAM_COLUMNS, TEAM_OF_MEMBER, WHOLE_TEAM, team_of


async def candidates(sql: Sql, contest_id: int, names: Sequence[str]) -> dict[str, Candidate]:
    rows = await sql.fetch(
        """SELECT u.name, u.id, u.display_name, u.role,
               EXISTS (SELECT FROM jurors WHERE contest_id = $contest_id AND user_id = u.id) AS on_jury,
               (SELECT handle FROM participants m JOIN teams t ON t.id = team_id
                WHERE m.contest_id = $contest_id AND user_id = u.id) AS team
           FROM users u WHERE u.name = ANY($names)""",
        contest_id=contest_id,
        names=names,
    )
    return {
        row["name"]: Candidate(row["id"], row["display_name"], row["role"], row["on_jury"], row["team"]) for row in rows
    }


async def existing(sql: Sql, contest_id: int) -> AsyncIterator[Team]:
    query = f"SELECT {TEAM_COLUMNS} FROM teams t WHERE contest_id = $contest_id AND NOT removed"
    async for rows in chunks_of(await sql.fetch(query, contest_id=contest_id)):
        for row in rows:
            yield team_of(row)


async def enrol(sql: Sql, contest_id: int, teams: Collection[Team], memberships: Mapping[int, str]) -> None:
    """Stores teams and their new members. `memberships` has the team's id for each account's id.

    A team that exists stays as it is, and one that was removed comes back with the names that it is given now.
    """
    await sql.fetch(
        f"""WITH team AS (
                INSERT INTO teams (contest_id, handle, name, organization)
                SELECT $contest_id, * FROM unnest($handles::text[], $names::text[], $organizations::text[])
                ON CONFLICT (contest_id, handle) DO UPDATE
                    SET removed = false, extra_minutes = CASE WHEN teams.removed THEN 0 ELSE teams.extra_minutes END,
                        name = CASE WHEN teams.removed THEN excluded.name ELSE teams.name END,
                        organization = CASE WHEN teams.removed THEN excluded.organization ELSE teams.organization END
                RETURNING contest_id, id, handle
            ), event AS ({insert_events(EventType.TEAM, "team")})
            INSERT INTO participants SELECT team.contest_id, user_id, team.id
            FROM unnest($member_ids::bigint[], $member_handles::text[]) membership(user_id, handle)
                JOIN team USING (handle)""",
        contest_id=contest_id,
        handles=[each.id for each in teams],
        names=[each.name for each in teams],
        organizations=[each.organization for each in teams],
        member_ids=list(memberships),
        member_handles=list(memberships.values()),
    )


async def set_organizations(sql: Sql, contest_id: int, organizations: Mapping[str, str]) -> None:
    """Stores new organizations, which are given by their teams' ids."""
    await sql.fetch(
        f"""WITH team AS (
                UPDATE teams t SET organization = given.organization, revision = revision + 1
                FROM unnest($handles::text[], $organizations::text[]) given(handle, organization)
                WHERE t.contest_id = $contest_id AND t.handle = given.handle RETURNING t.contest_id, t.id
            ) {insert_events(EventType.TEAM, "team")}""",
        contest_id=contest_id,
        handles=list(organizations),
        organizations=list(organizations.values()),
    )


async def of_member(sql: Sql, contest_id: int, name: str) -> int | None:
    team_id: int | None = await sql.fetchval(f"SELECT {TEAM_OF_MEMBER}", contest_id=contest_id, name=name)
    return team_id


async def search(sql: Sql, contest_id: int, query: str, page: Page) -> list[Team]:
    rows = await sql.fetch(
        f"""SELECT {WHOLE_TEAM} FROM teams t WHERE contest_id = $contest_id AND handle > $after AND NOT removed AND (
                {matches("concat_ws(' ', handle, name, organization)")} OR id = {TEAM_OF_MEMBER})
            ORDER BY handle LIMIT $limit""",
        contest_id=contest_id,
        name=query.strip(),
        patterns=search_patterns(query),
        after=page.after,
        limit=page.limit,
    )
    return [team_of(row) for row in rows]


async def with_ids(sql: Sql, team_ids: Sequence[int]) -> list[Team]:
    query = f"SELECT {TEAM_COLUMNS} FROM teams t WHERE id = ANY($team_ids) ORDER BY id"
    rows = await sql.fetch(query, team_ids=team_ids)
    return [team_of(row) for row in rows]


async def members_of(sql: Sql, contest_id: int, handles: Sequence[str]) -> dict[str, list[str]]:
    query = f"SELECT handle, {MEMBERS} FROM teams t WHERE contest_id = $contest_id AND handle = ANY($handles)"
    rows = await sql.fetch(query, contest_id=contest_id, handles=handles)
    return {row["handle"]: row["members"] for row in rows}


async def save(sql: Sql, team_id: int, team: Team) -> None:
    assignments = ", ".join(f"{field} = ${field}" for field in CHANGEABLE)
    values = {field: getattr(team, field) for field in CHANGEABLE}
    await update(sql, team_id, assignments, **values)


async def remove_member(sql: Sql, team_id: int, name: str) -> None:
    """Takes someone out of a team, and removes the team if that leaves it with no members and no submissions."""
    query = "DELETE FROM participants USING users WHERE team_id = $team_id AND user_id = id AND name = $name"
    await sql.fetch(query, team_id=team_id, name=name)
    assignment = """removed = NOT EXISTS (SELECT FROM participants WHERE team_id = $team_id)
        AND NOT EXISTS (SELECT FROM submissions WHERE team_id = $team_id)"""
    await update(sql, team_id, assignment)


async def reveal(sql: Sql, team_id: int, problem_id: int) -> None:
    await update(sql, team_id, "revealed = revealed || $problem_id::bigint", problem_id=problem_id)


async def update(sql: Sql, team_id: int, assignments: str, **parameters: object) -> None:
    """Applies SQL assignments to a team, raises its revision and tells followers."""
    await sql.fetch(
        f"""WITH team AS (
                UPDATE teams SET {assignments}, revision = revision + 1 WHERE id = $team_id RETURNING contest_id, id
            ) {insert_events(EventType.TEAM, "team")}""",
        team_id=team_id,
        **parameters,
    )


async def longest_extra_minutes(sql: Sql, contest_id: int) -> int:
    query = "SELECT max(extra_minutes) FROM teams WHERE contest_id = $contest_id AND NOT removed"
    return await sql.fetchval(query, contest_id=contest_id) or 0


async def ids(sql: Sql, contest_id: int) -> list[int]:
    rows = await sql.fetch("SELECT id FROM teams WHERE contest_id = $contest_id", contest_id=contest_id)
    return [row["id"] for row in rows]
