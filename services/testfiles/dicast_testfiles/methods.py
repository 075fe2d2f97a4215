"""BlobService and StagingService."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator

from google.protobuf.empty_pb2 import Empty

from dicast import uploads
from dicast.errors import Corrupt, Invalid, NotFound
from dicast.internal.v1 import testfiles_pb2 as requests
from dicast.v1.archive_pb2 import ArchiveReport
from dicast.v1.files_pb2 import Digest, File
from dicast_rules import zips
from dicast_rules.digests import batches, digest_of
from dicast_rules.zipping import Packer
from dicast_rules.zips import Entry
from dicast_server.lifecycle import first_error
from dicast_testfiles.bucket import Bucket
from dicast_testfiles.checking import check_archive, inspect
from dicast_testfiles.collecting import collect
from dicast_testfiles.package_methods import Packages

log = logging.getLogger(__name__)


class Blobs:
    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket

    async def ReadBlob(self, request: requests.ReadBlobRequest, _: str) -> AsyncIterator[File]:
        self._bucket.last_wanted = time.monotonic()
        try:
            async for piece in self._bucket.stream(request.digest, request.limit):
                yield File(content=piece)
        except (NotFound, Corrupt) as error:
            log.error("The blob %s: %s", request.digest.hash, error)
            raise

    async def WriteBlob(self, stream: AsyncIterator[requests.WriteBlobRequest], _: str) -> Digest:
        request = await uploads.first(stream)
        content = (await uploads.join(request, stream, request.digest.size)).get("blob", b"")
        await store_verified(self._bucket, request.digest, content)
        return request.digest

    async def RemoveBlobs(self, request: requests.RemoveBlobsRequest, _: str) -> Empty:
        for digest in request.digests:
            await self._bucket.discard(digest)
        return Empty()


class Staging(Packages):
    def __init__(self, bucket: Bucket) -> None:
        super().__init__(bucket)
        # Others wait their turn unread, so memory does not grow with the number of teachers.
        self._checking = asyncio.Lock()
        self._unpacking = asyncio.Lock()
        self._packing = asyncio.Semaphore(4)

    async def StageText(self, stream: AsyncIterator[requests.StageTextRequest], _: str) -> Digest:
        request = await uploads.first(stream)
        content = (await uploads.join(request, stream, request.limits.upload_bytes)).get("file", b"")

        def stage() -> Digest:
            with self._bucket.bulk_writer() as keep:
                entry = Entry(request.file.filename, len(content), lambda: content)
                file = inspect(entry, request.keep_line_endings, request.limits, keep)
            if file.error:
                raise Invalid(file.error)
            return Digest(hash=file.hash, size=file.size)

        return await asyncio.to_thread(stage)

    async def StageArchive(self, stream: AsyncIterator[requests.StageArchiveRequest], _: str) -> ArchiveReport:
        request = await uploads.first(stream)
        async with self._checking:
            data = (await uploads.join(request, stream, request.limits.upload_bytes)).get("archive", b"")
            # Storing takes as long as checking, so they go side by side. A ZIP that is refused is just never named.
            with first_error():
                async with asyncio.TaskGroup() as tasks:
                    storing = tasks.create_task(store_verified(self._bucket, request.digest, data))
                    report = await asyncio.to_thread(
                        check_archive, data, request.keep_line_endings, request.limits, digest_of
                    )
                    if report.errors:
                        storing.cancel()
        return report

    async def UnpackArchive(self, request: requests.UnpackArchiveRequest, _: str) -> ArchiveReport:
        def unpack(data: bytes) -> ArchiveReport:
            with self._bucket.bulk_writer() as keep:
                return check_archive(data, request.keep_line_endings, request.limits, keep)

        async with self._unpacking:
            return await asyncio.to_thread(unpack, await self._bucket.read(request.archive))

    async def PackArchive(self, request: requests.PackArchiveRequest, _: str) -> AsyncIterator[File]:
        width = len(str(max((test.number for test in request.tests), default=0)))
        files = [
            (f"{test.number:0{width}}.{suffix}", digest)
            for test in request.tests
            for suffix, digest in (("in", test.input), ("out", test.output))
        ]
        packer = Packer()
        names = (name for name, _ in files)
        for batch in batches(digest for _, digest in files):
            async with self._packing:
                contents = await self._bucket.read_all(batch)
                packed = [await asyncio.to_thread(zips.packed, packer, next(names), contents.pop(0)) for _ in batch]
            for piece in uploads.download("", b"".join(packed)):
                yield piece
        for piece in uploads.download("", packer.finish()):
            yield piece

    async def CollectBlobs(
        self, stream: AsyncIterator[requests.CollectBlobsRequest], _: str
    ) -> requests.CollectBlobsResponse:
        head = await uploads.first(stream)
        in_use = set[str]()
        async for request in stream:
            in_use.update(request.in_use)
            if request.last:
                return await self._bucket.call(collect, self._bucket, head.installation, in_use, head.grace_seconds)
        raise Invalid("The list of blobs in use was cut short, so nothing was removed.")


async def store_verified(bucket: Bucket, digest: Digest, content: bytes) -> None:
    if await asyncio.to_thread(digest_of, content) != digest:
        raise Corrupt("The blob does not match its digest, and was not stored.")
    await bucket.write(digest, content)
