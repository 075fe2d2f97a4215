"""Takes in a submission or a run: stores it, pinned to a version, and sends its job."""

import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import NamedTuple

import asyncpg

from dicast import logs
from dicast.errors import AlreadyExists, Conflict, DicastError, Forbidden, Invalid, NotReady, TooMuch, Unavailable
from dicast.internal.v1.job_pb2 import Job, JobResult
from dicast.limits import check_source
from dicast.settings import number_setting
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import JUDGING_STATE_QUEUED
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import PROBLEM_KIND_SPREADSHEET
from dicast.v1.program_pb2 import Program
from dicast.v1.submission_pb2 import RUN_KIND_OWN_INPUT, CreateRunRequest, CreateSubmissionRequest, RunKind, Submission
from dicast.v1.user_pb2 import ROLE_STUDENT
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests import access as contests
from dicast_catalog.contests.rules import check_takes_submission, stops_at_failure
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.disk import Disk
from dicast_catalog.platform.rates import Rate, spend_both
from dicast_catalog.platform.record import note
from dicast_catalog.platform.requests import checked_line, checked_request_id
from dicast_catalog.problems import access
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.problems.version_rules import version_number
from dicast_catalog.problems.version_store import StoredVersion
from dicast_catalog.queue.dispatch import Dispatcher
from dicast_catalog.queue.job_store import Pending
from dicast_catalog.queue.overview import Overview
from dicast_catalog.receipts.rules import cancelled
from dicast_catalog.storage import STAFF_FACTOR, StorageShares
from dicast_catalog.submissions import rules, store
from dicast_catalog.submissions.feedback import Readable
from dicast_catalog.submissions.plans import Plan, Plans
from dicast_rules.languages import choose_language
from dicast_rules.wording.words import problem_name
from dicast_server import queue
from dicast_server.blobs import Blobs

TOO_FAST = "You are sending solutions too fast. Wait a few seconds, and send this one again."
MOST_CHANGES = 30
"""How many changes by the jury one submission can be checked again for, one after another."""
log = logging.getLogger(__name__)


class ContestChangedError(Exception):
    """The contest or the team changed after a submission was checked against them, so it was not stored."""


class Errand(NamedTuple):
    """A run that the catalog makes for an editor."""

    run: RunKind.ValueType
    program: Program
    source: bytes
    """What is run, if the program has no files."""
    tests: Sequence[int] = ()
    lane: str = ""
    stops: bool = False


