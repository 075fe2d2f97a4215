"""Checks a caller's access to a contest. Every method that reads or changes one goes through these functions."""

import contextlib
import copy
from collections.abc import AsyncIterator

from dicast.errors import NotFound, Unauthenticated, quoted
from dicast.v1.problem_pb2 import FEEDBACK_FULL, FEEDBACK_VERDICTS, Problem
from dicast.v1.team_pb2 import Team
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests import consequence_store, consequences, rules, store, team_store
from dicast_catalog.contests.rules import ContestAccess
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.problems.rules import StoredProblem
from dicast_rules.contests import start_of
from dicast_rules.problem_names import NameInContest


async def as_viewer(sql: Sql, caller: Caller, slug: str) -> ContestAccess:
    if access := await store.find(sql, caller, slug):
        return access
    if caller.is_anonymous:
        raise Unauthenticated("No public scoreboard has this name. Sign in, or send a token.")
    raise NotFound(f"There is no contest {quoted(slug)} that you are in; ask its organiser to add you.", "contest")


async def as_member(sql: Sql, caller: Caller, slug: str) -> ContestAccess:
    access = await as_viewer(sql, caller, slug)
    rules.check_member(access)
    return access


async def as_jury(sql: Sql, caller: Caller, slug: str) -> ContestAccess:
    access = await as_viewer(sql, caller, slug)
    rules.check_jury(access)
    return access


async def team_named(sql: Sql, access: ContestAccess, name: str, field: str) -> tuple[int, Team]:
    """Returns a team and its row's id. Only the jury can look a team up."""
    rules.check_jury(access)
    if found := await team_store.find(sql, access.id, name):
        return found
    raise NotFound("This contest has no such team, or several of that name. Look at its teams again.", field)


@contextlib.asynccontextmanager
async def locked(
    database: Database, caller: Caller, slug: str, caution: consequences.Caution | None = None
) -> AsyncIterator[tuple[Sql, ContestAccess]]:
    """Opens a juror's transaction that has the contest to itself, and saves what the body makes of it."""
    async with database.transaction() as sql:
        await store.lock(sql, slug)
        access = await as_jury(sql, caller, slug)
        before = copy.deepcopy(access.contest)
        yield sql, access
        if access.contest != before:
            if caution and caution.only_if_reversible:
                circumstances = await consequence_store.circumstances_of(sql, caller, access)
                consequences.refuse_unless_agreed(
                    consequences.of_change(before, access.contest, circumstances), caution
                )
            await store.save(sql, access.id, access.contest)
            access.revision += 1


@contextlib.asynccontextmanager
async def locked_against_submissions(
    database: Database, caller: Caller, slug: str, caution: consequences.Caution | None = None
) -> AsyncIterator[tuple[Sql, ContestAccess]]:
    """Works like `locked`, for a change that depends on what was submitted, or that decides what may be.

    Each submission is either committed before the body starts, or checked again against what the body leaves.
    """
    async with locked(database, caller, slug, caution) as (sql, access):
        await store.hold_back_submissions(sql, access.id)
        yield sql, access


async def problem_as_member(sql: Sql, caller: Caller, slug: str, name: str) -> StoredProblem:
    """Returns a contest's problem as one that nobody edits, whose only version is the contest's."""
    access = await as_viewer(sql, caller, slug)
    entry = rules.problem_named(access, name)
    row = await store.problem_in(sql, caller, access.id, entry.problem)
    if row["closed"]:
        raise NotFound(f"Problem {entry.label} is closed for now.", "problem")
    problem = Problem(
        slug=str(NameInContest(slug, entry.label)),
        kind=row["kind"],
        owner=access.contest.owner,
        feedback=FEEDBACK_FULL if access.contest.full_feedback else FEEDBACK_VERDICTS,
        published_version=entry.version,
        title=entry.title,
        time_limit_ms=entry.time_limit_ms,
        memory_limit_mb=entry.memory_limit_mb,
    )
    return StoredProblem(row["id"], 0, problem, access, entry)


async def problem_after_change(sql: Sql, caller: Caller, earlier: StoredProblem) -> StoredProblem:
    """Reads a contest's problem again, whatever its label is by now, for a request that keeps its time of arrival."""
    assert earlier.contest_access
    assert earlier.entry
    stored = await problem_as_member(sql, caller, earlier.contest_access.contest.slug, earlier.entry.problem)
    assert stored.contest_access
    stored.contest_access.now = max(earlier.contest_access.now, start_of(stored.contest_access.contest))
    return stored
