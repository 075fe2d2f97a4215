"""The SQL of submissions and their judgings."""

from collections.abc import Sequence
from typing import NamedTuple

import asyncpg

from dicast.errors import NotFound
from dicast.internal.v1.job_pb2 import Job
from dicast.v1.contest_pb2 import CONTEST_RULE_IOI, Contest
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import (
    JUDGING_STATE_FINISHED,
    JUDGING_STATE_QUEUED,
    VERDICT_JUDGE_ERROR,
    Judging,
)
from dicast.v1.problem_pb2 import FEEDBACK_FULL
from dicast.v1.submission_pb2 import RUN_KIND_EXCHANGE, ListSubmissionsRequest, Submission
from dicast.v1.user_pb2 import ROLE_STUDENT
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller, resolved
from dicast_catalog.contests.rules import ContestAccess
from dicast_catalog.contests.store import closed, on_jury
from dicast_catalog.platform.database import Sql, at_most_one, one_row
from dicast_catalog.platform.requests import Page
from dicast_catalog.platform.searching import search_patterns
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.problems.store import EDITABLE
from dicast_catalog.submissions.feedback import Readable
from dicast_catalog.submissions.rules import PENDING_BEFORE_OVERFLOW, SENT_BY_USERS
from dicast_catalog.submissions.senders import possible_sender_ids, sent_by
from dicast_server import queue

# Conditions on the submission `s`, which take `Caller.as_parameters()`.
OWN = f"""(s.user_id = $caller_id AND $external_user IN ('', s.external_user) AND NOT s.draft
    AND NOT {closed("s.problem_id")})"""
OWN_TEAMS = f"""(
    s.team_id = (SELECT team_id FROM participants WHERE (contest_id, user_id) = (s.contest_id, $caller_id))
    AND NOT {closed("s.problem_id", "s.contest_id")})"""
ON_JURY = on_jury("s.contest_id")
# The run that records an exchange can hold a team's source, which the other editors may have no right to.
READABLE = f"""CASE
    WHEN s.run = {RUN_KIND_EXCHANGE} THEN s.user_id = $caller_id AND {EDITABLE}
    WHEN s.contest_id IS NULL THEN {EDITABLE} OR {OWN}
    ELSE {ON_JURY} OR {OWN_TEAMS} END"""
# A service gets a student's view of what it sent for its users, even on its own problems, since it passes that on.
SEES_EVERYTHING = f"""CASE
    WHEN s.contest_id IS NULL THEN {EDITABLE} AND NOT (s.user_id = $caller_id AND s.external_user <> '')
    ELSE {ON_JURY} END"""
IS_SUBMISSION = "NOT s.draft AND s.run = 0"
IS_USERS_RUN_ON_DRAFT = f"s.draft AND s.run IN {SENT_BY_USERS}"

COLUMNS = """s.id, p.slug, u.name, s.external_user, s.run, s.draft, s.language, s.filename, length(s.source) AS size,
    s.created_at, s.ignored, j.finished_at, (SELECT slug FROM contests WHERE id = s.contest_id) AS contest,
    (SELECT label FROM contest_problems WHERE (contest_id, problem_id) = (s.contest_id, s.problem_id)),
    (SELECT handle FROM teams WHERE id = s.team_id) AS team_id,
    (SELECT content FROM contests WHERE id = s.contest_id AND s.run = 0 AND j.score > 0 AND j.score < j.max_score)
        AS contest_if_partial,
    (SELECT name FROM teams WHERE id = s.team_id) AS team_name"""
DISPLAY_NAME = f"CASE WHEN {SEES_EVERYTHING} THEN u.display_name END"
"""The sender's full name, for those who may know it. Team-mates may not."""
SUMMARY = """j.verdict, j.score, j.max_score, j.test_count, j.overrides IS NOT NULL AS overridden,
    (SELECT number FROM versions WHERE id = j.version_id) AS version"""
TABLES = """submissions s JOIN problems p ON p.id = s.problem_id JOIN users u ON u.id = s.user_id
    JOIN judgings j ON j.id = s.judging_id"""
