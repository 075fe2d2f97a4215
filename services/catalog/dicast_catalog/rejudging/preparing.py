"""Turns rejudges into judgings and jobs, a few at a time, on whichever replica is free."""

import asyncio
from collections.abc import Callable

from dicast.internal.v1.job_pb2 import JobResult
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, JUDGING_STATE_QUEUED, Judging
from dicast.v1.rejudge_pb2 import Rejudge
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.news import wait_for
from dicast_catalog.queue import job_store
from dicast_catalog.queue.dispatch import SWEEP_SECONDS
from dicast_catalog.queue.job_store import QueuedJob
from dicast_catalog.queue.overview import Overview
from dicast_catalog.rejudging import reuse, store
from dicast_catalog.rejudging.store import Waiting
from dicast_catalog.submissions.job_maker import with_source
from dicast_catalog.submissions.plans import Plans
from dicast_rules.scoring import still_needed
from dicast_server.blobs import Blobs

AT_ONCE, MOST_JOBS = 50, 2000
"""A rejudge of any size adds about that many to the queue at a time."""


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
            if not (row := await store.next_to_prepare(sql, MOST_JOBS)):
                return
            batch, full = await store.waiting(sql, row["id"], AT_ONCE), Rejudge.FromString(row["content"]).full
            await self._prepare(sql, row["id"], batch, full, row["stops_at_failure"])
        self.has_work.set()
        sender = store.sender_of(row["id"])
        window = self._overview.window
        for language in {each.language for each in batch}:
            for queued in await job_store.release(self._database, window, sender, language):
                self._send(queued)

    async def _prepare(self, sql: Sql, rejudge_id: int, batch: list[Waiting], full: bool, stops: bool) -> None:
        sources: dict[tuple[int, int], list[int]] = {}
        for each in batch:
            old_plan, plan = [
                await self._plans.find(each.problem_id, number, all_or_nothing=stops)
                for number in (each.old_version, each.version)
            ]
            assert old_plan
            assert plan
            if (pair := (old_plan.stored.id, plan.stored.id)) not in sources:
                sources[pair] = [] if full else reuse.sources_of(old_plan.manifest, plan.manifest)
            old = Judging.FromString(each.old)
            kept = JobResult(tests=reuse.kept_results(old.tests, sources[pair]), compiler_message=old.compiler_message)
            job = None
            state = JUDGING_STATE_FINISHED
            if needed := still_needed(plan.manifest, plan.numbers, kept.tests):
                job = await with_source(plan.job(each.language, needed), each.source, self._blobs)
                kept.compiler_message = ""
                state = JUDGING_STATE_QUEUED
            judging = plan.judging(kept, state)
            await store.add_judging(sql, rejudge_id, each, judging, job)
