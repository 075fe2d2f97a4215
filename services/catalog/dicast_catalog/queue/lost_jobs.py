"""Finds the jobs that NATS has lost, or whose results it has lost, and has them tried again."""

from collections.abc import Callable, Coroutine
from typing import Any

from dicast.internal.v1.job_pb2 import JobResult
from dicast_catalog.platform.database import Database
from dicast_catalog.queue import job_store
from dicast_catalog.queue.job_store import QueuedJob
from dicast_catalog.queue.overview import Overview
from dicast_catalog.queue.streams import CATALOGS, Streams
from dicast_server import queue
from dicast_server.lifecycle import all_or_first_error

INSPECT_AT_ONCE = 20
LOST = "NATS lost the job or its result."
ResultHandler = Callable[[JobResult], Coroutine[Any, Any, None]]


class LostJobs:
    def __init__(self, database: Database, streams: Streams, overview: Overview) -> None:
        self._database = database
        self._streams = streams
        self._overview = overview
        self._missing: list[QueuedJob] = []
        self._last_result_when_missed = 0

    async def sweep(self, handle_result: ResultHandler) -> None:
        """Reports the jobs that the last sweep missed as declined, and looks for more.

        A job that has left the stream is lost, unless its result is among those that were waiting at the time.
        Only each consumer's oldest are inspected, whatever the backlog: a lost job soon is one of them.
        """
        results = await self._streams.results()
        if results.messages:
            await self._streams.rewind_if_past(queue.RESULTS_STREAM, CATALOGS, results.first_seq)
            if self._missing and results.first_seq <= self._last_result_when_missed <= results.last_seq:
                return
        declined = [JobResult(token=each.job.token, attempt=each.job.attempt, declined=LOST) for each in self._missing]
        await all_or_first_error(map(handle_result, declined))
        self._missing = []

        missing = []
        for each in self._overview.backlog:
            missing += await self._inspect(each.lane, each.route)
        # If this fails, the missing jobs must not be kept, since their results may be waiting.
        results = await self._streams.results()
        self._last_result_when_missed = results.last_seq
        self._missing = missing

    async def _inspect(self, lane: str, route: str) -> list[QueuedJob]:
        """Returns those of a consumer's oldest jobs that are no longer in the stream."""
        oldest = await job_store.oldest_in_stream(self._database, self._streams.identity, lane, route, INSPECT_AT_ONCE)
        missing = []
        sequences_in_stream = []
        for each in oldest:
            sequence = each.sequence or 0
            if await self._streams.holds(each.job.token, sequence):
                sequences_in_stream.append(sequence)
            else:
                missing.append(each)
        if sequences_in_stream:
            consumer = queue.consumer_name(lane, route)
            await self._streams.rewind_if_past(queue.JOBS_STREAM, consumer, min(sequences_in_stream))
        return missing
