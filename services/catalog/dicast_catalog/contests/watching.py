"""One viewer's stream of a contest."""

import itertools
import time
from collections.abc import AsyncGenerator, Callable, Hashable
from typing import Any, NamedTuple

from google.protobuf.timestamp_pb2 import Timestamp

from dicast.v1.clarification_pb2 import ListClarificationsResponse
from dicast.v1.contest_pb2 import ContestUpdate, Standing, WatchContestRequest
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests.live import BOARD, EVERYONE, JURY, STANDINGS, LiveContest, LiveContests
from dicast_catalog.contests.scoreboard_views import page_of
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.news import wait_for
from dicast_catalog.scopes.contest import rules
from dicast_catalog.scopes.contest.access import as_viewer
from dicast_catalog.scopes.contest.rules import ContestAccess
from dicast_rules.contests import last_end
from dicast_server.budgets import Budget

CLARIFICATIONS_SENT = 20
RECHECK_SECONDS = 600
COSTLY_SECONDS = 0.002
board_turns = Budget(share=1)
"""One account's or address's viewers get their pages in turn, since each may want a page that nobody else does."""


class Part(NamedTuple):
    """One field of a `ContestUpdate`."""

    fingerprint: object
    """It stays equal as long as the field's value has not changed."""
    build: Callable[[], Any]


async def updates_for(
    database: Database, contests: LiveContests, request: WatchContestRequest, caller: Caller
) -> AsyncGenerator[ContestUpdate]:
    """Yields what has changed. It seldom asks the database, unless the contest or the viewer's team changes."""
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
                    spent = time.thread_time() - started
                    if spent > COSTLY_SECONDS:
                        turn.pause_seconds = 3 * spent
                changed = {name: part for name, part in current.items() if part.fingerprint != sent.get(name)}
                if changed:
                    sent |= {name: part.fingerprint for name, part in changed.items()}
                    yield ContestUpdate(**{name: part.build() for name, part in changed.items()})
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


def parts_of(access: ContestAccess, live: LiveContest, request: WatchContestRequest) -> dict[str, Part]:
    """Returns the parts that the viewer asked for and may see, by the name of their field."""
    phase = (
        access.has_started,
        rules.is_frozen(access),
        access.now >= access.end,
        access.now >= last_end(access.contest),
    )
    contest_fingerprint = (access.contest, access.team, access.on_jury, phase)
    parts = {"contest": Part(contest_fingerprint, lambda: rules.shown(access))}
    if access.is_member:
        newest = list(itertools.islice(live.clarifications_for(access), CLARIFICATIONS_SENT))
        parts["clarifications"] = Part(newest, lambda: ListClarificationsResponse(clarifications=newest))
    if request.page_size:
        board = live.board_for(access, request.as_public)
        page = page_of(access, board, request.skip, request.page_size)
        parts["scoreboard"] = Part(page.fingerprint, lambda: page.scoreboard)
        if access.has_started and (own := live.own_row(access)):
            parts["own_row"] = Part(own, lambda: own)
    if request.with_standing and access.team_id:
        rank = live.public_board.rank_of(access.team_id) if access.has_started else 0
        standing = Standing(rank=rank, team_count=len(live.public_board))
        parts["standing"] = Part(standing, lambda: standing)
    if request.with_submissions and access.team_id in live.read_times:
        read_time = Timestamp()
        read_time.FromNanoseconds(live.read_times[access.team_id])
        parts["submissions_update_time"] = Part(read_time, lambda: read_time)
    return parts
