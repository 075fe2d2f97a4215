"""Gives every request a turn among those of its account, and releases what the request has held."""

import contextlib
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dicast.connection import DEADLINE_SECONDS
from dicast.errors import DicastError
from dicast.limits import KB
from dicast_gateway.callers import ACCOUNTS, account_of, check_tab_user, holder_of, token_key, token_of
from dicast_server.budgets import Budget

READS = Budget(share=6)
"""A GET keeps its turn until the client has taken the reply, so an account has only so many replies in memory."""
ANONYMOUS_READS = Budget(share=6, max_waiting=20_000)
"""These are by address. A turn ends when the reply starts, so that a slow client holds up none of its neighbours."""
DOWNLOADS = Budget(share=8, wait_seconds=DEADLINE_SECONDS)
VERDICT_WAITS = Budget(share=12, wait_seconds=DEADLINE_SECONDS)
"""These are the waits that the catalog has not yet let in. One that has begun needs no turn."""
LARGE_REPLY_BYTES = 64 * KB
ENDLESS_TYPES = ("text/event-stream", "application/x-ndjson")


async def hold_until_reply(request: Request, claim: AbstractAsyncContextManager[object]) -> None:
    await request.state.held.enter_async_context(claim)


async def switch_queue(request: Request, queue: Budget) -> None:
    """Swaps a GET's turn for one in `queue`, so that a request that lasts long holds up only others of its kind."""
    await request.state.turn.aclose()
    if token_of(request):
        await request.state.turn.enter_async_context(queue.hold(holder_of(request)))


class Admission:
    def __init__(self, app: ASGIApp, refuse: Callable[[Request, DicastError], ASGIApp]) -> None:
        self._app = app
        self._refuse = refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        async with contextlib.AsyncExitStack() as turn, contextlib.AsyncExitStack() as held:
            request.state.held = held
            request.state.turn = turn
            is_read = request.method in ("GET", "HEAD")
            waits_for_client = is_read and bool(token_of(request))
            try:
                if is_read:
                    queue = READS if waits_for_client else ANONYMOUS_READS
                    await turn.enter_async_context(queue.hold(holder_of(request)))
                await check_tab_user(request)
            except DicastError as error:
                await self._refuse(request, error)(scope, receive, send)
                return

            async def send_within_turn(message: Message) -> None:
                nonlocal waits_for_client
                if message["type"] == "http.response.start":
                    await held.aclose()
                    if Headers(raw=message["headers"]).get("content-type", "").startswith(ENDLESS_TYPES):
                        waits_for_client = False
                elif not waits_for_client:
                    await turn.aclose()
                elif len(message.get("body", b"")) > LARGE_REPLY_BYTES:
                    await send_large(request, message, send)
                    return
                await send(message)

            await self._app(scope, receive, send_within_turn)


async def send_large(request: Request, message: Message, send: Send) -> None:
    """Returns when the client has taken the bytes. The token's next requests then count as its account's."""
    if token_key(request) not in ACCOUNTS:
        with contextlib.suppress(DicastError):
            await account_of(request)
    await send({**message, "more_body": True})
    await send({**message, "body": b""})
