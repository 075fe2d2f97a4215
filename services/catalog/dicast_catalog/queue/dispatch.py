"""Sends jobs to the nodes and listens to them. PostgreSQL is the record; NATS only carries the work."""

import asyncio
import contextlib
import functools
import logging
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any

from google.protobuf.message import DecodeError
from nats.aio.client import Client
from nats.aio.msg import Msg

from dicast import logs
from dicast.internal.v1.job_pb2 import JobResult
from dicast.v1.cluster_pb2 import Node
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database
from dicast_catalog.queue import job_store, node_store
from dicast_catalog.queue.confirmations import Confirmations, Published
from dicast_catalog.queue.job_store import DeletedJob, QueuedJob
from dicast_catalog.queue.lost_jobs import LostJobs, ResultHandler
from dicast_catalog.queue.overview import Overview
from dicast_catalog.queue.streams import CATALOGS, RESULTS_DELIVERY, Streams
from dicast_server import queue
from dicast_server.lifecycle import all_or_first_error, patiently

SWEEP_SECONDS = 2
RELEASE_DELAY_SECONDS = 0.1
RESEND_AT_ONCE = 200
WAKE_PAUSE_SECONDS_A_NODE = 0.001
"""Every node hears every wake-up, so a larger cluster gets fewer of them, each for more jobs."""
log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, database: Database, nats: Client, overview: Overview, tasks: asyncio.TaskGroup) -> None:
        self._database = database
        self._nats = nats
        self._overview = overview
        self._tasks = tasks
        self._streams = Streams(nats)
        self._confirmations = Confirmations(database, self._streams)
        self._lost_jobs = LostJobs(database, self._streams, overview)
        self._consumers_to_wake: set[str] = set()
        self._has_new_jobs = asyncio.Event()
        self._releases_due: set[tuple[str, str]] = set()

    async def start(self, handle_result: ResultHandler) -> None:
        await self._overview.refresh_nodes()
        await patiently(self._ensure_streams)
        on_result = functools.partial(self._on_result, handle_result)
        await self._nats.subscribe(RESULTS_DELIVERY, CATALOGS, self._in_background(on_result))
        await self._nats.subscribe(queue.ANNOUNCE_SUBJECT, CATALOGS, self._in_background(self._on_announcement))
        self._tasks.create_task(self._keep_sweeping(handle_result))
        self._tasks.create_task(self._keep_waking())
        self._tasks.create_task(self._confirmations.keep_confirming(self._tasks))

    def send_soon(self, queued: QueuedJob) -> None:
        """Sends the job in the background. The submitter need not wait: if this fails, a sweep finds the job."""
        self._tasks.create_task(logged(self._send_and_confirm_later(queued)))

    def release_soon(self, sender: str, route: str) -> None:
        """Looks after a new held job. Those ahead of it may all have ended, without seeing it, before its commit."""
        if (sender, route) not in self._releases_due:
            self._releases_due.add((sender, route))
            self._tasks.create_task(logged(self._release_after_delay(sender, route)))

    async def _release_after_delay(self, sender: str, route: str) -> None:
        await asyncio.sleep(RELEASE_DELAY_SECONDS)
        self._releases_due.remove((sender, route))
        await self._release(sender, route)

    async def _send_and_confirm_later(self, queued: QueuedJob) -> None:
        self._confirmations.confirm_later(await self._publish(queued))

    async def _send(self, queued: QueuedJob) -> None:
        await self._confirmations.confirm(await self._publish(queued))

    async def _publish(self, queued: QueuedJob) -> Published:
        logs.submission.set(queued.job.work_id)
        stream = self._streams.identity
        sequence = await self._streams.publish(queued.job, queued.lane, queued.route)
        self._wake(queued.lane, queued.route)
        return Published(queued.job.token, queued.job.attempt, stream, sequence)

    async def withdraw(self, jobs: Sequence[DeletedJob], sender: str) -> None:
        """Takes a sender's deleted jobs out of NATS, where they would use slots, and releases others in their place."""
        for job in jobs:
            if job.sequence:
                await logged(self._streams.remove(job.token, job.sequence))
            else:
                await logged(self._confirmations.confirm_if_delayed(job.token))
        for route in {job.route for job in jobs}:
            await logged(self._release(sender, route))

    async def cancel(self, execution_id: int) -> None:
        """Has the nodes stop a deleted execution. One that misses this runs it until its turn is over."""
        await logged(self._nats.publish(queue.CANCEL_SUBJECT, str(execution_id).encode()))

    async def _release(self, sender: str = "", route: str = "") -> None:
        released = await job_store.release(self._database, self._overview.window, sender, route)
        await all_or_first_error(map(self._send, released))

    def _wake(self, lane: str, route: str) -> None:
        self._consumers_to_wake.add(queue.consumer_name(lane, route))
        self._has_new_jobs.set()

    async def _keep_waking(self) -> None:
        while await self._has_new_jobs.wait():
            names = self._consumers_to_wake
            self._consumers_to_wake = set()
            self._has_new_jobs.clear()
            await logged(self._nats.publish(queue.WAKE_SUBJECT, " ".join(names).encode()))
            await asyncio.sleep(WAKE_PAUSE_SECONDS_A_NODE * len(self._overview.nodes))

    async def _on_announcement(self, message: Msg) -> None:
        node = Node.FromString(message.data)
        orders = await node_store.save_node(self._database, node)
        if not self._overview.knows(node):
            await self._overview.refresh_nodes()
            await self._ensure_streams()
        if message.reply:
            await message.respond(orders.SerializeToString())

    async def _on_result(self, handle_result: ResultHandler, message: Msg) -> None:
        with contextlib.suppress(DecodeError):  # the sweep finds that its job has no result
            result = JobResult.FromString(message.data)
            await self._take_result(handle_result, result)
        await message.ack()

    async def _take_result(self, handle_result: ResultHandler, result: JobResult) -> None:
        if result.format != queue.JOB_FORMAT:
            # It answers a copy of the job from before an upgrade, so it says nothing of the attempt that is under way.
            log.info("A result from %s is ignored, since it is in job format %s.", result.node, result.format)
            return
        self._confirmations.forget(result.token, result.attempt)
        await handle_result(result)
        if result.sequence_to_remove:
            await self._streams.remove(result.token, result.sequence_to_remove)

    async def _keep_sweeping(self, handle_result: ResultHandler) -> None:
        while True:
            await logged(self._sweep(handle_result))
            await asyncio.sleep(SWEEP_SECONDS)

    async def _sweep(self, handle_result: ResultHandler) -> None:
        """Sends the jobs that are no longer held, that never reached NATS, or that it has lost."""
        await self._overview.refresh_nodes()
        await self._overview.refresh_queue()
        await self._ensure_streams()
        for each in self._overview.backlog:
            self._wake(each.lane, each.route)
        await self._release()
        while unsent := await job_store.not_in_stream(self._database, self._streams.identity, RESEND_AT_ONCE):
            await all_or_first_error(map(self._send, unsent))
        await self._lost_jobs.sweep(handle_result)

    async def _ensure_streams(self) -> None:
        routes = self._overview.routes | {each.route for each in self._overview.backlog}
        with queue.nats_errors():
            await self._streams.ensure(routes)

    def _in_background(self, handle: Callable[[Msg], Awaitable[None]]) -> Callable[[Msg], Coroutine[Any, Any, None]]:
        async def start(message: Msg) -> None:
            self._tasks.create_task(logged(handle(message)))

        return start
