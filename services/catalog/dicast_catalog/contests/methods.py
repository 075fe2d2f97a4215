"""ContestService."""

import copy
from collections.abc import AsyncIterator, Sequence

from dicast.errors import AlreadyExists, Forbidden, Invalid, NotFound, NotReady, quoted
from dicast.v1 import contest_pb2 as api
from dicast.v1.contest_pb2 import Contest, ContestProblem
from dicast.v1.files_pb2 import File
from dicast.v1.user_pb2 import ROLE_STUDENT
from dicast_catalog.accounts import store as accounts
from dicast_catalog.accounts.rules import Caller, resolved
from dicast_catalog.contests import (
    clarification_store,
    consequences,
    problem_rules,
    settings_rules,
    sources,
    store,
    team_store,
)
from dicast_catalog.contests.live import LiveContests
from dicast_catalog.contests.locking import locked, locked_against_submissions
from dicast_catalog.contests.watching import updates_for
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.record import note
from dicast_catalog.platform.requests import Page, checked_request_id, fields_to_update
from dicast_catalog.problems import access as problems
from dicast_catalog.problems import version_store
from dicast_catalog.problems.rules import check_not_archived
from dicast_catalog.queue import node_store
from dicast_catalog.queue.overview import Overview
from dicast_catalog.scopes.contest import rules
from dicast_catalog.scopes.contest.access import as_jury, as_viewer
from dicast_catalog.scopes.contest.rules import ContestAccess
from dicast_catalog.scopes.contest.store import contests_of
from dicast_rules.wording.words import setting_in_words


class Contests:
    def __init__(self, database: Database, live: LiveContests, overview: Overview) -> None:
        self._database = database
        self._live = live
        self._overview = overview

    async def CreateContest(self, request: api.CreateContestRequest, caller: Caller) -> Contest:
        if caller.role == ROLE_STUDENT:
            raise Forbidden("Students cannot create contests.")
        slug = request.contest.slug
        request_id = checked_request_id(request.request_id)
        async with self._database.transaction() as sql:
            now = await sql.fetchval("SELECT now()")
            contest = settings_rules.new_contest(request.contest, caller, now)
            self._check_languages(contest.languages)
            if contest_id := await store.insert(sql, caller, slug, request_id):
                await add_first_problems(sql, caller, contest, request.contest.problems)
                await check_common_languages(sql, contest, contest.problems, "languages")
                if request.only_if_reversible:
                    consequences.refuse_unless_agreed(consequences.of_creating(contest, now), request)
                await store.save(sql, contest_id, contest)
                listed = "".join(f" {problem_in_words(each)}." for each in contest.problems)
                await note(sql, caller, f"Created the contest.{listed}", contest_id=contest_id)
            elif not await store.was_made_by(sql, slug, caller, request_id):
                raise AlreadyExists(f"A contest {quoted(slug)} exists already: choose another slug.", "slug")
            return rules.shown(await as_jury(sql, caller, slug))

    async def GetContest(self, request: api.GetContestRequest, caller: Caller) -> Contest:
        return rules.shown(await as_viewer(self._database, caller, request.contest))

    async def ListContests(self, request: api.ListContestsRequest, caller: Caller) -> api.ListContestsResponse:
        page = Page(request)
        found = await contests_of(self._database, caller, page)
        visible, token = page.cut(found, lambda each: each.id)
        return api.ListContestsResponse(contests=map(rules.shown, visible), next_page_token=token)

    async def UpdateContest(self, request: api.UpdateContestRequest, caller: Caller) -> Contest:
        change = locked_against_submissions(self._database, caller, request.slug, caution=request)
        async with change as (sql, access):
            rules.check_revision(access, request)
            changeable = settings_rules.SETTINGS + settings_rules.SET_AFTER_THE_END
            fields = fields_to_update(request.update_mask, request.contest, changeable)
            known = set(access.contest.languages)
            last_submitted = await store.last_submitted(sql, access.id)
            changed = settings_rules.update(access, request.contest, fields, last_submitted)
            self._check_languages([each for each in access.contest.languages if each not in known])
            if "languages" in changed:
                await check_common_languages(sql, access.contest, access.contest.problems, "languages")
            if "final" in changed and access.contest.final:
                await check_settled(sql, access)
            if changed:
                await note(sql, caller, f"Set {setting_in_words(access.contest, changed)}.", contest_id=access.id)
        return rules.shown(access)

    async def PutContestProblem(self, request: api.PutContestProblemRequest, caller: Caller) -> Contest:
        change = locked_against_submissions(self._database, caller, request.contest, caution=request)
        async with change as (sql, access):
            contest = access.contest
            rules.check_revision(access, request)
            rules.check_not_final(contest)
            problem = rules.find_problem(contest, request.problem)
            if problem is None:
                problem = problem_rules.add_problem(contest, request.problem)
            before = copy.deepcopy(problem)
            is_new = not problem.version
            if request.only_if_new and not is_new:
                raise AlreadyExists(
                    f"{quoted(problem.title)} is in the contest already, as {problem.label}.", "problem"
                )
            if request.version or is_new:
                await pin_version(sql, caller, problem, request.version)
            problem_rules.relabel(contest, problem, request.label or before.label)
            if problem.label != before.label and await store.last_submitted(sql, access.id, problem.problem):
                raise NotReady(f"A team has submitted to problem {before.label}, so it keeps its label.", "label")
            if request.HasField("withdrawn"):
                problem.withdrawn = request.withdrawn
            if is_new or request.version or before.withdrawn:
                await check_common_languages(sql, contest, [problem], "problem")
            if (problem.withdrawn, problem.max_score) != (before.withdrawn, before.max_score):
                await store.announce_submissions(sql, access.id, problem.problem)
            if is_new or (problem.withdrawn, problem.label) != (before.withdrawn, before.label):
                await clarification_store.announce_about(sql, access.id, problem.problem)
            if problem != before:
                await note(sql, caller, f"{problem_in_words(problem)}.", contest_id=access.id)
        return rules.shown(access)

    async def RemoveContestProblem(self, request: api.RemoveContestProblemRequest, caller: Caller) -> Contest:
        change = locked_against_submissions(self._database, caller, request.contest, caution=request)
        async with change as (sql, access):
            rules.check_not_final(access.contest)
            problem = rules.problem_named(access, request.problem)
            if await store.last_submitted(sql, access.id, problem.problem):
                raise NotReady(f"A team has submitted to problem {problem.label}. Withdraw it instead.", "problem")
            await note(sql, caller, f"Removed problem {problem.label}, {problem.problem}.", contest_id=access.id)
            await clarification_store.announce_about(sql, access.id, problem.problem)
            access.contest.problems.remove(problem)
        return rules.shown(access)

    async def AddJuror(self, request: api.AddJurorRequest, caller: Caller) -> Contest:
        async with locked(self._database, caller, request.contest, caution=request) as (sql, access):
            rules.check_owner(access, caller)
            name = resolved(caller, request.user)
            account = await accounts.find(sql, name)
            if not account:
                raise NotFound(f"There is no account {quoted(name)}.", "user")
            # Whoever created a student can reset their password, and would get the tests with it.
            if account.user.role == ROLE_STUDENT:
                raise Invalid(f"{quoted(name)} is a student. An admin can make them a teacher first.", "user")
            if await team_store.of_member(sql, access.id, name):
                raise Invalid(f"{quoted(name)} takes part in this contest, and cannot also judge it.", "user")
            if name not in access.contest.jury:
                if len(access.contest.jury) >= rules.MAX_JURY:
                    raise NotReady(f"A jury can have {rules.MAX_JURY} members.")
                access.contest.jury.append(name)
                await note(sql, caller, f"Put {name} on the jury.", contest_id=access.id)
        return rules.shown(access)

    async def RemoveJuror(self, request: api.RemoveJurorRequest, caller: Caller) -> Contest:
        async with locked(self._database, caller, request.contest) as (sql, access):
            rules.check_owner(access, caller)
            name = resolved(caller, request.user)
            if name == access.contest.owner:
                raise Invalid(f"{name} owns the contest, and stays on its jury.", "user")
            if name not in access.contest.jury:
                raise NotFound(f"{quoted(name)} is not on the jury.", "user")
            access.contest.jury.remove(name)
            await note(sql, caller, f"Took {name} off the jury.", contest_id=access.id)
        return rules.shown(access)

    def WatchContest(self, request: api.WatchContestRequest, caller: Caller) -> AsyncIterator[api.ContestUpdate]:
        return updates_for(self._database, self._live, request, caller)

    async def ExportSources(self, request: api.ExportSourcesRequest, caller: Caller) -> AsyncIterator[File]:
        access = await as_jury(self._database, caller, request.contest)
        async for piece in sources.download(self._database, access.id, request.contest, self._overview.languages):
            yield piece

    def _check_languages(self, wanted: Sequence[str]) -> None:
        offered = [each.id for each in self._overview.languages]
        if unknown := [each for each in wanted if each not in offered]:
            raise Invalid(f"No judge node has {quoted(unknown[0])}. They have: {', '.join(offered)}.", "languages")


