"""Checks a caller's access to a contest. Every method that reads or changes one goes through these functions."""

from typing import Protocol

from dicast.errors import NotFound, Unauthenticated, quoted
from dicast.v1.team_pb2 import Team
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql
from dicast_catalog.scopes.contest import rules, store
from dicast_catalog.scopes.contest.rules import ContestAccess
from dicast_rules.problem_names import NameInContest


class NamesContest(Protocol):
    contest: str
    problem: str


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


async def contest_named_by(sql: Sql, caller: Caller, request: NamesContest) -> ContestAccess | None:
    """Returns a member's access to the contest that a request names, in `contest` or in a name such as `finals.A`.

    It leaves the contest's slug in `request.contest`, and the problem's slug in `request.problem`.
    """
    if name := NameInContest.parse(request.problem):
        request.contest = name.contest
        request.problem = name.problem
    if not request.contest:
        return None
    access = await as_member(sql, caller, request.contest)
    if request.problem:
        request.problem = rules.problem_named(access, request.problem).problem
    return access


async def team_named(sql: Sql, access: ContestAccess, name: str, field: str) -> tuple[int, Team]:
    """Returns a team and its row's id. Only the jury can look a team up."""
    rules.check_jury(access)
    if found := await store.find_team(sql, access.id, name):
        return found
    raise NotFound("This contest has no such team, or several of that name. Look at its teams again.", field)
