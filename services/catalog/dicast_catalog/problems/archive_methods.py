"""ArchiveService."""

import asyncio
import io
import secrets
from collections.abc import AsyncIterator

from dicast import uploads
from dicast.connection import Connection
from dicast.errors import Invalid, NotFound
from dicast.internal.v1.testfiles_pb2 import SizeLimits, StageArchiveRequest
from dicast.internal.v1.testfiles_pb2_grpc import StagingServiceStub
from dicast.testsets import tests_in
from dicast.v1.archive_pb2 import ArchiveReport, CheckArchiveRequest, ImportTestsRequest
from dicast.v1.test_pb2 import TestList
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.database import Database
from dicast_catalog.problems import access, store, testset_rules

UPLOADS_AT_ONCE = 4
"""Others wait unread, so memory does not grow with the number of teachers."""


class Archives:
    def __init__(self, database: Database, testfiles: Connection, limits: SizeLimits) -> None:
        self._database, self._limits = database, limits
        self._staging = testfiles.stub(StagingServiceStub)
        self._turns = asyncio.Semaphore(UPLOADS_AT_ONCE)

    async def CheckArchive(self, requests: AsyncIterator[CheckArchiveRequest], caller: Caller) -> ArchiveReport:
        request = await uploads.first(requests)
        stored = await access.as_editor(self._database, caller, request.problem)
        testset_rules.check_takes_tests(stored.problem)
        testset_rules.check_settings(request.settings)
        existing = (await access.version_of(self._database, stored)).version.tests
        report = ArchiveReport()
        try:
            report = await self._stage(request, requests)
            imported = tests_in(report, request.settings)
            count = len(testset_rules.after_import(existing, imported, request.replace))
            report.replaced_count = len(existing) + len(imported) - count
            testset_rules.check_count(len(existing), count, self._limits.tests)
        except Invalid as refusal:
            report.errors.append(str(refusal))
        report.revision = stored.problem.revision
        if not report.errors:
            report.import_id = secrets.token_hex(16)
            await store.stage_import(self._database, report.import_id, stored.id, caller, request.replace, imported)
        return report

    async def _stage(self, request: CheckArchiveRequest, rest: AsyncIterator[CheckArchiveRequest]) -> ArchiveReport:
        async with self._turns:
            advice = "Split the tests over several ZIPs, and add each after the last."
            files = await uploads.join(request, rest, self._limits.upload_bytes, advice)
            staging = StageArchiveRequest(keep_line_endings=request.keep_line_endings, limits=self._limits)
            archive = io.BytesIO(files.get("archive", b""))
            return await self._staging.StageArchive(uploads.split(staging, {"archive": archive}))

    async def ImportTests(self, request: ImportTestsRequest, caller: Caller) -> TestList:
        async with access.editing(
            self._database, caller, request.problem, request.revision, self._limits.tests
        ) as edit:
            if not (staged := await store.take_import(edit.sql, request.import_id, edit.problem_id, caller)):
                message = "This import was done already, is over an hour old, or is not yours. Check the ZIP again."
                raise NotFound(message, "import_id")
            testset_rules.set_tests(edit.draft, testset_rules.after_import(edit.draft.tests, *staged))
        return testset_rules.listing(edit.problem, edit.draft)
