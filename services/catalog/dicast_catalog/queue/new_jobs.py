"""Writes the rows of new jobs. Nothing else does.

A job is stored by the same statement as its judging, so most of this is SQL for that statement to include.
"""

from collections.abc import Sequence
from typing import NamedTuple

from dicast.internal.v1.job_pb2 import Job
from dicast_catalog.platform.database import Sql
from dicast_catalog.queue.job_store import JobInProgress
from dicast_server import queue
from dicast_server.routes import route_of

PENDING_BEFORE_OVERFLOW = 4
"""What one user has waiting beyond this many goes behind everyone else's."""


def insert_jobs(
    rows: str,
    *,
    judging_id: str,
    work_id: str,
    sender: str,
    lane: str,
    held: str,
    is_part: str = "false",
    token: str = "$job_token::text",
    content: str = "$job_content::bytea",
    route: str = "$job_route::text",
) -> str:
    """Returns SQL that stores a job for each of `rows`, which is what follows FROM.

    The other arguments are SQL expressions. The last three take `job_parameters` by default.
    """
    return f"""INSERT INTO jobs (judging_id, work_id, sender, lane, held, is_part, token, content, route)
        SELECT {judging_id}, {work_id}, {sender}, {lane}, {held}, {is_part}, {token}, {content}, {route}
        FROM {rows}"""


def job_parameters(job: Job | None) -> dict[str, object]:
    """Returns the values that `insert_jobs` takes. They are null if there is no job."""
    if job is None:
        return {"job_token": None, "job_content": None, "job_route": None}
    return {"job_token": job.token, "job_content": job.SerializeToString(), "job_route": route_of(job)}


class QueueAdmission(NamedTuple):
    """Where a sender's new job goes, and what the queue takes just now. Its fields are the parameters of SQL below."""

    sender: str
    lane: str
    """Empty for the practice lane or its overflow."""
    window: int
    max_pending: int
    full_lanes: list[str]


# These two belong in one SELECT, which gives the columns `pending_jobs` and `lane`.
SENDERS_JOBS = "(SELECT FROM jobs WHERE sender = $sender LIMIT $max_pending) own"
PENDING_JOBS_AND_LANE = f"""count(*) AS pending_jobs, CASE
    WHEN $lane <> '' THEN $lane::text
    WHEN count(*) < {PENDING_BEFORE_OVERFLOW} THEN '{queue.PRACTICE}'
    ELSE '{queue.OVERFLOW}' END AS lane"""
# These are conditions on those columns.
HAS_ROOM = "pending_jobs < $max_pending AND lane <> ALL($full_lanes)"
MUST_BE_HELD = f"pending_jobs >= $window::integer + {PENDING_BEFORE_OVERFLOW}"
HAS_JOB_AHEAD = """EXISTS (
    SELECT FROM jobs WHERE (jobs.sender, jobs.lane, jobs.route) = ($sender, admission.lane, $job_route))"""
"""A result releases only jobs of its own route. So a held job with none ahead of it would wait for a sweep."""

LANE_OF_PART = f"""CASE
    WHEN $lane = '{queue.PRACTICE}' AND (
        position > 1 OR EXISTS (SELECT FROM jobs WHERE sender = $sender OFFSET {PENDING_BEFORE_OVERFLOW - 1})
    ) THEN '{queue.OVERFLOW}'
    ELSE $lane END"""
INSERT_PARTS = insert_jobs(
    "unnest($tokens::text[], $contents::bytea[]) WITH ORDINALITY part(token, content, position) ORDER BY position",
    judging_id="$judging_id",
    work_id="$work_id",
    sender="$sender::text",
    lane=LANE_OF_PART,
    held="true",
    is_part="true",
    token="part.token",
    content="part.content",
    route="$route",
)


async def add_parts(sql: Sql, whole: JobInProgress, parts: Sequence[Job]) -> None:
    """Stores the parts of a job, which are held until released. Only the first can stay in the practice lane."""
    await sql.fetch(
        INSERT_PARTS,
        judging_id=whole.judging_id,
        work_id=whole.job.work_id,
        sender=whole.sender,
        lane=whole.lane,
        route=whole.route,
        tokens=[part.token for part in parts],
        contents=[part.SerializeToString() for part in parts],
    )