class Intake:
    def __init__(
        self, database: Database, blobs: Blobs, plans: Plans, overview: Overview, dispatcher: Dispatcher, disk: Disk
    ) -> None:
        self._database = database
        self._blobs = blobs
        self._dispatcher = dispatcher
        self._plans = plans
        self._overview = overview
        self._disk = disk
        self._shares = StorageShares(database)
        self._most_pending = number_setting("MAX_PENDING_PER_USER", 2000)
        self._most_in_a_lane = number_setting("MAX_PENDING_PER_LANE", 50_000)
        burst = number_setting("SUBMISSION_BURST", 300)
        self._students = Rate("submissions", burst, 1, TOO_FAST)
        self._staff = Rate("staff submissions", burst * STAFF_FACTOR, 1 / STAFF_FACTOR, TOO_FAST)

    async def take(
        self,
        request: CreateSubmissionRequest | CreateRunRequest,
        caller: Caller,
        run: RunKind.ValueType,
        draft: bool = False,
        own_input: bytes = b"",
    ) -> Submission | int:
        """The new submission, or the id of the one that an earlier request with this request id made."""
        stored = await access.as_reader(self._database, caller, request.problem)
        for changes in range(MOST_CHANGES):
            try:
                return await self._take(request, caller, stored, run, draft, own_input, spends_rate=changes == 0)
            except ContestChangedError:
                stored = await contests.problem_after_change(self._database, caller, stored)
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
        plan = await self._plan(stored, version_number(stored.problem, "draft" if draft else "published"), run)
        request_id = checked_request_id(request.request_id)
        filename = checked_line(request.source.filename, "filename", 255)
        source = request.source.content
        if stored.problem.kind == PROBLEM_KIND_SPREADSHEET:
            rules.check_workbook_request(request, run)
        else:
            check_source(filename, source)
        language = await self._language(stored, request.language, filename)
        submission = rules.new_submission(stored, caller, plan, language.id)
        submission.draft = draft
        submission.source.filename = filename
        submission.source.content = source
        try:
            if stored.contest_access and stored.entry:
                check_takes_submission(stored.contest_access, stored.entry)
            if spends_rate:
                await self._spend(caller, submission, len(source) + len(own_input))
            if run == RUN_KIND_OWN_INPUT:
                plan = Plan(plan.stored, run, own_input=await self._blobs.write(own_input))
            job = await self._job(stored, plan, language, source)
            if run == RUN_KIND_OWN_INPUT:
                job.own_input.CopyFrom(plan.manifest.tests[0].input)
            row = await self._store(caller, stored, plan, submission, job, request_id)
        except (AlreadyExists, Forbidden, NotReady, TooMuch):
            # What was taken in a contest's last second is still taken when its request is repeated.
            if earlier := await store.id_of_request(self._database, caller, request_id, stored, submission):
                return earlier
            raise
        self._send(job, row)
        submission.id, submission.source.size = row["id"], len(source)
        submission.create_time.FromDatetime(row["created_at"])
        submission.source.ClearField("content")
        return submission

    async def _spend(self, caller: Caller, new: Submission, size: int) -> None:
        if new.run:
            self._disk.check_takes_run_or_upload(size)
        else:
            self._disk.check_takes_submission()
        rate = self._students if caller.role == ROLE_STUDENT else self._staff
        storage = self._shares.expense_of_solution(caller, size, is_run=bool(new.run), in_contest=bool(new.contest))
        await spend_both(self._database, rate.expense(caller.sender), storage)

    async def _store(
        self, caller: Caller, stored: StoredProblem, plan: Plan, new: Submission, job: Job, request_id: str | None
    ) -> asyncpg.Record:
        counts = bool(new.team_id) and not new.run
        room = self._room(caller.sender, queue.CONTEST if counts else "")
        if new.draft:
            async with access.unchanged(self._database, caller, stored) as sql:
                row = await store.insert(sql, caller, stored, plan.stored.id, new, job, request_id, room)
        else:
            row = await store.insert(self._database, caller, stored, plan.stored.id, new, job, request_id, room)
        if counts:
            self._database.has_new_events.set()
        return accepted(row, room)

    async def start(
        self,
        caller: Caller,
        stored: StoredProblem,
        found: StoredVersion,
        errands: Sequence[Errand],
        before: Callable[[Sql], Awaitable[None]] | None = None,
    ) -> list[int]:
        """Stores all of them or none, and gives their ids."""
        plans = {(each.run, each.stops): Plan(found, each.run, each.stops) for each in errands}
        jobs = []
        rows = []
        for run, program, source, tests, _, stops in errands:
            plan = plans[run, stops]
            jobs.append(
                job := await self._job(stored, plan, await self._language(stored, program.language, ""), source)
            )
            plan.manifest_blob, job.tests[:] = job.manifest, tests or list(job.tests)
            if program.files:
                job.program.CopyFrom(program)
        async with access.unchanged(self._database, caller, stored) as sql:
            if before:
                await before(sql)
            for (run, program, source, tests, lane, stops), job in zip(errands, jobs, strict=True):
                judging = plans[run, stops].judging(JobResult(), JUDGING_STATE_QUEUED, tests)
                file = File(filename=program.name, content=source)
                room = self._room(f"{caller.sender} {lane}", lane)
                made = Submission(run=run, draft=True, language=job.language, source=file, judging=judging)
                rows.append(
                    accepted(await store.insert(sql, caller, stored, found.id, made, job, None, room, tests), room)
                )
        for job, row in zip(jobs, rows, strict=True):
            self._send(job, row)
        return [row["id"] for row in rows]

    async def retry(self, readable: Readable, caller: Caller) -> None:
        """Uses the version that a new submission would get, since the error may be what that version mends."""
        if not readable.sees_everything:
            raise Forbidden("Only the problem's editors, or in a contest its jury, can have a submission judged again.")
        if (failed := readable.whole).run:
            raise NotReady("This is a run, not a submission. Run it again instead.")
        stored = await access.as_reader(self._database, caller, problem_name(failed))
        plan = await self._plan(stored, version_number(stored.problem, "published"), failed.run)
        job = await self._job(stored, plan, await self._language(stored, failed.language, ""), failed.source.content)
        lane = queue.CONTEST if failed.team_id else queue.PRACTICE
        async with self._on_same_version(caller, stored) as sql:
            if not await store.judge_again(sql, failed.id, plan.stored.id, plan.queued, job, lane):
                raise NotReady(
                    f"The verdict of submission {failed.id} is not Judge error, so there is nothing to retry."
                )
            text = f"Retried submission {failed.id} on version {plan.version.number}."
            await note(
                sql,
                caller,
                text,
                contest_id=stored.contest_access.id if stored.contest_access else None,
                problem_id=stored.id,
            )
        job.submission_id = failed.id
        self._dispatcher.send_soon(Pending(job, lane, job.language))

    @contextlib.asynccontextmanager
    async def _on_same_version(self, caller: Caller, stored: StoredProblem) -> AsyncIterator[Sql]:
        """Gives a transaction in which the problem's contest, if it has one, cannot have moved to another version."""
        if not stored.contest_access:
            async with self._database.transaction() as sql:
                yield sql
            return
        async with contests.locked(self._database, caller, stored.contest_access.contest.slug) as (sql, contest_access):
            if contest_access.revision != stored.contest_access.revision:
                raise Conflict("The contest changed in the meantime. Retry the submission again.")
            yield sql

    def _room(self, sender: str, lane: str = "") -> store.Room:
        full = [each.name for each in self._overview.lanes if each.jobs >= self._most_in_a_lane]
        return store.Room(
            sender, lane, self._overview.window, self._most_pending, [] if lane == queue.CONTEST else full
        )

    def _send(self, job: Job, row: asyncpg.Record) -> None:
        job.submission_id = row["id"]
        logs.submission.set(job.submission_id)
        log.info("Taken, for the %s lane.", row["lane"])
        if not row["held"]:
            self._dispatcher.send_soon(Pending(job, row["lane"], job.language))

    async def _plan(self, stored: StoredProblem, number: int, run: RunKind.ValueType) -> Plan:
        stops = not run and stops_at_failure(stored.contest_access)
        if plan := await self._plans.find(stored.id, number, run, stops):
            return plan
        raise Conflict("The draft was discarded in the meantime. Reload the problem.")

    async def _language(self, stored: StoredProblem, wanted: str, filename: str) -> Language:
        def choose() -> Language:
            if stored.problem.kind == PROBLEM_KIND_SPREADSHEET:
                return rules.workbook_reader(self._overview.languages)
            return choose_language(self._overview.programming_languages, wanted, filename)

        try:
            return choose()
        except (Invalid, NotReady):  # a node that has it may just have joined, through another replica
            await self._overview.look_at_nodes()
            return choose()

    async def _job(self, stored: StoredProblem, plan: Plan, language: Language, source: bytes) -> Job:
        rules.check_can_be_judged(stored.problem.slug, plan, language, self._overview.languages)
        job = plan.job(language.id)
        if not plan.manifest_blob:
            job.manifest.CopyFrom(await self._blobs.write(plan.manifest.SerializeToString()))
        return await with_source(job, source, self._blobs)


async def with_source(job: Job, source: bytes, blobs: Blobs) -> Job:
    if len(source) > queue.MAX_INLINE_BYTES:
        job.source_blob.CopyFrom(await blobs.write(source))
    else:
        job.source = source
    return job


def accepted(row: asyncpg.Record, room: store.Room) -> asyncpg.Record:
    if not row["admitted"]:
        raise ContestChangedError
    if row["cancelled"]:
        raise cancelled()
    if not row["id"]:
        raise refusal(row["pending"], row["lane"], room)
    return row


def refusal(pending: int, lane: str, room: store.Room) -> DicastError:
    if pending >= room.most_pending:
        return TooMuch(f"You have {pending:,} solutions waiting, which is the limit. Try again when some are judged.")
    if lane in room.full_lanes:
        return TooMuch("The judges have too much waiting, so this solution was not stored. Try again in a few minutes.")
    return AlreadyExists(
        "This request id was used for another solution, so nothing was stored. Use a new one.", "request_id"
    )
