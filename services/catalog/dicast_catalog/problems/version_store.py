"""The SQL of versions, and of changes on their way into the draft."""

from datetime import UTC
from typing import NamedTuple

from dicast.internal.v1.testfiles_pb2 import UnpackArchiveRequest
from dicast.v1.cluster_pb2 import Node
from dicast.v1.files_pb2 import Digest
from dicast.v1.language_pb2 import Language
from dicast.v1.package_pb2 import PackageReport
from dicast.v1.problem_pb2 import ProblemKind
from dicast.v1.test_pb2 import Test, TestList, TestSettings
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.requests import Page
from dicast_rules import verification
from dicast_server.queue import JOB_FORMAT


class StoredVersion(NamedTuple):
    id: int
    version: Version
    manifest: Digest | None
    """A draft has none."""
    kind: ProblemKind.ValueType


class StagedImport(NamedTuple):
    tests: list[Test]
    replace: bool
    unpacking: UnpackArchiveRequest
    settings: TestSettings


async def find(sql: Sql, problem_id: int, number: int) -> StoredVersion | None:
    query = """SELECT v.id, v.content, v.manifest, p.kind FROM versions v JOIN problems p ON p.id = v.problem_id
               WHERE v.problem_id = $problem_id AND v.number = $number"""
    row = await sql.fetchrow(query, problem_id=problem_id, number=number)
    if row is None:
        return None
    manifest = Digest.FromString(row["manifest"]) if row["manifest"] else None
    return StoredVersion(row["id"], Version.FromString(row["content"]), manifest, row["kind"])


async def kind_of(sql: Sql, slug: str) -> ProblemKind.ValueType:
    return ProblemKind.ValueType(await sql.fetchval("SELECT kind FROM problems WHERE slug = $slug", slug=slug))


async def published(sql: Sql, slug: str, number: int) -> Version:
    """Returns a version that is known to exist, whoever asks."""
    query = """SELECT v.content FROM versions v JOIN problems p ON p.id = v.problem_id
               WHERE p.slug = $slug AND v.number = $number"""
    return Version.FromString(await sql.fetchval(query, slug=slug, number=number))


async def summaries(sql: Sql, problem_id: int, page: Page) -> list[Version]:
    rows = await sql.fetch(
        """SELECT number, title, time_limit_ms, memory_limit_mb, test_count, published_at FROM versions
           WHERE problem_id = $problem_id AND number < $below::bigint ORDER BY number DESC LIMIT $limit""",
        problem_id=problem_id,
        below=page.below,
        limit=page.limit,
    )
    return [
        Version(
            number=row["number"],
            title=row["title"],
            time_limit_ms=row["time_limit_ms"],
            memory_limit_mb=row["memory_limit_mb"],
            test_count=row["test_count"],
            publish_time=row["published_at"],
            draft=row["published_at"] is None,
        )
        for row in rows
    ]


async def save(sql: Sql, problem_id: int, version: Version, manifest: Digest | None = None) -> int:
    """Returns the id of the version's row."""
    version_id: int = await sql.fetchval(
        """INSERT INTO versions (
               problem_id, number, content, manifest, published_at, title, time_limit_ms, memory_limit_mb, test_count
           ) VALUES (
               $problem_id, $number, $content, $manifest, $published_at, $title, $time_ms, $memory_mb, $test_count
           )
           ON CONFLICT (problem_id, number) DO UPDATE SET
               content = $content, manifest = $manifest, published_at = $published_at, title = $title,
               time_limit_ms = $time_ms, memory_limit_mb = $memory_mb, test_count = $test_count
           RETURNING id""",
        problem_id=problem_id,
        number=version.number,
        content=version.SerializeToString(),
        manifest=manifest.SerializeToString() if manifest else None,
        published_at=None if version.draft else version.publish_time.ToDatetime(UTC),
        title=version.title,
        time_ms=version.time_limit_ms,
        memory_mb=version.memory_limit_mb,
        test_count=version.test_count,
    )
    return version_id


async def delete_draft(sql: Sql, problem_id: int) -> None:
    query = "DELETE FROM versions WHERE problem_id = $problem_id AND published_at IS NULL"
    await sql.fetch(query, problem_id=problem_id)


