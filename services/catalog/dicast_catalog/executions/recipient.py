"""Takes the results of executions' jobs."""

import asyncio
import functools

from dicast.v1.execution_pb2 import Case, ExecuteRequest
from dicast.v1.judging_pb2 import Judging
from dicast.v1.submission_pb2 import RUN_KIND_UNSPECIFIED
from dicast_catalog.executions import store
from dicast_catalog.executions.waiters import Waiters
from dicast_catalog.judgings.judging_store import AwaitedJob, Ending
from dicast_catalog.judgings.recipients import Recipient
from dicast_catalog.judgings.scorer import Scorer
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.queue.job_store import JobInProgress, QueuedJob
from dicast_catalog.storage import EXECUTIONS, StorageShares
from dicast_rules.executions import manifest_of_execution


class ExecutionRecipient(Recipient):
    def __init__(
        self, database: Database, waiters: Waiters, shares: StorageShares, has_deliveries: asyncio.Event
    ) -> None:
        self._database = database
        self._waiters = waiters
        self._shares = shares
        self._has_deliveries = has_deliveries
        self._to_deliver: set[int] = set()
        """The executions whose deliveries are stored, but perhaps not committed yet."""

    async def scorer_of(self, awaited: AwaitedJob) -> Scorer:
        return scorer_for(awaited.test_count, awaited.stored_job.job.stop_at_failure)

    async def finish(self, sql: Sql, ending: Ending) -> list[QueuedJob] | None:
        finished = await store.finish(sql, ending)
        if not finished:
            return None
        ending.judging.finish_time.FromDatetime(finished.time)
        if finished.has_deliveries:
            self._to_deliver.add(ending.job.job.work_id)
        return finished.released

    async def announce(self, found: JobInProgress, finished: Judging | None) -> None:
        if found.job.work_id in self._to_deliver:
            self._to_deliver.remove(found.job.work_id)
            self._has_deliveries.set()
        await self._waiters.announce(found.job.work_id, finished)

    async def charge_storage(self, found: JobInProgress, size: int) -> None:
        if maker := await store.maker_of(self._database, found.job.work_id):
            await self._shares.charge_result(maker.sender, maker.role, size, EXECUTIONS)


@functools.lru_cache(100)
def scorer_for(case_count: int, stop_at_failure: bool) -> Scorer:
    """Returns the scorer of any execution with so many cases. Nothing else in its request bears on its verdict."""
    request = ExecuteRequest(cases=[Case()] * case_count, stop_at_failure=stop_at_failure)
    return Scorer(manifest_of_execution(request), RUN_KIND_UNSPECIFIED)
