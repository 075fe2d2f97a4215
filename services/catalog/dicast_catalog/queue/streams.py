"""The streams and consumers in NATS. The catalog makes them, and makes them again if NATS loses its disk."""

import contextlib
import logging
import re
import secrets
from collections.abc import Iterable

from nats.aio.client import Client
from nats.js import api
from nats.js.errors import APIError, NotFoundError

from dicast.internal.v1.job_pb2 import Job
from dicast.settings import number_setting
from dicast_server import queue

RESULTS_DELIVERY = "dicast.deliver.results"
CATALOGS = "catalog"
RESULTS_AT_ONCE = 64
log = logging.getLogger(__name__)


class Streams:
    """The streams of jobs and of results. Its methods raise the errors of the NATS client."""

    def __init__(self, nats: Client) -> None:
        self._jetstream = nats.jetstream(timeout=3)
        self._copies = number_setting("NATS_REPLICAS", 1, 5)
        self.identity = ""
        """A random name of the jobs stream. One that is made anew has another, which tells its jobs from lost ones."""
        self._consumers: set[str] = set()
        self._passed_over: dict[str, int] = {}

    async def ensure(self, routes: Iterable[str]) -> None:
        """Makes whichever streams are missing, and a consumer for each lane of these routes."""
        jobs = await self._ensure_jobs_stream()
        results = await self._ensure_stream(queue.RESULTS_STREAM, queue.RESULTS_SUBJECT)
        if jobs.config.description != self.identity or jobs.state.consumer_count < len(self._consumers):
            self.identity = str(jobs.config.description)
            self._consumers = set()
        if not results.state.consumer_count:
            await self._jetstream.add_consumer(
                queue.RESULTS_STREAM,
                durable_name=CATALOGS,
                deliver_subject=RESULTS_DELIVERY,
                deliver_group=CATALOGS,
                ack_wait=5,
                max_ack_pending=RESULTS_AT_ONCE,
            )
        for route in routes:
            for lane in queue.LANES:
                name = queue.consumer_name(lane, route)
                if name not in self._consumers:
                    await self._jetstream.add_consumer(
                        queue.JOBS_STREAM,
                        durable_name=name,
                        filter_subject=queue.job_subject(lane, route),
                        ack_wait=queue.LEASE_SECONDS,
                        max_ack_pending=-1,  # nodes pull only for a free slot; the default would stop at 1,000
                    )
                    self._consumers.add(name)

    async def publish(self, job: Job, lane: str, route: str) -> int:
        """Returns the job's sequence. Publishing the same attempt again within two minutes adds nothing."""
        subject = queue.job_subject(lane, route)
        headers = {"Nats-Msg-Id": f"{job.token}.{job.attempt}"}
        stored = await self._jetstream.publish(subject, job.SerializeToString(), headers=headers)
        return stored.seq

    async def holds(self, token: str, sequence: int) -> bool:
        # NATS does not sync each message, so after a crash it can give the same sequence to another job.
        try:
            message = await self._jetstream.get_msg(queue.JOBS_STREAM, sequence)
        except NotFoundError:
            return False
        return Job.FromString(message.data or b"").token == token

    async def remove(self, token: str, sequence: int) -> None:
        """Takes a job out of the stream, unless its node's acknowledgement gets there first."""
        with contextlib.suppress(APIError):
            if await self.holds(token, sequence):
                await self._jetstream.delete_msg(queue.JOBS_STREAM, sequence)

    async def rewind_if_past(self, stream: str, consumer: str, sequence: int) -> None:
        """Deletes the consumer if it has passed over `sequence`, which is of a message that is still in the stream.

        After a power cut, NATS can forget a stream's last messages but not that they were acknowledged. New ones get
        their sequences, and are never delivered. So `ensure` has to make the consumer anew. Removing a message lags
        behind acknowledging it, which is why it must be seen twice.
        """
        before = self._passed_over.pop(consumer, None)
        info = await self._jetstream.consumer_info(stream, consumer)
        if info.ack_floor and sequence <= info.ack_floor.stream_seq:
            self._passed_over[consumer] = sequence
            if sequence == before:
                log.warning("The consumer %s has passed over a message, and is made anew.", consumer)
                await self._jetstream.delete_consumer(stream, consumer)
                self._consumers.discard(consumer)

    async def results(self) -> api.StreamState:
        info = await self._jetstream.stream_info(queue.RESULTS_STREAM)
        return info.state

    async def _ensure_jobs_stream(self) -> api.StreamInfo:
        """Replaces a stream that was made for an earlier job format. The sweep then sends every job again."""
        jobs = await self._ensure_stream(queue.JOBS_STREAM, queue.JOBS_SUBJECTS)
        if job_format_of(jobs) >= queue.JOB_FORMAT:
            return jobs
        log.warning("The stream of jobs is of an earlier release, and is made anew.")
        with contextlib.suppress(NotFoundError):  # another replica was first
            await self._jetstream.delete_stream(queue.JOBS_STREAM)
        return await self._ensure_stream(queue.JOBS_STREAM, queue.JOBS_SUBJECTS)

    async def _ensure_stream(self, name: str, subject: str) -> api.StreamInfo:
        try:
            return await self._jetstream.stream_info(name)
        except NotFoundError:
            return await self._jetstream.add_stream(
                name=name,
                description=f"{secrets.token_hex(8)} format {queue.JOB_FORMAT}",
                subjects=[subject],
                retention=api.RetentionPolicy.WORK_QUEUE,
                storage=api.StorageType.FILE,
                num_replicas=self._copies,
            )


def job_format_of(stream: api.StreamInfo) -> int:
    """Returns the job format of the catalog that made the stream."""
    found = re.search(r" format (\d+)$", stream.config.description or "")
    return int(found[1]) if found else 0
