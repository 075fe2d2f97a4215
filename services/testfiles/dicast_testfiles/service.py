"""The gRPC methods of testfiles, and its start."""

import asyncio
import contextlib
import hashlib
import hmac
import re
from collections.abc import AsyncIterator

from dicast import uploads
from dicast.digests import digest_of
from dicast.errors import Corrupt, Forbidden, Invalid, Unauthenticated
from dicast.internal.v1 import testfiles_pb2
from dicast.internal.v1.testfiles_pb2 import ReadBlobRequest, StageArchiveRequest, WriteBlobRequest
from dicast.lifecycle import all_or_first_error, announce_ready, patiently
from dicast.server import serving
from dicast.settings import secret_setting, setting
from dicast.v1.archive_pb2 import ArchiveReport
from dicast.v1.files_pb2 import Digest, File
from dicast_testfiles.bucket import Bucket
from dicast_testfiles.checking import check_archive

CATALOG, JUDGE = "catalog", "judge"


async def serve() -> None:
    tokens = {CATALOG: secret_setting("CATALOG_SECRET"), JUDGE: secret_setting("JUDGE_SECRET")}

    async def authenticate(method: str, token: str) -> str:
        for caller, secret in tokens.items():
            if hmac.compare_digest(token.encode(), secret.encode()):
                if caller == JUDGE and method not in ("ReadBlob", "WriteBlob"):
                    raise Forbidden("A judge node may only read and write blobs.")
                return caller
        raise Unauthenticated("testfiles refused the secret. Check DICAST_CATALOG_SECRET or DICAST_JUDGE_SECRET.")

    with contextlib.closing(Bucket()) as bucket:
        await patiently(bucket.check)
        services = testfiles_pb2.DESCRIPTOR.services_by_name
        handlers = {services["BlobService"]: Blobs(bucket), services["StagingService"]: Staging(bucket)}
        async with serving(setting("LISTEN", "127.0.0.1:8082"), handlers, authenticate):
            announce_ready()
            await asyncio.Future()


class Blobs:
    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket

    async def ReadBlob(self, request: ReadBlobRequest, _: str) -> AsyncIterator[File]:
        if not re.fullmatch("[0-9a-f]{64}", request.digest.hash):
            raise Invalid("A digest is 64 lower-case hexadecimal digits.", "digest")
        content_hash = hashlib.sha256()
        async for piece in self._bucket.read(request.digest):
            content_hash.update(piece)
            yield File(content=piece)
        if content_hash.hexdigest() != request.digest.hash:
            raise Corrupt("A stored file is damaged in S3. Tell the administrator.")

    async def WriteBlob(self, requests: AsyncIterator[WriteBlobRequest], _: str) -> Digest:
        first = await uploads.first(requests)
        content = (await uploads.join(first, requests, first.digest.size)).get("blob", b"")
        if digest_of(content) != first.digest:
            raise Corrupt("The blob does not match its digest, and was not stored.")
        await self._bucket.write(first.digest, content)
        return first.digest


class Staging:
    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket
        # An archive is held in memory, unpacked, until it is stored. Others wait their turn, unread.
        self._one_at_a_time = asyncio.Lock()

    async def StageArchive(self, requests: AsyncIterator[StageArchiveRequest], _: str) -> ArchiveReport:
        first = await uploads.first(requests)
        contents: dict[str, bytes] = {}

        def keep(content: bytes) -> Digest:
            digest = digest_of(content)
            contents[digest.hash] = content
            return digest

        async with self._one_at_a_time:
            data = (await uploads.join(first, requests, first.limits.upload_bytes)).get("archive", b"")
            report = await asyncio.to_thread(check_archive, data, first.keep_line_endings, first.limits, keep)
            if not report.errors:
                blobs = ((Digest(hash=name, size=len(content)), content) for name, content in contents.items())
                await all_or_first_error(self._bucket.write(digest, content) for digest, content in blobs)
        return report
