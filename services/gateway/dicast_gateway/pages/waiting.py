"""Waits for the first of several submissions to be judged, so that a list of them needs only one stream."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Iterable

from dicast.client import AsyncClient
from dicast.errors import NotFound
from dicast.v1.submission_pb2 import Submission
from dicast_server.lifecycle import all_or_first_error


class Judged(Exception):
    """One submission's stream has ended, which ends the wait for the others."""


async def until_one_is_judged(api: AsyncClient, ids: Iterable[int]) -> AsyncGenerator[str]:
    """Yields "waiting" once the catalog follows them all, and "judged" when one has a result or is gone."""
    async with contextlib.AsyncExitStack() as opened:
        watches = [await opened.enter_async_context(contextlib.aclosing(api.watch(each))) for each in ids]
        with contextlib.suppress(Judged, NotFound):
            await all_or_first_error(map(first_update, watches))
            yield "waiting"
            await all_or_first_error(map(raise_when_judged, watches))
    yield "judged"


async def first_update(watch: AsyncIterator[Submission]) -> Submission:
    return await anext(watch)


async def raise_when_judged(watch: AsyncIterator[Submission]) -> None:
    async for _ in watch:
        pass
    raise Judged
