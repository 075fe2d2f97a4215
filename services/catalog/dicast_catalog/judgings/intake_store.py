"""The SQL that stores a submission with its judging and its job, in one statement."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import asyncpg

from dicast.errors import AlreadyExists, TooMuch
from dicast.internal.v1.job_pb2 import Job
from dicast.v1.judging_pb2 import VERDICT_JUDGE_ERROR, Judging
from dicast.v1.submission_pb2 import Submission
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql, one_row
from dicast_catalog.platform.outbox import EventType, insert_events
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
from dicast_catalog.submissions.senders import SENDER
from dicast_server import queue


class ContestChangedError(Exception):
    """The contest or the team changed after a submission was checked against them, so it was not stored."""


class Inserted(NamedTuple):
    """What the database decided about a new submission and its job."""

    id: int
    created_at: datetime
    lane: str
    held: bool


INSERT_FIRST_JOB = insert_jobs(
    "submission, admission",
    judging_id="judging_id",
    submission_id="id",
    sender="$sender",
    lane="lane",
    held=MUST_BE_HELD,
)
INSERT_STEPS = f"""
    WITH admission AS (
        SELECT {PENDING_JOBS_AND_LANE},
            CASE WHEN $contest_id::bigint IS NULL THEN true
                ELSE admits_submission($contest_id, $team_id, $contest_revision) END AS contest_unchanged
        FROM {SENDERS_JOBS}
    ), receipt AS (
        INSERT INTO receipts (user_id, external_user, request_id, calls)
        SELECT $caller_id, $external_user, $receipt_id::text,
            ARRAY[CASE WHEN $run::smallint = 0 THEN 'CreateSubmission' ELSE 'CreateRun' END]
        FROM admission
        WHERE $receipt_id <> '' AND {HAS_ROOM} AND contest_unchanged
        ON CONFLICT (user_id, external_user, request_id) DO UPDATE SET calls = receipts.calls
        RETURNING cardinality(calls) = 0 AS cancelled
    ), submission AS (
        INSERT INTO submissions (user_id, external_user, problem_id, run, draft, language, filename, source,
            request_id, judging_id, contest_id, team_id, created_at)
        SELECT $caller_id, $external_user, $problem_id, $run, $draft, $language::text, $filename, $source,
            $request_id, nextval('judgings_id_seq'), $contest_id, $team_id, coalesce($checked_at, now())
        FROM admission LEFT JOIN receipt ON true
        WHERE {HAS_ROOM} AND contest_unchanged AND cancelled IS NOT true
        ON CONFLICT (user_id, external_user, request_id) DO NOTHING
        RETURNING id, judging_id, contest_id, team_id, created_at
    ), judging AS (
        INSERT INTO judgings (id, submission_id, problem_id, version_id, content, max_score, test_count, only_tests)
        SELECT judging_id, id, $problem_id, $version_id, $judging, $max_score, $test_count, $only_tests FROM submission
    ), job AS (
        {INSERT_FIRST_JOB} RETURNING held
    )"""
INSERT_OUTCOME = """
    SELECT pending_jobs, lane, contest_unchanged, id, created_at, held, cancelled
    FROM admission LEFT JOIN receipt ON true LEFT JOIN submission ON true LEFT JOIN job ON true"""
INSERT = f"{INSERT_STEPS} {INSERT_OUTCOME}"
INSERT_WITH_EVENT = f"{INSERT_STEPS}, event AS ({insert_events(EventType.SUBMISSION, 'submission')}) {INSERT_OUTCOME}"


async def insert(
    sql: Sql,
    caller: Caller,
    stored: StoredProblem,
    submission: Submission,
    *,
    version_id: int,
    job: Job,
    admission: QueueAdmission,
    request_id: str | None = None,
    only_tests: Sequence[int] = (),
) -> asyncpg.Record:
    """Stores a submission with its judging and job, if it may be. Give the row to `inserted_or_refused`."""
    contest = stored.contest_access
    row = await one_row(
        sql,
        INSERT_WITH_EVENT if admission.lane == queue.CONTEST else INSERT,
        **admission._asdict(),  # `sender` comes first, so a batch is in that order
        **caller.as_parameters(),
        **job_parameters(job),
        request_id=request_id,
        receipt_id=caller.request_id if request_id else "",
        problem_id=stored.id,
        run=submission.run,
        draft=submission.draft,
        language=submission.language,
        filename=submission.source.filename,
        source=submission.source.content,
        version_id=version_id,
        judging=submission.judging.SerializeToString(),
        max_score=submission.judging.max_score,
        test_count=submission.judging.test_count,
        only_tests=only_tests,
        contest_id=contest.id if contest else None,
        contest_revision=contest.revision if contest else None,
        team_id=contest.team_id if contest else None,
        checked_at=contest.now if contest else None,
        lock=contest.id if contest else None,
    )
    assert row
    return row


def inserted_or_refused(row: asyncpg.Record, admission: QueueAdmission) -> Inserted:
    """Returns what `insert` stored, or raises the reason why it stored nothing."""
    if not row["contest_unchanged"]:
        raise ContestChangedError
    if row["cancelled"]:
        raise cancelled()
    if row["id"]:
        return Inserted(row["id"], row["created_at"], row["lane"], row["held"])
    pending = row["pending_jobs"]
    if pending >= admission.max_pending:
        raise TooMuch(f"You have {pending:,} solutions waiting, which is the limit. Try again when some are judged.")
    if row["lane"] in admission.full_lanes:
        raise TooMuch("The judges have too much waiting, so this solution was not stored. Try again in a few minutes.")
    message = "This request id was used for another solution, so nothing was stored. Use a new one."
    raise AlreadyExists(message, "request_id")


async def id_of_request(
    sql: Sql, caller: Caller, request_id: str | None, stored: StoredProblem, sent: Submission
) -> int | None:
    """Returns the id of the submission that an earlier request with this id made, unless it sent something else."""
    found: int | None = await sql.fetchval(
        """SELECT id FROM submissions
           WHERE (user_id, external_user, request_id) = ($caller_id, $external_user, $request_id)
               AND (problem_id, run, draft, language, source) = ($problem_id, $run, $draft, $language, $source)
               AND contest_id IS NOT DISTINCT FROM $contest_id""",
        **caller.as_parameters(),
        request_id=request_id,
        problem_id=stored.id,
        run=sent.run,
        draft=sent.draft,
        language=sent.language,
        source=sent.source.content,
        contest_id=stored.contest_access.id if stored.contest_access else None,
    )
    return found


INSERT_RETRY_JOB = insert_jobs(
    "judging, failed",
    judging_id="judging.id",
    submission_id="failed.id",
    sender="failed.sender",
    lane="$lane",
    held="false",
)
JUDGE_AGAIN = f"""
    WITH failed AS (
        SELECT s.id, s.problem_id, {SENDER} AS sender
        FROM submissions s JOIN judgings j ON j.id = s.judging_id
        WHERE s.id = $submission_id AND j.verdict = {VERDICT_JUDGE_ERROR} FOR NO KEY UPDATE OF s
    ), judging AS (
        INSERT INTO judgings (submission_id, problem_id, version_id, content, max_score, test_count)
        SELECT id, problem_id, $version_id, $judging, $max_score, $test_count FROM failed RETURNING id
    ), job AS (
        {INSERT_RETRY_JOB}
    )
    UPDATE submissions SET judging_id = judging.id FROM judging WHERE submissions.id = $submission_id RETURNING true"""


async def judge_again(sql: Sql, submission_id: int, version_id: int, judging: Judging, job: Job, lane: str) -> bool:
    """Gives the submission a new judging on that version. Returns False if its verdict is no longer Judge error."""
    replaced = await sql.fetchval(
        JUDGE_AGAIN,
        **job_parameters(job),
        submission_id=submission_id,
        version_id=version_id,
        judging=judging.SerializeToString(),
        max_score=judging.max_score,
        test_count=judging.test_count,
        lane=lane,
    )
    return bool(replaced)
