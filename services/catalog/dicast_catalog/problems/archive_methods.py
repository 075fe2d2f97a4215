"""ArchiveService."""

import secrets
from collections.abc import AsyncIterator

from dicast import uploads
from dicast.errors import Invalid, NotFound, NotReady, quoted
from dicast.v1.archive_pb2 import ArchiveReport, CheckArchiveRequest, ExportTestsRequest, ImportTestsRequest
from dicast.v1.files_pb2 import File
from dicast.v1.test_pb2 import TestList, TestSettings
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database
from dicast_catalog.problems import access, rules, testset_rules, version_store
from dicast_catalog.problems.staging import Staging
from dicast_catalog.problems.version_store import StagedImport
from dicast_catalog.tasks.contract import Feature
from dicast_catalog.tasks.kinds import check_has
from dicast_rules.testsets import tests_in


class Archives:
    def __init__(self, database: Database, staging: Staging, max_tests: int) -> None:
        self._database = database
        self._staging = staging
        self._max_tests = max_tests

    async def CheckArchive(self, stream: AsyncIterator[CheckArchiveRequest], caller: Caller) -> ArchiveReport:
        request = await uploads.first(stream)
        stored = await access.as_editor(self._database, caller, request.problem)
        rules.check_not_archived(stored.problem)
        check_has(stored.problem, Feature.TESTS)
        testset_rules.check_settings(request.settings)
        existing = (await access.version_of(self._database, stored)).version.tests
        report = ArchiveReport()
        try:
            report, unpacking = await self._staging.archive(request, stream)
            imported = tests_in(report, request.settings)
            count = len(testset_rules.after_import(existing, imported, request.replace))
            report.replaced_count = len(existing) + len(imported) - count
            testset_rules.check_count(len(existing), count, self._max_tests)
        except Invalid as refusal:
            report.errors.append(str(refusal))
        report.revision = stored.problem.revision
        if not report.errors:
            report.import_id = secrets.token_hex(16)
            staged = StagedImport(imported, request.replace, unpacking, request.settings)
            await version_store.stage_import(self._database, report.import_id, stored.id, caller, staged)
        return report

    async def ImportTests(self, request: ImportTestsRequest, caller: Caller) -> TestList:
        stored = await access.before_change(self._database, caller, request.problem, request.revision)
        staged = await version_store.find_import(self._database, request.import_id, stored.id, caller)
        if staged is None:
            raise NotFound(
                "This import was done already, is over an hour old, or is not yours. Check the ZIP again.", "import_id"
            )
        unpacked = tests_in(await self._staging.unpack(staged.unpacking), TestSettings())
        if [(test.input, test.output) for test in unpacked] != [(test.input, test.output) for test in staged.tests]:
            raise NotReady("dicast was upgraded since the check, and now reads this ZIP differently. Check it again.")
        async with access.editing(
            self._database, caller, request.problem, request.revision, self._max_tests, source="a ZIP of tests"
        ) as edit:
            await version_store.delete_import(edit.sql, request.import_id)
            imported = staged.tests
            if staged.replace:
                imported = testset_rules.replacing_hidden(edit.draft.tests, imported, staged.settings)
            testset_rules.set_tests(edit.draft, testset_rules.after_import(edit.draft.tests, imported, staged.replace))
        return testset_rules.listing(edit.problem, edit.draft)

    async def ExportTests(self, request: ExportTestsRequest, caller: Caller) -> AsyncIterator[File]:
        stored = await access.as_editor(self._database, caller, request.problem)
        check_has(stored.problem, Feature.TESTS)
        version = (await access.version_of(self._database, stored, request.version)).version
        hidden = [test for test in version.tests if not test.sample]
        if not hidden:
            raise NotReady(f"{quoted(request.problem)} has no hidden tests to download.")
        async for piece in uploads.named(f"{request.problem}-tests.zip", self._staging.pack(hidden)):
            yield piece