SUMMARIES = f"SELECT {COLUMNS}, {SUMMARY}, {DISPLAY_NAME} AS display_name FROM {TABLES}"
WITH_ID = at_most_one(
    f"""SELECT {COLUMNS}, j.content, j.version_id, s.judging_id, CASE WHEN $with_source THEN s.source END AS source,
            {SEES_EVERYTHING} AS sees_everything, {DISPLAY_NAME} AS display_name,
            NOT coalesce((SELECT full_feedback FROM contests WHERE id = s.contest_id), p.feedback = {FEEDBACK_FULL})
                AS verdicts_only
        FROM {TABLES} WHERE s.id = $submission_id AND {READABLE}"""
)
FILTERS = {
    "problem": "{indexed_table}.problem_id = (SELECT id FROM problems WHERE slug = $problem)",
    "team_id": "s.team_id = $team_id",
    "contest_id": "s.contest_id = $contest_id",
    "user": "s.user_id = (SELECT id FROM users WHERE name = $user)",
    "sent_for": "s.external_user = $sent_for",
    "verdict": "j.verdict = $verdict::integer",
    "language": "s.language = $language",
    "version": "j.version_id IN (SELECT id FROM versions WHERE (problem_id, number) = (p.id, $version))",
}
"""The conditions that a search can have, by the name of the parameter that each takes."""


class Room(NamedTuple):
    """Where a job goes, and what the queue takes just now."""

    sender: str
    lane: str
    """Empty for the practice lane or its overflow."""
    window: int
    most_pending: int
    full_lanes: list[str]


INSERT = f"""
    WITH pending AS (
        SELECT count(*),
            CASE WHEN $2 <> '' THEN $2::text
                WHEN count(*) < {PENDING_BEFORE_OVERFLOW} THEN '{queue.PRACTICE}' ELSE '{queue.OVERFLOW}' END AS lane,
            CASE WHEN $22::bigint IS NULL THEN true ELSE admits_submission($22, $23, $25) END AS admitted
        FROM (SELECT FROM jobs WHERE sender = $1 LIMIT $4) own
    ), receipt AS (
        INSERT INTO receipts (user_id, external_user, request_id, calls)
        SELECT $6, $7, $26::text, ARRAY[CASE WHEN $9::smallint = 0 THEN 'CreateSubmission' ELSE 'CreateRun' END]
        FROM pending
        WHERE $26 <> '' AND count < $4 AND lane <> ALL($5) AND admitted
        ON CONFLICT (user_id, external_user, request_id) DO UPDATE SET calls = receipts.calls
        RETURNING cardinality(calls) = 0 AS cancelled
    ), submission AS (
        INSERT INTO submissions (user_id, external_user, problem_id, run, draft, language, filename, source, request_id,
            judging_id, contest_id, team_id, created_at)
        SELECT $6, $7, $8, $9, $10, $11::text, $12, $13, $14, nextval('judgings_id_seq'), $22, $23, coalesce($24, now())
        FROM pending LEFT JOIN receipt ON true
        WHERE count < $4 AND lane <> ALL($5) AND admitted AND cancelled IS NOT true
        ON CONFLICT (user_id, external_user, request_id) DO NOTHING RETURNING id, judging_id, created_at
    ), judging AS (
        INSERT INTO judgings (id, submission_id, problem_id, version_id, content, max_score, test_count, only_tests)
        SELECT judging_id, id, $8, $15, $16, $17, $18, $19 FROM submission
    ), job AS (
        INSERT INTO jobs (judging_id, submission_id, token, content, sender, route, lane, held)
        SELECT judging_id, id, $20, $21, $1, $11, lane, count >= $3::integer + {PENDING_BEFORE_OVERFLOW}
        FROM submission, pending RETURNING held
    ), event AS (
        INSERT INTO events (contest_id, team_id, submission_id)
        SELECT $22, $23, id FROM submission WHERE $2 = '{queue.CONTEST}'
    )
    SELECT count AS pending, lane, admitted, id, created_at, held, cancelled
    FROM pending LEFT JOIN receipt ON true LEFT JOIN submission ON true LEFT JOIN job ON true"""


