"""The part of StagingService that is about whole problems."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

from dicast import uploads
from dicast.internal.v1.testfiles_pb2 import PackPackageRequest, StagePackageRequest
from dicast.limits import MAX_PACKAGE_BYTES
from dicast.v1.files_pb2 import Digest, File
from dicast.v1.package_pb2 import PackageReport
from dicast_rules import zips
from dicast_rules.zipping import Packer
from dicast_testfiles.bucket import Bucket
from dicast_testfiles.packages.reading import read_package
from dicast_testfiles.packages.writing import package_files

UPLOADS_AT_ONCE = 2


class Packages:
    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket
        # A package goes to disk, and then one file of one package is in memory at a time.
        self._uploading = asyncio.Semaphore(UPLOADS_AT_ONCE)
        self._in_memory = asyncio.Lock()

    async def StagePackage(self, stream: AsyncIterator[StagePackageRequest], _: str) -> PackageReport:
        def read(path: str) -> PackageReport:
            with self._bucket.bulk_writer() as keep:
                return read_package(Path(path), keep, self._bucket.write_large)

        request = await uploads.first(stream)
        async with self._uploading, uploads.spooled(request, stream, MAX_PACKAGE_BYTES) as file, self._in_memory:
            return await asyncio.to_thread(read, f"/proc/self/fd/{file.fileno()}")

    async def PackPackage(self, request: PackPackageRequest, _: str) -> AsyncIterator[File]:
        loop = asyncio.get_running_loop()
        packer = Packer()

        def read_all(digests: list[Digest]) -> list[bytes]:
            return asyncio.run_coroutine_threadsafe(self._bucket.read_all(digests), loop).result()

        def pack_some() -> bytes:
            parts = []
            size = 0
            while size < uploads.PIECE_BYTES and (file := next(files, None)):
                path, content = file
                parts.append(zips.packed(packer, path, content))
                size += len(content) + len(parts[-1])
            return b"".join(parts)

        files = await asyncio.to_thread(
            package_files, request.slug, request.version, read_all, request.outcomes, request.kind
        )
        while True:
            async with self._in_memory:
                part = await asyncio.to_thread(pack_some)
            for piece in uploads.download("", part or packer.finish()):
                yield piece
            if not part:
                return
