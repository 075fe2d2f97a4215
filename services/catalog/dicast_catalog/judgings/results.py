"""What becomes of a node's answer to a job: a verdict, more jobs, or another try."""

import logging
import re
from collections.abc import Callable

from google.protobuf.message import DecodeError
from prometheus_client import Counter, Histogram

from dicast import logs
from dicast.errors import Corrupt, NotFound
from dicast.internal.v1.job_pb2 import JobResult
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, JUDGING_STATE_RUNNING, Judging
from dicast_catalog.judgings import judging_store, result_rules
from dicast_catalog.judgings.judging_store import AwaitedJob, Ending
from dicast_catalog.judgings.recipients import Recipient, verdict_name
from dicast_catalog.judgings.scorer import Scorer
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.queue import job_store, new_jobs
from dicast_catalog.queue.job_store import JobInProgress, QueuedJob
from dicast_catalog.queue.overview import Overview
from dicast_catalog.storage import USUAL_RESULT_BYTES
from dicast_rules.scoring import skipped, still_needed
from dicast_server import queue
from dicast_server.blobs import Blobs

NODE_NEED = re.compile(r"[a-z0-9_]{1,32}")
"""What a node may name as the thing that it lacks for a job. It becomes part of a subject in NATS."""
MAX_ROUTE_LENGTH = 200
SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600, 1800)
VERDICTS = Counter("dicast_verdicts", "Judgings that were finished.", ["verdict"])
TRIES_AGAIN = Counter("dicast_jobs_sent_again", "Jobs that failed, or that a node declined.", ["reason"])
WAIT = Histogram("dicast_job_wait_seconds", "How long jobs waited for a node.", ["lane"], buckets=SECONDS)
LATENCY = Histogram("dicast_job_seconds", "From storing a job to storing its result.", ["lane"], buckets=SECONDS)
log = logging.getLogger(__name__)


