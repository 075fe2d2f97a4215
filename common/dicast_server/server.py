"""A gRPC server with health and reflection, in which every method is authenticated and errors become statuses."""

import asyncio
import contextlib
import inspect
import logging
import time
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import Counter, Histogram

from dicast.connection import STATUS_DETAILS, bearer_token, request_too_large
from dicast.errors import DicastError, Invalid, Unavailable
from dicast.limits import KB, LARGE_REQUEST_METHODS, MAX_EXECUTION_BYTES, MAX_REQUEST_BYTES, MB
from dicast.tls import own_certificate
from dicast_server import wire
from dicast_server.monitoring import cannot_listen

Context = grpc.aio.ServicerContext[Any, Any]
REQUEST_SECONDS = 120
"""How long a call's first request may take to arrive."""


class Call:
    """A call whose requests are still with its client, so that a refused or waiting one takes little memory."""

    def __init__(self, method: MethodDescriptor, context: Context) -> None:
        self.method = method
        self.metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
        self.token = bearer_token(str(self.metadata.get("authorization", "")))
        """Empty if it has none."""
        self.size = 0
        """About how many bytes of memory the requests that were read so far took."""
        self.until_end = contextlib.AsyncExitStack()
        """What it holds even after its admission has ended."""
        self._context = context

    @property
    def peer(self) -> str:
        return self._context.peer()

    async def first_request(self) -> Message:
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                request = await self._read()
        except TimeoutError:
            raise Unavailable(f"The request did not arrive within {REQUEST_SECONDS} s. Send it again.") from None
        if request is None:
            raise Invalid("The call has no request in it.")
        return request

    async def requests_from(self, first: Message) -> AsyncIterator[Message]:
        request: Message | None = first
        while request is not None:
            yield request
            request = await self._read()

    async def _read(self) -> Message | None:
        data = await self._context.read()
        if not isinstance(data, bytes):
            return None
        if len(data) > MAX_REQUEST_BYTES and self.method.name not in LARGE_REQUEST_METHODS:
            raise request_too_large()
        self.size += await wire.parsed_size(data, self.method.input_type)
        try:
            return GetMessageClass(self.method.input_type).FromString(data)
        except DecodeError:
            raise wire.malformed() from None


class Admitted(NamedTuple):
    caller: object
    first_request: Message


class Deferred(NamedTuple):
    """What a method returns to wait for its reply without a turn, and without its request in memory.

    A streaming method does the same by being a coroutine that returns its generator.
    """

    wait: Callable[[], Awaitable[Message]]


Admit = Callable[[Call], contextlib.AbstractAsyncContextManager[Admitted]]
"""Says who the caller is and reads the first request, or raises. The call runs inside the context that it gives."""

