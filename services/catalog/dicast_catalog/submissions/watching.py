"""Follows one submission until it is judged, whichever replica stores its result."""

import contextlib
from collections.abc import AsyncGenerator, Awaitable, Callable

from nats.aio.client import Client
from nats.aio.subscription import Subscription

from dicast import queue
from dicast.errors import Unavailable
from dicast.internal.v1.job_pb2 import JobResult
from dicast.scoring import tally
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, JUDGING_STATE_RUNNING, TestResult
from dicast.v1.submission_pb2 import Submission
from dicast_catalog.database import Database
from dicast_catalog.problems.rules import manifest_of
from dicast_catalog.submissions import job_store

RECHECK_SECONDS = 5
"""In case NATS drops the news that it is finished."""


async def follow(
    database: Database, nats: Client, submission_id: int, read: Callable[[], Awaitable[Submission]]
) -> AsyncGenerator[Submission]:
    with queue.nats_errors():
        news = await nats.subscribe(queue.progress_subject(submission_id), pending_msgs_limit=1000)
    try:
        yield (submission := await read())
        running = None
        tests: dict[int, TestResult] = {}
        while submission.judging.state != JUDGING_STATE_FINISHED:
            if not (progress := await next_progress(news)):
                if (submission := await read()).judging.state == JUDGING_STATE_FINISHED:
                    yield submission
                continue
            running = running or await job_store.with_token(database, progress.token)
            if running and (running[0].job.token, running[0].job.submission_id) == (progress.token, submission_id):
                tests |= {test.number: test for test in progress.tests}
                if not news.pending_msgs:
                    judging = tally(manifest_of(running[1]), running[0].job.tests, JobResult(tests=tests.values()))
                    judging.state, judging.version = JUDGING_STATE_RUNNING, submission.judging.version
                    if judging != submission.judging:
                        submission.judging.CopyFrom(judging)
                        yield submission
    finally:
        with contextlib.suppress(Unavailable), queue.nats_errors():
            await news.unsubscribe()


async def next_progress(news: Subscription) -> JobResult | None:
    """None when it is time to look in the database: a catalog says so with an empty message."""
    with contextlib.suppress(TimeoutError):
        if data := (await news.next_msg(RECHECK_SECONDS)).data:
            return JobResult.FromString(data)
    return None
