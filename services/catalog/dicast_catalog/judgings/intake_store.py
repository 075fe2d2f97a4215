"""The SQL that stores a submission or a run with its judging and its job, in one statement."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import asyncpg

from dicast.errors import AlreadyExists, TooMuch
from dicast.internal.v1.job_pb2 import Job
from dicast.v1.judging_pb2 import Judging
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.judgings.solutions import SOLUTION_COLUMNS, SOLUTION_VALUES, Solution
from dicast_catalog.platform.database import Sql, one_row
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.queue.new_jobs import (
    HAS_ROOM,
    MUST_BE_HELD,
    PENDING_JOBS_AND_LANE,
    SENDERS_JOBS,
    QueueAdmission,
    insert_jobs,
    job_parameters,
)
from dicast_catalog.receipts.rules import cancelled
from dicast_catalog.scopes import kinds as scopes
from dicast_catalog.scopes.contract import ScopeChangedError


class Work(NamedTuple):
    """A submission or a run that is ready to be stored."""

    caller: Caller
    problem: StoredProblem
    version_id: int
    solution: Solution
    judging: Judging
    job: Job
    admission: QueueAdmission
    request_id: str | None = None
    only_tests: Sequence[int] = ()


class Inserted(NamedTuple):
    """What the database decided about new work and its job."""

    id: int
    created_at: datetime
    sender: str
    lane: str
    held: bool


class WorkTable(NamedTuple):
    """What differs between storing a submission and storing a run."""

    name: str
    call: str
    """The method that the receipt names."""
    own_columns: Sequence[str] = ()
    """Its further columns. Each takes the parameter of the same name."""
    judging_is_of: str = "NULL, NULL"
    """What fills the judging's `submission_id` and `problem_id`, from the new row."""


INSERT_FIRST_JOB = insert_jobs(
    "work, admission",
    judging_id="judging_id",
    work_id="id",
    sender="$sender",
    lane="lane",
    held=MUST_BE_HELD,
)
SAME_REQUEST = f"""(user_id, external_user, request_id) = ($caller_id, $external_user, $request_id)
    AND (problem_id, language, file_contents) = ($problem_id, $language, $file_contents::bytea[])
    AND {scopes.IN_SAME_SCOPE}"""
"""The condition that a row was made by a request like this one. It takes `request_parameters`."""


def insert_receipt(call: str, is_admitted: str) -> str:
    """Returns SQL that writes the receipt `$receipt_id`, if `is_admitted` holds for the row `admission`."""
    return f"""INSERT INTO receipts (user_id, external_user, request_id, calls)
        SELECT $caller_id, $external_user, $receipt_id::text, ARRAY['{call}'] FROM admission
        WHERE $receipt_id <> '' AND {is_admitted}
        ON CONFLICT (user_id, external_user, request_id) DO UPDATE SET calls = receipts.calls
        RETURNING cardinality(calls) = 0 AS cancelled"""


def insert_statement(table: WorkTable, last_step: str = "") -> str:
    """Returns a statement for `insert`. `last_step` is more SQL to run with it, which can read the new row `work`."""
    own_columns = "".join(f", {name}" for name in table.own_columns)
    own_values = "".join(f", ${name}" for name in table.own_columns)
    if last_step:
        last_step = f", last_step AS ({last_step})"
    return f"""
        WITH admission AS (
            SELECT {PENDING_JOBS_AND_LANE}, {scopes.ADMITS} AS scope_unchanged
            FROM {SENDERS_JOBS}
        ), receipt AS (
            {insert_receipt(table.call, f"{HAS_ROOM} AND scope_unchanged")}
        ), work AS (
            INSERT INTO {table.name} (user_id, external_user, request_id, problem_id, {scopes.STORED_COLUMNS},
                created_at, judging_id, {SOLUTION_COLUMNS} {own_columns})
            SELECT $caller_id, $external_user, $request_id, $problem_id, {scopes.STORED_VALUES},
                coalesce($checked_at, now()), nextval('judgings_id_seq'), {SOLUTION_VALUES} {own_values}
            FROM admission LEFT JOIN receipt ON true
            WHERE {HAS_ROOM} AND scope_unchanged AND cancelled IS NOT true
            ON CONFLICT (user_id, external_user, request_id) DO NOTHING
            RETURNING id, judging_id, problem_id, {scopes.STORED_COLUMNS}, created_at
        ), judging AS (
            INSERT INTO judgings (id, submission_id, problem_id, version_id, content, max_score, test_count, only_tests)
            SELECT judging_id, {table.judging_is_of}, $version_id, $judging, $max_score, $test_count, $only_tests
            FROM work
        ), job AS (
            {INSERT_FIRST_JOB} RETURNING held
        ) {last_step}
        SELECT pending_jobs, lane, scope_unchanged, id, created_at, held, cancelled
        FROM admission LEFT JOIN receipt ON true LEFT JOIN work ON true LEFT JOIN job ON true"""


def request_parameters(
    caller: Caller, request_id: str | None, problem: StoredProblem, solution: Solution
) -> dict[str, object]:
    return {
        **caller.as_parameters(),
        **solution.as_parameters(),
        **scopes.intake_parameters(problem.scope.ticket()),
        "request_id": request_id,
        "problem_id": problem.id,
    }


async def insert(sql: Sql, statement: str, work: Work, **own_values: object) -> asyncpg.Record:
    """Stores the work with its judging and job, if it may be. Give the row to `inserted_or_refused`."""
    ticket = work.problem.scope.ticket()
    row = await one_row(
        sql,
        statement,
        **work.admission._asdict(),  # `sender` comes first, so a batch is in that order
        **request_parameters(work.caller, work.request_id, work.problem, work.solution),
        **job_parameters(work.job),
        **own_values,
        receipt_id=work.caller.request_id if work.request_id else "",
        version_id=work.version_id,
        judging=work.judging.SerializeToString(),
        max_score=work.judging.max_score,
        test_count=work.judging.test_count,
        only_tests=work.only_tests,
        checked_at=ticket.checked_at,
        lock=ticket.lock,
    )
    assert row
    return row


def inserted_or_refused(row: asyncpg.Record, admission: QueueAdmission) -> Inserted:
    """Returns what `insert` stored, or raises the reason why it stored nothing."""
    if not row["scope_unchanged"]:
        raise ScopeChangedError
    if row["cancelled"]:
        raise cancelled()
    if row["id"]:
        return Inserted(row["id"], row["created_at"], admission.sender, row["lane"], row["held"])
    pending = row["pending_jobs"]
    if pending >= admission.max_pending:
        raise TooMuch(f"You have {pending:,} solutions waiting, which is the limit. Try again when some are judged.")
    if row["lane"] in admission.full_lanes:
        raise TooMuch("The judges have too much waiting, so this solution was not stored. Try again in a few minutes.")
    message = "This request id was used for another solution, so nothing was stored. Use a new one."
    raise AlreadyExists(message, "request_id")
