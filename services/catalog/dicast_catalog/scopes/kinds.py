"""Lists the kinds of scope, and puts together what they answer. The rest of the catalog asks only this module."""

from collections.abc import Callable

import asyncpg

from dicast.v1.submission_pb2 import ListSubmissionsRequest, Submission
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql
from dicast_catalog.scopes import library
from dicast_catalog.scopes.contest.scope import CONTEST
from dicast_catalog.scopes.contract import HeldProblem, ScopeKind, ScopeTicket, Selection

KINDS = (CONTEST,)
LIBRARY = library.Library()


async def find_problem(sql: Sql, caller: Caller, name: str) -> HeldProblem | None:
    """Returns the problem that a name such as `finals.A` means, or None if the name is a slug in the library."""
    for kind in KINDS:
        if found := await kind.find_problem(sql, caller, name):
            return found
    return None


async def select(sql: Sql, caller: Caller, request: ListSubmissionsRequest) -> Selection | None:
    """Returns the submissions of the scope that a request names, or None if it names none."""
    for kind in KINDS:
        if selection := await kind.select(sql, caller, request):
            return selection
    return None


def show(submission: Submission, row: asyncpg.Record) -> None:
    """Copies SHOWN_COLUMNS into the submission."""
    for kind in KINDS:
        kind.show(submission, row)


def kept_secret(problem_id: str) -> str:
    """Returns the condition that some scope closes this problem to the caller in the library."""
    conditions = " OR ".join(kind.keeps_secret(problem_id) for kind in KINDS)
    return f"({conditions})"


def by_scope(in_library: str, in_kind: Callable[[ScopeKind], str]) -> str:
    """Returns the SQL expression that applies in the scope of `s`, whichever that is."""
    cases = " ".join(f"WHEN s.{kind.key_column} IS NOT NULL THEN {in_kind(kind)}" for kind in KINDS)
    return f"CASE {cases} ELSE {in_library} END"


def admits_if_used(kind: ScopeKind) -> str:
    return f"CASE WHEN ${kind.key_column}::bigint IS NULL THEN true ELSE {kind.admits} END"


def intake_parameters(ticket: ScopeTicket) -> dict[str, object]:
    """Returns the values for STORED_VALUES, ADMITS and IN_SAME_SCOPE."""
    return {**NULL_PARAMETERS, **ticket.parameters}


HOLDERS = " UNION ALL ".join(kind.holders for kind in KINDS)
"""A query for the `slug` of each scope that keeps the problem `p` secret."""
STORAGE_SHARES = (LIBRARY.storage_share, *(kind.storage_share for kind in KINDS))

# For reading the submission or run `s`. See the contract for what each means.
IN_LIBRARY = " AND ".join(f"s.{kind.key_column} IS NULL" for kind in KINDS)
LIBRARY_PERMISSIONS = library.permissions(is_secret=kept_secret("s.problem_id"))
READABLE = by_scope(LIBRARY_PERMISSIONS.readable, lambda kind: kind.permissions.readable)
SEES_EVERYTHING = by_scope(LIBRARY_PERMISSIONS.sees_everything, lambda kind: kind.permissions.sees_everything)
VERDICTS_ONLY = by_scope(LIBRARY_PERMISSIONS.verdicts_only, lambda kind: kind.permissions.verdicts_only)
STORAGE_SHARE = by_scope(f"'{LIBRARY.storage_share}'", lambda kind: f"'{kind.storage_share}'")
SHOWN_COLUMNS = ", ".join(kind.shown_columns for kind in KINDS)

# For storing one. A single statement serves every scope, and gets nulls for the kinds that it is not in.
STORED_COLUMNS = ", ".join(column for kind in KINDS for column in kind.stored_columns)
STORED_VALUES = ", ".join(f"${column}" for kind in KINDS for column in kind.stored_columns)
ADMITS = " AND ".join(admits_if_used(kind) for kind in KINDS)
IN_SAME_SCOPE = " AND ".join(f"{kind.key_column} IS NOT DISTINCT FROM ${kind.key_column}" for kind in KINDS)
NULL_PARAMETERS = {name: None for kind in KINDS for name in kind.stored_columns + kind.admits_parameters}
