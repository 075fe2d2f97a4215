"""A gRPC channel whose calls carry a token and a deadline, and raise DicastError."""

import asyncio
import copy
import functools
import time
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import grpc
from google.rpc import error_details_pb2, status_pb2

from dicast import logs, tls
from dicast.errors import BY_CODE, DicastError, Invalid, Unauthenticated, Unavailable
from dicast.limits import MB
from dicast.v1.files_pb2 import File

STATUS_DETAILS = "grpc-status-details-bin"
EXTERNAL_USER = "dicast-external-user"
SUBMISSION = "dicast-submission"
# The gateway passes on its client's address, and shows by its secret that it is the gateway.
CLIENT_ADDRESS = "dicast-client-address"
GATEWAY_SECRET = "dicast-gateway-secret"
# For a whole call or watch, and for each pause in an upload or download. Keepalive finds a dead server in 20 s.
DEADLINE_SECONDS = 600
# An execution that was taken may wait its turn, and then run each of 1,000 cases for a minute.
EXECUTION_DEADLINE_SECONDS = 24 * 3600
EXECUTION_WAITS = ("/Execute", "/StreamExecution", "/GetExecution", "/WatchExecution")
# The reply to an upload gets a second more for each of these, since the server then has to read what it was sent.
BYTES_PROCESSED_A_SECOND = MB
OPTIONS = {
    # An execution's 16 MB of output take four times that if none of it is UTF-8, and its request may come with it.
    "grpc.max_receive_message_length": 96 * MB,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 10_000,  # newer releases go by this one, and would wait a minute
    "grpc.http2.max_pings_without_data": 0,
    "grpc.use_local_subchannel_pool": 1,
    "grpc.enable_http_proxy": 0,
    "grpc.lb_policy_name": "round_robin",  # over every replica that a name resolves to
}
# A ping and its answer queue behind a transfer's megabytes, so on a slow link a late answer is no sign of death.
SLOW_LINK_OPTIONS = {"grpc.keepalive_timeout_ms": 60_000, "grpc.http2.ping_timeout_ms": DEADLINE_SECONDS * 1000}


class StallTimer:
    """Cancels an upload or download that makes no progress for too long, whichever side has stopped."""

    def __init__(self) -> None:
        self.allowed_seconds: float = DEADLINE_SECONDS
        self._last_progress = time.monotonic()
        self._timer: asyncio.TimerHandle | None = None
        self._expired = False

    def start(self, cancel_call: Callable[[], object]) -> None:
        left = self._last_progress + self.allowed_seconds - time.monotonic()
        if left > 0:
            self._timer = asyncio.get_running_loop().call_later(left, self.start, cancel_call)
        else:
            self._expired = True
            cancel_call()

    def note_progress(self) -> None:
        """Any thread may call it."""
        self._last_progress = time.monotonic()

    def raise_if_expired(self) -> None:
        task = asyncio.current_task()
        if self._expired and not (task and task.cancelling()):
            minutes = round(self.allowed_seconds / 60)
            raise Unavailable(f"The transfer made no progress for {minutes} minutes. Try again.") from None

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()


