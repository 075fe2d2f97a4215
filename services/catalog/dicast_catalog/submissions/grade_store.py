"""The SQL of a problem's results: each student's best submission, and the tests that fail most."""

from collections.abc import Sequence
from typing import NamedTuple

from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR
from dicast.v1.submission_pb2 import Result
from dicast.v1.user_pb2 import ROLE_ADMIN, ROLE_STUDENT
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.searching import matches
from dicast_catalog.scopes import kinds as scopes
from dicast_catalog.submissions.senders import POSSIBLE_SENDER
from dicast_catalog.submissions.store import COLUMNS, SUBMISSIONS, SUMMARY, submission_of, summary_of

EDITORS = f"""SELECT id FROM users WHERE role = {ROLE_ADMIN}
    UNION ALL SELECT id FROM users WHERE role <> {ROLE_STUDENT} AND id IN (
        SELECT owner_id FROM problems WHERE id = $problem_id
        UNION ALL SELECT user_id FROM editors WHERE problem_id = $problem_id)"""
# What a service sends for its users is theirs, also on a problem that the service edits.
BY_A_STUDENT = f"""s.problem_id = $problem_id AND {scopes.IN_LIBRARY}
    AND (s.external_user <> '' OR s.user_id <> ALL($editor_ids::bigint[]))"""
SHARE = f"coalesce(j.score / nullif(j.max_score, 0), (j.verdict = {VERDICT_ACCEPTED})::integer)"


class Counting(NamedTuple):
    """What decides which submissions to a problem count, and which of them are up to date."""

    problem_id: int
    editor_ids: list[int]
    """The accounts whose own submissions are trials."""
    current_version_ids: list[int]
    """The versions that judge exactly as the published one does."""
    older_version_ids: list[list[int]]
    """The other versions, grouped by how they judge."""


async def counting_of(sql: Sql, problem_id: int) -> Counting:
    rows = await sql.fetch(
        f"""SELECT ARRAY({EDITORS}) AS editor_ids, array_agg(id) AS version_ids FROM versions
            WHERE problem_id = $problem_id AND published_at IS NOT NULL
            GROUP BY manifest ORDER BY max(number) DESC""",
        problem_id=problem_id,
    )
    if not rows:  # nothing is published, so nothing has been submitted
        return Counting(problem_id, editor_ids=[], current_version_ids=[], older_version_ids=[])
    groups = [row["version_ids"] for row in rows]
    return Counting(problem_id, rows[0]["editor_ids"], current_version_ids=groups[0], older_version_ids=groups[1:])


def key_of(result: Result) -> str:
    return f"{result.best.user} {result.best.external_user}"


async def best_of_each_user(
    sql: Sql, counting: Counting, after: str, limit: int, patterns: Sequence[str] = ()
) -> list[Result]:
    """Goes sender by sender from the key `after`, so that a page reads only its own senders' submissions."""
    after_user, _, after_external_user = after.partition(" ")
    rows = await sql.fetch(
        f"""SELECT best.* FROM (
                SELECT u.id, u.name, u.display_name, external_user
                FROM (
                    SELECT * FROM users WHERE name >= $after_user AND {POSSIBLE_SENDER} ORDER BY name OFFSET 0
                ) u, LATERAL (
                    SELECT DISTINCT s.external_user FROM submissions s
                    WHERE s.user_id = u.id AND {BY_A_STUDENT}
                        AND (u.name > $after_user OR s.external_user <> $after_external_user)
                        AND s.external_user >= CASE WHEN u.name = $after_user THEN $after_external_user ELSE '' END
                        AND {matches("concat_ws(' ', u.name, u.display_name, s.external_user)")}
                        AND (SELECT verdict FROM judgings WHERE id = s.judging_id) <> {VERDICT_JUDGE_ERROR}
                    ORDER BY s.external_user LIMIT $limit) sender
                ORDER BY u.name, external_user LIMIT $limit
            ) u, LATERAL (
                SELECT {COLUMNS}, {SUMMARY}, u.display_name, count(*) OVER () AS tries,
                    round(100 * {SHARE}, 2)::float AS percent,
                    j.version_id <> ALL($current_version_ids::bigint[]) AS outdated
                FROM {SUBMISSIONS} s JOIN problems p ON p.id = s.problem_id JOIN judgings j ON j.id = s.judging_id
                WHERE (s.user_id, s.external_user) = (u.id, u.external_user) AND {BY_A_STUDENT}
                    AND j.verdict <> {VERDICT_JUDGE_ERROR}
                ORDER BY round({SHARE}, 9) DESC, j.verdict = {VERDICT_ACCEPTED} DESC, outdated, s.id LIMIT 1
            ) best
            ORDER BY u.name, u.external_user""",
        problem_id=counting.problem_id,
        editor_ids=counting.editor_ids,
        current_version_ids=counting.current_version_ids,
        after_user=after_user,
        after_external_user=after_external_user,
        limit=limit,
        patterns=patterns,
    )
    return [
        Result(
            best=submission_of(row, summary_of(row)),
            display_name=row["display_name"],
            tries=row["tries"],
            percent=row["percent"],
            outdated=row["outdated"],
        )
        for row in rows
    ]


async def count_outdated(sql: Sql, counting: Counting) -> int:
    """Counts the students' submissions that a rejudge would move to the published tests."""
    if not counting.older_version_ids:
        return 0
    count: int = await sql.fetchval(
        f"""SELECT count(*) FROM judgings j JOIN submissions s ON s.judging_id = j.id
            WHERE j.version_id = ANY($version_ids) AND {BY_A_STUDENT}""",
        problem_id=counting.problem_id,
        editor_ids=counting.editor_ids,
        version_ids=[version_id for group in counting.older_version_ids for version_id in group],
    )
    return count


async def failure_counts(sql: Sql, counting: Counting, version_ids: Sequence[int]) -> dict[int, int]:
    """Returns counts by test number, the most failed first. Under 0 is the number of submissions that ran."""
    rows = await sql.fetch(
        f"""SELECT number, sum(submissions)::bigint FROM (
                -- Many submissions fail the very same tests, so each such list is taken apart only once.
                SELECT failed_tests, count(*) AS submissions FROM judgings j JOIN submissions s ON s.judging_id = j.id
                WHERE j.version_id = ANY($version_ids) AND {BY_A_STUDENT} AND failed_tests IS NOT NULL
                GROUP BY failed_tests
            ) alike, unnest(0 || failed_tests) number
            GROUP BY number ORDER BY 2 DESC, number""",
        problem_id=counting.problem_id,
        editor_ids=counting.editor_ids,
        version_ids=version_ids,
    )
    return {row[0]: row[1] for row in rows}
