"""What every scope answers.

A problem lives in the library. Another scope, such as a contest, holds one version of it under a name of its own, and
has its own rules on who submits, when, and who reads the result.

The SQL here is about the submission or run `s`, its problem `p` and its judging `j`. Conditions may use
`Caller.as_parameters()`.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime
from typing import NamedTuple

import asyncpg

from dicast.v1.problem_pb2 import Problem
from dicast.v1.submission_pb2 import ListSubmissionsRequest, Submission
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql


class ScopeChangedError(Exception):
    """The scope changed after a submission was checked against it, so the submission was not stored."""


class ScopeTicket(NamedTuple):
    """What the statement that stores a submission or a run needs from its scope."""

    parameters: Mapping[str, object]
    """The values of its kind's `stored_columns` and `admits_parameters`."""
    checked_at: datetime | None = None
    """The time of submission, if the scope has checked one. Otherwise it is the time of storing."""
    lock: object = None
    """It names the lock that its kind's `admits` may wait for."""


class Scope(ABC):
    """The place through which one caller reached one problem, as it was at that moment."""

    storage_share: str
    """The name of the share of storage that its submissions use."""

    @property
    @abstractmethod
    def all_or_nothing(self) -> bool:
        """Whether judging a submission stops at its first failed test."""

    @abstractmethod
    def check_language(self, language: str) -> None:
        """Refuses a programming language that the scope does not allow."""

    @abstractmethod
    def check_open(self) -> None:
        """Refuses a submission or a run that the caller may not make now."""

    @abstractmethod
    def label(self, new: Submission) -> None:
        """Fills in the fields that say where a new submission or run is made."""

    @abstractmethod
    def lane_of(self, submission: Submission) -> str:
        """Returns the lane for one of the scope's submissions, or an empty string to let the queue choose."""

    @abstractmethod
    def ticket(self) -> ScopeTicket: ...

    async def read_again(self, sql: Sql, caller: Caller) -> HeldProblem:
        """Returns the problem after a ScopeChangedError. A scope whose ticket is always admitted need not have this."""
        raise NotImplementedError

    @abstractmethod
    async def lock_version(self, sql: Sql, caller: Caller) -> None:
        """Keeps the scope on its version of the problem until the transaction ends, or raises Conflict."""

    @abstractmethod
    async def note(self, sql: Sql, caller: Caller, text: str, problem_id: int) -> None:
        """Adds an action to the scope's record."""


class HeldProblem(NamedTuple):
    """A problem as a scope other than the library shows it."""

    id: int
    problem: Problem
    """Its `published_version` and its `feedback` are the scope's, and nobody edits it."""
    scope: Scope


class Permissions(NamedTuple):
    """The conditions that decide what the caller gets of a submission or a run in one kind of scope."""

    readable: str
    sees_everything: str
    verdicts_only: str
    """Whether a reader who does not see everything gets only the verdicts of hidden tests."""


class Selection(NamedTuple):
    """The submissions of one scope that a request lists."""

    condition: str
    parameters: Mapping[str, object]
    is_narrow: bool
    """Whether they are as few as one person's, so that the condition's own index is the best way to them."""


class ScopeKind(NamedTuple):
    """A kind of scope that holds problems of the library. The library has whatever belongs to none of these."""

    find_problem: Callable[[Sql, Caller, str], Awaitable[HeldProblem | None]]
    """Returns the problem that a name means, or None if the name does not have this kind's form."""
    keeps_secret: Callable[[str], str]
    """Returns the condition that a scope closes a problem to the caller in the library, given the SQL of its id."""
    holders: str
    """A query for the `slug` of each scope that keeps `p` secret."""

    key_column: str
    """The column that has the scope's id. It is null in the submissions and runs of every other kind."""
    stored_columns: tuple[str, ...]
    """The columns that it fills in a new submission or run, each from the parameter of the same name."""
    admits: str
    """The condition, in the statement that stores a submission, that the scope is still as it was checked."""
    admits_parameters: tuple[str, ...]
    """The parameters that `admits` takes beside the stored columns."""
    storage_share: str

    permissions: Permissions
    shown_columns: str
    """The columns that it adds to a query for submissions or runs."""
    show: Callable[[Submission, asyncpg.Record], None]
    """Copies those columns into a Submission, if the row is of this kind."""
    select: Callable[[Sql, Caller, ListSubmissionsRequest], Awaitable[Selection | None]]
    """Returns None if the request names no scope of this kind. Otherwise it also makes `request.problem` a slug."""
