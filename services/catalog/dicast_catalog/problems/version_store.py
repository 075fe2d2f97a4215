"""The SQL of versions, and of changes on their way into the draft."""

from datetime import UTC
from typing import NamedTuple

from dicast.internal.v1.testfiles_pb2 import UnpackArchiveRequest
from dicast.v1.cluster_pb2 import Node
from dicast.v1.files_pb2 import Digest
from dicast.v1.language_pb2 import Language
from dicast.v1.test_pb2 import Test, TestList, TestSettings
from dicast.v1.version_pb2 import Version
from dicast.workbooks.kinds import WORKBOOK_LANGUAGE
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.requests import Page
from dicast_rules import verification

COPIED = ("number", "title", "time_limit_ms", "memory_limit_mb", "test_count")


class StoredVersion(NamedTuple):
    id: int
    version: Version
    manifest: Digest | None
    """Of a published version."""


class StagedImport(NamedTuple):
    tests: list[Test]
    replace: bool
    unpacking: UnpackArchiveRequest
    settings: TestSettings


async def find(sql: Sql, problem_id: int, number: int) -> StoredVersion | None:
    query = "SELECT id, content, manifest FROM versions WHERE problem_id = $1 AND number = $2"
    if not (row := await sql.fetchrow(query, problem_id, number)):
        return None
    manifest = Digest.FromString(row["manifest"]) if row["manifest"] else None
    return StoredVersion(row["id"], Version.FromString(row["content"]), manifest)


async def published(sql: Sql, slug: str, number: int) -> Version:
    """Returns a version that is known to exist, whoever asks."""
    query = """SELECT v.content FROM versions v JOIN problems p ON p.id = v.problem_id
               WHERE p.slug = $1 AND v.number = $2"""
    return Version.FromString(await sql.fetchval(query, slug, number))


async def summaries(sql: Sql, problem_id: int, page: Page) -> list[Version]:
    rows = await sql.fetch(
        f"""SELECT {", ".join(COPIED)}, published_at FROM versions
            WHERE problem_id = $1 AND number < $2::bigint ORDER BY number DESC LIMIT $3""",
        *(problem_id, page.below, page.limit),
    )
    return [
        Version(**{name: row[name] for name in COPIED}, publish_time=row["published_at"], draft=not row["published_at"])
        for row in rows
    ]


async def save(sql: Sql, problem_id: int, version: Version, manifest: Digest | None = None) -> None:
    await sql.fetch(
        f"""INSERT INTO versions (problem_id, content, manifest, published_at, {", ".join(COPIED)})
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
            ON CONFLICT (problem_id, number) DO UPDATE SET
                (content, manifest, published_at, {", ".join(COPIED)}) = ($2, $3, $4, $5, $6, $7, $8, $9)""",
        *(problem_id, version.SerializeToString(), manifest.SerializeToString() if manifest else None),
        None if version.draft else version.publish_time.ToDatetime(UTC),
        *(getattr(version, name) for name in COPIED),
    )


async def delete_draft(sql: Sql, problem_id: int) -> None:
    await sql.fetch("DELETE FROM versions WHERE problem_id = $1 AND published_at IS NULL", problem_id)


async def delete_draft_runs(sql: Sql, problem_id: int) -> None:
    """Their jobs go with them, so a result that is on its way is not taken.

    The verification of a published version stays, for the case that the draft is discarded.
    """
    await sql.fetch(
        """DELETE FROM submissions s USING judgings j JOIN versions v ON v.id = j.version_id
           WHERE j.id = s.judging_id AND s.problem_id = $1 AND s.draft AND s.contest_id IS NULL
               AND (v.published_at IS NULL OR s.run <> ALL($2))""",
        problem_id,
        list(verification.RUNS.values()),
    )


async def known_languages(sql: Sql) -> list[Language]:
    """Returns the programming languages of every node on record, with repeats. A node stays on it for a week."""
    nodes = [Node.FromString(row["content"]) for row in await sql.fetch("SELECT content FROM nodes")]
    return [each for node in nodes for each in node.languages if each.id != WORKBOOK_LANGUAGE]


async def stage_import(sql: Sql, import_id: str, problem_id: int, caller: Caller, staged: StagedImport) -> None:
    await sql.fetch(
        "INSERT INTO imports VALUES ($1, $2, $3, $4, $5, $6, now() + interval '1 hour', $7)",
        import_id,
        problem_id,
        caller.id,
        staged.replace,
        staged.unpacking.SerializeToString(),
        TestList(tests=staged.tests).SerializeToString(),
        staged.settings.SerializeToString(),
    )


async def find_import(sql: Sql, import_id: str, problem_id: int, caller: Caller) -> StagedImport | None:
    query = "SELECT * FROM imports WHERE id = $1 AND problem_id = $2 AND user_id = $3 AND expires_at >= now()"
    if not (row := await sql.fetchrow(query, import_id, problem_id, caller.id)):
        return None
    tests = list(TestList.FromString(row["tests"]).tests)
    unpacking = UnpackArchiveRequest.FromString(row["unpacking"])
    return StagedImport(tests, row["replace"], unpacking, TestSettings.FromString(row["settings"]))


async def delete_import(sql: Sql, import_id: str) -> None:
    await sql.fetch("DELETE FROM imports WHERE id = $1", import_id)


async def stage_package(sql: Sql, import_id: str, caller: Caller, version: Version) -> None:
    query = "INSERT INTO packages VALUES ($1, $2, $3, now() + interval '1 hour')"
    await sql.fetch(query, import_id, caller.id, version.SerializeToString())


async def take_package(sql: Sql, import_id: str, caller: Caller) -> Version | None:
    query = "DELETE FROM packages WHERE id = $1 AND user_id = $2 AND expires_at >= now() RETURNING content"
    return Version.FromString(content) if (content := await sql.fetchval(query, import_id, caller.id)) else None


async def note_request(sql: Sql, problem_id: int, caller: Caller, request_id: str) -> None:
    query = "INSERT INTO test_requests VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"
    await sql.fetch(query, problem_id, caller.id, request_id)


async def has_request(sql: Sql, problem_id: int, caller: Caller, request_id: str | None) -> bool:
    query = "SELECT true FROM test_requests WHERE (problem_id, user_id, request_id) = ($1, $2, $3)"
    return bool(await sql.fetchval(query, problem_id, caller.id, request_id))
