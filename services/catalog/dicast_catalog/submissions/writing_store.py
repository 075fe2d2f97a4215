"""The SQL that stores a submission, and that gives one a new judging after a Judge error."""

import asyncpg

from dicast.internal.v1.job_pb2 import Job
from dicast.v1.judging_pb2 import VERDICT_JUDGE_ERROR, Judging
from dicast_catalog.judgings import intake_store
from dicast_catalog.judgings.intake_store import SAME_REQUEST, Work, WorkTable
from dicast_catalog.judgings.senders import SENDER
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.outbox import EventType, insert_events
from dicast_catalog.queue.new_jobs import insert_jobs, job_parameters
from dicast_server import queue

SUBMISSIONS = WorkTable("submissions", "CreateSubmission", judging_is_of="id, problem_id")
INSERT = intake_store.insert_statement(SUBMISSIONS)
INSERT_WITH_EVENT = intake_store.insert_statement(SUBMISSIONS, insert_events(EventType.SUBMISSION, "work"))
INSERT_RETRY_JOB = insert_jobs(
    "judging, failed",
    judging_id="judging.id",
    work_id="failed.id",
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


async def insert(sql: Sql, work: Work) -> asyncpg.Record:
    """Stores a submission, if it may be. Give the row to `inserted_or_refused`."""
    statement = INSERT_WITH_EVENT if work.admission.lane == queue.CONTEST else INSERT
    return await intake_store.insert(sql, statement, work)


async def id_of_request(sql: Sql, request: dict[str, object]) -> int | None:
    """Returns the id of the submission that an earlier request with these `request_parameters` made."""
    found: int | None = await sql.fetchval(f"SELECT id FROM submissions WHERE {SAME_REQUEST}", **request)
    return found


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
