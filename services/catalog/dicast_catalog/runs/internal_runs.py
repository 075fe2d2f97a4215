"""Starts the runs that the catalog makes for an editor, and waits for them."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import NamedTuple

from nats.aio.client import Client

from dicast.errors import Conflict, Unavailable
from dicast.internal.v1.job_pb2 import Job, JobResult
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, JUDGING_STATE_QUEUED, Judging
from dicast.v1.program_pb2 import Program
from dicast.v1.submission_pb2 import RunKind
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.judgings.intake_store import Inserted, Work, inserted_or_refused
from dicast_catalog.judgings.job_maker import JobMaker
from dicast_catalog.judgings.plans import Plan
from dicast_catalog.judgings.progress import listening, next_news
from dicast_catalog.judgings.solutions import Solution
from dicast_catalog.platform.database import Database, Sql, preparing
from dicast_catalog.problems import access
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.problems.version_store import StoredVersion
from dicast_catalog.runs import store

TRYING_SECONDS = 10
"""How long an editor waits for a run that is only a precaution."""


class InternalRun(NamedTuple):
    """A run that the catalog makes for an editor."""

    kind: RunKind.ValueType
    solution: Solution | Program
    """What is run: files that are at hand, or one of the problem's own programs."""
    tests: Sequence[int] = ()
    """The numbers of the tests to run. By default, all are run."""
    lane: str = ""
    stop_at_failure: bool = False


class PreparedRun(NamedTuple):
    run: InternalRun
    plan: Plan
    job: Job


class InternalRuns:
    def __init__(self, database: Database, nats: Client, job_maker: JobMaker) -> None:
        self._database = database
        self._nats = nats
        self._job_maker = job_maker

    async def start(
        self,
        caller: Caller,
        stored: StoredProblem,
        found: StoredVersion,
        runs: Sequence[InternalRun],
        before: Callable[[Sql], Awaitable[None]] | None = None,
    ) -> list[int]:
        """Stores all of the runs or none, and returns their ids. `before` runs first in the same transaction."""
        prepared = await self._prepare(stored, found, runs)
        async with access.unchanged(self._database, caller, stored) as sql:
            if before:
                await before(sql)
            all_inserted = [await self._insert(sql, caller, stored, each) for each in prepared]
        for each, inserted in zip(prepared, all_inserted, strict=True):
            self._job_maker.send_unless_held(each.job, inserted)
        return [inserted.id for inserted in all_inserted]

    @contextlib.asynccontextmanager
    async def judged(
        self, caller: Caller, stored: StoredProblem, found: StoredVersion, runs: Sequence[InternalRun]
    ) -> AsyncIterator[list[Judging]]:
        """Starts the runs and gives their results. They are deleted as soon as the caller stops waiting for them."""
        with preparing():
            ids = await self.start(caller, stored, found, runs)
        try:
            yield [await self._wait(run_id) for run_id in ids]
        finally:
            with contextlib.suppress(Unavailable):
                await asyncio.shield(store.delete(self._database, ids))

    async def _prepare(
        self, stored: StoredProblem, found: StoredVersion, runs: Sequence[InternalRun]
    ) -> list[PreparedRun]:
        plans: dict[tuple[RunKind.ValueType, bool], Plan] = {}
        prepared = []
        for run in runs:
            key = (run.kind, run.stop_at_failure)
            if key not in plans:
                plans[key] = Plan(found, run.kind, stop_at_failure=run.stop_at_failure)
            plan = plans[key]
            language = await self._job_maker.language(plan, run.solution.language)
            job = await self._job_maker.job(stored, plan, language, run.solution)
            plan.manifest_blob = job.manifest  # so that the next run with this plan does not write it again
            if run.tests:
                job.tests[:] = run.tests
            prepared.append(PreparedRun(run, plan, job))
        return prepared

    async def _insert(self, sql: Sql, caller: Caller, stored: StoredProblem, prepared: PreparedRun) -> Inserted:
        run, plan, job = prepared
        if isinstance(run.solution, Program):
            program = run.solution
            solution = Solution(job.language, [File(filename=program.name)])
        else:
            program = None
            solution = Solution(job.language, run.solution.files)
        work = Work(
            caller=caller,
            problem=stored,
            version_id=plan.stored.id,
            solution=solution,
            judging=plan.judging(JobResult(), JUDGING_STATE_QUEUED, run.tests),
            job=job,
            admission=self._job_maker.admission(f"{caller.sender} {run.lane}", run.lane),
            only_tests=run.tests,
        )
        row = await store.insert(sql, work, run.kind, draft=True, program=program)
        return inserted_or_refused(row, work.admission)

    async def _wait(self, run_id: int) -> Judging:
        async with listening(self._nats, run_id) as news:
            while judging := await store.judging_of(self._database, run_id):
                if judging.state == JUDGING_STATE_FINISHED:
                    return judging
                await next_news(news)
        raise Conflict("The problem changed while its solution was running. Try again.", "revision")
