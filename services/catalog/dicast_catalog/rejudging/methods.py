"""RejudgeService."""

import contextlib
from collections.abc import AsyncIterator

from dicast.errors import Forbidden, NotFound, NotReady
from dicast.v1 import rejudge_pb2 as api
from dicast.v1.rejudge_pb2 import Rejudge
from dicast.v1.submission_pb2 import Submission
from dicast_catalog.accounts.rules import Caller, resolved
from dicast_catalog.contests import locking
from dicast_catalog.contests.live import LiveContests
from dicast_catalog.judgings.job_maker import check_can_be_judged, offered_language
from dicast_catalog.judgings.plans import Plan
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.record import note
from dicast_catalog.platform.requests import Page, checked_request_id
from dicast_catalog.problems import access as problems
from dicast_catalog.queue.overview import Overview
from dicast_catalog.rejudging import rules, ruling_store, rulings, store, versions
from dicast_catalog.rejudging.preparing import Preparer
from dicast_catalog.rejudging.rank_changes import rank_changes_of
from dicast_catalog.rejudging.store import StoredRejudge
from dicast_catalog.scopes.contest import access as contests
from dicast_catalog.scopes.contest import rules as contest_rules
from dicast_catalog.scopes.contest.rules import ContestAccess
from dicast_catalog.submissions import store as submissions
from dicast_rules.wording.words import counted, rejudge_in_words


