"""Passes teachers' uploads on to testfiles, a few at a time."""

import asyncio
import io
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Sequence

from dicast import uploads
from dicast.connection import Connection
from dicast.errors import Invalid
from dicast.internal.v1 import testfiles_pb2 as internal
from dicast.internal.v1.testfiles_pb2 import SizeLimits, UnpackArchiveRequest
from dicast.internal.v1.testfiles_pb2_grpc import StagingServiceStub
from dicast.limits import KB, MAX_PACKAGE_BYTES
from dicast.v1.archive_pb2 import ArchiveReport, CheckArchiveRequest
from dicast.v1.files_pb2 import Digest, File
from dicast.v1.material_pb2 import UploadAttachmentRequest
from dicast.v1.package_pb2 import CheckPackageRequest, PackageReport
from dicast.v1.problem_pb2 import Problem
from dicast.v1.test_pb2 import CreateTestRequest, Test, UpdateTestRequest
from dicast.v1.version_pb2 import Version
from dicast_catalog.problems.turns import UploadTurns
from dicast_rules.digests import digest_of
from dicast_rules.text_fields import checked_line
from dicast_server.blobs import WRITES_AT_ONCE
from dicast_server.lifecycle import all_or_first_error

UPLOADS_AT_ONCE = 3
"""Others wait unread, so memory does not grow with the number of teachers."""


class Staging:
    def __init__(self, testfiles: Connection, limits: SizeLimits) -> None:
        self._stub = testfiles.stub(StagingServiceStub)
        self._limits = limits
        self._turns = UploadTurns(UPLOADS_AT_ONCE, bytes_a_second=100 * KB)
        self._package_turns = UploadTurns(UPLOADS_AT_ONCE, bytes_a_second=500 * KB)

    async def test_files[TestUpload: (CreateTestRequest, UpdateTestRequest)](
        self, request: TestUpload, rest: AsyncIterator[TestUpload]
    ) -> dict[str, Digest]:
        """Stores whichever of `input` and `output` were sent."""

        async def stage(side: str, content: bytes) -> tuple[str, Digest]:
            name = checked_line(getattr(request, side).filename, "filename", 255) or side
            try:
                return side, await self.text(name, content, request.keep_line_endings)
            except Invalid as refusal:
                raise Invalid(str(refusal), side) from None

        if not uploads.files_of(request):
            return {}
        async with self._turns.take(rest) as paced:
            files = await uploads.join(request, paced, self._limits.upload_bytes, "Put larger tests in a ZIP.")
            staged = await all_or_first_error(stage(side, content) for side, content in files.items())
            return dict(staged)

    async def text(self, name: str, content: bytes, keep_line_endings: bool = False) -> Digest:
        head = internal.StageTextRequest(
            file=File(filename=name), keep_line_endings=keep_line_endings, limits=self._limits
        )
        return await self._stub.StageText(uploads.split(head, {"file": io.BytesIO(content)}))

    async def texts(self, files: Iterable[File], keep_line_endings: bool) -> None:
        """Checks and stores test files that came inside a request, a few at a time."""
        waiting = iter(files)

        async def stage_some() -> None:
            for file in waiting:
                await self.text(file.filename, file.content, keep_line_endings)

        await all_or_first_error(stage_some() for _ in range(WRITES_AT_ONCE))

    async def attachment(self, request: UploadAttachmentRequest, rest: AsyncIterator[UploadAttachmentRequest]) -> bytes:
        async with self._turns.take(rest) as paced:
            files = await uploads.join(request, paced, self._limits.upload_bytes)
            return files.get("attachment", b"")

    async def package(self, stream: AsyncIterator[CheckPackageRequest]) -> PackageReport:
        """Returns the report on a package. The upload waits on disk, since it can be far larger than memory allows."""
        request = await uploads.first(stream)
        async with (
            self._package_turns.take(stream) as paced,
            uploads.spooled(request, paced, MAX_PACKAGE_BYTES) as file,
        ):
            return await self._stub.StagePackage(uploads.split(internal.StagePackageRequest(), {"package": file}))

    def pack_package(
        self, problem: Problem, version: Version, outcomes: Sequence[internal.SolutionOutcome]
    ) -> AsyncIterable[File]:
        request = internal.PackPackageRequest(slug=problem.slug, kind=problem.kind, version=version, outcomes=outcomes)
        return self._stub.PackPackage(request)

    async def archive(
        self, request: CheckArchiveRequest, rest: AsyncIterator[CheckArchiveRequest]
    ) -> tuple[ArchiveReport, UnpackArchiveRequest]:
        """Returns the report, and what to give to `unpack` to store the files that it lists."""
        async with self._turns.take(rest) as paced:
            advice = "Split the tests over several ZIPs, and add each after the last."
            files = await uploads.join(request, paced, self._limits.upload_bytes, advice)
            data = files.get("archive", b"")
            digest = await asyncio.to_thread(digest_of, data)
            keep = request.keep_line_endings
            head = internal.StageArchiveRequest(digest=digest, keep_line_endings=keep, limits=self._limits)
            report = await self._stub.StageArchive(uploads.split(head, {"archive": io.BytesIO(data)}))
        return report, UnpackArchiveRequest(archive=digest, keep_line_endings=keep, limits=self._limits)

    async def unpack(self, request: UnpackArchiveRequest) -> ArchiveReport:
        return await self._stub.UnpackArchive(request)

    def pack(self, tests: Sequence[Test]) -> AsyncIterable[File]:
        return self._stub.PackArchive(internal.PackArchiveRequest(tests=tests))
