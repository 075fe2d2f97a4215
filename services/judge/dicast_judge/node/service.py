"""A judge node: pulls a job whenever a slot is free, says how it is, and does what the catalog orders."""

import asyncio
import contextlib
import logging
import re
import socket
from collections.abc import Sequence

from nats.aio.client import Client
from prometheus_client import Gauge

from dicast.errors import DicastError, Invalid, NotReady, Unavailable
from dicast.internal.v1.job_pb2 import Job, Manifest, Orders
from dicast.limits import MB
from dicast.settings import number_setting, setting
from dicast.v1 import cluster_pb2
from dicast.v1.files_pb2 import Digest
from dicast.v1.language_pb2 import Language
from dicast_judge.cores import physical_cores
from dicast_judge.grading.grader import Grader, open_grader
from dicast_judge.node.cache import BlobCache, CacheFault, own_folder
from dicast_judge.node.handling import CANNOT_ACKNOWLEDGE, Handler, priority_of
from dicast_judge.node.pulling import Puller
from dicast_judge.node.troubles import WHOLE_NODE, Troubles
from dicast_judge.running.memory import Priority
from dicast_judge.running.toolchains import find_toolchains
from dicast_judge.sandbox.cgroups import SAMPLING
from dicast_rules.manifests import blobs_of
from dicast_server import queue, routes
from dicast_server.blobs import Blobs, connect_to_testfiles
from dicast_server.lifecycle import patiently
from dicast_server.monitoring import ready_while

FINISH_SECONDS = 5
ALONE_FROM_DELIVERY = 3
"""A job that has been on two nodes as they died runs by itself. If it is the cause, it takes no other job with it."""
OTHER_RELEASE = "The catalog has another job format, so this node takes no jobs. Run the same release on both."
SLOTS = Gauge("dicast_node_slots", "Programs that this node can run at once.")
BUSY_SLOTS = Gauge("dicast_node_busy_slots", "Slots that are compiling or running a test.")
TROUBLES = Gauge("dicast_node_troubles", "Faults that keep this node from some or all jobs.")
log = logging.getLogger(__name__)


async def serve() -> None:
    capacity = number_setting("BLOB_CACHE_MB", 4096) * MB
    slots = number_setting("SLOTS", physical_cores(), 1024)
    async with contextlib.AsyncExitStack() as resources:
        testfiles = connect_to_testfiles("JUDGE_SECRET")
        resources.push_async_callback(testfiles.close)
        blobs = Blobs(testfiles)
        folder, ordinal = resources.enter_context(own_folder())
        name = setting("NODE_NAME", f"{socket.gethostname()}{ordinal}")
        if not re.fullmatch(r"[\w.-]{1,100}", name, re.ASCII):
            raise Invalid("Set DICAST_NODE_NAME to at most 100 letters, digits, dots and dashes.")
        grader = resources.enter_context(open_grader(slots, folder, find_toolchains()))
        languages, off = await asyncio.to_thread(grader.warm_up)
        if not languages:
            raise NotReady(" ".join(["No language works.", *off]))
        kinds, kinds_off = await asyncio.to_thread(grader.warm_up_kinds)
        off += kinds_off.values()
        await patiently(lambda: blobs.write(b""))  # so that a wrong address or secret shows now
        nats = await resources.enter_async_context(queue.connect_to_nats(queue.JUDGE))
        tasks = await resources.enter_async_context(asyncio.TaskGroup())
        node = Node(name, languages, kinds, nats, grader, blobs, BlobCache(folder, capacity, blobs), tasks)
        await node.run(off if grader.cgroups else [*off, SAMPLING])


