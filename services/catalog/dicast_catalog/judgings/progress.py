"""Listens for news of a submission or a run, whichever replica stores its result."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription

from dicast.errors import Unavailable
from dicast.internal.v1.job_pb2 import JobResult
from dicast_server import queue

RECHECK_SECONDS = 3
"""It is read again this often, in case NATS drops the news that it is finished, or it is a discarded run."""


@contextlib.asynccontextmanager
async def listening(
    nats: Client, work_id: int, on_news: Callable[[Msg], Awaitable[None]] | None = None
) -> AsyncIterator[Subscription]:
    """Subscribes to the news. Read the judging only after this, so that no change is missed."""
    with queue.nats_errors():
        news = await nats.subscribe(queue.progress_subject(work_id), cb=on_news, pending_msgs_limit=1000)
    try:
        yield news
    finally:
        with contextlib.suppress(Unavailable), queue.nats_errors():
            await news.unsubscribe()


async def next_news(news: Subscription) -> list[JobResult]:
    """Waits for news, and returns the progress in it. A catalog says "read it again" with an empty message."""
    messages: list[Msg] = []
    with contextlib.suppress(TimeoutError):
        while not messages or news.pending_msgs:
            messages.append(await news.next_msg(RECHECK_SECONDS))
    return reports_in(messages)


def reports_in(messages: list[Msg]) -> list[JobResult]:
    reports = [JobResult.FromString(message.data) for message in messages if message.data]
    return [report for report in reports if report.format == queue.JOB_FORMAT]
