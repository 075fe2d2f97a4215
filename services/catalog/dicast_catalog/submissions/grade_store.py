"""The SQL of a problem's results: each student's best submission, and the tests that fail most."""

from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR
from dicast.v1.submission_pb2 import Result
from dicast_catalog.database import Sql
from dicast_catalog.requests import Page
from dicast_catalog.submissions.store import COLUMNS, SUMMARY, submission_of, summary_of


async def best_of_each_user(sql: Sql, problem_id: int, page: Page | None) -> list[Result]:
    """Account by account, so that a page reads only its own accounts' submissions."""
    rows = await sql.fetch(
        f"""SELECT best.* FROM (SELECT * FROM users WHERE name >= $2 ORDER BY name OFFSET 0) u, LATERAL (
                SELECT DISTINCT ON (s.external_user) {COLUMNS}, {SUMMARY}, u.display_name,
                    count(*) OVER (PARTITION BY s.external_user) AS tries
                FROM submissions s JOIN problems p ON p.id = s.problem_id JOIN judgings j ON j.id = s.judging_id
                WHERE (s.problem_id, s.user_id) = ($1, u.id) AND s.contest_id IS NULL AND NOT s.draft AND s.run = 0
                    AND j.verdict <> {VERDICT_JUDGE_ERROR} AND (u.name > $2 OR s.external_user > $3)
                ORDER BY s.external_user, j.score DESC, j.verdict = {VERDICT_ACCEPTED} DESC, s.id LIMIT $4) best
            ORDER BY u.name, best.external_user LIMIT $4""",
        *(problem_id, *(page.after if page else "").partition(" ")[::2], page.limit if page else None),
    )
    return [
        Result(best=submission_of(row, summary_of(row)), display_name=row["display_name"], tries=row["tries"])
        for row in rows
    ]


async def failure_counts(sql: Sql, version_id: int) -> dict[int, int]:
    """By test number, the most failed first. Under 0 is the number of submissions that ran."""
    rows = await sql.fetch(
        """SELECT number, count(*) FROM judgings j JOIN submissions s ON s.judging_id = j.id,
               unnest(0 || failed_tests) number
           WHERE version_id = $1 AND s.run = 0 AND s.contest_id IS NULL AND failed_tests IS NOT NULL
           GROUP BY number ORDER BY 2 DESC, number""",
        version_id,
    )
    return {row[0]: row[1] for row in rows}