OPTIONS = [
    ("grpc.so_reuseport", 0),  # or a second server would share the port without a word
    ("grpc.max_receive_message_length", MAX_EXECUTION_BYTES + MB),  # the methods apply the exact limit
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 5000),
    ("grpc.max_connection_age_ms", 300_000),  # so that clients find new replicas. Calls under way carry on.
    # By default gRPC starts to cancel calls once 1,000 wait, as they do in a contest's first second.
    ("grpc.server.max_pending_requests", 50_000),
    ("grpc.server.max_pending_requests_hard_limit", 100_000),
    # A call that is not being read may send only this much ahead. With its probe, gRPC would let that grow to 4 MB.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 16 * KB),
]
CALL_SECONDS = Histogram("dicast_rpc_seconds", "How long calls with one reply took.", ["method"])
CALL_ERRORS = Counter("dicast_rpc_errors", "Calls that ended with an error.", ["method", "code"])
# A status has to fit in gRPC's 8 KB of metadata, twice and escaped.
MAX_MESSAGE_BYTES = 1500
log = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def serving(address: str, services: Mapping[ServiceDescriptor, object], admit: Admit) -> AsyncIterator[None]:
    """Each object has a method per RPC, which takes the request, or an iterator of them, and the caller."""
    server = grpc.aio.server(options=OPTIONS)
    checks = health.aio.HealthServicer()
    for service, servicer in services.items():
        handlers = {method.name: handler(method, getattr(servicer, method.name), admit) for method in service.methods}
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service.full_name, handlers)])
        await checks.set(service.full_name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    names = [service.full_name for service in services]
    reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    try:
        if files := own_certificate(address):
            certificate, key = [await asyncio.to_thread(Path(file).read_bytes) for file in files]
            server.add_secure_port(address, grpc.ssl_server_credentials([(key, certificate)]))
        else:
            server.add_insecure_port(address)
    except RuntimeError:
        raise cannot_listen(address, "LISTEN") from None
    await server.start()
    try:
        yield
    finally:
        await checks.enter_graceful_shutdown()
        await server.stop(grace=1)


def handler(
    method: MethodDescriptor, implementation: Callable[..., Any], admit: Admit
) -> grpc.RpcMethodHandler[Any, Any]:
    def start(call: Call, admitted: Admitted) -> Any:
        if method.client_streaming:
            return implementation(call.requests_from(admitted.first_request), admitted.caller)
        return implementation(admitted.first_request, admitted.caller)

    async def during_turn(call: Call) -> Any:
        async with admit(call) as admitted:
            return await start(call, admitted)

    async def answer(context: Context) -> Any:
        call = Call(method, context)
        async with call.until_end:
            reply = await during_turn(call)
            return await reply.wait() if isinstance(reply, Deferred) else reply

    async def stream(context: Context) -> None:
        call = Call(method, context)
        async with call.until_end:
            if inspect.iscoroutinefunction(implementation):
                responses = await during_turn(call)
            else:
                responses = start(call, await call.until_end.enter_async_context(admit(call)))
            async with contextlib.aclosing(responses):
                async for response in responses:
                    await context.write(response)

    async def one(_: object, context: Context) -> Any:
        started = time.monotonic()
        try:
            return await answer(context)
        except Exception as error:  # noqa: BLE001
            await abort(context, method, error)
        finally:
            CALL_SECONDS.labels(method.name).observe(time.monotonic() - started)

    async def many(_: object, context: Context) -> None:
        try:
            await stream(context)
        except Exception as error:  # noqa: BLE001
            await abort(context, method, error)

    # One request looks the same on the wire as a stream of one, and gRPC leaves a stream for the handler to read.
    serialise = GetMessageClass(method.output_type).SerializeToString
    if method.server_streaming:
        return grpc.stream_stream_rpc_method_handler(many, response_serializer=serialise)
    return grpc.stream_unary_rpc_method_handler(one, response_serializer=serialise)


def message_as_sent(message: str) -> str:
    """Returns as much of an error's message as the caller gets."""
    return message.encode()[:MAX_MESSAGE_BYTES].decode(errors="ignore").rstrip()


async def abort(context: Context, method: MethodDescriptor, error: Exception) -> NoReturn:
    if isinstance(error, grpc.aio.BaseError):  # the client has gone
        raise error
    # gRPC keeps the error in a cycle, which would keep the request's megabytes until a full garbage collection.
    traceback.clear_frames(error.__traceback__)
    if not isinstance(error, DicastError):
        log.error("%s failed", method.name, exc_info=error)
        error = DicastError("dicast failed, through no fault of yours. The server's log has the cause.")
    CALL_ERRORS.labels(method.name, error.code).inc()
    code = grpc.StatusCode[error.code]
    message = message_as_sent(str(error))
    status = status_pb2.Status(code=code.value[0], message=message)
    if error.field:
        violation = error_details_pb2.BadRequest.FieldViolation(field=error.field)
        status.details.add().Pack(error_details_pb2.BadRequest(field_violations=[violation]))
    if error.reason:
        status.details.add().Pack(
            error_details_pb2.ErrorInfo(domain="dicast", reason=error.reason, metadata=error.metadata)
        )
    if error.retry_after:
        status.details.add().Pack(error_details_pb2.RetryInfo(retry_delay=timedelta(seconds=error.retry_after)))
    await context.abort(code, message, ((STATUS_DETAILS, status.SerializeToString()),))
