"""Follows one submission until it is judged, whichever replica stores its result."""

import contextlib
from collections.abc import AsyncGenerator, Awaitable, Callable

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription

from dicast.errors import Unavailable
from dicast.internal.v1.job_pb2 import JobResult
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, JUDGING_STATE_RUNNING, TestResult
from dicast.v1.submission_pb2 import Submission
from dicast_catalog.platform.database import Database
from dicast_catalog.problems.version_store import StoredVersion
from dicast_catalog.queue import job_store
from dicast_catalog.submissions import store
from dicast_catalog.submissions.feedback import Readable
from dicast_catalog.submissions.plans import Plan
from dicast_server import queue

RECHECK_SECONDS = 3
"""In case NATS drops the news that it is finished, or it is a run that has been discarded."""


async def follow(
    database: Database, nats: Client, submission_id: int, read: Callable[[], Awaitable[Readable]]
) -> AsyncGenerator[Submission]:
    """It is read again for every update, so that a change of access or feedback covers what is under way."""
    with queue.nats_errors():
        news = await nats.subscribe(queue.progress_subject(submission_id), pending_msgs_limit=1000)
    try:
        tokens: set[str] = set()
        tests: dict[int, TestResult] = {}
        plan = None
        last = None
        while True:
            readable = await read()
            judging = readable.whole.judging
            if plan and judging.state != JUDGING_STATE_FINISHED:
                so_far = JobResult(tests=(tests | {test.number: test for test in judging.tests}).values())
                judging.CopyFrom(plan.judging(so_far, JUDGING_STATE_RUNNING))
            if (submission := readable.shown()) != last:
                yield (last := submission)
            if judging.state == JUDGING_STATE_FINISHED:
                return
            for progress in await next_news(news):
                if progress.token not in tokens:
                    found = await job_store.with_token(database, progress.token)
                    if not found or found.judging_id != readable.judging_id:
                        continue
                    tokens.add(progress.token)
                    if not plan:
                        version = await store.version_with_id(database, readable.version_id)
                        plan = Plan(StoredVersion(0, version, None), found.run, judging.stop_at_failure)
                tests |= {test.number: test for test in progress.tests}
    finally:
        with contextlib.suppress(Unavailable), queue.nats_errors():
            await news.unsubscribe()


async def next_news(news: Subscription) -> list[JobResult]:
    """Waits for some, and returns the progress in it. A catalog says "read it again" with an empty message."""
    messages: list[Msg] = []
    with contextlib.suppress(TimeoutError):
        while not messages or news.pending_msgs:
            messages.append(await news.next_msg(RECHECK_SECONDS))
    return [JobResult.FromString(message.data) for message in messages if message.data]
