"""PackageService."""

import secrets
from collections.abc import AsyncIterator, Sequence

from dicast import uploads
from dicast.errors import AlreadyExists, NotFound, Reason, quoted
from dicast.v1 import package_pb2 as api
from dicast.v1.files_pb2 import File
from dicast.v1.problem_pb2 import FEEDBACK_VERDICTS, Problem
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.record import note
from dicast_catalog.problems import (
    access,
    exchange_rules,
    language_rules,
    rules,
    store,
    testset_rules,
    version_rules,
    version_store,
)
from dicast_catalog.problems.staging import Staging
from dicast_catalog.tasks.contract import Feature
from dicast_catalog.tasks.kinds import check_has, check_is_of_kind
from dicast_catalog.verification import recording
from dicast_catalog.verification import store as verifications
from dicast_catalog.verification.rules import outcomes_in


class Packages:
    def __init__(self, database: Database, staging: Staging) -> None:
        self._database = database
        self._staging = staging

    async def CheckPackage(self, stream: AsyncIterator[api.CheckPackageRequest], caller: Caller) -> api.PackageReport:
        rules.check_may_create(caller)
        report = await self._staging.package(stream)
        if not report.errors:
            report.import_id = secrets.token_hex(16)
            await version_store.stage_package(self._database, caller, report)
        return report

    async def ImportPackage(self, request: api.ImportPackageRequest, caller: Caller) -> Problem:
        if request.revision:
            return await self._replace_draft(request, caller)
        return await self._create_problem(request, caller)

    async def _replace_draft(self, request: api.ImportPackageRequest, caller: Caller) -> Problem:
        async with access.editing(self._database, caller, request.slug, request.revision, source="a package") as edit:
            check_has(edit.problem, Feature.TESTS)
            report = await take_staged(edit.sql, request.import_id, caller)
            check_is_of_kind(edit.problem, report.kind)
            imported = report.version
            await check_languages(edit.sql, imported, edit.draft.languages)
            testset_rules.keep_ids(edit.draft.tests, imported.tests)
            edit.draft.CopyFrom(imported)
        stored = await access.as_editor(self._database, caller, request.slug)
        return stored.problem

    async def _create_problem(self, request: api.ImportPackageRequest, caller: Caller) -> Problem:
        problem = Problem(slug=request.slug, feedback=FEEDBACK_VERDICTS)
        rules.check_new(problem, caller)
        async with self._database.transaction() as sql:
            report = await take_staged(sql, request.import_id, caller)
            problem.kind = report.kind
            draft = report.version
            await check_languages(sql, draft, [])
            problem_id = await store.insert(sql, caller, problem, request_id=None)
            if problem_id is None:
                message = f"A problem {quoted(request.slug)} exists already: choose another slug, or replace its draft."
                raise AlreadyExists(message, "slug", reason=Reason.PROBLEM_EXISTS)
            last_test_id = testset_rules.settle(draft, 0)
            draft.number = 1
            draft.draft = True
            await version_store.save(sql, problem_id, draft)
            stored = await access.as_editor(sql, caller, request.slug)
            stored.last_test_id = last_test_id
            await store.save(sql, stored)
            await note(sql, caller, "Created the problem from a package.", problem_id=problem_id)
        return stored.problem

    async def ExportPackage(self, request: api.ExportPackageRequest, caller: Caller) -> AsyncIterator[File]:
        stored = await access.as_editor(self._database, caller, request.problem)
        check_has(stored.problem, Feature.PACKAGE)
        version = (await access.version_of(self._database, stored, request.version)).version
        outcomes = []
        if version.number == version_rules.version_number(stored.problem, "latest"):  # only its runs are kept
            outcomes = outcomes_in(await verifications.latest(self._database, stored.id, version, set()))
        if version.draft:
            await recording.add_from_verification(self._database, stored.id, version)
        pieces = self._staging.pack_package(stored.problem, version, outcomes)
        async for piece in uploads.named(f"{request.problem}.zip", pieces):
            yield piece


async def check_languages(sql: Sql, imported: Version, current: Sequence[str]) -> None:
    known = await version_store.known_languages(sql)
    language_rules.check_copied(imported.languages, current, known, "Set `languages` in the package's problem.yaml.")


async def take_staged(sql: Sql, import_id: str, caller: Caller) -> api.PackageReport:
    if found := await version_store.take_package(sql, import_id, caller):
        exchange_rules.forget_recordings(found.version)
        return found
    raise NotFound(
        "This import was done already, is over an hour old, or is not yours. Check the package again.", "import_id"
    )
