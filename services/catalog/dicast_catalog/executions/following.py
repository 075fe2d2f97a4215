"""Follows one execution until it has finished."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Sequence

from nats.aio.client import Client
from nats.aio.msg import Msg

from dicast.errors import NotFound
from dicast.internal.v1.job_pb2 import JobResult
from dicast.v1.execution_pb2 import Execution
from dicast.v1.judging_pb2 import JUDGING_STATE_RUNNING, VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR, TestResult
from dicast_catalog.executions import store
from dicast_catalog.executions.views import StoredExecution, shown
from dicast_catalog.executions.waiters import Waiter, Waiters
from dicast_catalog.judgings import progress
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

    def count(self, account_id: int) -> int:
        """Returns how many of the account's calls are waiting on this replica."""
        return self._places.held(account_id)

    async def finished(self, stored: StoredExecution, account_id: int) -> StoredExecution:
        """Returns the execution once it has finished."""
        async with self._places.hold(account_id):
            with self._waiters.waiting_for(stored.id) as waiter:
                waiter.is_stale = not stored.is_new
                while not stored.is_finished:
                    await waiter.until_woken()
                    stored = await self._latest(stored, waiter)
        return stored

    async def updates(self, stored: StoredExecution, account_id: int) -> AsyncGenerator[Execution]:
        """Yields the execution at once, and whenever it has more results. Each result is sent once, and in order."""
        if stored.is_finished:
            yield shown(stored)
            return
        with self._waiters.waiting_for(stored.id) as waiter:
            async with self._places.hold(account_id), self._reports(stored.id, waiter) as reports:
                yield shown(stored, tests=[])
                waiter.is_stale = True
                unsent = UnsentResults(stored.judging.stop_at_failure)
                while not (stored := await self._latest(stored, waiter)).is_finished:
                    unsent.add(stored.judging.tests)
                    while reports:
                        unsent.add(await self._tests_in(reports.pop(), stored))
                    if tests := unsent.take_next():
                        update = shown(stored, tests)
                        update.state = JUDGING_STATE_RUNNING
                        yield update
                    await waiter.until_woken()
                yield shown(stored, stored.judging.tests[unsent.sent_count :])

    async def _latest(self, stored: StoredExecution, waiter: Waiter) -> StoredExecution:
        if waiter.finished:
            return stored._replace(judging=waiter.finished)
        if not waiter.is_stale:
            return stored
        waiter.is_stale = False
        if latest := await store.with_id(self._database, stored.id, even_if_expired=True):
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

    async def _tests_in(self, report: JobResult, stored: StoredExecution) -> Sequence[TestResult]:
        """Returns nothing unless the report has the token of one of the execution's jobs."""
        is_genuine = await store.has_job(self._database, stored.judging_id, report.token)
        return report.tests if is_genuine else []


class UnsentResults:
    """Puts a stream's results in order. Slots and nodes end cases in any order, and report some of them twice."""

    def __init__(self, stop_at_failure: bool) -> None:
        self.sent_count = 0
        self._stop_at_failure = stop_at_failure
        self._has_stopped = False
        self._by_number: dict[int, TestResult] = {}

    def add(self, tests: Iterable[TestResult]) -> None:
        self._by_number |= {test.number: test for test in tests if test.number > self.sent_count}

    def take_next(self) -> list[TestResult]:
        """Returns the results that follow those already sent, up to the first that is missing or does not count."""
        tests = []
        while not self._has_stopped and (test := self._by_number.pop(self.sent_count + 1, None)):
            tests.append(test)
            self.sent_count += 1
            has_failed = test.verdict != VERDICT_ACCEPTED
            self._has_stopped = test.verdict == VERDICT_JUDGE_ERROR or (has_failed and self._stop_at_failure)
        return tests
