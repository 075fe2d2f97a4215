"""The SQL of submissions and their judgings."""

import asyncpg

from dicast import queue
from dicast.internal.v1.job_pb2 import Job
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import Judging
from dicast.v1.submission_pb2 import Submission
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.database import Sql
from dicast_catalog.problems.store import EDITABLE
from dicast_catalog.submissions.rules import PENDING_BEFORE_OVERFLOW


async def insert(
    sql: Sql, caller: Caller, problem_id: int, version_id: int, submission: Submission, job: Job, request_id: str | None
) -> asyncpg.Record | None:
    """Stores a submission with its judging and job. Returns its id, time and lane, or None for a repeated request."""
    return await sql.fetchrow(
        f"""WITH submission AS (
                INSERT INTO submissions (user_id, problem_id, language, filename, source, request_id, judging_id)
                VALUES ($1, $2, $3, $4, $5, $6, nextval('judgings_id_seq'))
                ON CONFLICT (user_id, request_id) DO NOTHING RETURNING id, judging_id, created_at
            ), judging AS (
                INSERT INTO judgings (id, submission_id, version_id, content)
                SELECT judging_id, id, $7, $8 FROM submission
            ), job AS (
                INSERT INTO jobs (token, content, judging_id, submission_id, user_id, lane)
                SELECT $9, $10, judging_id, id, $1, CASE
                    WHEN EXISTS (SELECT FROM jobs WHERE user_id = $1 OFFSET {PENDING_BEFORE_OVERFLOW - 1})
                    THEN '{queue.OVERFLOW}' ELSE '{queue.PRACTICE}' END
                FROM submission RETURNING lane
            )
            SELECT id, created_at, lane FROM submission, job""",
        *(
            caller.id,
            problem_id,
            submission.language,
            submission.source.filename,
            submission.source.content,
            request_id,
        ),
        *(version_id, submission.judging.SerializeToString(), job.token, job.SerializeToString()),
    )


async def id_of_request(sql: Sql, caller: Caller, request_id: str | None) -> int:
    query = "SELECT id FROM submissions WHERE user_id = $1 AND request_id = $2"
    return await sql.fetchval(query, caller.id, request_id) or 0


async def find(sql: Sql, caller: Caller, submission_id: int, with_source: bool) -> Submission | None:
    """None also if it is neither the caller's nor to a problem that they edit."""
    row = await sql.fetchrow(
        f"""SELECT s.id, p.slug, u.name, s.language, s.filename, length(s.source) AS size, s.created_at, j.content,
                CASE WHEN $4 THEN s.source END AS source
            FROM submissions s
            JOIN problems p ON p.id = s.problem_id
            JOIN users u ON u.id = s.user_id
            JOIN judgings j ON j.id = s.judging_id
            WHERE s.id = $3 AND (s.user_id = $1 OR {EDITABLE})""",
        *(caller.id, caller.role, submission_id, with_source),
    )
    if not row:
        return None
    return Submission(
        id=row["id"],
        problem=row["slug"],
        user=row["name"],
        language=row["language"],
        source=File(filename=row["filename"], size=row["size"], content=row["source"]),
        create_time=row["created_at"],
        judging=Judging.FromString(row["content"]),
    )