async def insert(
    sql: Sql,
    caller: Caller,
    stored: StoredProblem,
    version_id: int,
    submission: Submission,
    job: Job,
    request_id: str | None,
    room: Room,
    only_tests: Sequence[int] = (),
) -> asyncpg.Record:
    """Stores a submission with its judging and job.

    Its `id` is null if it is a repeat, if there is no room, if its request id was `cancelled`, or if it is not
    `admitted` because its contest or its team has changed since `stored` was read.
    """
    source = submission.source
    judging = submission.judging
    contest_access = stored.contest_access
    row = await one_row(
        *(sql, INSERT, *room),
        *(caller.id, caller.external, stored.id, submission.run, submission.draft, submission.language),
        *(source.filename, source.content, request_id),
        *(version_id, judging.SerializeToString(), judging.max_score, judging.test_count, only_tests),
        *(job.token, job.SerializeToString()),
        *((contest_access.id, contest_access.team_id, contest_access.now) if contest_access else (None, None, None)),
        contest_access.revision if contest_access else None,
        caller.request_id if request_id else "",
        lock=contest_access.id if contest_access else None,
    )
    assert row
    return row


async def judge_again(sql: Sql, submission_id: int, version_id: int, judging: Judging, job: Job, lane: str) -> bool:
    """Gives the submission a new judging on that version, unless its verdict is no longer Judge error."""
    return bool(
        await sql.fetchval(
            f"""WITH failed AS (
                    SELECT s.id, s.problem_id, s.user_id || ' ' || s.external_user AS sender
                    FROM submissions s JOIN judgings j ON j.id = s.judging_id
                    WHERE s.id = $1 AND j.verdict = {VERDICT_JUDGE_ERROR} FOR NO KEY UPDATE OF s
                ), judging AS (
                    INSERT INTO judgings (submission_id, problem_id, version_id, content, max_score, test_count)
                    SELECT id, problem_id, $9, $2, $3, $4 FROM failed RETURNING id
                ), job AS (
                    INSERT INTO jobs (judging_id, submission_id, token, content, sender, route, lane, held)
                    SELECT judging.id, $1, $5, $6, sender, $7, $8, false FROM judging, failed
                )
                UPDATE submissions SET judging_id = judging.id FROM judging WHERE submissions.id = $1 RETURNING true""",
            *(submission_id, judging.SerializeToString(), judging.max_score, judging.test_count),
            *(job.token, job.SerializeToString(), job.language, lane),
            version_id,
        )
    )


async def id_of_request(
    sql: Sql, caller: Caller, request_id: str | None, stored: StoredProblem, sent: Submission
) -> int | None:
    """None if the earlier request with this id was for something else."""
    found: int | None = await sql.fetchval(
        """SELECT id FROM submissions WHERE (user_id, external_user, request_id) = ($1, $2, $3)
           AND (problem_id, run, draft, language, source) = ($4, $5, $6, $7, $8)
           AND contest_id IS NOT DISTINCT FROM $9""",
        *(caller.id, caller.external, request_id, stored.id, sent.run, sent.draft, sent.language, sent.source.content),
        stored.contest_access.id if stored.contest_access else None,
    )
    return found


async def find(sql: Sql, caller: Caller, submission_id: int, with_source: bool) -> Readable | None:
    """Returns None if there is no such submission, or if the caller may not read it."""
    row = await one_row(sql, WITH_ID, **caller.as_parameters(), submission_id=submission_id, with_source=with_source)
    if not row:
        return None
    whole = submission_of(row, Judging.FromString(row["content"]))
    return Readable(whole, row["sees_everything"], row["verdicts_only"], row["version_id"], row["judging_id"])


async def readable(sql: Sql, caller: Caller, submission_id: int, with_source: bool = False) -> Readable:
    if found := await find(sql, caller, submission_id, with_source):
        return found
    advice = "A run on a draft is discarded when the draft's tests change."
    raise NotFound(f"There is no submission or run {submission_id} that you can see. {advice}", "submission")


