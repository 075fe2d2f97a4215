"""Takes in a submission or a run: stores it, pinned to a version, and sends its job."""

import asyncpg

from dicast.errors import AlreadyExists, Conflict, Forbidden, NotReady, TooMuch, Unavailable
from dicast.settings import number_setting
from dicast.v1.files_pb2 import File
from dicast.v1.submission_pb2 import RUN_KIND_OWN_INPUT, CreateRunRequest, CreateSubmissionRequest, RunKind, Submission
from dicast.v1.user_pb2 import ROLE_STUDENT
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.judgings.intake_store import Work, inserted_or_refused, request_parameters
from dicast_catalog.judgings.job_maker import JobMaker
from dicast_catalog.judgings.plans import Plan, Plans
from dicast_catalog.judgings.solutions import Solution
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.disk import Disk
from dicast_catalog.platform.rates import Rate, spend_both
from dicast_catalog.platform.requests import checked_request_id
from dicast_catalog.problems import access
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.problems.version_rules import version_number
from dicast_catalog.runs import store as run_store
from dicast_catalog.scopes.contract import Scope, ScopeChangedError
from dicast_catalog.storage import RUNS, STAFF_FACTOR, StorageShares
from dicast_catalog.submissions import rules, store, writing_store
from dicast_catalog.submissions.feedback import ReadableSubmission
from dicast_catalog.tasks.kinds import task_of
from dicast_rules.text_fields import checked_line
from dicast_rules.wording.words import problem_name
from dicast_server import queue
from dicast_server.blobs import Blobs

TOO_FAST = "You are sending solutions too fast. Wait a few seconds, and send this one again."
MAX_SCOPE_CHANGES = 30
"""How many changes to its scope one submission can be checked again for, one after another."""