class Rejudges:
    def __init__(self, database: Database, live: LiveContests, overview: Overview, preparer: Preparer) -> None:
        self._database = database
        self._live = live
        self._overview = overview
        self._preparer = preparer

    async def CreateRejudge(self, request: api.CreateRejudgeRequest, caller: Caller) -> Rejudge:
        wanted = rules.checked_rejudge(request.rejudge)
        request_id = checked_request_id(request.request_id)
        wanted.user = resolved(caller, wanted.user)
        async with self._locked(caller, wanted) as (sql, access):
            if access and wanted.team:
                _, team = await contests.team_named(sql, access, wanted.team, "team")
                wanted.team = team.id
                wanted.team_name = team.name
            targets = await versions.targets_of(sql, caller, wanted, access)
            wanted.versions.extend(each.choice for each in targets)
            problem_id = None
            if wanted.problem:
                wanted.problem = targets[0].choice.problem
                problem_id = targets[0].problem_id
            new = StoredRejudge(wanted, access.id if access else None, problem_id)
            stops_at_failure = contest_rules.stops_at_failure(access)
            rejudge_id, is_new = await store.insert(sql, caller, new, stops_at_failure, request_id)
            if is_new:
                await self._add_submissions(sql, rejudge_id, new, targets)
            made = (await found_or_refuse(sql, rejudge_id)).rejudge
            if is_new:
                if not made.submissions:
                    raise NotFound("No submission fits, so there is nothing to rejudge.")
                text = f"Started rejudge {made.id}, of {rejudge_in_words(made)}."
                await note(sql, caller, text, contest_id=new.contest_id, problem_id=new.problem_id)
        self._preparer.has_work.set()
        return made

    async def GetRejudge(self, request: api.GetRejudgeRequest, caller: Caller) -> Rejudge:
        rejudge = (await self._readable(caller, request.rejudge)).rejudge
        rejudge.changes.extend(await store.changes(self._database, rejudge.id))
        if rejudge.contest and rejudge.state == api.REJUDGE_STATE_READY:
            access = await contests.as_jury(self._database, caller, rejudge.contest)
            rejudge.rank_changes.extend(await rank_changes_of(self._database, self._live, access, rejudge))
        return rejudge

    async def ListRejudges(self, request: api.ListRejudgesRequest, caller: Caller) -> api.ListRejudgesResponse:
        contest_id = None
        problem_id = None
        page = Page(request)
        if request.contest:
            contest_id = (await contests.as_jury(self._database, caller, request.contest)).id
        else:
            problem_id = (await problems.as_editor(self._database, caller, request.problem)).id
        found = await store.search(self._database, contest_id, problem_id, page)
        rejudges, token = page.cut(found, lambda each: each.id)
        return api.ListRejudgesResponse(rejudges=rejudges, next_page_token=token)

    async def ListRejudgeVersions(
        self, request: api.ListRejudgeVersionsRequest, caller: Caller
    ) -> api.ListRejudgeVersionsResponse:
        access = await contests.as_jury(self._database, caller, request.contest)
        choices = await versions.choices_in(self._database, caller, access, request.problem, newest=True)
        return api.ListRejudgeVersionsResponse(versions=choices)

    async def ApplyRejudge(self, request: api.ApplyRejudgeRequest, caller: Caller) -> Rejudge:
        async with self._closing(caller, request.rejudge, "Applied") as (sql, access, rejudge):
            if rejudge.state != api.REJUDGE_STATE_READY:
                raise NotReady(f"Only {rejudge.judged} of its {rejudge.submissions} submissions are judged. Wait.")
            if access and (moves := versions.moves_of(access, rejudge)):
                await versions.apply_and_move(sql, access, rejudge, moves)
                moved = ", ".join(f"{each.problem} to version {each.version}" for each in moves)
                await note(sql, caller, f"Moved {moved}.", contest_id=access.id)
            else:
                await store.apply(sql, rejudge.id)
        self._preparer.has_work.set()
        return await self.GetRejudge(api.GetRejudgeRequest(rejudge=request.rejudge), caller)

    async def DiscardRejudge(self, request: api.DiscardRejudgeRequest, caller: Caller) -> Rejudge:
        async with self._closing(caller, request.rejudge, "Discarded") as (sql, _, rejudge):
            await store.discard(sql, rejudge)
        return (await found_or_refuse(self._database, request.rejudge)).rejudge

    async def OverrideSubmission(self, request: api.OverrideSubmissionRequest, caller: Caller) -> Submission:
        await rulings.override(self._database, caller, request)
        submission = await submissions.readable(self._database, caller, request.submission)
        return submission.shown()

    async def IgnoreSubmission(self, request: api.IgnoreSubmissionRequest, caller: Caller) -> Submission:
        await rulings.ignore(self._database, caller, request)
        submission = await submissions.readable(self._database, caller, request.submission)
        return submission.shown()

    async def ListJudgings(self, request: api.ListJudgingsRequest, caller: Caller) -> api.ListJudgingsResponse:
        submission = await submissions.readable(self._database, caller, request.submission)
        if not submission.sees_everything:
            raise Forbidden("Only the jury, or the problem's editors, can see earlier judgings.")
        judgings = await ruling_store.judgings_of(self._database, request.submission)
        return api.ListJudgingsResponse(judgings=judgings)

    async def _add_submissions(
        self, sql: Sql, rejudge_id: int, new: StoredRejudge, targets: list[versions.Target]
    ) -> None:
        """Adds the submissions that fit, and refuses if the nodes cannot judge them on their new version."""
        for target in targets:
            languages = await store.add_submissions(sql, rejudge_id, new, target.problem_id, target.stored.id)
            plan = Plan(target.stored)
            for name in languages:
                language = offered_language(self._overview, plan, name)
                check_can_be_judged(target.choice.problem, plan, language, self._overview.languages)

    async def _readable(self, caller: Caller, rejudge_id: int) -> StoredRejudge:
        found = await found_or_refuse(self._database, rejudge_id)
        rejudge = found.rejudge
        try:
            if rejudge.contest:
                await contests.as_jury(self._database, caller, rejudge.contest)
            else:
                await problems.as_editor(self._database, caller, rejudge.problem)
        except Forbidden, NotFound:
            raise no_such(rejudge_id) from None
        return found

    @contextlib.asynccontextmanager
    async def _locked(self, caller: Caller, rejudge: Rejudge) -> AsyncIterator[tuple[Sql, ContestAccess | None]]:
        """Opens a transaction that locks the rejudge's contest for a juror, or its problem for an editor."""
        if rejudge.contest:
            async with locking.locked(self._database, caller, rejudge.contest) as (sql, access):
                contest_rules.check_not_final(access.contest)
                yield sql, access
        else:
            async with problems.locked(self._database, caller, rejudge.problem) as (sql, _):
                yield sql, None

    @contextlib.asynccontextmanager
    async def _closing(
        self, caller: Caller, number: int, verb: str
    ) -> AsyncIterator[tuple[Sql, ContestAccess | None, Rejudge]]:
        """Locks an open rejudge for the body to apply or discard, and records that with `verb`."""
        found = await self._readable(caller, number)
        async with self._locked(caller, found.rejudge) as (sql, access):
            rejudge = (await found_or_refuse(sql, number, lock=True)).rejudge
            if rejudge.state in (api.REJUDGE_STATE_APPLIED, api.REJUDGE_STATE_DISCARDED):
                raise NotReady(f"Rejudge {number} was applied or discarded already.")
            yield sql, access, rejudge
            text = f"{verb} rejudge {number}, with {counted(rejudge.changed, 'changed result')}."
            await note(sql, caller, text, contest_id=found.contest_id, problem_id=found.problem_id)


async def found_or_refuse(sql: Sql, rejudge_id: int, lock: bool = False) -> StoredRejudge:
    if found := await store.find(sql, rejudge_id, lock):
        return found
    raise no_such(rejudge_id)


def no_such(rejudge_id: int) -> NotFound:
    return NotFound(f"There is no rejudge {rejudge_id} that you can see.", "rejudge")
