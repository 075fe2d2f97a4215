"""The SQL that stores a judging's progress and its result."""

from decimal import Decimal

from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, VERDICT_ACCEPTED, Judging
from dicast_catalog.platform.database import Sql, one_row
from dicast_catalog.platform.outbox import EventType, insert_events

RESULT_NAMES = ("content", "verdict", "score", "failure", "failed_tests", "group_names", "group_points")
RESULT_COLUMNS = ", ".join(RESULT_NAMES)
RESULT_VALUES = ", ".join(f"${name}" for name in RESULT_NAMES)
"""What fills RESULT_COLUMNS. It takes `result_parameters`."""

FINISH = f"""
    WITH finished AS (
        UPDATE judgings SET ({RESULT_COLUMNS}, finished_at) = ({RESULT_VALUES}, now())
        WHERE id = $judging_id AND finished_at IS NULL RETURNING id
    ), deleted AS (
        -- Reading `finished` makes this wait until the row of the judging is locked.
        DELETE FROM jobs WHERE judging_id = $judging_id AND (SELECT count(*) FROM finished) >= 0
    ), event AS (
        {insert_events(EventType.RESULT, "submissions WHERE run = 0 AND judging_id = (TABLE finished)")}
    )
    SELECT max(id) FROM finished"""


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


async def finish(sql: Sql, judging_id: int, judging: Judging) -> bool:
    """Stores the result and deletes the judging's jobs. Returns False if it was finished already."""
    return bool(await one_row(sql, FINISH, judging_id=judging_id, **result_parameters(judging)))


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
