"""Takes the results of executions' jobs."""

import functools

from dicast.internal.v1.job_pb2 import Manifest
from dicast.v1.judging_pb2 import Judging
from dicast.v1.submission_pb2 import RUN_KIND_UNSPECIFIED
from dicast.v1.test_pb2 import Test
from dicast_catalog.executions import store
from dicast_catalog.executions.waiters import Waiters
from dicast_catalog.judgings.judging_store import AwaitedJob
from dicast_catalog.judgings.recipients import Recipient
from dicast_catalog.judgings.scorer import Scorer
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.queue.job_store import JobInProgress
from dicast_catalog.storage import EXECUTIONS, StorageShares


class ExecutionRecipient(Recipient):
    def __init__(self, database: Database, waiters: Waiters, shares: StorageShares) -> None:
        self._database = database
        self._waiters = waiters
        self._shares = shares

    async def scorer_of(self, awaited: AwaitedJob) -> Scorer:
        return scorer_for(awaited.test_count, awaited.stored_job.job.stop_at_failure)

    async def finish(self, sql: Sql, found: JobInProgress, judging: Judging) -> bool:
        finished_at = await store.finish(sql, found.judging_id, judging)
        if finished_at:
            judging.finish_time.FromDatetime(finished_at)
        return bool(finished_at)

    async def announce(self, found: JobInProgress, finished: Judging | None) -> None:
        await self._waiters.announce(found.job.work_id, finished)

    async def charge_storage(self, found: JobInProgress, size: int) -> None:
        if maker := await store.maker_of(self._database, found.job.work_id):
            await self._shares.charge_result(maker.sender, maker.role, size, EXECUTIONS)


@functools.lru_cache(100)
def scorer_for(case_count: int, stop_at_failure: bool) -> Scorer:
    """Returns a scorer that takes each case for a test without points."""
    tests = [Test(name=f"Case {number}") for number in range(1, case_count + 1)]
    return Scorer(Manifest(tests=tests, stop_at_failure=stop_at_failure), RUN_KIND_UNSPECIFIED)
