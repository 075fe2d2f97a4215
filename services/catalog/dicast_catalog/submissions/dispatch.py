"""Sends jobs to the nodes and takes in their results. PostgreSQL is the record; NATS only carries the work."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from nats.aio.client import Client
from nats.aio.msg import Msg

from dicast import queue
from dicast.blobs import Blobs
from dicast.errors import Corrupt, NotFound, Unavailable
from dicast.internal.v1.job_pb2 import Announcement, JobResult
from dicast.lifecycle import patiently
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, VERDICT_JUDGE_ERROR
from dicast_catalog.database import Database
from dicast_catalog.submissions import job_store
from dicast_catalog.submissions.job_store import Pending
from dicast_catalog.submissions.rules import MAX_ATTEMPTS, judging_of
from dicast_catalog.submissions.streams import CATALOGS, RESULTS_DELIVERY, Streams

SWEEP_SECONDS = 2
RESEND_AT_ONCE = 200
INSPECT_AT_ONCE = 20
log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, database: Database, nats: Client, blobs: Blobs, tasks: asyncio.TaskGroup) -> None:
        self._database, self._nats, self._blobs, self._tasks = database, nats, blobs, tasks
        self._streams = Streams(nats)
        self._missing: list[Pending] = []
        self._results_when_missed = 0

    async def start(self) -> None:
        await patiently(self._ensure_streams)
        await self._nats.subscribe(RESULTS_DELIVERY, CATALOGS, self._in_background(self._on_result))
        await self._nats.subscribe(queue.ANNOUNCE_SUBJECT, CATALOGS, self._in_background(self._on_announcement))
        self._tasks.create_task(self._keep_sweeping())

    def send_soon(self, pending: Pending) -> None:
        """The submitter need not wait: if this fails, a sweep finds the job."""
        self._tasks.create_task(logged(self._send(pending)))

    async def _send(self, pending: Pending) -> None:
        stream = self._streams.identity
        sequence = await self._streams.publish(pending.job, pending.lane)
        await job_store.confirm(self._database, pending.job, stream, sequence)

    async def _on_announcement(self, message: Msg) -> None:
        await job_store.save_languages(self._database, Announcement.FromString(message.data).languages)
        await self._ensure_streams()
        await message.respond(b"")

    async def _on_result(self, message: Msg) -> None:
        await self._take(JobResult.FromString(message.data))
        await message.ack()

    async def _take(self, result: JobResult) -> None:
        if not (found := await job_store.with_token(self._database, result.token)):
            return  # a second result for one job, one for a discarded run, or none of ours
        job, version, run = found
        if result.HasField("blob"):
            try:
                result = JobResult.FromString(await self._blobs.read(result.blob))
            except (NotFound, Corrupt) as error:
                result.failure = str(error)
        judging = judging_of(version, run, job, result, JUDGING_STATE_FINISHED)
        if judging.verdict == VERDICT_JUDGE_ERROR:
            if result.attempt != job.attempt:
                return
            log.warning("Attempt %s at submission %s failed: %s", job.attempt, job.submission_id, result.failure)
            if job.attempt < MAX_ATTEMPTS:
                if retry := await job_store.next_attempt(self._database, job):
                    self.send_soon(retry)
                return
        await job_store.finish(self._database, job, judging, result.failure)
        await self._nats.publish(queue.progress_subject(job.submission_id))

    async def _keep_sweeping(self) -> None:
        while True:
            await logged(self._sweep())
            await asyncio.sleep(SWEEP_SECONDS)

    async def _sweep(self) -> None:
        await self._ensure_streams()
        while unsent := await job_store.not_in_stream(self._database, self._streams.identity, RESEND_AT_ONCE):
            for pending in unsent:
                await self._send(pending)
        await self._retry_lost_jobs()

    async def _retry_lost_jobs(self) -> None:
        """A job that has left the stream is lost, unless its result is among those that were waiting at the time.

        Only each lane's oldest are inspected, whatever the backlog: a lost job soon is one of them.
        """
        results = await self._streams.results()
        if self._missing and results.messages and results.first_seq <= self._results_when_missed <= results.last_seq:
            return
        for job, _, _ in self._missing:
            await self._take(
                JobResult(token=job.token, attempt=job.attempt, failure="NATS lost the job or its result.")
            )
        self._missing = []
        missing = [
            pending
            for lane in queue.LANES
            for pending in await job_store.oldest_in_stream(
                self._database, self._streams.identity, lane, INSPECT_AT_ONCE
            )
            if not await self._streams.holds(pending.job, pending.sequence or 0)
        ]
        self._missing, self._results_when_missed = missing, (await self._streams.results()).last_seq

    async def _ensure_streams(self) -> None:
        languages = await job_store.languages(self._database)
        with queue.nats_errors():
            await self._streams.ensure(language.id for language in languages)

    def _in_background(self, handle: Callable[[Msg], Awaitable[None]]) -> Callable[[Msg], Coroutine[Any, Any, None]]:
        async def start(message: Msg) -> None:
            self._tasks.create_task(logged(handle(message)))

        return start


async def logged(work: Awaitable[None]) -> None:
    """What fails here is delivered again by NATS, or found by the next sweep."""
    try:
        with queue.nats_errors():
            await work
    except Unavailable as error:
        log.warning("%s", error)
    except Exception:
        log.exception("Dispatching failed")