class Results:
    def __init__(
        self,
        database: Database,
        blobs: Blobs,
        overview: Overview,
        solutions: Recipient,
        executions: Recipient,
        send: Callable[[QueuedJob], None],
    ) -> None:
        self._database = database
        self._blobs = blobs
        self._overview = overview
        self._solutions = solutions
        self._executions = executions
        self._send = send

    async def take(self, result: JobResult) -> None:
        awaited = await judging_store.awaiting(self._database, result.token)
        if not awaited:
            return  # a second result for one job, one for a discarded run, or none of ours
        found = awaited.stored_job
        logs.submission.set(found.job.work_id)
        if not result.HasField("blob"):
            await self._take(awaited, result)
            return
        whole = await self._read_from_blob(result)
        await self._take(awaited, whole)
        # A node can name any blob. Only one with the job's token in it is surely nothing else, such as a test.
        if found.job.HasField("execution") and whole.token == result.token and not whole.HasField("blob"):
            await logged(self._blobs.remove([result.blob]))

    async def _take(self, awaited: AwaitedJob, result: JobResult) -> None:
        found = awaited.stored_job
        recipient = self._executions if found.job.HasField("execution") else self._solutions
        scorer = await recipient.scorer_of(awaited)
        if not scorer:
            return

        result.failure = result_rules.fault_in(scorer.manifest, found.job, found.is_part, result)
        if result.failure:
            if result.attempt != found.job.attempt or await self._try_again(found, result):
                return
            where = f" (On the node {result.node}.)" if result.node and not result.hopeless else ""
            result = JobResult(failure=result.failure + where)

        is_split = found.is_part or result.tests_per_job
        if is_split and not result.failure:
            finished = await self._take_part(recipient, awaited, scorer, result)
        else:
            finished = await self._take_whole(recipient, awaited, scorer, result)

        record_metrics(found, result, finished)
        await recipient.announce(found, finished)
        # A solution decides the size of its result, by what it prints.
        if finished and found.lane != queue.BACKGROUND and finished.ByteSize() > USUAL_RESULT_BYTES:
            await recipient.charge_storage(found, finished.ByteSize())

    async def _read_from_blob(self, result: JobResult) -> JobResult:
        """Returns a result that was too large for a message. If it cannot be read, that is the job's failure."""
        try:
            return JobResult.FromString(await self._blobs.read(result.blob))
        except (NotFound, Corrupt, DecodeError) as error:
            result.failure = str(error)
            return result

    async def _try_again(self, found: JobInProgress, result: JobResult) -> bool:
        """Queues the job's next attempt. Returns False if it is to have none."""
        failed = not result.declined
        failures = found.failures + 1 if failed else found.failures
        attempt = found.job.attempt
        if not result.preempted:
            log.warning("Attempt %s, on %s, ended: %s", attempt, result.node or "no node", result.failure)
            if result.hopeless or failures >= result_rules.MAX_FAILURES or attempt >= result_rules.MAX_ATTEMPTS:
                return False
        TRIES_AGAIN.labels("failed" if failed else "declined").inc()
        route = found.route
        if NODE_NEED.fullmatch(result.needs):
            route = f"{route}-{result.needs}"
        again = await job_store.next_attempt(self._database, found.job, failed, route[:MAX_ROUTE_LENGTH])
        # Later attempts wait for a sweep, in case the cause needs time to pass.
        if again and (attempt == 1 or result.preempted):
            self._send(again)
        return True

    async def _take_whole(
        self, recipient: Recipient, awaited: AwaitedJob, scorer: Scorer, result: JobResult
    ) -> Judging | None:
        """Stores and returns the finished judging. Returns None if another result has finished it already."""
        judging = scorer.judging(result, JUDGING_STATE_FINISHED, awaited.only_tests)
        released = await recipient.finish(self._database, Ending(awaited.stored_job, judging, self._overview.window))
        if released is None:
            return None
        for each in released:
            self._send(each)
        return judging

    async def _take_part(
        self, recipient: Recipient, awaited: AwaitedJob, scorer: Scorer, result: JobResult
    ) -> Judging | None:
        """Stores the result of a split job, and sends the jobs that are next. Returns the judging if it is finished."""
        found = awaited.stored_job
        async with self._database.transaction() as sql:
            finished = await self._add_part(sql, recipient, awaited, scorer, result)
        await logged(self._release(found))  # a repeat of this result would not announce it, so nothing may raise
        return finished

    async def _release(self, found: JobInProgress) -> None:
        for each in await job_store.release(self._database, self._overview.window, found.sender, found.route):
            self._send(each)

    async def _add_part(
        self, sql: Sql, recipient: Recipient, awaited: AwaitedJob, scorer: Scorer, result: JobResult
    ) -> Judging | None:
        """Adds the result of some of a judging's tests. Returns the judging if that finishes it."""
        found = awaited.stored_job
        so_far = await judging_store.lock_unfinished(sql, found.judging_id)
        is_first_result = await job_store.delete(sql, found.job.token)
        if so_far is None or not is_first_result:
            return None
        whole = JobResult(tests=[*so_far.tests, *result.tests], compiler_message=result.compiler_message)
        needed = set(still_needed(scorer.manifest, awaited.only_tests or scorer.numbers, whole.tests))
        if not needed:
            judging = scorer.judging(whole, JUDGING_STATE_FINISHED, awaited.only_tests)
            await recipient.finish(sql, Ending(found, judging, window=0))  # no job may be sent before the commit
            return judging
        handed_back = [number for number in found.job.tests if number in needed]
        if handed_back:
            await new_jobs.add_parts(sql, found, result_rules.parts_for(found.job, handed_back, result.tests_per_job))
        if skipped(scorer.manifest, result.tests):
            await job_store.delete_needless(sql, found.judging_id, needed)
        progress = scorer.judging(whole, JUDGING_STATE_RUNNING, awaited.only_tests)
        await judging_store.save_progress(sql, found.judging_id, progress)
        return None


def record_metrics(found: JobInProgress, result: JobResult, finished: Judging | None) -> None:
    WAIT.labels(found.lane).observe(max(0, found.age_seconds - result.busy_ms / 1000))
    LATENCY.labels(found.lane).observe(found.age_seconds)
    if finished:
        VERDICTS.labels(verdict_name(finished)).inc()
