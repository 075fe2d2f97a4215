"""Turns rejudges into judgings and jobs, a few at a time, on whichever replica is free."""

import asyncio
from collections.abc import Callable

from dicast.internal.v1.job_pb2 import JobResult
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, JUDGING_STATE_QUEUED, Judging
from dicast_catalog.judgings.job_maker import with_solution
from dicast_catalog.judgings.plans import Plan, Plans
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.news import wait_for
from dicast_catalog.queue import job_store
from dicast_catalog.queue.dispatch import SWEEP_SECONDS
from dicast_catalog.queue.job_store import QueuedJob
from dicast_catalog.queue.overview import Overview
from dicast_catalog.rejudging import preparing_store, reuse
from dicast_catalog.rejudging.preparing_store import UnpreparedRejudge, UnpreparedSubmission
from dicast_rules.scoring import still_needed
from dicast_server.blobs import Blobs
from dicast_server.routes import route_of

SUBMISSIONS_AT_ONCE = 50
MOST_JOBS = 2000
"""A rejudge of any size has about this many jobs in the queue at a time."""


class Preparer:
    def __init__(
        self, database: Database, blobs: Blobs, plans: Plans, overview: Overview, send: Callable[[QueuedJob], None]
    ) -> None:
        self._database = database
        self._blobs = blobs
        self._plans = plans
        self._overview = overview
        self._send = send
        self.has_work = asyncio.Event()

    async def keep_preparing(self) -> None:
        while True:
            await wait_for(self.has_work, SWEEP_SECONDS)
            await logged(self._prepare_some())

    async def _prepare_some(self) -> None:
        async with self._database.transaction() as sql:
            rejudge = await preparing_store.next_rejudge(sql, MOST_JOBS)
            if not rejudge:
                return
            batch = await preparing_store.next_submissions(sql, rejudge.id, SUBMISSIONS_AT_ONCE)
            routes = await self._prepare(sql, rejudge, batch)
        self.has_work.set()
        sender = preparing_store.sender_of(rejudge.id)
        window = self._overview.window
        for route in routes:
            for queued in await job_store.release(self._database, window, sender, route):
                self._send(queued)

    async def _prepare(self, sql: Sql, rejudge: UnpreparedRejudge, batch: list[UnpreparedSubmission]) -> set[str]:
        """Stores a new judging for each submission, with a job for the tests whose old results no longer hold.

        Returns the routes of those jobs.
        """
        routes = set()
        sources: dict[tuple[int, int], list[int]] = {}
        for submission in batch:
            old_plan = await self._plan_for(rejudge, submission.problem_id, submission.old_version)
            plan = await self._plan_for(rejudge, submission.problem_id, submission.version)
            version_ids = (old_plan.stored.id, plan.stored.id)
            if version_ids not in sources:
                sources[version_ids] = [] if rejudge.full else reuse.sources_of(old_plan.manifest, plan.manifest)
            old = Judging.FromString(submission.old_judging)
            kept_tests = reuse.kept_results(old.tests, sources[version_ids])
            kept = JobResult(tests=kept_tests, compiler_message=old.compiler_message)
            job = None
            state = JUDGING_STATE_FINISHED
            if needed := still_needed(plan.manifest, plan.numbers, kept.tests):
                solution = submission.solution
                job = await with_solution(plan.job(solution.language, needed), solution, self._blobs)
                routes.add(route_of(job))
                kept.compiler_message = ""
                state = JUDGING_STATE_QUEUED
            judging = plan.judging(kept, state)
            await preparing_store.add_judging(sql, rejudge.id, submission, judging, job)
        return routes

    async def _plan_for(self, rejudge: UnpreparedRejudge, problem_id: int, version: int) -> Plan:
        plan = await self._plans.find(problem_id, version, all_or_nothing=rejudge.stops_at_failure)
        assert plan
        return plan
