"""ClarificationService."""

import heapq
import itertools
from collections.abc import Iterator

from dicast.errors import Invalid, NotFound
from dicast.v1 import clarification_pb2 as api
from dicast.v1.clarification_pb2 import Clarification
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests import access, rules
from dicast_catalog.contests import clarification_store as store
from dicast_catalog.contests.live import EVERYONE, JURY, Live, LiveContests, changed_at
from dicast_catalog.contests.rules import Seat
from dicast_catalog.database import Database
from dicast_catalog.history.store import note
from dicast_catalog.rates import Rate
from dicast_catalog.requests import Page, checked_request_id

LONGEST = 4000
QUESTIONS = Rate("questions", 20, 60, "Your team has asked many questions. Wait a minute before the next.")


class Clarifications:
    def __init__(self, database: Database, live: LiveContests) -> None:
        self._database, self._live = database, live

    async def CreateClarification(self, request: api.CreateClarificationRequest, caller: Caller) -> Clarification:
        seat, text = await access.as_member(self._database, caller, request.contest), checked(request.text, "text")
        new = Clarification(answer=text, to_all=True) if seat.on_jury else Clarification(question=text)
        new.problem = rules.problem_named(seat, request.problem).problem if request.problem else ""
        request_id = checked_request_id(request.request_id)
        if not seat.on_jury:
            await QUESTIONS.spend(self._database, str(seat.team_id))
        async with self._database.transaction() as sql:
            made = await store.insert(sql, caller, seat.id, seat.team_id, new, request_id)
            if seat.on_jury:
                await note(sql, caller, f"Made announcement {made}.", contest_id=seat.id)
            [found] = await store.find(sql, seat.id, [made])
        self._database.has_new_events.set()
        return found

    async def AnswerClarification(self, request: api.AnswerClarificationRequest, caller: Caller) -> Clarification:
        async with access.locked(self._database, caller, request.contest) as (sql, seat):
            number, text = request.clarification, checked(request.answer, "answer")
            if not await store.answer(sql, seat.id, number, text, request.to_all):
                raise NotFound(f"This contest has no clarification {number}.", "clarification")
            [found] = await store.find(sql, seat.id, [number])
            audience = "all" if found.to_all else f"{found.team_name} only"
            await note(sql, caller, f"Answered {number} to {audience}.", contest_id=seat.id)
        return found

    async def ListClarifications(
        self, request: api.ListClarificationsRequest, caller: Caller
    ) -> api.ListClarificationsResponse:
        seat, page = await access.as_member(self._database, caller, request.contest), Page(request)
        below, visible = page.below, visible_to(seat, await self._live.of(seat))
        wanted = (each for each in visible if changed_at(each) < below and not (request.unanswered and each.answer))
        found, token = page.cut(list(itertools.islice(wanted, page.limit)), changed_at)
        return api.ListClarificationsResponse(clarifications=found, next_page_token=token)


def visible_to(seat: Seat, live: Live) -> Iterator[Clarification]:
    """The last changed first."""
    if seat.on_jury:
        return reversed(live.clarifications[JURY].values())
    own = live.clarifications.get(seat.team.id, {}) if seat.team else {}
    others = (each for each in reversed(live.clarifications[EVERYONE].values()) if each.id not in own)
    found = heapq.merge(reversed(own.values()), others, key=changed_at, reverse=True)
    return found if seat.has_started else map(without_problem, found)


def without_problem(clarification: Clarification) -> Clarification:
    (copy := Clarification.FromString(clarification.SerializeToString())).problem = ""
    return copy


def checked(text: str, field: str) -> str:
    if not 1 <= len(text := text.replace("\r\n", "\n").strip()) <= LONGEST:
        raise Invalid(f"A clarification has from 1 to {LONGEST:,} characters, and this one has {len(text):,}.", field)
    return text
