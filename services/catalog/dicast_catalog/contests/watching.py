"""One viewer's stream of a contest."""

import itertools
import time
from collections.abc import AsyncGenerator, Hashable
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from dicast.v1.clarification_pb2 import ListClarificationsResponse
from dicast.v1.contest_pb2 import ContestUpdate, Standing, WatchContestRequest
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests import rules
from dicast_catalog.contests.access import as_viewer
from dicast_catalog.contests.clarification_methods import visible_to
from dicast_catalog.contests.live import BOARD, EVERYONE, JURY, STANDINGS, Live, LiveContests
from dicast_catalog.contests.rules import ContestAccess
from dicast_catalog.contests.scoreboard_methods import page_of
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.news import wait_for
from dicast_rules.contests import last_end
from dicast_server.budgets import Budget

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
    access = await as_viewer(database, caller, request.contest)
    while True:
        live = await contests.of(access)
        team_id = access.team_id
        changes = live.changes[team_id]
        access = await as_viewer(database, caller, request.contest)
        due = time.monotonic() + min(rules.seconds_to_next_change(access), RECHECK_SECONDS)
        with live.watching(topics_of(access, request)) as woken:
            while True:
                async with board_turns.hold(caller.share_holder) as turn:
                    if (access.contest, access.team_id, changes) != (live.contest, team_id, live.changes[team_id]):
                        break
                    started = time.thread_time()
                    current = parts_of(access, live, request)
                    if (spent := time.thread_time() - started) > COSTLY_SECONDS:
                        turn.pause_seconds = 3 * spent
                parts = {name: part for name, part in current.items() if part[0] != sent.get(name)}
                if parts:
                    sent |= {name: mark for name, (mark, _) in parts.items()}
                    yield ContestUpdate(**{name: value() for name, (_, value) in parts.items()})
                await wait_for(woken, due - time.monotonic())
                if time.monotonic() >= due:
                    break


def topics_of(access: ContestAccess, request: WatchContestRequest) -> list[Hashable]:
    topics: list[Hashable] = [EVERYONE]
    if access.on_jury:
        topics.append(JURY)
    elif access.team:
        topics.append(access.team.id)
    if request.page_size:
        topics.append(BOARD)
    elif request.with_standing and access.team:
        topics.append(STANDINGS)
    return topics


def parts_of(access: ContestAccess, live: Live, request: WatchContestRequest) -> dict[str, tuple[object, Any]]:
    """For each, something that is equal as long as it has not changed, and how to get it."""
    moment = (
        access.has_started,
        rules.is_frozen(access),
        access.now >= access.end,
        access.now >= last_end(access.contest),
    )
    parts: dict[str, tuple[object, Any]] = {
        "contest": ((access.contest, access.team, access.on_jury, moment), lambda: rules.shown(access))
    }
    if access.is_member:
        newest = list(itertools.islice(visible_to(access, live), CLARIFICATIONS))
        parts["clarifications"] = newest, lambda: ListClarificationsResponse(clarifications=newest)
    if request.page_size:
        mark, page = page_of(access, live.board_for(access, request.as_public), request.skip, request.page_size)
        parts["scoreboard"] = mark, lambda: page
        if access.has_started and (own := live.own_row(access)):
            parts["own_row"] = own, lambda: own
    if request.with_standing and access.team_id:
        rank = live.public_board.rank_of(access.team_id) if access.has_started else 0
        standing = Standing(rank=rank, team_count=len(live.public_board))
        parts["standing"] = standing, lambda: standing
    if request.with_submissions and access.team_id in live.read_times:
        read_time = Timestamp()
        read_time.FromNanoseconds(live.read_times[access.team_id])
        parts["submissions_update_time"] = read_time, lambda: read_time
    return parts
