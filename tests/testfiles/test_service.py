import asyncio
import io
import random

import pytest
import urllib3
from minio import Minio

from dicast import uploads
from dicast.connection import Connection
from dicast.errors import Corrupt, Forbidden, Invalid, NotFound, Unauthenticated
from dicast.internal.v1.testfiles_pb2 import ReadBlobRequest, StageArchiveRequest, WriteBlobRequest
from dicast.internal.v1.testfiles_pb2_grpc import BlobServiceStub, StagingServiceStub
from dicast.limits import MB
from dicast.v1.files_pb2 import Digest
from dicast_rules.digests import digest_of
from dicast_server.blobs import Blobs


@pytest.fixture
def call(stack):
    settings = stack.environment_of("testfiles")

    async def run(action, secret=settings["DICAST_JUDGE_SECRET"]):
        connection = Connection(settings["DICAST_LISTEN"], secret, "down")
        try:
            return await action(connection)
        finally:
            await connection.close()

    return lambda *arguments: asyncio.run(run(*arguments))


@pytest.mark.parametrize("size", [0, 1, uploads.PIECE_BYTES, uploads.PIECE_BYTES + 1, 9 * MB])
def test_a_blob_comes_back_as_it_went_in(call, size):
    content = random.Random(size).randbytes(size)
    assert call(lambda connection: Blobs(connection).write(content)) == digest_of(content)
    assert call(lambda connection: Blobs(connection).read(digest_of(content))) == content


def test_content_that_does_not_match_its_digest_is_not_stored(call):
    request = uploads.split(WriteBlobRequest(digest=digest_of(b"meant")), {"blob": io.BytesIO(b"other")})
    with pytest.raises(Corrupt):
        call(lambda connection: connection.stub(BlobServiceStub).WriteBlob(request))
    with pytest.raises(NotFound):
        call(lambda connection: Blobs(connection).read(digest_of(b"meant")))


def test_a_blob_that_changed_in_s3_ends_its_stream_with_an_error(call, stack):
    digest, settings = call(lambda connection: Blobs(connection).write(b"stored")), stack.environment_of("testfiles")
    keys = {"access_key": settings["DICAST_S3_ACCESS_KEY"], "secret_key": settings["DICAST_S3_SECRET_KEY"]}
    with urllib3.PoolManager() as pool:
        s3 = Minio(settings["DICAST_S3_URL"][7:], secure=False, region="garage", http_client=pool, **keys)
        s3.put_object("dicast", f"blobs/{digest.hash}", io.BytesIO(b"rotten"), 6)

    async def read(connection):
        return [piece async for piece in connection.stub(BlobServiceStub).ReadBlob(ReadBlobRequest(digest=digest))]

    with pytest.raises(Corrupt, match="damaged in S3"):
        call(read)


def test_a_digest_is_not_a_path(call):
    with pytest.raises(Invalid):
        call(lambda connection: Blobs(connection).read(Digest(hash="../other")))


def test_only_the_services_secrets_open_it(call, stack):
    for secret in ("", stack.token):
        with pytest.raises(Unauthenticated):
            call(lambda connection: Blobs(connection).read(digest_of(b"")), secret)
    with pytest.raises(Forbidden):
        call(lambda connection: Blobs(connection).remove([digest_of(b"")]))
    with pytest.raises(Forbidden):
        call(lambda connection: connection.stub(StagingServiceStub).StageArchive(iter([StageArchiveRequest()])))
