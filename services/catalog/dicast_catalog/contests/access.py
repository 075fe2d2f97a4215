"""The ways in to a contest. Every method that reads or changes one goes through these."""

import contextlib
import copy
from collections.abc import AsyncIterator

from dicast.errors import NotFound, Unauthenticated, quoted
from dicast.v1.problem_pb2 import FEEDBACK_FULL, FEEDBACK_VERDICTS, Problem
from dicast.v1.team_pb2 import Team
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests import consequence_store, consequences, rules, store, team_store
from dicast_catalog.contests.rules import Seat
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.problems.rules import StoredProblem
from dicast_rules.contests import start_of


async def as_viewer(sql: Sql, caller: Caller, slug: str) -> Seat:
    if seat := await store.find(sql, caller, slug):
        return seat
    if caller.is_anonymous:
        raise Unauthenticated("No public scoreboard has this name. Sign in, or send a token.")
    raise NotFound(f"There is no contest {quoted(slug)} that you are in; ask its organiser to add you.", "contest")


async def as_member(sql: Sql, caller: Caller, slug: str) -> Seat:
    seat = await as_viewer(sql, caller, slug)
    rules.check_member(seat)
    return seat


async def as_jury(sql: Sql, caller: Caller, slug: str) -> Seat:
    seat = await as_viewer(sql, caller, slug)
    rules.check_jury(seat)
    return seat


async def team_named(sql: Sql, seat: Seat, name: str, field: str) -> tuple[int, Team]:
    """Returns a team and its row's id. Only the jury can look a team up."""
    rules.check_jury(seat)
    if found := await team_store.find(sql, seat.id, name):
        return found
    raise NotFound("This contest has no such team, or several of that name. Look at its teams again.", field)


@contextlib.asynccontextmanager
async def locked(
    database: Database, caller: Caller, slug: str, only_if_reversible: bool = False
) -> AsyncIterator[tuple[Sql, Seat]]:
    """A juror's transaction that has the contest to itself, and saves what the body makes of it."""
    async with database.transaction() as sql:
        await store.lock(sql, slug)
        seat = await as_jury(sql, caller, slug)
        before = copy.deepcopy(seat.contest)
        yield sql, seat
        if seat.contest != before:
            if only_if_reversible:
                circumstances = await consequence_store.circumstances_of(sql, caller, seat)
                consequences.refuse_if_any(consequences.of_change(before, seat.contest, circumstances))
            await store.save(sql, seat.id, seat.contest)
            seat.revision += 1
    database.has_new_events.set()


@contextlib.asynccontextmanager
async def locked_against_submissions(
    database: Database, caller: Caller, slug: str, only_if_reversible: bool = False
) -> AsyncIterator[tuple[Sql, Seat]]:
    """Like `locked`, for a change that depends on what was submitted, or that decides what may be.

    Each submission is either committed before the body starts, or checked again against what the body leaves.
    """
    async with locked(database, caller, slug, only_if_reversible) as (sql, seat):
        await store.hold_back_submissions(sql, seat.id)
        yield sql, seat


async def problem_as_member(sql: Sql, caller: Caller, slug: str, name: str) -> StoredProblem:
    """To all who reach it this way, it is a problem that nobody edits, whose one version is the contest's."""
    seat = await as_viewer(sql, caller, slug)
    entry = rules.problem_named(seat, name)
    row = await store.problem_in(sql, caller, seat.id, entry.problem)
    if row["closed"]:
        raise NotFound(f"Problem {entry.label} is closed for now.", "problem")
    problem = Problem(
        slug=f"{slug}.{entry.label}",
        kind=row["kind"],
        owner=seat.contest.owner,
        feedback=FEEDBACK_FULL if seat.contest.full_feedback else FEEDBACK_VERDICTS,
        published_version=entry.version,
        **{field: getattr(entry, field) for field in ("title", "time_limit_ms", "memory_limit_mb")},
    )
    return StoredProblem(row["id"], 0, problem, seat, entry)


async def problem_after_change(sql: Sql, caller: Caller, earlier: StoredProblem) -> StoredProblem:
    """Reads a contest's problem again, whatever its label is by now, for a request that keeps its time of arrival."""
    assert earlier.seat
    assert earlier.entry
    stored = await problem_as_member(sql, caller, earlier.seat.contest.slug, earlier.entry.problem)
    assert stored.seat
    stored.seat.now = max(earlier.seat.now, start_of(stored.seat.contest))
    return stored