async def add_first_problems(sql: Sql, caller: Caller, contest: Contest, wanted: Sequence[ContestProblem]) -> None:
    for each in wanted:
        if any(each.problem == other.problem for other in contest.problems):
            raise Invalid(f"{quoted(each.problem)} is given twice.", "problems")
        problem = problem_rules.add_problem(contest, each.problem)
        await pin_version(sql, caller, problem, str(each.version or ""))
        problem_rules.relabel(contest, problem, each.label or problem.label)


async def check_settled(sql: Sql, access: ContestAccess) -> None:
    if await store.is_unsettled(sql, access.id):
        raise NotReady("Some submissions are pending or have a Judge error, or a rejudge is open. Settle those first.")
    if slugs := await store.judged_on_other_tests(sql, access.id, access.contest):
        cause = f"Some submissions to {', '.join(slugs)} were judged on other tests or limits than the contest has now."
        raise NotReady(f"{cause} Rejudge them, and apply that or, to let the results stand, discard it.")


async def check_common_languages(sql: Sql, contest: Contest, problems: Sequence[ContestProblem], field: str) -> None:
    if not contest.languages:
        return
    known = await version_store.known_languages(sql)
    for problem in problems:
        kind = await version_store.kind_of(sql, problem.problem)
        problem_rules.check_kind_can_be_solved(contest, problem, kind, known, field)
        version = await version_store.published(sql, problem.problem, problem.version)
        problem_rules.check_common_language(contest, problem, version, field)


async def pin_version(sql: Sql, caller: Caller, problem: ContestProblem, wanted: str) -> None:
    """Gives the problem that version. Nodes fetch its tests at once, so that the first submissions do not wait."""
    stored = await problems.as_editor(sql, caller, problem.problem)
    check_not_archived(stored.problem)
    if wanted in ("", "published"):
        wanted = "published" if stored.problem.published_version else "draft"
    found = await problems.version_of(sql, stored, wanted)
    problem_rules.pin_version(problem, found.version)
    if found.manifest:
        await node_store.warm(sql, found.manifest)


def problem_in_words(problem: ContestProblem) -> str:
    words = f"Problem {problem.label} is {problem.problem}, version {problem.version}"
    return f"{words}, withdrawn" if problem.withdrawn else words
