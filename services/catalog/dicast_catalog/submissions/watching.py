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
from dicast_catalog.judgings.plans import Plan
from dicast_catalog.platform.database import Database
from dicast_catalog.problems.version_store import StoredVersion
from dicast_catalog.queue import job_store
from dicast_catalog.submissions import store
from dicast_catalog.submissions.feedback import ReadableSubmission
from dicast_server import queue

RECHECK_SECONDS = 3
"""It is read again this often, in case NATS drops the news that it is finished, or it is a discarded run."""


async def follow(
    database: Database, nats: Client, submission_id: int, read: Callable[[], Awaitable[ReadableSubmission]]
) -> AsyncGenerator[Submission]:
    """Yields the submission whenever it changes.

    It is read again for every update, so that a change of access or feedback covers what is under way.
    """
    with queue.nats_errors():
        news = await nats.subscribe(queue.progress_subject(submission_id), pending_msgs_limit=1000)
    try:
        tokens: set[str] = set()
        reported_tests: dict[int, TestResult] = {}
        plan = None
        last = None
        while True:
            readable = await read()
            judging = readable.whole.judging
            if plan and judging.state != JUDGING_STATE_FINISHED:
                stored_tests = {test.number: test for test in judging.tests}
                so_far = JobResult(tests=(reported_tests | stored_tests).values())
                judging.CopyFrom(plan.judging(so_far, JUDGING_STATE_RUNNING))
            submission = readable.shown()
            if submission != last:
                last = submission
                yield submission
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
                        plan = Plan(StoredVersion(0, version, None), found.run, stop_at_failure=judging.stop_at_failure)
                reported_tests |= {test.number: test for test in progress.tests}
    finally:
        with contextlib.suppress(Unavailable), queue.nats_errors():
            await news.unsubscribe()


async def next_news(news: Subscription) -> list[JobResult]:
    """Waits for news, and returns the progress in it. A catalog says "read it again" with an empty message."""
    messages: list[Msg] = []
    with contextlib.suppress(TimeoutError):
        while not messages or news.pending_msgs:
            messages.append(await news.next_msg(RECHECK_SECONDS))
    return [JobResult.FromString(message.data) for message in messages if message.data]
