"""Puts testfiles together and runs it."""

import asyncio
import contextlib
import hmac
from collections.abc import AsyncIterator

from dicast import logs
from dicast.connection import SUBMISSION
from dicast.errors import Forbidden, Unauthenticated
from dicast.internal.v1 import testfiles_pb2
from dicast.settings import secret_setting, setting
from dicast_server.lifecycle import switch_threads_often
from dicast_server.monitoring import ready_while
from dicast_server.server import Admitted, Call, serving
from dicast_testfiles.bucket import Bucket
from dicast_testfiles.methods import Blobs, Staging

CATALOG = "catalog"
JUDGE = "judge"


async def serve() -> None:
    switch_threads_often()
    tokens = {CATALOG: secret_setting("CATALOG_SECRET"), JUDGE: secret_setting("JUDGE_SECRET")}

    def authenticate(call: Call) -> str:
        for caller, secret in tokens.items():
            if hmac.compare_digest(call.token.encode(), secret.encode()):
                if caller == JUDGE and call.method.name not in ("ReadBlob", "WriteBlob"):
                    raise Forbidden("A judge node may only read and write blobs.")
                submission_id = str(call.metadata.get(SUBMISSION, ""))
                if submission_id.isdecimal():
                    logs.submission.set(int(submission_id[:19]))
                return caller
        raise Unauthenticated("testfiles refused the secret. Check DICAST_CATALOG_SECRET or DICAST_JUDGE_SECRET.")

    @contextlib.asynccontextmanager
    async def admit(call: Call) -> AsyncIterator[Admitted]:
        caller = authenticate(call)
        yield Admitted(caller, await call.first_request())

    with contextlib.closing(Bucket()) as bucket:
        await bucket.wait_until_usable()
        services = testfiles_pb2.DESCRIPTOR.services_by_name
        handlers = {services["BlobService"]: Blobs(bucket), services["StagingService"]: Staging(bucket)}
        async with serving(setting("LISTEN", "127.0.0.1:8082"), handlers, admit):
            with ready_while(bucket.check):
                await asyncio.Future()
