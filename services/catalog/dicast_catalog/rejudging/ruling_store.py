"""The SQL of the jury's rulings, and of a submission's earlier judgings."""

from collections.abc import Sequence

from dicast.v1.judging_pb2 import Judging
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.judgings.judging_store import RESULT_COLUMNS, RESULT_VALUES, result_parameters
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.outbox import EventType, insert_events
from dicast_catalog.submissions.store import SUBMISSIONS_AND_RUNS


async def lock_judges_own(sql: Sql, submission_id: int) -> tuple[int, Judging]:
    """Locks the submission, and returns the judge's own judging with its id: the current one, or the one overridden."""
    await sql.fetch("SELECT FROM submissions WHERE id = $submission_id FOR NO KEY UPDATE", submission_id=submission_id)
    [row] = await sql.fetch(
        """SELECT own.id, own.content FROM submissions s JOIN judgings j ON j.id = s.judging_id
               JOIN judgings own ON own.id = coalesce(j.overrides, j.id) WHERE s.id = $submission_id""",
        submission_id=submission_id,
    )
    return row["id"], Judging.FromString(row["content"])


async def add_override(sql: Sql, caller: Caller, overridden: int, judging: Judging, reason: str) -> int:
    judging_id: int = await sql.fetchval(
        f"""INSERT INTO judgings (overrides, submission_id, problem_id, version_id, max_score, test_count,
                juror_id, reason, {RESULT_COLUMNS}, finished_at)
            SELECT id, submission_id, problem_id, version_id, max_score, test_count,
                $juror_id, $reason, {RESULT_VALUES}, now()
            FROM judgings WHERE id = $overridden RETURNING id""",
        overridden=overridden,
        juror_id=caller.id,
        reason=reason,
        **result_parameters(judging),
    )
    return judging_id


async def is_ignored(sql: Sql, submission_id: int) -> bool:
    query = "SELECT ignored FROM submissions WHERE id = $submission_id"
    return bool(await sql.fetchval(query, submission_id=submission_id))


async def set_ignored(sql: Sql, submission_id: int, ignored: bool) -> None:
    await update_submission(sql, submission_id, "ignored", ignored)


async def set_current_judging(sql: Sql, submission_id: int, judging_id: int) -> None:
    await update_submission(sql, submission_id, "judging_id", judging_id)


async def update_submission(sql: Sql, submission_id: int, column: str, value: object) -> None:
    """Sets one column, and tells followers of the submission's new result."""
    await sql.fetch(
        f"""WITH ruled AS (UPDATE submissions SET {column} = $value WHERE id = $submission_id RETURNING *)
            {insert_events(EventType.RESULT, "ruled")}""",
        submission_id=submission_id,
        value=value,
    )


async def judgings_of(sql: Sql, submission_id: int) -> Sequence[Judging]:
    """Returns the submission's judgings, the current one first, without those of a rejudge that is still open."""
    rows = await sql.fetch(
        f"""SELECT j.content, j.finished_at AS finish_time, r.rejudge_id AS rejudge, j.id, j.reason,
               (SELECT name FROM users WHERE id = j.juror_id) AS juror
           FROM {SUBMISSIONS_AND_RUNS} s JOIN judgings j ON j.submission_id = s.id OR j.id = s.judging_id
               LEFT JOIN rejudged r ON r.judging_id = j.id
           WHERE s.id = $submission_id AND r.open IS NOT TRUE
           ORDER BY j.id = s.judging_id DESC, j.id DESC LIMIT 20""",
        submission_id=submission_id,
    )
    judgings = []
    for row in rows:
        judging = Judging(
            finish_time=row["finish_time"],
            rejudge=row["rejudge"],
            revision=row["id"],
            juror=row["juror"],
            reason=row["reason"],
        )
        judging.MergeFromString(row["content"])
        judgings.append(judging)
    return judgings
