"""The SQL of problems and their editors."""

import asyncpg

from dicast.v1.problem_pb2 import FEEDBACK_FULL, ListProblemsRequest, Problem
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql, at_most_one, one_row
from dicast_catalog.platform.requests import Page
from dicast_catalog.platform.searching import matches, search_patterns
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.scopes import kinds as scopes
from dicast_catalog.scopes.editors import EDITABLE, NAMED
from dicast_rules.tasks.kinds import specified

VISIBLE_PROBLEMS = f"""
    SELECT p.*, owner.name AS owner, access.editable, v.title, v.time_limit_ms, v.memory_limit_mb, v.published_at,
        ARRAY(
            SELECT name FROM editors JOIN users ON users.id = user_id
            WHERE problem_id = p.id AND user_id <> p.owner_id AND access.editable ORDER BY name
        ) AS editors,
        ARRAY(SELECT slug FROM ({scopes.HOLDERS}) holder WHERE access.editable ORDER BY slug) AS closed_by
    FROM problems p
    JOIN users owner ON owner.id = p.owner_id
    CROSS JOIN LATERAL (SELECT {EDITABLE} AS editable OFFSET 0) access
    CROSS JOIN LATERAL (
        SELECT title, time_limit_ms, memory_limit_mb, published_at FROM versions
        WHERE problem_id = p.id AND (published_at IS NOT NULL OR access.editable) ORDER BY number DESC LIMIT 1
    ) v
    WHERE (access.editable OR (NOT p.archived AND (p.public OR {NAMED}) AND NOT {scopes.kept_secret("p.id")}))
"""
WITH_SLUG = at_most_one(f"{VISIBLE_PROBLEMS} AND p.slug = $slug")
COPIED = (
    "slug",
    "kind",
    "title",
    "time_limit_ms",
    "memory_limit_mb",
    "public",
    "feedback",
    "archived",
    "owner",
    "editors",
    "editable",
    "published_version",
    "closed_by",
)
"""The columns of VISIBLE_PROBLEMS that are fields of a Problem as they are."""


async def find(sql: Sql, caller: Caller, slug: str) -> StoredProblem | None:
    """Returns None if there is no such problem, or the caller may not see it."""
    row = await one_row(sql, WITH_SLUG, **caller.as_parameters(), slug=slug)
    return stored_problem(row) if row else None


async def search(sql: Sql, caller: Caller, request: ListProblemsRequest, page: Page) -> list[Problem]:
    rows = await sql.fetch(
        f"""{VISIBLE_PROBLEMS} AND p.slug > $after AND p.archived = $archived
            AND (access.editable OR NOT $only_editable) AND {matches("p.slug || ' ' || v.title")}
            ORDER BY p.slug LIMIT $limit""",
        **caller.as_parameters(),
        after=page.after,
        archived=request.archived,
        only_editable=request.editable,
        patterns=search_patterns(request.query),
        limit=page.limit,
    )
    return [stored_problem(row).problem for row in rows]


def stored_problem(row: asyncpg.Record) -> StoredProblem:
    problem = Problem(
        **{name: row[name] for name in COPIED},
        has_draft=row["published_at"] is None,
        revision=row["revision"] if row["editable"] else 0,
        create_time=row["created_at"],
    )
    return StoredProblem(row["id"], row["last_test_id"], problem, scopes.LIBRARY)


async def lock(sql: Sql, slug: str) -> None:
    await sql.fetch("SELECT FROM problems WHERE slug = $slug FOR NO KEY UPDATE", slug=slug)


async def insert(sql: Sql, owner: Caller, problem: Problem, request_id: str | None) -> int | None:
    """Returns the new problem's id, or None if the slug is taken."""
    problem_id: int | None = await sql.fetchval(
        """INSERT INTO problems (slug, kind, public, feedback, owner_id, request_id)
           VALUES ($slug, $kind, $public, $feedback, $owner_id, $request_id)
           ON CONFLICT DO NOTHING RETURNING id""",
        slug=problem.slug,
        kind=specified(problem.kind),
        public=problem.public,
        feedback=problem.feedback or FEEDBACK_FULL,
        owner_id=owner.id,
        request_id=request_id,
    )
    return problem_id


async def was_made_by(sql: Sql, slug: str, owner: Caller, request_id: str | None) -> bool:
    query = "SELECT true FROM problems WHERE slug = $slug AND owner_id = $owner_id AND request_id = $request_id"
    return bool(await sql.fetchval(query, slug=slug, owner_id=owner.id, request_id=request_id))


async def save(sql: Sql, stored: StoredProblem) -> None:
    """Writes the problem's row. The transaction must hold the problem's lock."""
    problem = stored.problem
    await sql.fetch(
        """UPDATE problems
           SET last_test_id = $last_test_id, revision = $revision, published_version = $published_version,
               public = $public, feedback = $feedback, archived = $archived,
               owner_id = (SELECT id FROM users WHERE name = $owner)
           WHERE id = $problem_id""",
        problem_id=stored.id,
        last_test_id=stored.last_test_id,
        revision=problem.revision,
        published_version=problem.published_version,
        public=problem.public,
        feedback=problem.feedback,
        archived=problem.archived,
        owner=problem.owner,
    )


async def add_editor(sql: Sql, problem_id: int, name: str) -> None:
    query = "INSERT INTO editors SELECT $problem_id, id FROM users WHERE name = $name ON CONFLICT DO NOTHING"
    await sql.fetch(query, problem_id=problem_id, name=name)


async def remove_editor(sql: Sql, problem_id: int, name: str) -> None:
    query = "DELETE FROM editors USING users WHERE problem_id = $problem_id AND user_id = id AND name = $name"
    await sql.fetch(query, problem_id=problem_id, name=name)
