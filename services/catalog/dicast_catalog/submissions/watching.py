"""Follows one submission or run until it is judged."""

from collections.abc import AsyncGenerator, Awaitable, Callable

from nats.aio.client import Client

from dicast.internal.v1.job_pb2 import JobResult
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, JUDGING_STATE_RUNNING, TestResult
from dicast.v1.submission_pb2 import Submission
from dicast_catalog.judgings import judging_store
from dicast_catalog.judgings.plans import Plans
from dicast_catalog.judgings.progress import listening, next_news
from dicast_catalog.platform.database import Database
from dicast_catalog.submissions.feedback import ReadableSubmission


async def follow(
    database: Database,
    nats: Client,
    plans: Plans,
    submission_id: int,
    read: Callable[[], Awaitable[ReadableSubmission]],
) -> AsyncGenerator[Submission]:
    """Yields the submission whenever it changes.

    It is read again for every update, so that a change of access or feedback covers what is under way.
    """
    async with listening(nats, submission_id) as news:
        tokens: set[str] = set()
        reported_tests: dict[int, TestResult] = {}
        scorer = None
        last = None
        while True:
            readable = await read()
            judging = readable.whole.judging
            if scorer and judging.state != JUDGING_STATE_FINISHED:
                stored_tests = {test.number: test for test in judging.tests}
                so_far = JobResult(tests=(reported_tests | stored_tests).values())
                judging.CopyFrom(scorer.judging(so_far, JUDGING_STATE_RUNNING))
            submission = readable.shown()
            if submission != last:
                last = submission
                yield submission
            if judging.state == JUDGING_STATE_FINISHED:
                return
            for progress in await next_news(news):
                if progress.token not in tokens:
                    found = await judging_store.awaiting(database, progress.token)
                    if not found or found.stored_job.judging_id != readable.judging_id:
                        continue
                    tokens.add(progress.token)
                    scorer = scorer or await plans.scorer_of(found)
                reported_tests |= {test.number: test for test in progress.tests}
