"""Sends jobs to the nodes and listens to them. PostgreSQL is the record; NATS only carries the work."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from google.protobuf.message import DecodeError
from nats.aio.client import Client
from nats.aio.msg import Msg

from dicast import logs
from dicast.internal.v1.job_pb2 import JobResult
from dicast.v1.cluster_pb2 import Node
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database
from dicast_catalog.queue import job_store
from dicast_catalog.queue import node_store as cluster_store
from dicast_catalog.queue.job_store import Pending
from dicast_catalog.queue.overview import Overview
from dicast_catalog.queue.streams import CATALOGS, RESULTS_DELIVERY, Streams
from dicast_catalog.submissions.plans import Plans
from dicast_catalog.submissions.results import Results
from dicast_server import queue
from dicast_server.blobs import Blobs
from dicast_server.lifecycle import all_or_first_error, patiently

SWEEP_SECONDS = 2
RESEND_AT_ONCE = 200
INSPECT_AT_ONCE = 20
WAKE_PAUSE_SECONDS_A_NODE = 0.001
"""Every node hears every wake-up, so a larger cluster gets fewer of them, each for more jobs."""


class Dispatcher:
    def __init__(
        self,
        database: Database,
        nats: Client,
        blobs: Blobs,
        plans: Plans,
        overview: Overview,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self._database = database
        self._nats = nats
        self._overview = overview
        self._tasks = tasks
        self._streams = Streams(nats)
        self._results = Results(database, nats, blobs, plans, overview, self.send_soon)
        self._with_news: set[str] = set()
        self._has_news = asyncio.Event()
        self._missing: list[Pending] = []
        self._results_when_missed = 0

    async def start(self) -> None:
        await self._overview.look_at_nodes()
        await patiently(self._ensure_streams)
        await self._nats.subscribe(RESULTS_DELIVERY, CATALOGS, self._in_background(self._on_result))
        await self._nats.subscribe(queue.ANNOUNCE_SUBJECT, CATALOGS, self._in_background(self._on_announcement))
        self._tasks.create_task(self._keep_sweeping())
        self._tasks.create_task(self._keep_waking())

    def send_soon(self, pending: Pending) -> None:
        """The submitter need not wait: if this fails, a sweep finds the job."""
        self._tasks.create_task(logged(self._send(pending)))

    async def _send(self, pending: Pending) -> None:
        logs.submission.set(pending.job.submission_id)
        stream = self._streams.identity
        sequence = await self._streams.publish(pending.job, pending.lane, pending.route)
        self._wake(pending.lane, pending.route)
        await job_store.confirm(self._database, pending.job, stream, sequence)

    def _wake(self, lane: str, route: str) -> None:
        self._with_news.add(queue.consumer_name(lane, route))
        self._has_news.set()

    async def _keep_waking(self) -> None:
        while await self._has_news.wait():
            names = self._with_news
            self._with_news = set()
            self._has_news.clear()
            await logged(self._nats.publish(queue.WAKE_SUBJECT, " ".join(names).encode()))
            await asyncio.sleep(WAKE_PAUSE_SECONDS_A_NODE * len(self._overview.nodes))

    async def _on_announcement(self, message: Msg) -> None:
        orders = await cluster_store.save_node(self._database, node := Node.FromString(message.data))
        if not self._overview.knows(node):
            await self._overview.look_at_nodes()
            await self._ensure_streams()
        if message.reply:
            await message.respond(orders.SerializeToString())

    async def _on_result(self, message: Msg) -> None:
        with contextlib.suppress(DecodeError):  # the sweep finds that its job has no result
            result = JobResult.FromString(message.data)
            await self._results.take(result)
            if result.sequence_to_remove:
                await self._streams.remove(result.token, result.sequence_to_remove)
        await message.ack()

    async def _keep_sweeping(self) -> None:
        while True:
            await logged(self._sweep())
            await asyncio.sleep(SWEEP_SECONDS)

    async def _sweep(self) -> None:
        await self._overview.look_at_nodes()
        await self._overview.look_at_queue()
        await self._ensure_streams()
        for each in self._overview.backlog:
            self._wake(each.lane, each.route)
        await all_or_first_error(map(self._send, await job_store.release(self._database, self._overview.window)))
        while unsent := await job_store.not_in_stream(self._database, self._streams.identity, RESEND_AT_ONCE):
            await all_or_first_error(map(self._send, unsent))
        await self._retry_lost_jobs()

    async def _retry_lost_jobs(self) -> None:
        """A job that has left the stream is lost, unless its result is among those that were waiting at the time.

        Only each consumer's oldest are inspected, whatever the backlog: a lost job soon is one of them.
        """
        results = await self._streams.results()
        if results.messages:
            await self._streams.rewind_if_past(queue.RESULTS_STREAM, CATALOGS, results.first_seq)
        if self._missing and results.messages and results.first_seq <= self._results_when_missed <= results.last_seq:
            return
        lost = "NATS lost the job or its result."
        await all_or_first_error(
            self._results.take(JobResult(token=job.token, attempt=job.attempt, declined=lost))
            for job, *_ in self._missing
        )
        self._missing = []
        missing = [pending for each in self._overview.backlog for pending in await self._inspect(each.lane, each.route)]
        self._missing, self._results_when_missed = missing, (await self._streams.results()).last_seq

    async def _inspect(self, lane: str, route: str) -> list[Pending]:
        """Those of a consumer's oldest jobs that are no longer in the stream."""
        oldest = await job_store.oldest_in_stream(self._database, self._streams.identity, lane, route, INSPECT_AT_ONCE)
        missing = [each for each in oldest if not await self._streams.holds(each.job.token, each.sequence or 0)]
        if held := [each.sequence or 0 for each in oldest if each not in missing]:
            await self._streams.rewind_if_past(queue.JOBS_STREAM, queue.consumer_name(lane, route), min(held))
        return missing

    async def _ensure_streams(self) -> None:
        with queue.nats_errors():
            await self._streams.ensure(
                [*(each.id for each in self._overview.languages), *(each.route for each in self._overview.backlog)]
            )

    def _in_background(self, handle: Callable[[Msg], Awaitable[None]]) -> Callable[[Msg], Coroutine[Any, Any, None]]:
        async def start(message: Msg) -> None:
            self._tasks.create_task(logged(handle(message)))

        return start
