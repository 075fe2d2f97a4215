"""The client of testfiles' blobs, for the catalog and the judge nodes."""

import io
from collections.abc import AsyncIterable, Iterable, Sequence

from dicast import uploads
from dicast.connection import Connection
from dicast.errors import Corrupt
from dicast.internal.v1.testfiles_pb2 import ReadBlobRequest, RemoveBlobsRequest, WriteBlobRequest
from dicast.internal.v1.testfiles_pb2_grpc import BlobServiceStub
from dicast.limits import PREVIEW_BYTES
from dicast.settings import secret_setting
from dicast.tls import service_address
from dicast.v1.files_pb2 import Digest, File
from dicast_rules.digests import digest_of
from dicast_rules.previews import preview
from dicast_server.lifecycle import all_or_first_error

WRITES_AT_ONCE = 4


def connect_to_testfiles(secret_name: str) -> Connection:
    unreachable = "The file service (testfiles) is not answering. Try again in a moment."
    return Connection(service_address("TESTFILES", "127.0.0.1:8082"), secret_setting(secret_name), unreachable)


class Blobs:
    def __init__(self, testfiles: Connection) -> None:
        self._stub = testfiles.stub(BlobServiceStub)

    async def read(self, digest: Digest) -> bytes:
        content = b"".join([piece.content async for piece in self.stream(digest)])
        if digest_of(content) != digest:
            raise Corrupt("A stored file was damaged on its way from testfiles.")
        return content

    def stream(self, digest: Digest, limit: int = 0) -> AsyncIterable[File]:
        """Testfiles verifies a whole blob, and ends the stream with an error if it is damaged."""
        return self._stub.ReadBlob(ReadBlobRequest(digest=digest, limit=limit))

    async def preview(self, digest: Digest, limit: int = PREVIEW_BYTES) -> str:
        # One byte more tells `preview` that a character at the end may be cut.
        return preview(b"".join([piece.content async for piece in self.stream(digest, limit + 1)]), limit)

    async def remove(self, digests: Sequence[Digest]) -> None:
        """Removes blobs at once. Each must include a job's token, so that nothing else can have the same bytes."""
        if digests:
            await self._stub.RemoveBlobs(RemoveBlobsRequest(digests=digests))

    async def write_all(self, contents: Iterable[bytes]) -> None:
        """Writes a few at a time, since others' reads would wait behind them all."""
        waiting = iter(contents)

        async def write_some() -> None:
            for content in waiting:
                await self.write(content)

        await all_or_first_error(write_some() for _ in range(WRITES_AT_ONCE))

    async def write(self, content: bytes) -> Digest:
        request = WriteBlobRequest(digest=digest_of(content))
        return await self._stub.WriteBlob(uploads.split(request, {"blob": io.BytesIO(content)}))
