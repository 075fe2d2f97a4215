"""Blobs in an S3 bucket, each under its SHA-256."""

import asyncio
import contextlib
import hashlib
import io
import re
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, BinaryIO, cast

import urllib3
from minio.commonconfig import CopySource

from dicast.errors import Corrupt, Invalid, NotFound
from dicast.limits import MB
from dicast.uploads import PIECE_BYTES
from dicast.v1.files_pb2 import Digest
from dicast_rules.digests import digest_of
from dicast_server.lifecycle import all_or_first_error, patiently
from dicast_testfiles.s3 import Connections, Misconfigured, bucket_name, s3_client, translated_errors

BLOBS = "blobs/"
ASIDE = "aside/"
OWNER = "installation"
PROBE = "probe"
CONNECTIONS = 16
# An import keeps many writes on their way, unless someone is waiting for reads, which would queue behind them in S3.
BULK_CONNECTIONS = 48
BULK_BESIDE_READS = 4
READS_COUNT_FOR_SECONDS = 1
BULK_BYTES = 12 * MB
PART_BYTES = 8 * MB


class Bucket:
    def __init__(self) -> None:
        self._http = Connections(CONNECTIONS + BULK_CONNECTIONS)
        self._s3 = s3_client(self._http)
        self._name = bucket_name()
        self._threads = ThreadPoolExecutor(CONNECTIONS, "s3")  # the SDK blocks
        # Apart from those, so that reads do not queue behind imports.
        self._bulk_threads = ThreadPoolExecutor(BULK_CONNECTIONS, "s3-bulk")
        self.last_wanted = 0.0
        """When a person or a judge node last asked for a blob."""

    async def wait_until_usable(self) -> None:
        """Waits for a server that is starting, but not for a wrong setting, which waiting would not mend."""

        async def attempt() -> None:
            try:
                await self.check()
            except Misconfigured as error:
                raise Invalid(str(error)) from None

        await patiently(attempt)

    async def check(self) -> None:
        """Reads a small object as blobs are read, whole and in part. The first check of a bucket writes it."""

        def read_probe() -> None:
            for length in (0, 1):
                with self._s3.get_object(self._name, PROBE, length=length) as response:
                    response.read()

        try:
            await self.call(read_probe)
        except NotFound:
            await self.call(self._s3.put_object, self._name, PROBE, io.BytesIO(b"ready"), len(b"ready"))
            await self.call(read_probe)

    async def write(self, digest: Digest, content: bytes) -> None:
        await self.call(self._put, digest, content)

    async def discard(self, digest: Digest) -> None:
        with contextlib.suppress(NotFound):
            await self.call(self._s3.remove_object, self._name, key(digest))

    def write_large(self, digest: Digest, file: IO[bytes]) -> None:
        """Stores a file in parts, of which only one is in memory at a time. It blocks, so call it in a thread."""
        file.seek(0)
        with translated_errors():
            self._s3.put_object(
                self._name, key(digest), cast(BinaryIO, file), digest.size, part_size=PART_BYTES, num_parallel_uploads=1
            )

    @contextlib.contextmanager
    def bulk_writer(self) -> Iterator[Callable[[bytes], Digest]]:
        """Gives a thread a function that starts storing a blob, and blocks while too many writes are pending."""
        pending_writes: deque[tuple[Future[None], int]] = deque()
        seen: set[str] = set()

        def keep(content: bytes) -> Digest:
            digest = digest_of(content)
            if digest.hash not in seen:
                seen.add(digest.hash)
                pending_writes.append((self._bulk_threads.submit(self._put, digest, content), len(content)))
                in_demand = time.monotonic() - self.last_wanted < READS_COUNT_FOR_SECONDS
                most = BULK_BESIDE_READS if in_demand else BULK_CONNECTIONS
                while len(pending_writes) > most or sum(size for _, size in pending_writes) > BULK_BYTES:
                    oldest, _ = pending_writes.popleft()
                    oldest.result()
            return digest

        with translated_errors():
            yield keep
            for write, _ in pending_writes:
                write.result()

    async def stream(self, digest: Digest, limit: int = 0) -> AsyncIterator[bytes]:
        """Yields a blob, and then raises if it is damaged. With a limit below its size, that cannot be known."""
        length = limit if limit < digest.size else 0

        def find() -> urllib3.BaseHTTPResponse:
            for folder in (BLOBS, ASIDE):  # and BLOBS again, in case the collector has just moved it back
                with contextlib.suppress(NotFound), translated_errors():
                    return self._s3.get_object(self._name, key(digest, folder), length=length)
            return self._s3.get_object(self._name, key(digest), length=length)

        response = await self.call(find)
        content_hash = hashlib.sha256()
        try:
            while not response.closed and (piece := await self.call(response.read, PIECE_BYTES)):
                content_hash.update(piece)
                yield piece
        finally:
            response.close()
            response.release_conn()
        if not length and content_hash.hexdigest() != digest.hash:
            raise Corrupt("A stored file is damaged in S3. Tell the administrator.")

    async def read(self, digest: Digest) -> bytes:
        return b"".join([piece async for piece in self.stream(digest)])

    async def read_all(self, digests: Iterable[Digest]) -> list[bytes]:
        return await all_or_first_error(map(self.read, digests))

    def listing(self, folder: str) -> Iterator[tuple[str, float]]:
        """Yields each blob's hash, and when it was last written. This and the next four methods block."""
        for each in self._s3.list_objects(self._name, folder):
            if each.object_name and each.last_modified:
                yield each.object_name.removeprefix(folder), each.last_modified.timestamp()

    def move(self, name: str, source: str, target: str) -> None:
        self._s3.copy_object(self._name, target + name, CopySource(self._name, source + name))
        self.remove(name, source)

    def remove(self, name: str, folder: str) -> None:
        self._s3.remove_object(self._name, folder + name)

    def owner(self) -> str:
        """Returns the id of the database that names these blobs, if one has said so."""
        with contextlib.suppress(NotFound), translated_errors():
            return self._s3.get_object(self._name, OWNER).data.decode()
        return ""

    def claim(self, installation: str) -> None:
        self._s3.put_object(self._name, OWNER, io.BytesIO(installation.encode()), len(installation))

    def _put(self, digest: Digest, content: bytes) -> None:
        part_size = max(len(content), 5 * MB)  # one request, whatever the size
        self._s3.put_object(self._name, key(digest), io.BytesIO(content), len(content), part_size=part_size)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        self._bulk_threads.shutdown(cancel_futures=True)
        self._http.clear()

    async def call[**Arguments, Result](
        self, function: Callable[Arguments, Result], *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Result:
        with translated_errors():
            return await asyncio.wrap_future(self._threads.submit(function, *arguments, **keywords))


def key(digest: Digest, folder: str = BLOBS) -> str:
    if not re.fullmatch("[0-9a-f]{64}", digest.hash):
        raise Invalid("A digest is 64 lower-case hexadecimal digits.", "digest")
    return folder + digest.hash
