"""RejudgeService."""

import contextlib
import itertools
from collections.abc import AsyncIterator

from dicast.errors import Forbidden, Invalid, NotFound, NotReady
from dicast.languages import choose_language
from dicast.v1 import rejudge_pb2 as api
from dicast.v1.rejudge_pb2 import RankChange, Rejudge
from dicast.v1.submission_pb2 import Submission
from dicast.words import counted, rejudge_in_words, verdict_in_words
from dicast_catalog.accounts.rules import Caller, resolved
from dicast_catalog.cluster.overview import Overview
from dicast_catalog.contests import access as contests
from dicast_catalog.contests import rules as contest_rules
from dicast_catalog.contests import store as contest_store
from dicast_catalog.contests.live import LiveContests
from dicast_catalog.contests.rules import Seat
from dicast_catalog.database import Database, Sql
from dicast_catalog.history.store import note
from dicast_catalog.problems import access as problems
from dicast_catalog.problems import version_store
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.problems.version_store import StoredVersion
from dicast_catalog.rejudging import rules, store
from dicast_catalog.rejudging.preparing import Preparer
from dicast_catalog.rejudging.store import StoredRejudge
from dicast_catalog.requests import Page, checked_line, checked_request_id
from dicast_catalog.submissions import store as submissions
from dicast_catalog.submissions.plans import Plan
from dicast_catalog.submissions.rules import check_can_be_judged


