from collections.abc import Iterable
from typing import Literal

from dicast.client.calling import Calling, given, new_request_id, save, upload
from dicast.errors import Invalid
from dicast.localfiles import FileLike, Target
from dicast.v1 import archive_pb2 as archives
from dicast.v1 import test_pb2 as tests
from dicast.v1.archive_pb2 import ArchiveReport
from dicast.v1.archive_pb2_grpc import ArchiveServiceStub
from dicast.v1.test_pb2 import TestChanges, TestList, TestPreview, TestSettings, TestText
from dicast.v1.test_pb2_grpc import TestServiceStub

Side = Literal["input", "output"]


class TestCalls(Calling):
    """Tests are named by their `id`. A file is a path, or its content as bytes."""

    async def list_tests(self, problem: str, *, version: str | int = "") -> TestList:
        request = tests.ListTestsRequest(problem=problem, version=str(version))
        return await self._repeatable(self._stub(TestServiceStub).ListTests, request)

    async def preview_test(self, problem: str, test: int, *, version: str | int = "") -> TestPreview:
        request = tests.PreviewTestRequest(problem=problem, test=test, version=str(version))
        return await self._repeatable(self._stub(TestServiceStub).PreviewTest, request)

    async def show_test_file(self, problem: str, test: int, file: Side, *, version: str | int = "") -> TestText:
        request = tests.ShowTestFileRequest(problem=problem, test=test, file=file, version=str(version))
        return await self._repeatable(self._stub(TestServiceStub).ShowTestFile, request)

    async def download_test_file(
        self, problem: str, test: int, file: Side, to: Target, *, version: str | int = ""
    ) -> None:
        request = tests.DownloadTestFileRequest(problem=problem, test=test, file=file, version=str(version))
        await save(self._stub(TestServiceStub).DownloadTestFile(request), to)

    async def add_test(
        self,
        problem: str,
        test_input: FileLike,
        output: FileLike,
        *,
        revision: int,
        settings: TestSettings | None = None,
        keep_line_endings: bool = False,
    ) -> TestList:
        request = tests.CreateTestRequest(
            problem=problem,
            revision=revision,
            settings=settings,
            keep_line_endings=keep_line_endings,
            request_id=new_request_id(),
        )
        return await upload(self._stub(TestServiceStub).CreateTest, request, input=test_input, output=output)

    async def update_test(
        self,
        problem: str,
        test: int,
        *,
        revision: int,
        test_input: FileLike | None = None,
        output: FileLike | None = None,
        changes: TestChanges | None = None,
        keep_line_endings: bool = False,
    ) -> TestList:
        """A file that is not given is kept."""
        request = tests.UpdateTestRequest(
            problem=problem, revision=revision, test=test, changes=changes, keep_line_endings=keep_line_endings
        )
        return await upload(
            self._stub(TestServiceStub).UpdateTest, request, **given(input=test_input, output=output)[0]
        )

    async def move_test(self, problem: str, test: int, offset: int, *, revision: int) -> TestList:
        request = tests.MoveTestRequest(problem=problem, revision=revision, test=test, offset=offset)
        return await self._stub(TestServiceStub).MoveTest(request)

    async def update_tests(self, problem: str, ids: Iterable[int], changes: TestChanges, *, revision: int) -> TestList:
        request = tests.BatchUpdateTestsRequest(problem=problem, revision=revision, tests=ids, changes=changes)
        return await self._stub(TestServiceStub).BatchUpdateTests(request)

    async def delete_tests(self, problem: str, ids: Iterable[int], *, revision: int) -> TestList:
        request = tests.BatchDeleteTestsRequest(problem=problem, revision=revision, tests=ids)
        return await self._stub(TestServiceStub).BatchDeleteTests(request)

    async def check_archive(
        self,
        problem: str,
        archive: FileLike,
        *,
        replace: bool = False,
        keep_line_endings: bool = False,
        settings: TestSettings | None = None,
    ) -> ArchiveReport:
        request = archives.CheckArchiveRequest(
            problem=problem, replace=replace, keep_line_endings=keep_line_endings, settings=settings
        )
        return await upload(self._stub(ArchiveServiceStub).CheckArchive, request, archive=archive)

    async def import_tests(self, problem: str, report: ArchiveReport) -> TestList:
        """Imports what `check_archive` reported, unless it found errors or the problem has changed since."""
        if report.errors:
            raise Invalid(" ".join(report.errors), "archive")
        request = archives.ImportTestsRequest(problem=problem, import_id=report.import_id, revision=report.revision)
        return await self._stub(ArchiveServiceStub).ImportTests(request)

    async def export_tests(self, problem: str, to: Target, *, version: str | int = "") -> None:
        request = archives.ExportTestsRequest(problem=problem, version=str(version))
        await save(self._stub(ArchiveServiceStub).ExportTests(request), to)
