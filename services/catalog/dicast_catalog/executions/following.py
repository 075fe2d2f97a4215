"""Follows one execution until it has finished."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Iterable

from nats.aio.client import Client
from nats.aio.msg import Msg

from dicast.errors import NotFound
from dicast.internal.v1.job_pb2 import JobResult
from dicast.v1.execution_pb2 import Execution
from dicast.v1.judging_pb2 import JUDGING_STATE_RUNNING, TestResult
from dicast_catalog.executions import store
from dicast_catalog.executions.views import StoredExecution, shown
from dicast_catalog.executions.waiters import Waiter, Waiters
from dicast_catalog.judgings import judging_store, progress
from dicast_catalog.platform.database import Database
from dicast_server.budgets import Budget

MAX_FOLLOWERS = 5000
"""How many calls one account may have waiting on one replica. That is more than it may have executions waiting."""
MAX_REPORTS = 20
"""How many reports of progress are kept for a stream whose client is slow. It gets the others' results later."""


class Followers:
    def __init__(self, database: Database, nats: Client, waiters: Waiters) -> None:
        self._database = database
        self._nats = nats
        self._waiters = waiters
        self._places = Budget(share=MAX_FOLLOWERS, max_waiting=0)

    async def finished(self, stored: StoredExecution, account_id: int) -> StoredExecution:
        """Returns the execution once it has finished."""
        async with self._places.hold(account_id):
            with self._waiters.waiting_for(stored.id) as waiter:
                waiter.is_stale = not stored.is_new
                while not stored.is_finished:
                    if not waiter.is_stale:
                        await waiter.woken.wait()
                    waiter.woken.clear()
                    stored = await self._latest(stored, waiter)
        return stored

    async def updates(self, stored: StoredExecution, account_id: int) -> AsyncGenerator[Execution]:
        """Yields the execution at once, and whenever it has more results. Each result is sent once, and in order."""
        async with self._places.hold(account_id):
            yield shown(stored, stored.judging.tests if stored.is_finished else [])
            if stored.is_finished:
                return
            with self._waiters.waiting_for(stored.id) as waiter:
                async with self._reports(stored.id, waiter) as reports:
                    waiter.is_stale = True
                    unsent = UnsentResults()
                    tokens: set[str] = set()
                    while True:
                        waiter.woken.clear()
                        stored = await self._latest(stored, waiter)
                        if stored.is_finished:
                            break
                        unsent.add(stored.judging.tests)
                        while reports:
                            report = reports.pop()
                            if report.token in tokens or await self._is_about(report, stored):
                                tokens.add(report.token)
                                unsent.add(report.tests)
                        if tests := unsent.take_next():
                            update = shown(stored, tests)
                            update.state = JUDGING_STATE_RUNNING
                            yield update
                        await waiter.woken.wait()
            yield shown(stored, stored.judging.tests[unsent.sent_count :])

    async def _latest(self, stored: StoredExecution, waiter: Waiter) -> StoredExecution:
        if waiter.finished:
            return stored._replace(judging=waiter.finished)
        if not waiter.is_stale:
            return stored
        waiter.is_stale = False
        if latest := await store.with_id(self._database, stored.id):
            return latest
        raise NotFound("The execution was deleted while this call waited for it.", "execution")

    @contextlib.asynccontextmanager
    async def _reports(self, row_id: int, waiter: Waiter) -> AsyncIterator[list[JobResult]]:
        """Gives a list to which the nodes' reports of progress are added."""
        reports: list[JobResult] = []

        async def on_progress(message: Msg) -> None:
            if len(reports) < MAX_REPORTS:
                reports.extend(progress.reports_in([message]))
                waiter.woken.set()

        async with progress.listening(self._nats, row_id, on_progress):
            yield reports

    async def _is_about(self, report: JobResult, stored: StoredExecution) -> bool:
        awaited = await judging_store.awaiting(self._database, report.token)
        return awaited is not None and awaited.stored_job.judging_id == stored.judging_id


class UnsentResults:
    """Puts a stream's results in order. Slots and nodes end cases in any order, and report some of them twice."""

    def __init__(self) -> None:
        self.sent_count = 0
        self._by_number: dict[int, TestResult] = {}

    def add(self, tests: Iterable[TestResult]) -> None:
        self._by_number |= {test.number: test for test in tests if test.number > self.sent_count}

    def take_next(self) -> list[TestResult]:
        """Returns the results that follow those already sent, up to the first that is missing."""
        tests = []
        while test := self._by_number.pop(self.sent_count + 1, None):
            tests.append(test)
            self.sent_count += 1
        return tests