class Node:
    def __init__(
        self,
        name: str,
        languages: list[Language],
        kinds: list[cluster_pb2.NodeKind],
        nats: Client,
        grader: Grader,
        blobs: Blobs,
        cache: BlobCache,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self._name = name
        self._languages = languages
        self._kinds = kinds
        self._routes = routes.routes_to(cluster_pb2.Node(languages=languages, kinds=kinds))
        self._nats = nats
        self._grader = grader
        self._cache = cache
        self._tasks = tasks
        self._changed = asyncio.Event()
        self._troubles = Troubles(grader, cache, tasks, self._changed)
        self._handler = Handler(name, nats, grader, blobs, cache, self._troubles)
        self._puller = Puller(nats, self._open_lanes, self._open_routes, grader.memory.total // MB)
        self._jobs: dict[asyncio.Task[None], Priority] = {}
        self._orders = Orders()
        self._warm: set[str] = set()
        SLOTS.set(len(grader.slots))
        BUSY_SLOTS.set_function(lambda: grader.busy_slots)
        TROUBLES.set_function(lambda: len(self._troubles_in_words()))

    async def run(self, notices: list[str]) -> None:
        """Takes jobs until it is cancelled. The node is ready once a catalog has heard of it."""
        await self._puller.listen()
        await self._handler.listen()
        while not await self._announce():  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        announcing = self._tasks.create_task(self._keep_announcing())
        self._tasks.create_task(self._keep_warming())
        try:
            with ready_while(self._check, *notices):
                await self._take_jobs()
        finally:
            announcing.cancel()
            await self._leave()

    async def _take_jobs(self) -> None:
        while True:
            message = await self._puller.next_job()
            if self._orders.drain:  # the pull was still open when the order came
                with contextlib.suppress(Unavailable), queue.nats_errors():
                    await message.nak()
                continue
            alone = message.metadata.num_delivered >= ALONE_FROM_DELIVERY
            job = Job.FromString(message.data)
            handling = self._tasks.create_task(self._handler.handle(message, job, set(self._jobs if alone else ())))
            self._jobs[handling] = priority_of(message, job)
            handling.add_done_callback(self._forget)
            if alone:
                await asyncio.wait([handling])

    def _forget(self, handling: asyncio.Task[None]) -> None:
        del self._jobs[handling]
        self._puller.look_again()

    def _open_lanes(self) -> Sequence[str]:
        """Returns the lanes that the node has a slot for. An execution's slot counts as free for a contest."""
        slots = len(self._grader.slots)
        if len(self._jobs) < slots:
            return queue.LANES
        if sum(priority != Priority.EXECUTION for priority in self._jobs.values()) < slots:
            return [queue.CONTEST]
        return []

    async def _leave(self) -> None:
        self._handler.wind_up("The node was stopped.")
        for seconds in (FINISH_SECONDS, None):
            if self._jobs:
                _, unfinished = await asyncio.wait(self._jobs, timeout=seconds)
                for job in unfinished:
                    job.cancel()
        last = self._described()
        last.state = cluster_pb2.NODE_STATE_STOPPED
        last.busy_slots = 0
        with contextlib.suppress(Unavailable), queue.nats_errors():
            await self._nats.publish(queue.ANNOUNCE_SUBJECT, last.SerializeToString())

    def _open_routes(self) -> list[str]:
        if self._orders.drain or WHOLE_NODE in self._troubles.reasons:
            return []
        return routes.working(self._routes, aside=self._troubles.reasons)

    def _troubles_in_words(self) -> list[str]:
        troubles = list(self._troubles.reasons.values())
        if self._handler.cannot_acknowledge:
            troubles.append(CANNOT_ACKNOWLEDGE)
        return troubles

    async def _check(self) -> None:
        if not self._nats.is_connected:
            raise Unavailable("NATS is not answering.")
        if not self._open_routes():
            raise NotReady(" ".join(self._troubles.reasons.values()) or "It is drained.")

    def _described(self) -> cluster_pb2.Node:
        if self._orders.drain:
            state = cluster_pb2.NODE_STATE_DRAINING if self._jobs else cluster_pb2.NODE_STATE_DRAINED
        else:
            state = cluster_pb2.NODE_STATE_READY if self._open_routes() else cluster_pb2.NODE_STATE_ASIDE
        return cluster_pb2.Node(
            name=self._name,
            state=state,
            slots=len(self._grader.slots),
            busy_slots=self._grader.busy_slots,
            languages=self._languages,
            kinds=self._kinds,
            languages_aside=[each for each in self._troubles.reasons if each],
            memory_mb=self._grader.memory.total // MB,
            troubles=self._troubles_in_words(),
            problems_to_warm=len(self._cold()),
            job_format=queue.JOB_FORMAT,
        )

    async def _keep_announcing(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), queue.ANNOUNCE_SECONDS)
            self._changed.clear()
            await self._announce()

    async def _announce(self) -> bool:
        description = self._described()
        try:
            with queue.nats_errors():
                reply = await self._nats.request(queue.ANNOUNCE_SUBJECT, description.SerializeToString(), timeout=3)
        except Unavailable:
            return False
        orders = Orders.FromString(reply.data)
        if orders.job_format != queue.JOB_FORMAT:
            orders = Orders(drain=True, job_format=orders.job_format)
            if orders != self._orders:
                log.warning(OTHER_RELEASE)
        if orders != self._orders:
            self._orders = orders
            self._changed.set()
        if orders.drain:
            self._handler.wind_up("The node is draining.")
        return True

    def _cold(self) -> list[Digest]:
        return [each for each in self._orders.warm if each.hash not in self._warm]

    async def _keep_warming(self) -> None:
        """Fetches the tests that the catalog orders, a file at a time, so that jobs do not wait behind it."""
        while True:
            self._warm &= {each.hash for each in self._orders.warm}
            for digest in self._cold():
                try:
                    async with self._cache.holding([digest]):
                        manifest = Manifest.FromString(self._cache.read(digest))
                    for blob in blobs_of(manifest, Job(tests=range(1, len(manifest.tests) + 1))):
                        async with self._cache.holding([blob]):
                            pass
                    self._warm.add(digest.hash)
                    self._changed.set()
                except (DicastError, CacheFault) as error:
                    log.warning("A problem could not be fetched ahead: %s", error)
                    await asyncio.sleep(10)
            await asyncio.sleep(1)
