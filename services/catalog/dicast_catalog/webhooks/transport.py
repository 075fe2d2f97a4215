"""Sends a message to an address that a user chose, and so trusts neither the address nor what answers.

The address is checked where its socket is made. By then a name has been looked up for the last time, so no answer of
DNS and no spelling can lead anywhere else. Redirects are not followed, and no proxy is used.
"""

import errno
import functools
import io
import socket
import time
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, NamedTuple

import aiohttp
from aiohttp.abc import ResolveResult
from aiohttp.client_proto import ResponseHandler

from dicast.limits import KB
from dicast.v1.webhook_pb2 import DeliveryAttempt
from dicast_catalog.platform import destinations
from dicast_catalog.platform.destinations import Networks
from dicast_catalog.webhooks.messages import Message
from dicast_catalog.webhooks.rules import retry_after_seconds

ANSWER_SECONDS = 15
IDLE_SECONDS = 2
"""Shorter than servers keep a connection open, so that a message is seldom sent into one that is closing."""
MAX_ANSWER_BYTES = 32 * KB
MAX_ADDRESSES = 16


class Outcome(NamedTuple):
    attempt: DeliveryAttempt
    retry_after: float = 0
    """How many seconds the receiver has asked to be left alone."""

    @property
    def is_gone(self) -> bool:
        return self.attempt.status == HTTPStatus.GONE


class BoundedAnswers(ResponseHandler):
    """Hangs up on a long answer. aiohttp would read `100 Continue` again and again for as long as it may wait."""

    _bytes_left = MAX_ANSWER_BYTES

    def set_response_params(self, **parameters: Any) -> None:
        self._bytes_left = MAX_ANSWER_BYTES
        super().set_response_params(**parameters)

    def data_received(self, data: bytes) -> None:
        wanted = data[: self._bytes_left]
        self._bytes_left -= len(wanted)
        super().data_received(wanted)
        if not self._bytes_left:
            self.abort()

    def close(self) -> None:
        """Drops what is unsent. A gentle close would wait for ever on a receiver that does not read."""
        self.abort()


class FewAddresses(aiohttp.AsyncResolver):
    """Gives only a name's first addresses. aiohttp's work on those that fail grows with the square of their number.

    It is not the system's resolver, where a slow name would hold one of the few threads that also look up the database.
    """

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await super().resolve(host, port, family)
        return found[:MAX_ADDRESSES]


class Transport:
    def __init__(
        self, allowed: Networks, resolver: FewAddresses | None = None, answer_seconds: float = ANSWER_SECONDS
    ) -> None:
        self._allowed = allowed
        self._resolver = resolver or FewAddresses()
        self._answer_seconds = answer_seconds
        connector = aiohttp.TCPConnector(
            resolver=self._resolver,
            use_dns_cache=False,
            socket_factory=self._guarded_socket,
            limit=0,  # the sender shares out the turns
            keepalive_timeout=IDLE_SECONDS,
        )
        connector._factory = functools.partial(BoundedAnswers, loop=connector._loop)  # type: ignore[assignment]
        self._session = aiohttp.ClientSession(
            connector=connector,
            trust_env=False,
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            headers={"User-Agent": "dicast"},
            timeout=aiohttp.ClientTimeout(total=answer_seconds),
        )

    async def close(self) -> None:
        await self._session.close()
        await self._resolver.close()

    async def send(self, message: Message) -> Outcome:
        """Makes one attempt. The answer's body is not read, and none of its words are kept."""
        attempt = new_attempt()
        started = time.monotonic()
        retry_after = 0.0
        body = message.body if len(message.body) < 64 * KB else io.BytesIO(message.body)  # which is sent in pieces
        try:
            async with self._session.request(
                message.method, message.url, headers=message.headers, data=body, allow_redirects=False
            ) as answer:
                attempt.status = answer.status
                attempt.failure = failure_of_status(answer.status)
                if attempt.failure:
                    retry_after = retry_after_seconds(answer.headers.get("Retry-After", ""), datetime.now(UTC))
        except TimeoutError:
            attempt.failure = f"There was no answer in {self._answer_seconds:g} s."
        except (aiohttp.ClientError, OSError, ValueError) as error:
            attempt.failure = failure_of_error(error)
        attempt.duration_ms = round(1000 * (time.monotonic() - started))
        return Outcome(attempt, retry_after)

    def _guarded_socket(self, target: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, address = target
        if not destinations.is_allowed(str(address[0]), self._allowed):
            raise PermissionError(errno.EACCES, destinations.NOT_ALLOWED)
        return socket.socket(family, kind, protocol)


def new_attempt(failure: str = "") -> DeliveryAttempt:
    attempt = DeliveryAttempt(failure=failure)
    attempt.time.GetCurrentTime()
    return attempt


def failure_of_status(status: int) -> str:
    if 200 <= status < 300:
        return ""
    if 300 <= status < 400:
        return f"The answer was {status}. Redirects are not followed, so give the final URL."
    return f"The answer was {status}."


def failure_of_error(error: Exception) -> str:
    """Returns the cause in words that give away no address which a name led to."""
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "The host's name was not found."
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return "The server's certificate is not trusted, has expired, or is for another name."
    if isinstance(error, aiohttp.ClientSSLError):
        return "The server does not speak TLS as an https URL needs."
    if isinstance(error, aiohttp.ClientConnectorError):
        return destinations.NOT_ALLOWED if error.errno == errno.EACCES else "No connection could be made."
    if isinstance(error, ValueError):
        return "The URL cannot be used. Check its user name and password."
    return "The connection ended without a proper HTTP answer."
