"""Runs before every method: finds out who is calling, and keeps them to their share of this replica.

An account, or an address with no token, has only so many calls of each kind under way. Its others wait unread, so
whatever it sends, other people wait behind few of its calls.
"""

import contextlib
import time
from collections.abc import AsyncIterator, Hashable
from contextlib import AbstractAsyncContextManager, AsyncExitStack

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

from dicast import uploads
from dicast.connection import DEADLINE_SECONDS
from dicast.limits import KB, MAX_PACKAGE_BYTES
from dicast.v1.user_pb2 import ROLE_STUDENT
from dicast_catalog.accounts.authentication import authenticate, is_from_gateway
from dicast_catalog.accounts.revocation import Revocations
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.disk import Disk
from dicast_catalog.receipts.rules import with_request_id
from dicast_catalog.storage import UPLOADS, StorageShares
from dicast_server.budgets import Budget
from dicast_server.server import Admitted, Call

ENDLESS_METHODS = ("WatchResults", "WatchContest", "WatchContestEvents")
BATCHED_METHODS = (
    "CreateSubmission",
    "CreateRun",
    "GetSubmission",
    "Execute",
    "StreamExecution",
    "GetExecution",
    "WatchExecution",
)
"""Their calls share queries, so many at once cost less than the same number one by one."""
STORING_METHODS = (
    "CheckArchive",
    "CheckPackage",
    "CreateTest",
    "FillOutputs",
    "ImportTests",
    "PutProgram",
    "SetModelWorkbook",
    "UpdateTest",
    "UploadAttachment",
    "UploadImage",
)
"""These store files for a problem. Intake counts what solutions store."""
LARGE_REQUEST_BYTES = 64 * KB
TRUSTED_SECONDS = 1
"""A call that has waited longer than this has its token checked again."""
TOO_MANY_STREAMS = "You have {limit:,} live pages or streams open, which is the limit. Close some."


class CallBudgets:
    """How many calls of each kind one holder has under way."""

    def __init__(self, *, watches: int, endless: int, max_waiting: int, has_batched_turns: bool = False) -> None:
        def turns(at_once: int) -> Budget:
            return Budget(share=at_once, max_waiting=max_waiting, wait_seconds=DEADLINE_SECONDS)

        self.reading = turns(4)
        # gRPC hands over new calls in order, and no faster than they are answered at full speed. Unless its holder is
        # slowed down, a backlog stays in gRPC's queue, where everyone waits behind it.
        self._ordinary = Budget(share=8, max_waiting=max_waiting, wait_seconds=DEADLINE_SECONDS, slows_backlog=True)
        self._batched = turns(100) if has_batched_turns else self._ordinary
        self._uploads = turns(2)
        self._downloads = turns(8)
        self._watches = turns(watches)
        self._endless = Budget(share=endless, max_waiting=0, refusal=TOO_MANY_STREAMS.format(limit=endless))
        # Everyone behind an address shares its turns, and a refused sign-in lasts long. SignIns keeps them fair.
        self._sign_ins = turns(20_000)

    def of(self, method: MethodDescriptor) -> Budget:
        if method.name in BATCHED_METHODS:
            return self._batched
        if method.name in ENDLESS_METHODS:
            return self._endless
        if method.name == "WatchSubmission":
            return self._watches
        if method.name == "SignIn":
            return self._sign_ins
        if method.client_streaming:
            return self._uploads
        return self._downloads if method.server_streaming else self._ordinary


class Admission:
    def __init__(
        self, database: Database, gateway_secret: str, revocations: Revocations, shares: StorageShares, disk: Disk
    ) -> None:
        self._database = database
        self._gateway_secret = gateway_secret
        self._revocations = revocations
        self._disk = disk
        self._shares = shares
        self._students = CallBudgets(watches=100, endless=100, max_waiting=2000)
        self._staff = CallBudgets(watches=2000, endless=100, max_waiting=20_000, has_batched_turns=True)
        self._anonymous = CallBudgets(watches=0, endless=1000, max_waiting=20_000)

    @contextlib.asynccontextmanager
    async def admit(self, call: Call) -> AsyncIterator[Admitted]:
        method = call.method
        caller = await authenticate(self._database, self._gateway_secret, call)
        authenticated = time.monotonic()
        holder: Hashable = caller.share_holder
        if caller.is_anonymous:
            # Only a direct call can keep a turn by sending slowly, and it must not hold up its neighbours' pages.
            holder = (holder, is_from_gateway(call, self._gateway_secret))
        budgets = self._budgets_of(caller)
        async with AsyncExitStack() as held:
            if not caller.is_anonymous and (method.server_streaming or method.client_streaming):
                await call.until_end.enter_async_context(self._revocations.while_valid(caller, call.token))
            await held.enter_async_context(budgets.of(method).hold(holder))
            request = await read_request(call, budgets.reading.hold(holder), held)
            if time.monotonic() - authenticated > TRUSTED_SECONDS:
                caller = await authenticate(self._database, self._gateway_secret, call)
            if method.name in STORING_METHODS:
                await held.enter_async_context(self._storing(call, caller, request))
            yield Admitted(with_request_id(caller, call.metadata), request)

    @contextlib.asynccontextmanager
    async def _storing(self, call: Call, caller: Caller, request: Message) -> AsyncIterator[None]:
        announced = sum(file.size for _, file in uploads.files_of(request))
        expected_size = max(call.size, min(announced, MAX_PACKAGE_BYTES))
        self._disk.check_takes_run_or_upload(expected_size)
        await self._shares.check_not_used_up(caller, UPLOADS)
        try:
            yield
        finally:  # a refused upload may have stored files too
            await logged(self._shares.charge_upload(caller, call.size))

    def _budgets_of(self, caller: Caller) -> CallBudgets:
        if caller.is_anonymous:
            return self._anonymous
        if caller.role == ROLE_STUDENT and not caller.external:
            return self._students
        return self._staff


async def read_request(call: Call, turn: AbstractAsyncContextManager[object], held: AsyncExitStack) -> Message:
    """A request's size is known only once it is read. A large one keeps its turn at reading until the call ends."""
    if call.method.client_streaming:
        return await call.first_request()
    async with AsyncExitStack() as reading:
        await reading.enter_async_context(turn)
        request = await call.first_request()
        if call.size > LARGE_REQUEST_BYTES:
            await held.enter_async_context(reading.pop_all())
    return request
