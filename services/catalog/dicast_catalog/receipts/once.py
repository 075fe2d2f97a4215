"""Makes every method that changes something do so once per request id.

No method has to think of it. The first transaction that a call commits also writes its receipt, as its last statement.
The receipt's row decides every race: a repeat, or a call whose id was cancelled meanwhile, cannot write it, and so
rolls back. A method therefore makes its change in `Database.transaction`, and puts `database.preparing()` around any
transaction that comes before the change.
"""

import asyncio
from collections.abc import Awaitable, Callable
from types import SimpleNamespace
from typing import Any

from google.api import annotations_pb2
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from dicast.errors import DicastError, Unavailable
from dicast.limits import KB
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database, Sql, ending_transactions_with
from dicast_catalog.receipts import rules, store

Implementation = Callable[[Any, Caller], Awaitable[Message]]
METHODS_WITH_SECRETS = (
    "CreateSignInCode",
    "CreateToken",
    "CreateUser",
    "CreateWebhook",
    "ImportParticipants",
    "ImportRoster",
    "ResetPassword",
    "ResetPasswords",
    "RotateWebhookSecret",
)
"""Their responses are never stored. A repeat runs again, and gives new secrets in place of the first."""
SUBMITTING_METHODS = ("CreateRun", "CreateSubmission", "Execute")
"""The one statement that stores a solution also writes its receipt, and knows a repeat."""
LARGEST_RESPONSE_BYTES = 256 * KB


def with_receipts(database: Database, service: ServiceDescriptor, servicer: object) -> object:
    """Returns an object with the servicer's methods, of which those that change something heed request ids."""
    methods = {}
    for method in service.methods:
        implementation = getattr(servicer, method.name)
        if may_change_something(method):
            implementation = IdempotentMethod(database, method, implementation)
        methods[method.name] = implementation
    return SimpleNamespace(**methods)


def may_change_something(method: MethodDescriptor) -> bool:
    is_read = method.GetOptions().Extensions[annotations_pb2.http].HasField("get")
    return not (is_read or method.server_streaming or method.name == "SettleRequest")


class IdempotentMethod:
    """Wraps a method, so that it makes its change once for each request id."""

    def __init__(self, database: Database, method: MethodDescriptor, implementation: Implementation) -> None:
        self._database = database
        self._method = method
        self._implementation = implementation
        self._has_id_field = not method.client_streaming and "request_id" in method.input_type.fields_by_name
        self._has_secrets = method.name in METHODS_WITH_SECRETS
        self._may_repeat = self._has_id_field or self._has_secrets

    async def __call__(self, request: Any, caller: Caller) -> Message:
        if not caller.request_id:
            return await self._implementation(request, caller)
        if self._has_id_field:
            request.request_id = rules.numbered(caller.request_id, caller)
        if self._method.name in SUBMITTING_METHODS:
            return await self._implementation(request, caller)
        call = rules.numbered(self._method.name, caller)
        earlier = await self._earlier_response(caller, call)
        if earlier is not None:
            return earlier
        return await self._run(request, caller, call)

    async def _run(self, request: Any, caller: Caller, call: str) -> Message:
        has_receipt = False

        async def write_receipt(sql: Sql) -> None:
            nonlocal has_receipt
            if not has_receipt and not await store.add_call(sql, caller, call, may_repeat=self._may_repeat):
                raise rules.cancelled()  # or a repeat has overtaken it, which is found out below
            has_receipt = True

        try:
            with ending_transactions_with(write_receipt):
                response = await self._implementation(request, caller)
        except DicastError as refusal:
            if has_receipt or isinstance(refusal, Unavailable):
                raise
            # The cause, such as a stale revision, may be that this very request was sent twice at once.
            earlier = await self._earlier_response(caller, call)
            if earlier is None:
                raise
            return earlier
        if has_receipt and not self._has_secrets and response.ByteSize() <= LARGEST_RESPONSE_BYTES:
            keeping = store.keep_response(self._database, caller, call, response.SerializeToString())
            await asyncio.shield(logged(keeping))
        return response

    async def _earlier_response(self, caller: Caller, call: str) -> Message | None:
        """Returns None if the method is to run, and raises if it must not but there is no response to give."""
        receipt = await store.find(self._database, caller, call)
        if not receipt:
            return None
        if not receipt.calls:
            raise rules.cancelled()
        if receipt.response is not None:
            return GetMessageClass(self._method.output_type).FromString(receipt.response)
        if call in receipt.calls and not self._may_repeat:
            raise rules.done_already()
        return None
