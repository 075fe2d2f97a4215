"""What becomes of a node's answer to a job: a verdict, more jobs, or another try."""

import logging
import re
from collections.abc import Callable

from google.protobuf.message import DecodeError
from nats.aio.client import Client
from prometheus_client import Counter, Histogram

from dicast import logs
from dicast.errors import Corrupt, NotFound
from dicast.internal.v1.job_pb2 import JobResult
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, JUDGING_STATE_RUNNING, Judging, Verdict
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.queue import job_store
from dicast_catalog.queue.job_store import Pending, Underway
from dicast_catalog.queue.overview import Overview
from dicast_catalog.storage import StorageShares
from dicast_catalog.submissions import rules
from dicast_catalog.submissions.plans import Plan, Plans
from dicast_rules.scoring import skipped, still_needed
from dicast_server import queue
from dicast_server.blobs import Blobs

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
        nats: Client,
        blobs: Blobs,
        plans: Plans,
        overview: Overview,
        send: Callable[[Pending], None],
    ) -> None:
        self._database = database
        self._nats = nats
        self._blobs = blobs
        self._plans = plans
        self._overview = overview
        self._send = send
        self._shares = StorageShares(database)

    async def take(self, result: JobResult) -> None:
        if not (found := await job_store.with_token(self._database, result.token)):
            return  # a second result for one job, one for a discarded run, or none of ours
        logs.submission.set(found.job.submission_id)
        if result.HasField("blob"):
            try:
                result = JobResult.FromString(await self._blobs.read(result.blob))
            except (NotFound, Corrupt, DecodeError) as error:
                result.failure = str(error)
        if not (plan := await self._plans.find(found.problem_id, found.version, found.run, found.job.stop_at_failure)):
            return
        result.failure = rules.fault_in(plan.manifest, found.job, found.is_part, result)
        if result.failure:
            if result.attempt != found.job.attempt or await self._try_again(found, result):
                return
            where = f" (On the node {result.node}.)" if result.node and not result.hopeless else ""
            result = JobResult(failure=result.failure + where)
        if not result.failure and (found.is_part or result.tests_per_job):
            async with self._database.transaction() as sql:
                judging = await self._add_part(sql, found, plan, result)
        else:
            judging = await self._finish(self._database, found, plan, result)
        WAIT.labels(found.lane).observe(max(0, found.age_seconds - result.busy_ms / 1000))
        LATENCY.labels(found.lane).observe(found.age_seconds)
        if judging:
            self._database.has_new_events.set()
            VERDICTS.labels(verdict := Verdict.Name(judging.verdict).removeprefix("VERDICT_").lower()).inc()
            log.info("Judged: %s.", verdict)
        await self._nats.publish(queue.progress_subject(found.job.submission_id))
        if found.lane != queue.PRACTICE or found.is_part or result.tests_per_job:
            for each in await job_store.release(self._database, self._overview.window, found.sender, found.route):
                self._send(each)
        if judging and found.lane != queue.BACKGROUND:
            await self._shares.charge_result(found.job.submission_id, judging.ByteSize())

    async def _try_again(self, found: Underway, result: JobResult) -> bool:
        failed = not result.declined
        attempt = found.job.attempt
        log.warning("Attempt %s, on %s, ended: %s", attempt, result.node or "no node", result.failure)
        if result.hopeless or found.failures + failed >= rules.MAX_FAILURES or attempt >= rules.MAX_ATTEMPTS:
            return False
        TRIES_AGAIN.labels("failed" if failed else "declined").inc()
        route = f"{found.route}-{result.needs}" if re.fullmatch(r"[a-z0-9_]{1,32}", result.needs) else found.route
        again = await job_store.next_attempt(self._database, found.job, failed, route[:200])
        if again and attempt == 1:  # later ones wait for a sweep, in case the cause needs time to pass
            self._send(again)
        return True

    async def _add_part(self, sql: Sql, found: Underway, plan: Plan, result: JobResult) -> Judging | None:
        if (so_far := await job_store.claim_part(sql, found)) is None:
            return None
        whole = JobResult(tests=[*so_far.tests, *result.tests], compiler_message=result.compiler_message)
        if not (needed := set(still_needed(plan.manifest, found.only_tests or plan.numbers, whole.tests))):
            return await self._finish(sql, found, plan, whole)
        if left := [number for number in found.job.tests if number in needed]:
            await job_store.add_parts(sql, found, rules.parts_for(found.job, left, result.tests_per_job))
        if skipped(plan.manifest, result.tests):
            await job_store.drop_needless(sql, found.judging_id, needed)
        progress = plan.judging(whole, JUDGING_STATE_RUNNING, found.only_tests)
        await job_store.save_progress(sql, found.judging_id, progress)
        return None

    async def _finish(self, sql: Sql, found: Underway, plan: Plan, result: JobResult) -> Judging | None:
        judging = plan.judging(result, JUDGING_STATE_FINISHED, found.only_tests)
        if found.job.all_or_nothing:
            rules.reject_partial_score(judging)
        return judging if await job_store.finish(sql, found.judging_id, judging) else None
