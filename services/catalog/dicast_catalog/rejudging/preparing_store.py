"""The SQL of turning a rejudge into judgings and jobs."""

from typing import NamedTuple

from dicast.internal.v1.job_pb2 import Job
from dicast.v1.judging_pb2 import Judging
from dicast.v1.rejudge_pb2 import Rejudge
from dicast_catalog.judgings.judging_store import RESULT_COLUMNS, RESULT_VALUES, result_parameters
from dicast_catalog.judgings.solutions import SOLUTION_COLUMNS, Solution, solution_of
from dicast_catalog.platform.database import Sql
from dicast_catalog.queue.new_jobs import insert_jobs, job_parameters
from dicast_server import queue

SENDER_PREFIX = "rejudge "
"""With a rejudge's id, it is the sender of its jobs."""


class UnpreparedRejudge(NamedTuple):
    """A rejudge that has submissions left without a new judging."""

    id: int
    full: bool
    """Whether every test runs again, even if its old result still holds."""
    stops_at_failure: bool


class UnpreparedSubmission(NamedTuple):
    """A submission whose new judging is yet to be made."""

    submission_id: int
    problem_id: int
    solution: Solution
    old_judging: bytes
    old_version: int
    version_id: int
    version: int


def sender_of(rejudge_id: int) -> str:
    return f"{SENDER_PREFIX}{rejudge_id}"


async def next_rejudge(sql: Sql, most_jobs: int) -> UnpreparedRejudge | None:
    """Locks a rejudge that has submissions left, and room for their jobs."""
    row = await sql.fetchrow(
        """SELECT id, content, stops_at_failure FROM rejudges x WHERE outcome IS NULL
               AND EXISTS (SELECT FROM rejudged WHERE rejudge_id = x.id AND judging_id IS NULL)
               AND NOT EXISTS (SELECT FROM jobs WHERE sender = $sender_prefix::text || x.id OFFSET $most_jobs)
           ORDER BY id LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED""",
        sender_prefix=SENDER_PREFIX,
        most_jobs=most_jobs,
    )
    if not row:
        return None
    rejudge = Rejudge.FromString(row["content"])
    return UnpreparedRejudge(row["id"], rejudge.full, row["stops_at_failure"])


async def next_submissions(sql: Sql, rejudge_id: int, limit: int) -> list[UnpreparedSubmission]:
    rows = await sql.fetch(
        f"""SELECT r.submission_id, s.problem_id, {SOLUTION_COLUMNS}, old.content AS old_judging, r.version_id,
               (SELECT number FROM versions WHERE id = old.version_id) AS old_version,
               (SELECT number FROM versions WHERE id = r.version_id) AS version
           FROM rejudged r JOIN submissions s ON s.id = r.submission_id JOIN judgings old ON old.id = r.old_judging_id
           WHERE r.rejudge_id = $rejudge_id AND r.judging_id IS NULL ORDER BY r.submission_id LIMIT $limit""",
        rejudge_id=rejudge_id,
        limit=limit,
    )
    return [
        UnpreparedSubmission(
            submission_id=row["submission_id"],
            problem_id=row["problem_id"],
            solution=solution_of(row),
            old_judging=row["old_judging"],
            old_version=row["old_version"],
            version_id=row["version_id"],
            version=row["version"],
        )
        for row in rows
    ]


async def add_judging(
    sql: Sql, rejudge_id: int, submission: UnpreparedSubmission, judging: Judging, job: Job | None
) -> None:
    """Stores a submission's new judging with its job, which is held. Without a job, the judging is finished."""
    insert_job = insert_jobs(
        "judging WHERE $job_token IS NOT NULL",
        judging_id="id",
        work_id="$submission_id",
        sender="$sender",
        lane="$lane",
        held="true",
        is_part="$kept::integer > 0",
    )
    await sql.fetch(
        f"""WITH judging AS (
                INSERT INTO judgings
                    (submission_id, problem_id, version_id, max_score, test_count, {RESULT_COLUMNS}, finished_at)
                VALUES ($submission_id, $problem_id, $version_id, $max_score, $test_count, {RESULT_VALUES},
                    CASE WHEN $job_token::text IS NULL THEN now() END) RETURNING id
            ), job AS ({insert_job})
            UPDATE rejudged SET judging_id = judging.id, kept = $kept FROM judging
            WHERE (rejudge_id, submission_id) = ($rejudge_id, $submission_id)""",
        rejudge_id=rejudge_id,
        submission_id=submission.submission_id,
        problem_id=submission.problem_id,
        version_id=submission.version_id,
        max_score=judging.max_score,
        test_count=judging.test_count,
        kept=len(judging.tests),
        sender=sender_of(rejudge_id),
        lane=queue.BACKGROUND,
        **job_parameters(job),
        **result_parameters(judging),
    )
