"""TestService."""

import contextlib
from collections.abc import AsyncIterator
from typing import Protocol

from dicast import uploads
from dicast.errors import Conflict, Invalid
from dicast.limits import PREVIEW_BYTES
from dicast.v1 import test_pb2 as api
from dicast.v1.files_pb2 import Digest, File
from dicast.v1.test_pb2 import Test, TestList, TestPreview, TestText
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.requests import checked_request_id
from dicast_catalog.problems import access, exchange_rules, testset_rules, version_store
from dicast_catalog.problems.access import Edit
from dicast_catalog.problems.rules import StoredProblem, check_editor
from dicast_catalog.problems.staging import Staging
from dicast_catalog.tasks.contract import Feature
from dicast_catalog.tasks.kinds import check_has
from dicast_catalog.verification import recording
from dicast_rules.exchanges import shown_exchange
from dicast_rules.testsets import new_test
from dicast_server.blobs import Blobs
from dicast_server.lifecycle import all_or_first_error


class Reading(Protocol):
    problem: str
    test: int
    version: str


class Change(Protocol):
    problem: str
    revision: int


class Tests:
    def __init__(self, database: Database, blobs: Blobs, staging: Staging, max_tests: int) -> None:
        self._database = database
        self._blobs = blobs
        self._staging = staging
        self._max_tests = max_tests

    async def ListTests(self, request: api.ListTestsRequest, caller: Caller) -> TestList:
        stored = await access.as_reader(self._database, caller, request.problem)
        version = (await access.version_of(self._database, stored, request.version)).version
        return testset_rules.listing(stored.problem, version)

    async def PreviewTest(self, request: api.PreviewTestRequest, caller: Caller) -> TestPreview:
        stored, version, test = await self._visible(request, caller)
        problem = stored.problem
        preview = TestPreview(test=test, interactive=version.interactive)
        if version.interactive and test.sample:
            if version.draft:
                await recording.add_from_verification(self._database, stored.id, version)
            preview.exchange = shown_exchange(version.samples[test.number - 1])
        if exchange_rules.may_read_files(problem, version):
            texts = await all_or_first_error(self._text(file, PREVIEW_BYTES) for file in (test.input, test.output))
            preview.input.CopyFrom(texts[0])
            preview.output.CopyFrom(texts[1])
        testset_rules.hide_from_non_editors(problem, [preview.test])
        return preview

    async def ShowTestFile(self, request: api.ShowTestFileRequest, caller: Caller) -> TestText:
        file = testset_rules.file_of(await self._readable(request, caller), request.file)
        testset_rules.check_showable(file)
        return await self._text(file, file.size)

    async def DownloadTestFile(self, request: api.DownloadTestFileRequest, caller: Caller) -> AsyncIterator[File]:
        test = await self._readable(request, caller)
        pieces = self._blobs.stream(testset_rules.file_of(test, request.file))
        suffix = "in" if request.file == "input" else "out"
        async for piece in uploads.named(f"{test.number}.{suffix}", pieces):
            yield piece

    async def CreateTest(self, stream: AsyncIterator[api.CreateTestRequest], caller: Caller) -> TestList:
        request = await uploads.first(stream)
        stored = await access.as_editor(self._database, caller, request.problem)
        request_id = checked_request_id(request.request_id)
        if not await version_store.has_request(self._database, stored.id, caller, request_id):
            try:
                return await self._create(request, stream, caller, request_id)
            except Conflict:  # perhaps with this very request, sent twice at once
                if not await version_store.has_request(self._database, stored.id, caller, request_id):
                    raise
        return await self.ListTests(api.ListTestsRequest(problem=request.problem), caller)

    async def _create(
        self,
        request: api.CreateTestRequest,
        rest: AsyncIterator[api.CreateTestRequest],
        caller: Caller,
        request_id: str | None,
    ) -> TestList:
        stored = await access.before_change(self._database, caller, request.problem, request.revision)
        check_has(stored.problem, Feature.TESTS)
        testset_rules.check_settings(request.settings)
        for side in ("input", "output"):
            if not request.HasField(side):
                raise Invalid(f"A test needs an `{side}`, though it may be empty.", side)
        files = await self._staging.test_files(request, rest)
        async with self._editing(request, caller) as edit:
            edit.draft.tests.append(new_test(files["input"], files["output"], request.settings))
            if request_id:
                await version_store.note_request(edit.sql, edit.problem_id, caller, request_id)
        return testset_rules.listing(edit.problem, edit.draft)

    async def UpdateTest(self, stream: AsyncIterator[api.UpdateTestRequest], caller: Caller) -> TestList:
        request = await uploads.first(stream)
        stored = await access.before_change(self._database, caller, request.problem, request.revision)
        check_has(stored.problem, Feature.TESTS)
        testset_rules.check_changes(request.changes)
        files = await self._staging.test_files(request, stream)
        async with self._editing(request, caller) as edit:
            [test] = testset_rules.tests_with_ids(edit.draft, [request.test], "test")
            for side, digest in files.items():
                testset_rules.check_hidden(test, "change")
                testset_rules.file_of(test, side).CopyFrom(digest)
            testset_rules.apply_changes(test, request.changes)
        return testset_rules.listing(edit.problem, edit.draft)

    async def MoveTest(self, request: api.MoveTestRequest, caller: Caller) -> TestList:
        async with self._editing(request, caller) as edit:
            [test] = testset_rules.tests_with_ids(edit.draft, [request.test], "test")
            testset_rules.move(edit.draft, test, request.offset)
        return testset_rules.listing(edit.problem, edit.draft)

    async def BatchUpdateTests(self, request: api.BatchUpdateTestsRequest, caller: Caller) -> TestList:
        async with self._editing(request, caller) as edit:
            testset_rules.check_changes(request.changes)
            for test in testset_rules.tests_with_ids(edit.draft, request.tests, "tests"):
                testset_rules.apply_changes(test, request.changes)
        return testset_rules.listing(edit.problem, edit.draft)

    async def BatchDeleteTests(self, request: api.BatchDeleteTestsRequest, caller: Caller) -> TestList:
        async with self._editing(request, caller) as edit:
            testset_rules.delete(edit.draft, testset_rules.tests_with_ids(edit.draft, request.tests, "tests"))
        return testset_rules.listing(edit.problem, edit.draft)

    def _editing(self, request: Change, caller: Caller) -> contextlib.AbstractAsyncContextManager[Edit]:
        return access.editing(self._database, caller, request.problem, request.revision, self._max_tests)

    async def _readable(self, request: Reading, caller: Caller) -> Test:
        """Returns the test, if the caller may read its files."""
        stored, version, test = await self._visible(request, caller)
        exchange_rules.check_may_read_files(stored.problem, version)
        return test

    async def _visible(self, request: Reading, caller: Caller) -> tuple[StoredProblem, Version, Test]:
        stored = await access.as_reader(self._database, caller, request.problem)
        version = (await access.version_of(self._database, stored, request.version)).version
        check_has(stored.problem, Feature.TESTS)
        [test] = testset_rules.tests_with_ids(version, [request.test], "test")
        if not test.sample:
            check_editor(stored.problem)
        return stored, version, test

    async def _text(self, file: Digest, limit: int) -> TestText:
        return testset_rules.as_text(file, await self._blobs.preview(file, limit), limit)
