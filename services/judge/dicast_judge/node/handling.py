"""One job, from the message that brings it to the result that answers it."""

import asyncio
import contextlib
import logging
import time

from nats.aio.client import Client
from nats.aio.msg import Msg

from dicast import logs
from dicast.errors import DicastError, Unavailable
from dicast.internal.v1.job_pb2 import Job, JobResult, Manifest
from dicast.limits import MB
from dicast.v1.execution_pb2 import ExecuteRequest
from dicast.v1.files_pb2 import Digest
from dicast.v1.judging_pb2 import TestResult
from dicast_judge.grading.grader import Grader
from dicast_judge.grading.grading import Grading
from dicast_judge.node.cache import FETCH_PATIENCE_SECONDS, BlobCache
from dicast_judge.node.troubles import Troubles
from dicast_judge.running.memory import Lacking, Priority
from dicast_rules.executions import manifest_of_execution
from dicast_rules.manifests import blobs_of
from dicast_server import queue
from dicast_server.blobs import Blobs
from dicast_server.lifecycle import first_error, patiently
from dicast_server.routes import needs_of

PROGRESS_SECONDS = 0.2
MAX_DELIVERIES = 4
BLOB_SECONDS = 5
CANNOT_ACKNOWLEDGE = (
    "NATS does not take this node's acknowledgements, so it works slowly and long jobs run again. "
    "Give its NATS account the permissions in deploy/nats.conf."
)
log = logging.getLogger(__name__)


class Handler:
    def __init__(
        self, name: str, nats: Client, grader: Grader, blobs: Blobs, cache: BlobCache, troubles: Troubles
    ) -> None:
        self._name = name
        self._nats = nats
        self._grader = grader
        self._blobs = blobs
        self._cache = cache
        self._troubles = troubles
        self._jetstream = nats.jetstream()
        self._gradings: set[Grading] = set()
        self.cannot_acknowledge = False

    async def listen(self) -> None:
        async def cancel(message: Msg) -> None:
            for grading in self._gradings:
                if grading.priority == Priority.EXECUTION and grading.job.work_id == int(message.data):
                    self._grader.cancel(grading)

        await self._nats.subscribe(queue.CANCEL_SUBJECT, cb=cancel)

    def wind_up(self, reason: str) -> None:
        """Has every job end with the tests that it is running, and hand back the rest."""
        for grading in self._gradings:
            grading.stop(reason)

    async def handle(self, message: Msg, job: Job, after: set[asyncio.Task[None]]) -> None:
        """Grades a job. The result is stored before the job is acknowledged, so a crash between only repeats work."""
        started = time.monotonic()
        logs.submission.set(job.work_id)

        async def answer(result: JobResult, patience: float) -> None:
            result.MergeFrom(JobResult(format=queue.JOB_FORMAT, token=job.token, attempt=job.attempt, node=self._name))
            result.busy_ms = int((time.monotonic() - started) * 1000)
            # A refusal is silent. So when a job has come back, the node asks for proof, and has the catalog remove it.
            is_in_doubt = self.cannot_acknowledge or message.metadata.num_delivered > 1
            if is_in_doubt:
                result.sequence_to_remove = message.metadata.sequence.stream
            await self._report(result, patience)
            with queue.nats_errors():
                await (self._acknowledge_with_proof(message) if is_in_doubt else message.ack())
            log.info("%s", result.failure or result.declined or f"Ran {len(result.tests)} of {len(job.tests)} tests.")

        try:
            with first_error():
                async with asyncio.TaskGroup() as tasks:
                    lease = tasks.create_task(keep_lease(message))
                    if after:
                        await asyncio.wait(after)
                    result = await self._grade(job, message.metadata.num_delivered, priority_of(message, job))
                    await answer(result, patience=60)
                    lease.cancel()
        except DicastError as error:
            log.warning("The job is left to another try: %s", error)
        except asyncio.CancelledError:
            with contextlib.suppress(DicastError, TimeoutError):
                async with asyncio.timeout(2):
                    await answer(JobResult(declined="The node was stopped."), patience=0)
            raise

    async def _acknowledge_with_proof(self, message: Msg) -> None:
        try:
            await message.ack_sync()
        except TimeoutError:
            if not self.cannot_acknowledge:
                log.error(CANNOT_ACKNOWLEDGE)
            self.cannot_acknowledge = True
        else:
            self.cannot_acknowledge = False

    async def _grade(self, job: Job, deliveries: int, priority: Priority) -> JobResult:
        if job.format != queue.JOB_FORMAT:
            return JobResult(declined=f"The job is in format {job.format}, and the node reads {queue.JOB_FORMAT}.")
        if deliveries > MAX_DELIVERIES:
            reason = f"Nodes took the job {MAX_DELIVERIES} times, and each died or was cut off before it finished."
            return JobResult(failure=reason, hopeless=True)
        try:
            if job.HasField("execution"):
                return await self._grade_execution(job, priority)
            return await self._grade_on_problem(job, priority)
        except Exception as error:  # noqa: BLE001
            reason = str(error) or type(error).__name__
            is_nodes_fault = await self._troubles.note(error, needs_of(job)[0])
            if is_nodes_fault:
                return JobResult(declined=reason, needs=error.need if isinstance(error, Lacking) else "")
            return JobResult(failure=reason)

    async def _grade_on_problem(self, job: Job, priority: Priority) -> JobResult:
        loop = asyncio.get_running_loop()

        def write_blob(content: bytes) -> Digest:
            return asyncio.run_coroutine_threadsafe(self._blobs.write(content), loop).result(60)

        async with self._cache.holding([job.manifest]):
            manifest = Manifest.FromString(self._cache.read(job.manifest))
        async with self._cache.holding(blobs_of(manifest, job)):
            grading = Grading(job, manifest, self._cache.read, write_blob, takes_turns=True, priority=priority)
            return await self._follow(grading)

    async def _grade_execution(self, job: Job, priority: Priority) -> JobResult:
        content = job.execution.content
        if job.execution.HasField("digest"):
            # It is not cached: it would push problems' tests out, and outlive the execution.
            content = await patiently(lambda: self._blobs.read(job.execution.digest), FETCH_PATIENCE_SECONDS)
        request = ExecuteRequest.FromString(content)
        manifest = manifest_of_execution(request)
        grading = Grading(job, manifest, self._cache.read, takes_turns=True, execution=request, priority=priority)
        return await self._follow(grading)

    async def _report(self, result: JobResult, patience: float) -> None:
        data = result.SerializeToString()
        if len(data) > queue.MAX_INLINE_BYTES:
            try:
                async with asyncio.timeout(BLOB_SECONDS + len(data) / MB):
                    blob = await self._blobs.write(data)
                pointer = JobResult(
                    format=result.format,
                    token=result.token,
                    attempt=result.attempt,
                    sequence_to_remove=result.sequence_to_remove,
                    blob=blob,
                )
                data = pointer.SerializeToString()
            except DicastError, TimeoutError:
                data = as_much_as_fits(result).SerializeToString()

        async def publish() -> None:
            with queue.nats_errors():
                await self._jetstream.publish(queue.RESULTS_SUBJECT, data)

        await patiently(publish, patience)

    async def _follow(self, grading: Grading) -> JobResult:
        """Has the job graded, and passes on progress, as best it can, until the result is there."""
        done = asyncio.wrap_future(self._grader.grade(grading).done)
        job = grading.job
        sent = 0
        self._gradings.add(grading)
        try:
            while True:
                _, pending = await asyncio.wait([done], timeout=PROGRESS_SECONDS)
                if not pending:
                    break
                tests = grading.tests_done[sent:]
                batches = progress_batches(tests)
                if not tests and not sent:
                    batches = [[]]  # before the first test has ended, an empty report says that the job is running
                with contextlib.suppress(Unavailable), queue.nats_errors():
                    for batch in batches:
                        progress = JobResult(format=queue.JOB_FORMAT, token=job.token, tests=batch)
                        subject = queue.progress_subject(job.work_id)
                        await self._nats.publish(subject, progress.SerializeToString())
                sent += len(tests)
        finally:
            self._gradings.remove(grading)
        if grading.error:
            raise grading.error
        return done.result()


