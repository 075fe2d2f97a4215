"""HistoryService."""

import contextlib
import re
import time
from collections.abc import AsyncIterator

from dicast.errors import Forbidden, Invalid
from dicast.v1 import history_pb2 as api
from dicast.v1.user_pb2 import ROLE_ADMIN
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests import clarification_store, team_store
from dicast_catalog.platform import events, record
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.news import PAUSE_SECONDS, News, wait_for
from dicast_catalog.platform.requests import Page
from dicast_catalog.problems import access as problems
from dicast_catalog.scopes.contest import access as contests
from dicast_catalog.scopes.contest import rules as contest_rules
from dicast_catalog.submissions import store as submissions
from dicast_rules.contests import last_end
from dicast_server.budgets import Budget

EVENTS_IN_A_BATCH = 1000
HEARTBEAT_SECONDS = 25


class History:
    def __init__(self, database: Database, news: News) -> None:
        self._database = database
        self._news = news
        self._turns = Budget(share=1)

    async def ListActions(self, request: api.ListActionsRequest, caller: Caller) -> api.ListActionsResponse:
        page = Page(request)
        if request.contest:
            access = await contests.as_jury(self._database, caller, request.contest)
            found = await record.actions(self._database, page, contest_id=access.id)
        elif request.problem:
            stored = await problems.as_editor(self._database, caller, request.problem)
            found = await record.actions(self._database, page, problem_id=stored.id)
        elif caller.role == ROLE_ADMIN:
            found = await record.actions(self._database, page)
        else:
            raise Forbidden("Only an admin can read the whole record. Name a contest or a problem.")
        actions, token = page.cut(found, lambda each: each.id)
        return api.ListActionsResponse(actions=actions, next_page_token=token)

    async def WatchResults(self, request: api.WatchResultsRequest, caller: Caller) -> AsyncIterator[api.ResultBatch]:
        contest_id = None
        sent_at = -float("inf")
        if access := await contests.contest_named_by(self._database, caller, request):
            contest_id = access.id
        elif request.problem:
            await problems.as_reader(self._database, caller, request.problem)
        with self._news.listening() as heard:
            prefix, after = await self._position_of(request.resume_token)
            while True:
                async with self._next_batch(caller, contest_id, after, request.until_now) as (until, caught_up):
                    ids = await events.judged(self._database, contest_id, after, until)
                    found = await submissions.results(self._database, caller, ids)
                if request.problem:
                    wanted = (request.problem, request.contest)
                    found = [each for each in found if (each.problem, each.contest) == wanted]
                is_last = request.until_now and caught_up
                if found or is_last or time.monotonic() - sent_at >= HEARTBEAT_SECONDS:
                    sent_at = time.monotonic()
                    yield api.ResultBatch(submissions=found, resume_token=f"{prefix}{until}")
                if is_last:
                    return
                after = until
                if caught_up:
                    await wait_for(heard, sent_at + HEARTBEAT_SECONDS - time.monotonic())

    async def WatchContestEvents(
        self, request: api.WatchContestEventsRequest, caller: Caller
    ) -> AsyncIterator[api.ContestEvents]:
        database = self._database
        sent_at = -float("inf")
        sent_state = None
        access = await contests.as_jury(database, caller, request.contest)
        with self._news.listening() as heard:
            prefix, after = await self._position_of(request.resume_token)
            while True:
                async with self._next_batch(caller, access.id, after, request.until_now) as (until, caught_up):
                    access = await contests.as_jury(database, caller, request.contest)
                    # The contest was read after the batch's end. If it has changed since, its events must come first.
                    if caught_up and (latest := await self._news.latest()) != until:
                        caught_up = not (await events.changed_in(database, access.id, until, latest)).contest
                    changed = await events.changed_in(database, access.id, after, until)
                    batch = api.ContestEvents(
                        contest=contest_rules.shown(access),
                        teams=await team_store.with_ids(database, changed.teams),
                        submissions=await submissions.summaries(database, caller, changed.submissions),
                        clarifications=await clarification_store.find(database, access.id, changed.clarifications),
                        resume_token=f"{prefix}{until}",
                        caught_up=caught_up,
                    )
                state = (batch.contest.state, batch.contest.frozen, access.now >= last_end(access.contest), caught_up)
                if any(changed) or state != sent_state or time.monotonic() - sent_at >= HEARTBEAT_SECONDS:
                    sent_at = time.monotonic()
                    sent_state = state
                    yield batch
                after = until
                if caught_up:
                    if request.until_now:
                        return
                    to_heartbeat = sent_at + HEARTBEAT_SECONDS - time.monotonic()
                    await wait_for(heard, min(to_heartbeat, contest_rules.seconds_to_next_change(access)))

    @contextlib.asynccontextmanager
    async def _next_batch(
        self, caller: Caller, contest_id: int | None, after: int, until_now: bool
    ) -> AsyncIterator[tuple[int, bool]]:
        """Gives the position at which a feed's next batch ends, and whether that is the latest.

        An account's feeds read in turn, with a pause after each, so that together they cost no more than one does.
        """
        async with self._turns.hold(caller.share_holder) as turn:
            latest = await self._news.latest()
            until = await events.end_of_batch(self._database, contest_id, after, latest, EVENTS_IN_A_BATCH)
            if until == latest and not until_now:
                turn.pause_seconds = PAUSE_SECONDS
            yield until, until == latest

    async def _position_of(self, token: str) -> tuple[str, int]:
        """Returns the prefix of this installation's tokens, and the token's position.

        Tokens need a prefix, because a stack that was restored from a backup gives the same positions again.
        """
        prefix = await self._database.fetchval("SELECT left(id, 9) FROM installation")
        if not token:
            return prefix, 0
        match = re.fullmatch(f"{prefix}([0-9]{{1,18}})", token)
        if not match or int(match[1]) > await self._news.latest():
            raise Invalid("The resume token is not one that this dicast gave. Start again without it.", "resume_token")
        return prefix, int(match[1])
