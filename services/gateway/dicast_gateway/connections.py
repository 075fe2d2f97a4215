"""uvicorn's HTTP/1.1, with the bounds that it lacks: on a request's head, and on a client that is too slow."""

import asyncio
import math
import socket
import time
from collections.abc import Iterable
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from dicast.limits import KB, MB, size_in_words

MAX_URL_BYTES = 8 * KB
MAX_HEAD_BYTES = 32 * KB
MAX_HEADERS = 100
MAX_PIPELINED = 16
MAX_CHUNKS_AT_ONCE = 4096
STALL_SECONDS = 20
SLOWEST_BYTES_A_SECOND = KB
UNREAD_SECONDS = 60
PROBE_SECONDS = 15
CROWDED_BYTES = 32 * MB
CROWDED_SECONDS = 3
DISCARD_PAUSE_SECONDS = 0.002

URL_TOO_LONG = f"The address is over {size_in_words(MAX_URL_BYTES)}. Send long values in the body."
HEAD_TOO_LARGE = f"The headers are over {size_in_words(MAX_HEAD_BYTES)}. In a browser, clear this site's cookies."
TOO_MANY_HEADERS = f"The request has more than {MAX_HEADERS} headers."
TOO_MANY_PIPELINED = f"More than {MAX_PIPELINED} requests are waiting on this connection. Read the replies first."
CHUNKS_TOO_SMALL = "The body comes in too many tiny chunks. Send larger ones, or give its Content-Length."


class Progress:
    """A deadline that moves on as bytes come, so that it ends a stall or a trickle and never a real upload."""

    def __init__(self) -> None:
        self.deadline = time.monotonic() + STALL_SECONDS

    def note(self, size: int) -> None:
        self.deadline = min(self.deadline + size / SLOWEST_BYTES_A_SECOND, time.monotonic() + STALL_SECONDS)


class Refused(Exception):
    """It stops the parser, and uvicorn then answers 400 and closes the connection."""


class BoundedProtocol(HttpToolsProtocol):
    """A body that was refused is read to its end and dropped. Closing instead would make a browser lose the refusal."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._next_head: Progress | None = Progress()
        """When the next request's head is due. It is None while a request is being answered."""
        self._unparsed_bytes = 0
        self._chunks = 0
        self._closes_after_body = False
        self._parser_was_replaced = False
        self._refusal = ""
        self._unsent_bytes = 0
        self._last_sent = math.inf

    def data_received(self, data: bytes | memoryview) -> None:
        self._unparsed_bytes += len(data)
        self._chunks = 0
        super().data_received(data)
        if self.transport.is_closing():
            return
        if self._unparsed_bytes > MAX_HEAD_BYTES:
            self.send_400_response(HEAD_TOO_LARGE)
        elif self._chunks and self.cycle.response_complete:
            self.flow.pause_reading()
            self.loop.call_later(DISCARD_PAUSE_SECONDS, self._resume_discarding)

    def _resume_discarding(self) -> None:
        if not self.transport.is_closing():
            self.flow.resume_reading()

    def _refuse_if(self, condition: bool, refusal: str) -> None:
        if condition:
            self._refusal = refusal
            raise Refused

    def send_400_response(self, msg: str) -> None:
        super().send_400_response(self._refusal or msg)

    def on_header(self, name: bytes, value: bytes) -> None:
        self._refuse_if(len(self.headers) >= MAX_HEADERS, TOO_MANY_HEADERS)
        super().on_header(name, value)

    def on_headers_complete(self) -> None:
        self._refuse_if(len(self.url) > MAX_URL_BYTES, URL_TOO_LONG)
        self._refuse_if(sum(len(name) + len(value) for name, value in self.headers) > MAX_HEAD_BYTES, HEAD_TOO_LARGE)
        self._refuse_if(len(self.pipeline) >= MAX_PIPELINED, TOO_MANY_PIPELINED)
        if self.parser.should_upgrade() and self.parser.get_method() != b"CONNECT":
            self._parse_again_without_upgrade()
            return
        super().on_headers_complete()
        self._next_head = None
        self._unparsed_bytes = 0
        # uvicorn would close right after the reply, even if that refuses a body which is still coming.
        self._closes_after_body = not self.cycle.keep_alive
        self.cycle.keep_alive = True

    def _parse_again_without_upgrade(self) -> None:
        """Ignores an offer of another protocol, as Java's HttpClient makes, after which httptools skips the body."""
        version = self.parser.get_http_version().encode()
        lines = [b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)]
        lines += [b"%s: %s" % (name, value) for name, value in self.headers if name != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn does
        self.parser.feed_data(b"\r\n".join(lines) + b"\r\n\r\n")
        self._parser_was_replaced = True

    def _unsupported_upgrade_warning(self) -> None:
        """Logs nothing, since such an offer is no fault."""

    def on_body(self, body: bytes) -> None:
        self._unparsed_bytes = 0
        self._chunks += 1
        self._refuse_if(self._chunks > MAX_CHUNKS_AT_ONCE, CHUNKS_TOO_SMALL)
        if self._next_head:
            self._next_head.note(len(body))
        super().on_body(body)

    def on_message_complete(self) -> None:
        if self._parser_was_replaced:  # This call is the old parser's last. uvicorn gives the body to the new one.
            self._parser_was_replaced = False
            return
        super().on_message_complete()
        if self._closes_after_body:
            self.shutdown()

    def on_response_complete(self) -> None:
        if not self.pipeline:
            self._next_head = Progress()
        super().on_response_complete()

    def resume_writing(self) -> None:
        self._last_sent = time.monotonic()
        super().resume_writing()

    def held_bytes(self) -> int:
        return self.transport.get_write_buffer_size() + self._unparsed_bytes

    def close_if_late(self, now: float, crowded: bool) -> None:
        unsent = self.transport.get_write_buffer_size()
        if unsent != self._unsent_bytes:
            self._unsent_bytes = unsent
            self._last_sent = now
        if unsent:
            deadline = self._last_sent + (CROWDED_SECONDS if crowded else UNREAD_SECONDS)
        elif self._next_head and crowded and self._unparsed_bytes:
            deadline = self._next_head.deadline - STALL_SECONDS + CROWDED_SECONDS
        else:
            deadline = self._next_head.deadline if self._next_head else math.inf
        if now > deadline:
            self.transport.abort()


def drop_vanished_clients(listener: socket.socket) -> None:
    """Has the kernel close each accepted connection whose client no longer answers, so that its streams end."""
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, PROBE_SECONDS)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, PROBE_SECONDS)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNREAD_SECONDS * 1000)


def close_late(connections: Iterable[asyncio.Protocol]) -> None:
    """Drops the clients that send no request, or do not read their reply. When those hold much, it waits less."""
    bounded = [each for each in connections if isinstance(each, BoundedProtocol)]
    crowded = sum(each.held_bytes() for each in bounded) > CROWDED_BYTES
    now = time.monotonic()
    for connection in bounded:
        connection.close_if_late(now, crowded)