class Rejudges:
    def __init__(self, database: Database, live: LiveContests, overview: Overview, preparer: Preparer) -> None:
        self._database, self._live, self._overview, self._preparer = database, live, overview, preparer

    async def CreateRejudge(self, request: api.CreateRejudgeRequest, caller: Caller) -> Rejudge:
        wanted, request_id = rules.checked(request.rejudge), checked_request_id(request.request_id)
        wanted.user = resolved(caller, wanted.user)
        async with self._in_charge(caller, wanted) as (sql, seat):
            targets = await targets_of(sql, caller, wanted, seat)
            new = StoredRejudge(wanted, seat.id if seat else None, targets[0][0].id if wanted.problem else None)
            stops = contest_rules.stops_at_failure(seat)
            rejudge_id, is_new = await store.insert(sql, caller, new, stops, request_id)
            for stored, found in targets if is_new else ():
                for name in await store.choose(sql, rejudge_id, new, stored.id, found.id):
                    offered = self._overview.languages
                    check_can_be_judged(stored.problem.slug, Plan(found), choose_language(offered, name, ""), offered)
            if not (made := (await found_or_refuse(sql, rejudge_id)).rejudge).submissions and is_new:
                raise NotFound("No submission fits, so there is nothing to rejudge.")
            if is_new:
                text = f"Started rejudge {made.id}, of {rejudge_in_words(made)}."
                await note(sql, caller, text, contest_id=new.contest_id, problem_id=new.problem_id)
        self._preparer.has_work.set()
        return made

    async def GetRejudge(self, request: api.GetRejudgeRequest, caller: Caller) -> Rejudge:
        rejudge = (await self._readable(caller, request.rejudge)).rejudge
        rejudge.changes.extend(await store.changes(self._database, rejudge.id))
        if rejudge.contest and rejudge.state == api.REJUDGE_STATE_READY:
            rejudge.rank_changes.extend(await self._rank_changes(caller, rejudge))
        return rejudge

    async def ListRejudges(self, request: api.ListRejudgesRequest, caller: Caller) -> api.ListRejudgesResponse:
        contest_id, problem_id, page = None, None, Page(request)
        if request.contest:
            contest_id = (await contests.as_jury(self._database, caller, request.contest)).id
        else:
            problem_id = (await problems.as_editor(self._database, caller, request.problem)).id
        found, token = page.cut(await store.search(self._database, contest_id, problem_id, page), lambda each: each.id)
        return api.ListRejudgesResponse(rejudges=found, next_page_token=token)

    async def ApplyRejudge(self, request: api.ApplyRejudgeRequest, caller: Caller) -> Rejudge:
        async with self._closing(caller, request.rejudge, "Applied") as (sql, seat, rejudge):
            if rejudge.state != api.REJUDGE_STATE_READY:
                raise NotReady(f"Only {rejudge.judged} of its {rejudge.submissions} submissions are judged. Wait.")
            if seat and rejudge.version and rejudge.version != pinned_version(seat, rejudge):
                await apply_and_move(sql, caller, seat, rejudge)
            else:
                await store.apply(sql, rejudge.id)
        self._preparer.has_work.set()
        return await self.GetRejudge(api.GetRejudgeRequest(rejudge=request.rejudge), caller)

    async def DiscardRejudge(self, request: api.DiscardRejudgeRequest, caller: Caller) -> Rejudge:
        async with self._closing(caller, request.rejudge, "Discarded") as (sql, _, rejudge):
            await store.discard(sql, rejudge.id)
        return (await found_or_refuse(self._database, request.rejudge)).rejudge

    async def OverrideSubmission(self, request: api.OverrideSubmissionRequest, caller: Caller) -> Submission:
        done = "Took back the override of"
        if request.verdict:
            done = f"Gave {verdict_in_words(rules.checked_verdict(request.verdict))} to"
        async with self._ruling(caller, request.submission, done, request.reason) as (sql, seat):
            judging_id, own = await store.judges_own(sql, request.submission)
            if request.verdict:
                ruled = rules.overridden(own, request, seat.contest.rule)
                judging_id = await store.add_override(sql, judging_id, ruled)
            await store.rule(sql, request.submission, "judging_id", judging_id)
        return (await submissions.readable(self._database, caller, request.submission)).shown()

    async def IgnoreSubmission(self, request: api.IgnoreSubmissionRequest, caller: Caller) -> Submission:
        done = "Stopped ignoring" if request.undo else "Ignored"
        async with self._ruling(caller, request.submission, done, request.reason) as (sql, _):
            await store.rule(sql, request.submission, "ignored", not request.undo)
        return (await submissions.readable(self._database, caller, request.submission)).shown()

    async def ListJudgings(self, request: api.ListJudgingsRequest, caller: Caller) -> api.ListJudgingsResponse:
        if not (await submissions.readable(self._database, caller, request.submission)).sees_everything:
            raise Forbidden("Only the jury, or the problem's editors, can see earlier judgings.")
        return api.ListJudgingsResponse(judgings=await store.judgings_of(self._database, request.submission))

    async def _rank_changes(self, caller: Caller, rejudge: Rejudge) -> list[RankChange]:
        live = await self._live.of(await contests.as_jury(self._database, caller, rejudge.contest))
        replacements = await store.new_attempts(self._database, rejudge.id)
        before, board = dict(live.true_board.ranks()), live.true_board.copy()
        for team, new in replacements.items():
            entrant = live.entrants[team]
            board.put(team, entrant._replace(attempts=[new.get(each.id, each) for each in entrant.attempts]))
        moved = ((live.entrants[team].team, before[team], rank) for team, rank in board.ranks() if rank != before[team])
        return [
            RankChange(team_id=team.id, team_name=team.name, before=old, after=rank)
            for team, old, rank in itertools.islice(moved, store.SHOWN)
        ]

    async def _readable(self, caller: Caller, rejudge_id: int) -> StoredRejudge:
        rejudge = (found := await found_or_refuse(self._database, rejudge_id)).rejudge
        try:
            if rejudge.contest:
                await contests.as_jury(self._database, caller, rejudge.contest)
            else:
                await problems.as_editor(self._database, caller, rejudge.problem)
        except (Forbidden, NotFound):
            raise no_such(rejudge_id) from None
        return found

    @contextlib.asynccontextmanager
    async def _in_charge(self, caller: Caller, rejudge: Rejudge) -> AsyncIterator[tuple[Sql, Seat | None]]:
        if rejudge.contest:
            async with contests.locked(self._database, caller, rejudge.contest) as (sql, seat):
                contest_rules.check_not_final(seat.contest)
                yield sql, seat
        else:
            async with problems.locked(self._database, caller, rejudge.problem) as (sql, _):
                yield sql, None
            self._database.has_new_events.set()

    @contextlib.asynccontextmanager
    async def _closing(self, caller: Caller, number: int, done: str) -> AsyncIterator[tuple[Sql, Seat | None, Rejudge]]:
        found = await self._readable(caller, number)
        async with self._in_charge(caller, found.rejudge) as (sql, seat):
            rejudge = (await found_or_refuse(sql, number, lock=True)).rejudge
            if rejudge.state in (api.REJUDGE_STATE_APPLIED, api.REJUDGE_STATE_DISCARDED):
                raise NotReady(f"Rejudge {number} was applied or discarded already.")
            yield sql, seat, rejudge
            text = f"{done} rejudge {number}, with {counted(rejudge.changed, 'changed result')}."
            await note(sql, caller, text, contest_id=found.contest_id, problem_id=found.problem_id)

    @contextlib.asynccontextmanager
    async def _ruling(
        self, caller: Caller, submission_id: int, done: str, reason: str
    ) -> AsyncIterator[tuple[Sql, Seat]]:
        submission = (await submissions.readable(self._database, caller, submission_id)).whole
        if not submission.contest or submission.run:
            raise Invalid("Only a submission in a contest can be overridden or ignored.", "submission")
        async with contests.locked(self._database, caller, submission.contest) as (sql, seat):
            contest_rules.check_not_final(seat.contest)
            yield sql, seat
            text = f"{done} submission {submission_id}. {checked_line(reason, 'reason', 500)}"
            await note(sql, caller, text.strip(), contest_id=seat.id)