class Connection:
    """Generated stubs take it for a channel. `unreachable` is what to say when the server does not answer.

    A user's link `may_be_slow`, unlike those between services, so its transfers wait longer for a silent server.
    """

    def __init__(self, address: str, token: str, unreachable: str, *, may_be_slow: bool = False) -> None:
        trust = None
        if address.startswith(tls.SCHEME):
            address = address.removeprefix(tls.SCHEME)
            file = tls.authorities()
            trust = grpc.ssl_channel_credentials(Path(file).read_bytes() if file else None)
        self._channel = open_channel(grpc.aio, address, trust, OPTIONS)
        self._download_channel = self._channel
        transfer_options = OPTIONS
        if may_be_slow:
            transfer_options = OPTIONS | SLOW_LINK_OPTIONS
            self._download_channel = open_channel(grpc.aio, address, trust, transfer_options)
        # When a server refuses an upload part of the way through, grpc.aio can replace its status with INTERNAL
        # (grpc/grpc#36066). The threaded API does not, so uploads use that. A channel connects when first used.
        self._upload_channel = open_channel(grpc, address, trust, transfer_options)
        # A stub asks for every method of its service, and the gateway makes new stubs for each request.
        self._unary_method = functools.cache(self._channel.unary_unary)
        self._upload_method = functools.cache(self._upload_channel.stream_unary)
        self._unreachable = unreachable
        self._metadata = tuple(authorization(token).items())

    def with_metadata(self, more: Mapping[str, str]) -> Connection:
        """The same channel, with more headers on every call."""
        for name, value in more.items():
            if not fits_a_header(value):
                raise Invalid(f"The value for {name} must be at most 512 printable ASCII characters.")
        other = copy.copy(self)
        other._metadata = tuple((dict(self._metadata) | dict(more)).items())
        return other

    def stub[Stub](self, stub_class: Callable[[grpc.aio.Channel], Stub]) -> Stub:
        return stub_class(cast(grpc.aio.Channel, self))

    async def close(self) -> None:
        await self._channel.close()
        await self._download_channel.close()
        self._upload_channel.close()

    def unary_unary(self, path: str, **codecs: Any) -> Callable[[Any], Any]:
        method = self._unary_method(path, **codecs)

        async def response(request: Any) -> Any:
            try:
                return await method(request, metadata=self._headers(), timeout=deadline_of(path))
            except grpc.RpcError as error:
                raise self._translated(error) from None

        return response

    def stream_unary(self, path: str, **codecs: Any) -> Callable[[Any], Any]:
        method = self._upload_method(path, **codecs)

        async def response(requests: Any) -> Any:
            loop = asyncio.get_running_loop()
            ended = asyncio.Event()

            def on_end(_: object) -> None:
                if not loop.is_closed():
                    loop.call_soon_threadsafe(ended.set)

            def counted() -> Iterator[Any]:
                try:
                    for request in requests:
                        stall.note_progress()
                        stall.allowed_seconds += request.ByteSize() / BYTES_PROCESSED_A_SECOND
                        yield request
                except ValueError:
                    # After an early refusal, the caller closes its files while gRPC's thread may still read them.
                    if not ended.is_set():
                        raise

            stall = StallTimer()
            call = method.future(counted(), metadata=self._headers())
            stall.start(call.cancel)
            call.add_done_callback(on_end)
            try:
                await ended.wait()
                stall.raise_if_expired()
                return call.result()
            except grpc.RpcError as error:
                raise self._translated(error) from None
            finally:
                stall.stop()
                call.cancel()
                ended.set()

        return response

    def unary_stream(self, path: str, **codecs: Any) -> Callable[[Any], AsyncGenerator[Any]]:
        is_download = codecs.get("response_deserializer") == File.FromString
        channel = self._download_channel if is_download else self._channel
        method = channel.unary_stream(path, **codecs)

        async def responses(request: Any) -> AsyncGenerator[Any]:
            call = method(request, metadata=self._headers(), timeout=None if is_download else deadline_of(path))
            stall = StallTimer()
            if is_download:
                stall.start(call.cancel)
            try:
                while (response := await call.read()) is not grpc.aio.EOF:
                    stall.note_progress()
                    yield response
            except asyncio.CancelledError:  # which is also how a cancelled call ends
                stall.raise_if_expired()
                raise
            except grpc.RpcError as error:
                raise self._translated(error) from None
            finally:
                stall.stop()
                call.cancel()

        return responses

    def _headers(self) -> tuple[tuple[str, str], ...]:
        return (*self._metadata, (SUBMISSION, str(about))) if (about := logs.submission.get()) else self._metadata

    def _translated(self, error: grpc.RpcError) -> DicastError:
        kind = BY_CODE.get(error.code().name, DicastError)
        trailers: Any = error.trailing_metadata() or ()
        details = next((value for key, value in trailers if key == STATUS_DETAILS), None)
        if not isinstance(details, bytes):
            # The status is gRPC's own, not a service's.
            if kind is Unavailable or error.code() is grpc.StatusCode.CANCELLED:
                return Unavailable(self._unreachable)
            if error.code() is grpc.StatusCode.RESOURCE_EXHAUSTED:
                return request_too_large()
            return kind(f"The request failed: {error.details()}")
        status = status_pb2.Status.FromString(details)
        bad_request = error_details_pb2.BadRequest()
        info = error_details_pb2.ErrorInfo()
        retry = error_details_pb2.RetryInfo()
        for detail in status.details:
            detail.Unpack(bad_request)
            detail.Unpack(info)
            detail.Unpack(retry)
        field = "".join(violation.field for violation in bad_request.field_violations)
        retry_after = retry.retry_delay.ToTimedelta().total_seconds() or None
        return kind(status.message, field, reason=info.reason, metadata=info.metadata, retry_after=retry_after)


def deadline_of(path: str) -> int:
    return EXECUTION_DEADLINE_SECONDS if path.endswith(EXECUTION_WAITS) else DEADLINE_SECONDS


def request_too_large() -> Invalid:
    return Invalid("The request is too large. An execution cannot be over 16 MB, nor any other request over 4 MB.")


def open_channel(
    api: ModuleType, address: str, trust: grpc.ChannelCredentials | None, options: Mapping[str, object]
) -> Any:
    """`api` is `grpc` or `grpc.aio`."""
    if trust:
        return api.secure_channel(address, trust, list(options.items()))
    return api.insecure_channel(address, list(options.items()))


def authorization(token: str) -> dict[str, str]:
    if not fits_a_header(header := f"Bearer {token}"):
        raise Unauthenticated("The token is not one of dicast's. Copy it again.")
    return {"authorization": header} if token else {}


def bearer_token(header: str) -> str:
    scheme, _, token = header.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def fits_a_header(value: str) -> bool:
    return value.isascii() and value.isprintable() and len(value) <= 512
