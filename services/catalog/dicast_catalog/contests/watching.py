"""One viewer's stream of a contest."""

import itertools
import time
from collections.abc import AsyncGenerator
from typing import Any

from dicast.budgets import Budget
from dicast.contests import last_end
from dicast.v1.clarification_pb2 import ListClarificationsResponse
from dicast.v1.contest_pb2 import ContestUpdate, WatchContestRequest
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests import access, rules
from dicast_catalog.contests.clarification_methods import visible_to
from dicast_catalog.contests.live import BOARD, EVERYONE, JURY, Live, LiveContests
from dicast_catalog.contests.rules import Seat
from dicast_catalog.contests.scoreboard_methods import page_of
from dicast_catalog.database import Database
from dicast_catalog.history.news import wait_for

CLARIFICATIONS = 20
RECHECK_SECONDS = 600
COSTLY_SECONDS = 0.002
board_turns = Budget(share=1)
"""One account's or address's viewers get their pages in turn, since each may want a page that nobody else does."""


async def updates_for(
    database: Database, contests: LiveContests, request: WatchContestRequest, caller: Caller
) -> AsyncGenerator[ContestUpdate]:
    """The database is asked again when the contest or the viewer's team changes, and seldom otherwise."""
    sent: dict[str, object] = {}
    seat = await access.as_viewer(database, caller, request.contest)
    while True:
        live, team_id = await contests.of(seat), seat.team_id
        changes = live.changes[team_id]
        seat = await access.as_viewer(database, caller, request.contest)
        due = time.monotonic() + min(rules.seconds_to_next_change(seat), RECHECK_SECONDS)
        topics = [EVERYONE, JURY if seat.on_jury else seat.team and seat.team.id, BOARD if request.page_size else None]
        with live.watching(filter(None, topics)) as woken:
            while True:
                async with board_turns.hold(caller.share_holder) as turn:
                    if (seat.contest, seat.team_id, changes) != (live.contest, team_id, live.changes[team_id]):
                        break
                    started = time.thread_time()
                    current = parts_of(seat, live, request)
                    if (spent := time.thread_time() - started) > COSTLY_SECONDS:
                        turn.pause_seconds = 3 * spent
                parts = {name: part for name, part in current.items() if part[0] != sent.get(name)}
                if parts:
                    sent |= {name: mark for name, (mark, _) in parts.items()}
                    yield ContestUpdate(**{name: value() for name, (_, value) in parts.items()})
                await wait_for(woken, due - time.monotonic())
                if time.monotonic() >= due:
                    break


def parts_of(seat: Seat, live: Live, request: WatchContestRequest) -> dict[str, tuple[object, Any]]:
    """For each, something that is equal as long as it has not changed, and how to get it."""
    moment = seat.has_started, rules.is_frozen(seat), seat.now >= seat.end, seat.now >= last_end(seat.contest)
    parts: dict[str, tuple[object, Any]] = {
        "contest": ((seat.contest, seat.team, seat.on_jury, moment), lambda: rules.shown(seat))
    }
    if seat.is_member:
        newest = list(itertools.islice(visible_to(seat, live), CLARIFICATIONS))
        parts["clarifications"] = newest, lambda: ListClarificationsResponse(clarifications=newest)
    if request.page_size:
        mark, page = page_of(seat, live.board_for(seat, request.as_public), request.skip, request.page_size)
        parts["scoreboard"] = mark, lambda: page
        if seat.has_started and (own := live.own_row(seat)):
            parts["own_row"] = own, lambda: own
    return parts
