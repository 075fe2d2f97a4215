"""The SQL of what a scoreboard is made from: each team's attempts."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from dicast_catalog.contests.scores import Attempt, Entrant
from dicast_catalog.platform.database import Sql
from dicast_catalog.scopes.contest.store import TEAM_COLUMNS, team_of

ATTEMPT = """extract(epoch FROM s.created_at)::float, s.id, s.problem_id, j.verdict, coalesce(j.score, 0)::float,
    j.max_score::float, own.group_names, own.group_points, coalesce(own.score, 0)::float, v.manifest"""
ATTEMPT_JOINS = """JOIN judgings own ON own.id = coalesce(j.overrides, j.id) JOIN versions v ON v.id = j.version_id"""
"""ATTEMPT needs these besides the submission `s` and its judging `j`. `own` is the judge's, under any override."""


class FirstInCell(NamedTuple):
    """The time of the earliest of some submissions by one team to one problem."""

    team: int
    problem: int
    time: float


async def entrants(sql: Sql, team_ids: Sequence[int]) -> dict[int, Entrant]:
    rows = await sql.fetch(
        f"""SELECT t.id, {TEAM_COLUMNS}, t.revealed, ARRAY(
                SELECT ({ATTEMPT}) FROM submissions s JOIN judgings j ON j.id = s.judging_id {ATTEMPT_JOINS}
                WHERE s.team_id = t.id AND NOT s.ignored ORDER BY s.created_at, s.id) AS attempts
            FROM teams t WHERE t.id = ANY($team_ids)""",
        team_ids=team_ids,
    )
    found = {}
    for row in rows:
        attempts = [attempt_of(values) for values in row["attempts"]]
        found[row["id"]] = Entrant(team_of(row), attempts, tuple(row["revealed"]))
    return found


async def firsts_in_cells(sql: Sql, contest_id: int, submission_ids: Sequence[int]) -> list[FirstInCell]:
    rows = await sql.fetch(
        """SELECT team_id, problem_id, extract(epoch FROM min(created_at))::float AS time FROM submissions
           WHERE id = ANY($submission_ids) AND contest_id = $contest_id AND team_id IS NOT NULL
           GROUP BY team_id, problem_id""",
        contest_id=contest_id,
        submission_ids=submission_ids,
    )
    return [FirstInCell(row["team_id"], row["problem_id"], row["time"]) for row in rows]


def attempt_of(values: Sequence[Any]) -> Attempt:
    time, submission, problem, verdict, score, max_score, group_names, group_points, judged_score, manifest = values
    return Attempt(
        time=time,
        id=submission,
        problem=problem,
        verdict=verdict,
        score=one_copy_of(score),
        max_score=one_copy_of(max_score),
        group_names=group_names or (),
        group_points=group_points or (),
        judged_score=one_copy_of(judged_score),
        manifest=one_copy_of(manifest),
    )


@functools.lru_cache(4096, typed=True)
def one_copy_of(value: Any) -> Any:
    """Returns a shared copy, as a large contest holds very many attempts with the same few scores and manifests."""
    return value
