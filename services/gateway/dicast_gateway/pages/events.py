"""Server-sent events."""

import asyncio
import contextlib
import json
from collections.abc import AsyncGenerator, AsyncIterator, Callable

from starlette.responses import Response, StreamingResponse
from starlette.types import Message, Send

from dicast.errors import DicastError, Unavailable
from dicast_gateway.pages.visit import PAGE_HEADERS

HEARTBEAT_SECONDS = 15
"""static/streams.js takes a stream for dead when it has missed two heartbeats."""


def event(name: str, data: object) -> bytes:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n".encode()


HEARTBEAT = event("alive", None)


class StreamWithHeartbeat(StreamingResponse):
    """The heartbeats start after the first event, so that they vouch only for a stream that the catalog serves."""

    async def stream_response(self, send: Send) -> None:
        has_begun = asyncio.Event()

        async def send_and_note(message: Message) -> None:
            await send(message)
            if message.get("body"):
                has_begun.set()

        async def beat() -> None:
            await has_begun.wait()
            while True:
                await asyncio.sleep(HEARTBEAT_SECONDS)
                await send({"type": "http.response.body", "body": HEARTBEAT, "more_body": True})

        async with asyncio.TaskGroup() as tasks:
            beating = tasks.create_task(beat())
            await super().stream_response(send_and_note)
            beating.cancel()


def event_stream[Update](updates: AsyncGenerator[Update], events_of: Callable[[Update], bytes]) -> Response:
    async def stream() -> AsyncIterator[bytes]:
        async with contextlib.aclosing(updates):
            try:
                async for update in updates:
                    yield events_of(update)
            except DicastError as error:
                # After an outage the stream just ends, and the browser tries again.
                yield event("interrupted" if isinstance(error, Unavailable) else "gone", str(error))

    return StreamWithHeartbeat(stream(), 200, PAGE_HEADERS | {"X-Accel-Buffering": "no"}, "text/event-stream")