def priority_of(message: Msg, job: Job) -> Priority:
    if job.HasField("execution"):
        return Priority.EXECUTION
    if message.subject.startswith(queue.job_subject(queue.CONTEST, route="")):
        return Priority.CONTEST
    return Priority.ORDINARY


def progress_batches(tests: list[TestResult]) -> list[list[TestResult]]:
    """Divides the tests among messages. One that is too large for any is left to come with the result."""
    batches: list[list[TestResult]] = []
    room = 0
    for test in tests:
        size = test.ByteSize()
        if size > queue.MAX_INLINE_BYTES:
            continue
        if not batches or size > room:
            batches.append([])
            room = queue.MAX_INLINE_BYTES
        batches[-1].append(test)
        room -= size
    return batches


def as_much_as_fits(result: JobResult) -> JobResult:
    """Cuts a result down to one message, for when testfiles is down. The other tests run again, in smaller jobs.

    If not even the first test fits, the job has failed, and the catalog's tries at it are counted.
    """
    result.tests.sort(key=lambda test: test.number)
    while result.tests and result.ByteSize() > queue.MAX_INLINE_BYTES:
        del result.tests[len(result.tests) * 2 // 3 :]
    result.tests_per_job = min(result.tests_per_job or len(result.tests), len(result.tests))
    if not result.tests:
        result.failure = "The result is too large for NATS, and the testfiles service did not store it."
    return result


async def keep_lease(message: Msg) -> None:
    while True:
        await asyncio.sleep(queue.LEASE_SECONDS / 4)
        with contextlib.suppress(Unavailable), queue.nats_errors():
            await message.in_progress()
