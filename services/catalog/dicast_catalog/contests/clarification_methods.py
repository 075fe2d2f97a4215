"""ClarificationService."""

import itertools

from dicast.errors import NotFound, quoted
from dicast.v1 import clarification_pb2 as api
from dicast.v1.clarification_pb2 import Clarification
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests import clarification_rules
from dicast_catalog.contests import clarification_store as store
from dicast_catalog.contests.live import LiveContests, changed_at
from dicast_catalog.contests.locking import locked
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.rates import Rate
from dicast_catalog.platform.record import note
from dicast_catalog.platform.requests import Page, checked_request_id
from dicast_catalog.scopes.contest import rules
from dicast_catalog.scopes.contest.access import as_jury, as_member, team_named
from dicast_catalog.scopes.contest.rules import ContestAccess

QUESTIONS = Rate("questions", 20, 60, "Your team has asked many questions. Wait a minute before the next.")


class Clarifications:
    def __init__(self, database: Database, live: LiveContests) -> None:
        self._database = database
        self._live = live

    async def CreateClarification(self, request: api.CreateClarificationRequest, caller: Caller) -> Clarification:
        access = await as_member(self._database, caller, request.contest)
        text = clarification_rules.checked_text(request.text, "text")
        new = Clarification(answer=text, to_all=True) if access.on_jury else Clarification(question=text)
        if request.problem:
            new.problem = rules.problem_named(access, request.problem).problem
        request_id = checked_request_id(request.request_id)
        if not access.on_jury:
            await QUESTIONS.spend(self._database, str(access.team_id))
        async with self._database.transaction() as sql:
            new_id = await store.insert(sql, caller, access.id, access.team_id, new, request_id)
            if access.on_jury:
                await note(sql, caller, f"Made announcement {new_id}.", contest_id=access.id)
            [found] = await store.find(sql, access.id, [new_id])
        return found if access.on_jury else clarification_rules.for_own_team(found)

    async def GetClarification(self, request: api.GetClarificationRequest, caller: Caller) -> Clarification:
        access = await as_jury(self._database, caller, request.contest)
        return await found_or_refuse(self._database, access, request.clarification)

    async def AnswerClarification(self, request: api.AnswerClarificationRequest, caller: Caller) -> Clarification:
        async with locked(self._database, caller, request.contest) as (sql, access):
            found = await found_or_refuse(sql, access, request.clarification)
            replaced = found.answer
            if clarification_rules.answer(found, request, caller.name, access.now):
                await store.save(sql, caller, found, access.now)
                text = f"Answered {found.id} to {audience_of(found)}."
                if replaced not in ("", found.answer):
                    text += f" That replaced {quoted(replaced)}."
                await note(sql, caller, text, contest_id=access.id)
            return await found_or_refuse(sql, access, found.id)

    async def WithdrawClarification(self, request: api.WithdrawClarificationRequest, caller: Caller) -> Clarification:
        async with locked(self._database, caller, request.contest) as (sql, access):
            found = await found_or_refuse(sql, access, request.clarification)
            what = "the answer to question" if found.question else "announcement"
            text = f"Withdrew {what} {found.id}, which went to {audience_of(found)}: {quoted(found.answer)}."
            if clarification_rules.withdraw(found, request, access.now):
                await store.save(sql, caller, found, access.now)
                await note(sql, caller, f"{text} {request.reason}".strip(), contest_id=access.id)
            return await found_or_refuse(sql, access, found.id)

    async def ListClarifications(
        self, request: api.ListClarificationsRequest, caller: Caller
    ) -> api.ListClarificationsResponse:
        access = await as_member(self._database, caller, request.contest)
        page = Page(request)
        below = page.below
        live = await self._live.of(access)
        wanted = (each for each in live.clarifications_for(access) if changed_at(each) < below)
        if request.unanswered:
            wanted = (each for each in wanted if clarification_rules.waits_for_answer(each))
        if request.team:
            _, team = await team_named(self._database, access, request.team, "team")
            wanted = (each for each in wanted if each.team_id == team.id)
        found, token = page.cut(list(itertools.islice(wanted, page.limit)), changed_at)
        return api.ListClarificationsResponse(clarifications=found, next_page_token=token)


async def found_or_refuse(sql: Sql, access: ContestAccess, number: int) -> Clarification:
    if found := await store.find(sql, access.id, [number]):
        return found[0]
    raise NotFound(f"This contest has no clarification {number}.", "clarification")


def audience_of(found: Clarification) -> str:
    return "all" if found.to_all else f"{found.team_name} only"