def pinned_version(seat: Seat, rejudge: Rejudge) -> int:
    return contest_rules.problem_named(seat, rejudge.problem).version


async def apply_and_move(sql: Sql, caller: Caller, seat: Seat, rejudge: Rejudge) -> None:
    """Moves the contest to the rejudge's version, and starts a sequel for whatever that leaves on another."""
    # Before any submission's row is locked: a repeated request waits for that row while it holds the shared lock.
    await contest_store.hold_back_submissions(sql, seat.id)
    await store.apply(sql, rejudge.id)
    problem = contest_rules.problem_named(seat, rejudge.problem)
    # An editor chose the version, so any juror can apply it.
    stored = await problems.as_reader(sql, caller, f"{rejudge.contest}.{problem.label}")
    found = await version_store.find(sql, stored.id, rejudge.version)
    assert found
    contest_rules.pin(problem, found.version)
    await store.add_sequel(sql, rejudge, found.id)


async def targets_of(
    sql: Sql, caller: Caller, wanted: Rejudge, seat: Seat | None
) -> list[tuple[StoredProblem, StoredVersion]]:
    """Each problem, with the version to judge on. Only its editors can choose one that a contest does not have."""
    if not seat:
        names = [wanted.problem]
    elif wanted.problem:
        entry = contest_rules.problem_named(seat, wanted.problem)
        wanted.problem, is_own = entry.problem, wanted.version in (0, entry.version)
        names = [f"{wanted.contest}.{entry.label}" if is_own else entry.problem]
        if not is_own:
            await problems.as_editor(sql, caller, entry.problem)
    else:
        names = [f"{wanted.contest}.{each.label}" for each in seat.contest.problems if not each.withdrawn]
    targets = []
    for name in names:
        stored = await problems.as_reader(sql, caller, name)
        if (found := await problems.version_of(sql, stored, str(wanted.version or "published"))).version.draft:
            raise NotReady("A rejudge needs a published version. Publish the draft first.", "version")
        targets.append((stored, found))
    return targets


async def found_or_refuse(sql: Sql, rejudge_id: int, lock: bool = False) -> StoredRejudge:
    if found := await store.find(sql, rejudge_id, lock):
        return found
    raise no_such(rejudge_id)


def no_such(rejudge_id: int) -> NotFound:
    return NotFound(f"There is no rejudge {rejudge_id} that you can see.", "rejudge")
