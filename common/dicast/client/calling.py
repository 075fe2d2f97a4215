"""What all the client's methods share: the connection, retries, paging and downloads."""

import asyncio
import contextlib
import copy
import time
import uuid
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable
from typing import Any, Self

from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message

from dicast import uploads
from dicast.addresses import find_destination
from dicast.connection import EXTERNAL_USER, Connection
from dicast.errors import Unavailable
from dicast.localfiles import FileLike, Target, created, opened
from dicast.request_ids import REQUEST_ID, StepCounter
from dicast.v1.files_pb2 import File

PAGE_SIZE = 500


class Listing[Result](list[Result]):
    next_page_token = ""
    """If `limit` cut the list short, give this as `after` to go on."""


class Calling:
    def __init__(self, url: str | Connection | None = None, token: str | None = None, patience: float = 120) -> None:
        if isinstance(url, Connection):
            self._connection = url
        else:
            self._connection = Connection(*find_destination(url, token), may_be_slow=True)
        self._patience = patience
        self._stubs: dict[object, Any] = {}
        self._steps: Counter[str] | None = None
        """Under a request id: how many calls of each method have succeeded."""
        self._has_answered = asyncio.Event()  # shared with the clients that `on_behalf_of` makes
        self._owns_connection = not isinstance(url, Connection)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        if self._owns_connection:
            await self._connection.close()

    def on_behalf_of(self, external_user: str | int) -> Self:
        """For a service account: a client on the same connection that acts as one of the service's own users."""
        return self._with_headers({EXTERNAL_USER: str(external_user)})

    def with_request_id(self, request_id: str) -> Self:
        """Returns a client on the same connection whose changes are made under that id.

        A call that failed is safe to repeat, and so are all its calls on another client with the same id.
        """
        other = self._with_headers({REQUEST_ID: request_id})
        other._steps = Counter()
        return other

    def _with_headers(self, headers: dict[str, str]) -> Self:
        other = copy.copy(self)
        other._connection = self._connection.with_metadata(headers)
        other._stubs = {}
        other._owns_connection = False
        return other

    def _stub[Stub](self, kind: Callable[[Any], Stub]) -> Stub:
        if kind not in self._stubs:
            channel = self._connection if self._steps is None else StepCounter(self._connection, self._steps)
            self._stubs[kind] = kind(channel)
        stub: Stub = self._stubs[kind]
        return stub

    async def _repeatable[Result](self, method: Callable[[Any], Awaitable[Result]], request: object) -> Result:
        since = time.monotonic()
        while True:
            try:
                response = await method(request)
            except Unavailable as outage:
                await self._pause_or_raise(outage, since)
            else:
                self._has_answered.set()
                return response

    async def _resumed(self, method: Callable[[Any], Any], request: Any) -> AsyncGenerator[Any]:
        """Opens a stream again whenever it breaks, from the last resume token if it has those."""
        broken_since = None
        while True:
            try:
                async with contextlib.aclosing(method(request)) as messages:
                    async for message in messages:
                        self._has_answered.set()
                        broken_since = None
                        if hasattr(request, "resume_token"):
                            request.resume_token = message.resume_token
                        yield message
                return
            except Unavailable as outage:
                broken_since = broken_since or time.monotonic()
                await self._pause_or_raise(outage, broken_since)

    async def _pause_or_raise(self, outage: Unavailable, since: float) -> None:
        if not self._has_answered.is_set() or time.monotonic() - since >= self._patience:
            raise outage
        await asyncio.sleep(0.25)

    async def _pages(
        self, method: Callable[[Any], Awaitable[Any]], request: Any, field: str, limit: int | None, after: str
    ) -> Listing[Any]:
        items: Listing[Any] = Listing()
        items.next_page_token = after
        while limit is None or len(items) < limit:
            request.page_size = PAGE_SIZE if limit is None else min(PAGE_SIZE, limit - len(items))
            request.page_token = items.next_page_token
            page = await self._repeatable(method, request)
            items += getattr(page, field)
            items.next_page_token = page.next_page_token
            if not page.next_page_token:
                break
        return items


async def save(pieces: AsyncIterable[File], target: Target) -> None:
    with created(target) as stream:
        async for piece in pieces:
            stream.write(piece.content)


def new_request_id() -> str:
    return uuid.uuid4().hex


def given(**values: Any) -> tuple[dict[str, Any], FieldMask]:
    """The values that are not None, and the mask that names them."""
    kept = {name: value for name, value in values.items() if value is not None}
    return kept, FieldMask(paths=kept)


async def upload[Result](method: Callable[[Any], Awaitable[Result]], request: Message, **files: FileLike) -> Result:
    with contextlib.ExitStack() as stack:
        streams = {}
        for field, file in files.items():
            getattr(request, field).filename, streams[field] = stack.enter_context(opened(file))
        return await method(uploads.split(request, streams))
