"""What differs between the kinds of work that a result can be for."""

import logging
from abc import ABC, abstractmethod

from nats.aio.client import Client

from dicast.v1.judging_pb2 import Judging, Verdict
from dicast_catalog.judgings import judging_store, senders
from dicast_catalog.judgings.judging_store import AwaitedJob, Ending
from dicast_catalog.judgings.plans import Plans
from dicast_catalog.judgings.scorer import Scorer
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.queue.job_store import JobInProgress, QueuedJob
from dicast_catalog.storage import StorageShares
from dicast_server import queue

log = logging.getLogger(__name__)


class Recipient(ABC):
    @abstractmethod
    async def scorer_of(self, awaited: AwaitedJob) -> Scorer | None:
        """Returns what scores this job's result, or None if nobody wants it any more."""

    @abstractmethod
    async def finish(self, sql: Sql, ending: Ending) -> list[QueuedJob] | None:
        """Stores the result, and returns the jobs that this released. Returns None if it was finished already."""

    @abstractmethod
    async def announce(self, found: JobInProgress, finished: Judging | None) -> None:
        """Tells those who wait, on every replica, that a result is committed."""

    @abstractmethod
    async def charge_storage(self, found: JobInProgress, size: int) -> None:
        """Charges the sender for a large result."""


class SolutionRecipient(Recipient):
    """Takes the results of submissions and runs."""

    def __init__(self, database: Database, nats: Client, plans: Plans, shares: StorageShares) -> None:
        self._database = database
        self._nats = nats
        self._plans = plans
        self._shares = shares

    async def scorer_of(self, awaited: AwaitedJob) -> Scorer | None:
        return await self._plans.scorer_of(awaited)

    async def finish(self, sql: Sql, ending: Ending) -> list[QueuedJob] | None:
        return await judging_store.finish(sql, ending)

    async def announce(self, found: JobInProgress, finished: Judging | None) -> None:
        await self._nats.publish(queue.progress_subject(found.job.work_id))
        if finished:
            log.info("Judged: %s.", verdict_name(finished))

    async def charge_storage(self, found: JobInProgress, size: int) -> None:
        if origin := await senders.origin_of(self._database, found.job.work_id):
            await self._shares.charge_result(origin.sender, origin.role, size, origin.storage_share)


def verdict_name(judging: Judging) -> str:
    return Verdict.Name(judging.verdict).removeprefix("VERDICT_").lower()