async def search(
    sql: Sql,
    caller: Caller,
    request: ListSubmissionsRequest,
    contest_access: ContestAccess | None,
    team_id: int | None,
    page: Page,
) -> list[Submission]:
    """Returns a page of summaries. With `team_id`, which is of a team in that contest, it finds only that team's."""
    is_student = caller.role == ROLE_STUDENT
    # The judgings have the indexes for these two filters.
    if request.problem and (request.verdict or request.version) and not (is_student or team_id):
        indexed_table = "j"
        key = "j.submission_id"
    else:
        indexed_table = "s"
        key = "s.id"

    kind = IS_USERS_RUN_ON_DRAFT if request.draft else IS_SUBMISSION
    conditions = [f"{key} < $below", kind, READABLE]
    if not contest_access:
        conditions += conditions_outside_contests(caller, request)

    patterns = search_patterns(request.query)
    sender_ids: list[int] = []
    if patterns:
        conditions.append(f"concat_ws(' ', u.name, {DISPLAY_NAME}, s.external_user) ~ ALL($patterns::text[])")
    if patterns and not is_student:  # so that the patterns are tried once for an account, and not for each submission
        sender_ids = await possible_sender_ids(sql, patterns)
        conditions.append(sent_by(len(sender_ids)))

    filters = {
        "problem": request.problem,
        "team_id": team_id,
        "contest_id": contest_access.id if contest_access and not team_id else None,
        "user": resolved(caller, request.user),
        "sent_for": request.external_user,
        "verdict": request.verdict,
        "language": request.language.lower(),
        "version": request.version,
    }
    # Only the filters in use go into the query, so that each combination gets a plan with the right index.
    for name, value in filters.items():
        if value:
            conditions.append(FILTERS[name].format(indexed_table=indexed_table))

    rows = await sql.fetch(
        f"{SUMMARIES} WHERE {' AND '.join(conditions)} ORDER BY {key} DESC LIMIT $limit",
        **caller.as_parameters(),
        **filters,
        patterns=patterns,
        sender_ids=sender_ids,
        below=page.below,
        limit=page.limit,
    )
    return [submission_of(row, summary_of(row)) for row in rows]


def conditions_outside_contests(caller: Caller, request: ListSubmissionsRequest) -> list[str]:
    """Returns what narrows a search that names no contest: to a problem in the library, or else to the caller."""
    if not request.problem:
        return ["s.user_id = $caller_id"]
    conditions = ["s.contest_id IS NULL"]
    if caller.role == ROLE_STUDENT:  # READABLE says as much, but in a way that no index serves
        conditions.append("s.user_id = $caller_id")
        if caller.external:
            conditions.append("s.external_user = $external_user")
    return conditions


async def summaries(sql: Sql, caller: Caller, ids: Sequence[int]) -> list[Submission]:
    """Returns those of these submissions that the caller may read, without their sources and tests."""
    if not ids:
        return []
    query = f"{SUMMARIES} WHERE s.id = ANY($ids) AND {READABLE} ORDER BY s.id"
    rows = await sql.fetch(query, **caller.as_parameters(), ids=ids)
    return [submission_of(row, summary_of(row)) for row in rows]


def summary_of(row: asyncpg.Record) -> Judging:
    return Judging(
        state=JUDGING_STATE_FINISHED if row["finished_at"] else JUDGING_STATE_QUEUED,
        verdict=row["verdict"],
        score=row["score"],
        max_score=row["max_score"],
        test_count=row["test_count"],
        version=row["version"],
        overridden=row["overridden"],
    )


def submission_of(row: asyncpg.Record, judging: Judging) -> Submission:
    if row["finished_at"]:
        judging.finish_time.FromDatetime(row["finished_at"])
    if row["contest_if_partial"] and judging.verdict != VERDICT_JUDGE_ERROR:
        judging.partial_score = Contest.FromString(row["contest_if_partial"]).rule == CONTEST_RULE_IOI
    return Submission(
        id=row["id"],
        problem=row["slug"],
        user=row["name"],
        user_display_name=None if row["external_user"] else row["display_name"],
        external_user=row["external_user"],
        run=row["run"],
        draft=row["draft"],
        language=row["language"],
        source=File(filename=row["filename"], size=row["size"], content=row.get("source")),
        create_time=row["created_at"],
        contest=row["contest"],
        label=row["label"],
        team_id=row["team_id"],
        team_name=row["team_name"],
        ignored=row["ignored"],
        judging=judging,
    )


async def version_with_id(sql: Sql, version_id: int) -> Version:
    """Returns an empty version if this one is a draft that has been discarded."""
    content = await sql.fetchval("SELECT content FROM versions WHERE id = $version_id", version_id=version_id)
    return Version.FromString(content or b"")


async def delete_runs(sql: Sql, ids: list[int]) -> None:
    await sql.fetch("DELETE FROM submissions WHERE id = ANY($ids) AND run <> 0", ids=ids)
