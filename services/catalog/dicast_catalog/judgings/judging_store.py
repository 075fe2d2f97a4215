"""The SQL that stores a judging's progress and its result."""

from decimal import Decimal
from typing import NamedTuple

from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, VERDICT_ACCEPTED, Judging
from dicast.v1.submission_pb2 import RUN_KIND_UNSPECIFIED, RunKind
from dicast_catalog.platform.database import Database, Sql, at_most_one, one_row
from dicast_catalog.platform.outbox import EventType, insert_events
from dicast_catalog.queue.job_store import (
    JOB_IN_PROGRESS,
    RELEASED,
    SENDERS_QUEUES,
    JobInProgress,
    QueuedJob,
    job_in_progress_of,
    released_jobs,
    releasing,
)

RESULT_NAMES = ("content", "verdict", "score", "failure", "failed_tests", "group_names", "group_points")
RESULT_COLUMNS = ", ".join(RESULT_NAMES)
RESULT_VALUES = ", ".join(f"${name}" for name in RESULT_NAMES)
"""What fills RESULT_COLUMNS. It takes `result_parameters`."""

RELEASE_NEXT = releasing(f"{SENDERS_QUEUES}, finished", jobs_that_count="judging_id <> $judging_id")
"""A statement still sees the jobs that it deletes, so they are left out."""
FINISH_JUDGING = f"""
    finished AS (
        UPDATE judgings SET ({RESULT_COLUMNS}, finished_at) = ({RESULT_VALUES}, now())
        WHERE id = $judging_id AND finished_at IS NULL RETURNING id
    ), deleted AS (
        -- Reading `finished` makes this wait until the row of the judging is locked.
        DELETE FROM jobs WHERE judging_id = $judging_id AND (SELECT count(*) FROM finished) >= 0
    ), {RELEASE_NEXT}"""
"""The first steps of a statement that finishes a judging, and releases held jobs in the place of its own.

It takes `Ending.as_parameters`. `finished` has the judging's id, unless it was finished already.
"""
FINISH = f"""
    WITH {FINISH_JUDGING}, event AS (
        {insert_events(EventType.RESULT, "submissions WHERE judging_id = (TABLE finished)")}
    )
    SELECT (TABLE finished), {RELEASED}"""
AWAITING = at_most_one(
    f"""SELECT {JOB_IN_PROGRESS}, v.problem_id, v.number AS version, j.only_tests, j.test_count, runs.kind
        FROM jobs JOIN judgings j ON j.id = jobs.judging_id
            LEFT JOIN versions v ON v.id = j.version_id LEFT JOIN runs ON runs.judging_id = j.id
        WHERE token = $token"""
)


class AwaitedJob(NamedTuple):
    """A job whose result a judging waits for, and what scoring that result takes."""

    stored_job: JobInProgress
    problem_id: int | None
    version: int
    """It is 0 if there is no problem."""
    run: RunKind.ValueType
    only_tests: list[int]
    test_count: int


class Ending(NamedTuple):
    """A finished judging that is to be stored, and the job whose result finished it."""

    job: JobInProgress
    judging: Judging
    window: int
    """How many jobs its sender may have out in a lane. With 0, none is released."""

    def as_parameters(self) -> dict[str, object]:
        return {
            "judging_id": self.job.judging_id,  # it comes first, so a batch locks judgings in that order
            "sender": self.job.sender,
            "route": self.job.route,
            "window": self.window,
            **result_parameters(self.judging),
        }


async def awaiting(database: Database, token: str) -> AwaitedJob | None:
    """Returns None if no judging waits for a job with this token."""
    row = await database.fetch_batched(AWAITING, token=token)
    if not row:
        return None
    return AwaitedJob(
        stored_job=job_in_progress_of(row),
        problem_id=row["problem_id"],
        version=row["version"] or 0,
        run=row["kind"] or RUN_KIND_UNSPECIFIED,
        only_tests=row["only_tests"],
        test_count=row["test_count"],
    )


def result_parameters(judging: Judging) -> dict[str, object]:
    """Returns the values of RESULT_COLUMNS. All but `content` are null until the judging is finished."""
    content = judging.SerializeToString()
    if judging.state != JUDGING_STATE_FINISHED:
        return dict.fromkeys(RESULT_NAMES) | {"content": content}
    failed_tests = [test.number for test in judging.tests if test.verdict != VERDICT_ACCEPTED]
    return {
        "content": content,
        "verdict": judging.verdict,
        "score": Decimal(str(judging.score)),
        "failure": judging.failure.replace("\0", "") or None,
        "failed_tests": failed_tests if judging.tests else None,
        "group_names": [group.name for group in judging.groups] or None,
        "group_points": [group.points for group in judging.groups] or None,
    }


async def finish(sql: Sql, ending: Ending) -> list[QueuedJob] | None:
    """Stores the result, and returns the jobs that this released. Returns None if it was finished already."""
    row = await one_row(sql, FINISH, **ending.as_parameters())
    return released_jobs(row["released"]) if row else None


async def lock_unfinished(sql: Sql, judging_id: int) -> Judging | None:
    """Locks the judging and returns its results so far. Returns None if it is finished."""
    content = await sql.fetchval(
        "SELECT content FROM judgings WHERE id = $judging_id AND finished_at IS NULL FOR NO KEY UPDATE",
        judging_id=judging_id,
    )
    return None if content is None else Judging.FromString(content)


async def save_progress(sql: Sql, judging_id: int, judging: Judging) -> None:
    await sql.fetch(
        "UPDATE judgings SET content = $content WHERE id = $judging_id",
        judging_id=judging_id,
        content=judging.SerializeToString(),
    )
