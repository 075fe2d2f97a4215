"""The SQL of problems, versions and staged imports."""

from typing import NamedTuple

import asyncpg

from dicast.v1.files_pb2 import Digest
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM, Problem
from dicast.v1.test_pb2 import Test, TestList
from dicast.v1.user_pb2 import ROLE_ADMIN
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.database import Sql
from dicast_catalog.problems.rules import StoredProblem

# Of the problem `p`, for the caller whose id and role are $1 and $2.
EDITABLE = f"($2 = {ROLE_ADMIN} OR p.owner_id = $1)"
PROBLEMS = f"""
    SELECT p.*, owner.name AS owner, access.editable, v.title, v.time_limit_ms, v.memory_limit_mb, v.published
    FROM problems p
    JOIN users owner ON owner.id = p.owner_id
    CROSS JOIN LATERAL (SELECT {EDITABLE} AS editable) access
    CROSS JOIN LATERAL (
        SELECT title, time_limit_ms, memory_limit_mb, published FROM versions
        WHERE problem_id = p.id AND (published OR access.editable) ORDER BY number DESC LIMIT 1
    ) v
"""


class StoredVersion(NamedTuple):
    id: int
    version: Version
    manifest: Digest | None


async def find(sql: Sql, caller: Caller, slug: str) -> StoredProblem | None:
    row = await sql.fetchrow(f"{PROBLEMS} WHERE p.slug = $3", caller.id, caller.role, slug)
    return stored_problem(row) if row else None


def stored_problem(row: asyncpg.Record) -> StoredProblem:
    copied = ("slug", "kind", "title", "time_limit_ms", "memory_limit_mb", "public", "owner", "editable")
    problem = Problem(
        **{name: row[name] for name in copied},
        published_version=row["published_version"],
        has_draft=not row["published"],
        revision=row["revision"] if row["editable"] else 0,
        create_time=row["created_at"],
    )
    return StoredProblem(row["id"], row["last_test_id"], problem)


async def lock(sql: Sql, slug: str) -> None:
    await sql.fetch("SELECT FROM problems WHERE slug = $1 FOR NO KEY UPDATE", slug)


async def insert(sql: Sql, owner: Caller, problem: Problem, request_id: str | None) -> int | None:
    """None if the slug is taken."""
    problem_id: int | None = await sql.fetchval(
        """INSERT INTO problems (slug, kind, owner_id, public, request_id) VALUES ($1, $2, $3, $4, $5)
           ON CONFLICT DO NOTHING RETURNING id""",
        *(problem.slug, problem.kind or PROBLEM_KIND_PROGRAM, owner.id, problem.public, request_id),
    )
    return problem_id


async def was_made_by(sql: Sql, slug: str, owner: Caller, request_id: str | None) -> bool:
    query = "SELECT true FROM problems WHERE slug = $1 AND owner_id = $2 AND request_id = $3"
    return bool(await sql.fetchval(query, slug, owner.id, request_id))


async def version(sql: Sql, problem_id: int, number: int) -> StoredVersion | None:
    query = "SELECT id, content, manifest FROM versions WHERE problem_id = $1 AND number = $2"
    if not (row := await sql.fetchrow(query, problem_id, number)):
        return None
    manifest = Digest.FromString(row["manifest"]) if row["manifest"] else None
    return StoredVersion(row["id"], Version.FromString(row["content"]), manifest)


async def save_version(sql: Sql, problem_id: int, content: Version, manifest: Digest | None = None) -> None:
    await sql.fetch(
        """INSERT INTO versions
               (problem_id, number, content, title, time_limit_ms, memory_limit_mb, manifest, published)
           VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
           ON CONFLICT (problem_id, number) DO UPDATE SET
               content = $3, title = $4, time_limit_ms = $5, memory_limit_mb = $6, manifest = $7, published = $8""",
        *(problem_id, content.number, content.SerializeToString()),
        *(content.title, content.time_limit_ms, content.memory_limit_mb),
        *(manifest.SerializeToString() if manifest else None, not content.draft),
    )


async def save_change(sql: Sql, problem_id: int, problem: Problem, last_test_id: int) -> None:
    await sql.fetch(
        "UPDATE problems SET revision = $2, published_version = $3, public = $4, last_test_id = $5 WHERE id = $1",
        *(problem_id, problem.revision, problem.published_version, problem.public, last_test_id),
    )


async def stage_import(
    sql: Sql, import_id: str, problem_id: int, caller: Caller, replace: bool, tests: list[Test]
) -> None:
    await sql.fetch(
        """WITH expired AS (DELETE FROM imports WHERE expires_at < now())
           INSERT INTO imports VALUES ($1, $2, $3, $4, $5, now() + interval '1 hour')""",
        *(import_id, problem_id, caller.id, replace, TestList(tests=tests).SerializeToString()),
    )


async def take_import(sql: Sql, import_id: str, problem_id: int, caller: Caller) -> tuple[list[Test], bool] | None:
    """Its tests, and whether they replace the hidden ones."""
    row = await sql.fetchrow(
        """DELETE FROM imports WHERE id = $1 AND problem_id = $2 AND user_id = $3 AND expires_at >= now()
           RETURNING tests, replace""",
        *(import_id, problem_id, caller.id),
    )
    return (list(TestList.FromString(row["tests"]).tests), row["replace"]) if row else None
