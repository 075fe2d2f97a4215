"""Finds the blobs that the record names. Testfiles removes the others, after a grace period."""

from collections.abc import Iterator

import asyncpg
from google.protobuf.message import Message

from dicast.connection import Connection
from dicast.internal.v1.job_pb2 import Job
from dicast.internal.v1.testfiles_pb2 import CollectBlobsRequest, CollectBlobsResponse, UnpackArchiveRequest
from dicast.internal.v1.testfiles_pb2_grpc import StagingServiceStub
from dicast.v1.files_pb2 import Digest
from dicast.v1.version_pb2 import Version
from dicast_catalog.platform.connecting import RawConnection
from dicast_catalog.platform.database import Database

GRACE_SECONDS = 24 * 3600
HASHES_A_MESSAGE = 10_000
NAMING_BLOBS: dict[str, type[Message]] = {
    "SELECT content FROM versions": Version,
    "SELECT manifest FROM versions WHERE manifest IS NOT NULL": Digest,
    "SELECT unpacking FROM imports": UnpackArchiveRequest,
    "SELECT content FROM packages": Version,
    "SELECT content FROM jobs": Job,
    "SELECT request_blob FROM executions WHERE request_blob IS NOT NULL AND (expires_at > now()) IS NOT false": Digest,
}


async def blobs_in_use(snapshot: RawConnection) -> dict[str, int]:
    """Returns the size of each blob in use, by its hash."""
    found = {}
    for query, kind in NAMING_BLOBS.items():
        row: asyncpg.Record
        statement = await snapshot.prepare(query, name="")  # a named one would stay behind on a pooler's connection
        async for row in statement.cursor(prefetch=20):
            for digest in digests_in(kind.FromString(row[0])):
                found[digest.hash] = digest.size
    return found


def digests_in(message: Message) -> Iterator[Digest]:
    """Yields the digests at any depth, so that a new field cannot be forgotten."""
    if isinstance(message, Digest):
        if message.hash:
            yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            children = value if field.is_repeated else [value]
            for each in children:
                yield from digests_in(each)


async def collect(
    database: Database, testfiles: Connection, grace_seconds: int = GRACE_SECONDS
) -> CollectBlobsResponse:
    async with database.snapshot() as snapshot:
        installation = await snapshot.fetchval("SELECT id FROM installation")
        in_use = list(await blobs_in_use(snapshot))

    def requests() -> Iterator[CollectBlobsRequest]:
        yield CollectBlobsRequest(installation=installation, grace_seconds=grace_seconds)
        for start in range(0, len(in_use), HASHES_A_MESSAGE):
            yield CollectBlobsRequest(in_use=in_use[start : start + HASHES_A_MESSAGE])
        yield CollectBlobsRequest(last=True)

    return await testfiles.stub(StagingServiceStub).CollectBlobs(requests())