class Intake:
    def __init__(
        self, database: Database, blobs: Blobs, plans: Plans, job_maker: JobMaker, shares: StorageShares, disk: Disk
    ) -> None:
        self._database = database
        self._blobs = blobs
        self._plans = plans
        self._job_maker = job_maker
        self._shares = shares
        self._disk = disk
        burst = number_setting("SUBMISSION_BURST", 300)
        self._student_rate = Rate("submissions", burst, 1, TOO_FAST)
        self._staff_rate = Rate("staff submissions", burst * STAFF_FACTOR, 1 / STAFF_FACTOR, TOO_FAST)

    async def take(
        self,
        request: CreateSubmissionRequest | CreateRunRequest,
        caller: Caller,
        run: RunKind.ValueType,
        draft: bool = False,
        own_input: bytes = b"",
    ) -> Submission | int:
        """Returns the new submission, or the id of the one that an earlier request with this request id made."""
        stored = await access.as_reader(self._database, caller, request.problem)
        for changes in range(MAX_SCOPE_CHANGES):
            try:
                return await self._take(request, caller, stored, run, draft, own_input, spends_rate=changes == 0)
            except ScopeChangedError:
                stored = await access.after_scope_changed(self._database, caller, stored)
        raise Unavailable("The jury keeps changing the contest, so this solution was not stored. Send it again.")

    async def _take(
        self,
        request: CreateSubmissionRequest | CreateRunRequest,
        caller: Caller,
        stored: StoredProblem,
        run: RunKind.ValueType,
        draft: bool,
        own_input: bytes,
        spends_rate: bool,
    ) -> Submission | int:
        rules.check_takes_submissions(stored.problem, draft)
        plan = await self._plan(stored, "draft" if draft else "published", run)
        request_id = checked_request_id(request.request_id)
        filename = checked_line(request.source.filename, "filename", 255)
        source = File(filename=filename, content=request.source.content)
        task_of(stored.problem.kind).check_solution(source, request.language, run)
        language = await self._job_maker.language(plan, request.language, filename)
        submission = rules.new_submission(stored, caller, plan, language)
        submission.draft = draft
        solution = Solution(language, [source])
        try:
            stored.scope.check_open()
            if spends_rate:
                await self._spend(caller, stored.scope, run, solution.size + len(own_input))
            if run == RUN_KIND_OWN_INPUT:
                plan = Plan(plan.stored, run, own_input=await self._blobs.write(own_input))
            job = await self._job_maker.job(stored, plan, language, solution)
            if run == RUN_KIND_OWN_INPUT:
                job.own_input.CopyFrom(plan.manifest.tests[0].input)
            lane = "" if run else stored.scope.lane_of(submission)
            admission = self._job_maker.admission(caller.sender, lane)
            work = Work(caller, stored, plan.stored.id, solution, submission.judging, job, admission, request_id)
            inserted = inserted_or_refused(await self._store(work, run, draft), admission)
        except AlreadyExists, Forbidden, NotReady, TooMuch:
            # What was taken in the last second before its scope closed is still taken when its request is repeated.
            sent = request_parameters(caller, request_id, stored, solution)
            if earlier := await self._id_of_request(sent, run, draft):
                return earlier
            raise
        self._job_maker.send_unless_held(job, inserted)
        submission.id = inserted.id
        submission.create_time.FromDatetime(inserted.created_at)
        submission.source.filename = filename
        submission.source.size = solution.size
        return submission

    async def _spend(self, caller: Caller, scope: Scope, run: RunKind.ValueType, size: int) -> None:
        """Counts a solution against its sender's rate and share of storage, or refuses it."""
        if run:
            self._disk.check_takes_run_or_upload(size)
            share = RUNS
        else:
            self._disk.check_takes_submission()
            share = scope.storage_share
        rate = self._student_rate if caller.role == ROLE_STUDENT else self._staff_rate
        storage = self._shares.expense_of_solution(caller, size, share)
        await spend_both(self._database, rate.expense(caller.sender), storage)

    async def _store(self, work: Work, run: RunKind.ValueType, draft: bool) -> asyncpg.Record:
        if not run:
            return await writing_store.insert(self._database, work)
        if not draft:
            return await run_store.insert(self._database, work, run, draft=False)
        async with access.unchanged(self._database, work.caller, work.problem) as sql:
            return await run_store.insert(sql, work, run, draft=True)

    async def _id_of_request(self, request: dict[str, object], run: RunKind.ValueType, draft: bool) -> int | None:
        if run:
            return await run_store.id_of_request(self._database, request, run, draft)
        return await writing_store.id_of_request(self._database, request)

    async def retry(self, readable: ReadableSubmission, caller: Caller) -> None:
        """Judges a submission again after a Judge error.

        It uses the version that a new submission would get, since the error may be what that version mends.
        """
        failed = readable.whole
        if not readable.sees_everything:
            raise Forbidden("Only the problem's editors, or in a contest its jury, can have a submission judged again.")
        if failed.run:
            raise NotReady("This is a run, not a submission. Run it again instead.")
        stored = await access.as_reader(self._database, caller, problem_name(failed))
        plan = await self._plan(stored, "published", failed.run)
        language = await self._job_maker.language(plan, failed.language)
        solution = await store.solution_with_id(self._database, failed.id)
        job = await self._job_maker.job(stored, plan, language, solution)
        lane = stored.scope.lane_of(failed) or queue.PRACTICE
        async with self._database.transaction() as sql:
            await stored.scope.lock_version(sql, caller)
            if not await writing_store.judge_again(sql, failed.id, plan.stored.id, plan.queued, job, lane):
                raise NotReady(
                    f"The verdict of submission {failed.id} is not Judge error, so there is nothing to retry."
                )
            text = f"Retried submission {failed.id} on version {plan.version.number}."
            await stored.scope.note(sql, caller, text, stored.id)
        self._job_maker.send(job, failed.id, lane)

    async def _plan(self, stored: StoredProblem, version_name: str, run: RunKind.ValueType) -> Plan:
        number = version_number(stored.problem, version_name)
        all_or_nothing = not run and stored.scope.all_or_nothing
        if plan := await self._plans.find(stored.id, number, run, all_or_nothing=all_or_nothing):
            return plan
        raise Conflict("The draft was discarded in the meantime. Reload the problem.")