async def delete_draft_runs(sql: Sql, problem_id: int) -> None:
    """Deletes the runs on the draft. Their jobs go with them, so a result that is on its way is not taken.

    The verification of a published version stays, for the case that the draft is discarded.
    """
    await sql.fetch(
        """DELETE FROM judgings j USING runs, versions v
           WHERE j.id = runs.judging_id AND v.id = j.version_id AND runs.problem_id = $problem_id AND runs.draft
               AND (v.published_at IS NULL OR runs.kind <> ALL($verifying_runs))""",
        problem_id=problem_id,
        verifying_runs=list(verification.RUNS.values()),
    )


async def known_languages(sql: Sql) -> list[Language]:
    """Returns the programming languages of the nodes that could take a job in the last week, with repeats."""
    nodes = [Node.FromString(row["content"]) for row in await sql.fetch("SELECT content FROM nodes")]
    return [language for node in nodes if node.job_format == JOB_FORMAT for language in node.languages]


async def stage_import(sql: Sql, import_id: str, problem_id: int, caller: Caller, staged: StagedImport) -> None:
    await sql.fetch(
        """INSERT INTO imports (id, problem_id, user_id, replace, unpacking, tests, settings, expires_at)
           VALUES (
               $import_id, $problem_id, $user_id, $replace, $unpacking, $tests, $settings, now() + interval '1 hour'
           )""",
        import_id=import_id,
        problem_id=problem_id,
        user_id=caller.id,
        replace=staged.replace,
        unpacking=staged.unpacking.SerializeToString(),
        tests=TestList(tests=staged.tests).SerializeToString(),
        settings=staged.settings.SerializeToString(),
    )


async def find_import(sql: Sql, import_id: str, problem_id: int, caller: Caller) -> StagedImport | None:
    query = """SELECT * FROM imports
               WHERE id = $import_id AND problem_id = $problem_id AND user_id = $user_id AND expires_at >= now()"""
    row = await sql.fetchrow(query, import_id=import_id, problem_id=problem_id, user_id=caller.id)
    if row is None:
        return None
    return StagedImport(
        tests=list(TestList.FromString(row["tests"]).tests),
        replace=row["replace"],
        unpacking=UnpackArchiveRequest.FromString(row["unpacking"]),
        settings=TestSettings.FromString(row["settings"]),
    )


async def delete_import(sql: Sql, import_id: str) -> None:
    await sql.fetch("DELETE FROM imports WHERE id = $import_id", import_id=import_id)


async def stage_package(sql: Sql, caller: Caller, report: PackageReport) -> None:
    query = """INSERT INTO packages (id, user_id, kind, content, expires_at)
               VALUES ($import_id, $user_id, $kind, $content, now() + interval '1 hour')"""
    content = report.version.SerializeToString()
    await sql.fetch(query, import_id=report.import_id, user_id=caller.id, kind=report.kind, content=content)


async def take_package(sql: Sql, import_id: str, caller: Caller) -> PackageReport | None:
    """Returns the report's kind and version, which are all that was kept of it."""
    query = """DELETE FROM packages WHERE id = $import_id AND user_id = $user_id AND expires_at >= now()
               RETURNING kind, content"""
    row = await sql.fetchrow(query, import_id=import_id, user_id=caller.id)
    return PackageReport(kind=row["kind"], version=Version.FromString(row["content"])) if row else None


async def note_request(sql: Sql, problem_id: int, caller: Caller, request_id: str) -> None:
    query = """INSERT INTO test_requests (problem_id, user_id, request_id) VALUES ($problem_id, $user_id, $request_id)
               ON CONFLICT DO NOTHING"""
    await sql.fetch(query, problem_id=problem_id, user_id=caller.id, request_id=request_id)


async def has_request(sql: Sql, problem_id: int, caller: Caller, request_id: str | None) -> bool:
    query = """SELECT true FROM test_requests
               WHERE problem_id = $problem_id AND user_id = $user_id AND request_id = $request_id"""
    return bool(await sql.fetchval(query, problem_id=problem_id, user_id=caller.id, request_id=request_id))
