"""The SQL that reads submissions, and runs as if they were submissions, and that decides who may read them."""

from collections.abc import Sequence

import asyncpg

from dicast.errors import NotFound
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import (
    JUDGING_STATE_FINISHED,
    JUDGING_STATE_QUEUED,
    Judging,
)
from dicast.v1.submission_pb2 import RUN_KIND_EXCHANGE, ListSubmissionsRequest, Submission
from dicast.v1.user_pb2 import ROLE_STUDENT
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller, resolved
from dicast_catalog.judgings.solutions import SOLUTION_COLUMNS, Solution, solution_of
from dicast_catalog.platform.database import Sql, at_most_one, one_row
from dicast_catalog.platform.requests import Page
from dicast_catalog.platform.searching import matches, search_patterns
from dicast_catalog.runs.rules import USERS_RUN_KINDS
from dicast_catalog.scopes import kinds as scopes
from dicast_catalog.scopes.contract import Selection
from dicast_catalog.scopes.editors import EDITABLE
from dicast_catalog.submissions.feedback import ReadableSubmission
from dicast_catalog.submissions.senders import possible_sender_ids, sent_by

SHARED_COLUMNS = f"""id, user_id, external_user, problem_id, {scopes.STORED_COLUMNS}, judging_id, created_at,
    {SOLUTION_COLUMNS}"""
SUBMISSIONS = f"(SELECT {SHARED_COLUMNS}, ignored, 0::smallint AS run, false AS draft FROM submissions)"
RUNS = f"(SELECT {SHARED_COLUMNS}, false AS ignored, kind AS run, draft FROM runs)"
SUBMISSIONS_AND_RUNS = f"({SUBMISSIONS} UNION ALL {RUNS})"
"""These three have the same columns, and any of them can be `s` below."""

# Conditions on the submission `s`, which take `Caller.as_parameters()`.
# The run that records an exchange can hold a team's source, which the other editors may have no right to.
READABLE = f"""CASE
    WHEN s.run = {RUN_KIND_EXCHANGE} THEN s.user_id = $caller_id AND {EDITABLE}
    ELSE {scopes.READABLE} END"""
IS_USERS_RUN_ON_DRAFT = f"s.draft AND s.run IN {USERS_RUN_KINDS}"

COLUMNS = f"""s.id, p.slug, p.kind, u.name, s.external_user, s.run, s.draft, s.language,
    s.file_names[1] AS filename, s.size, s.created_at, s.ignored, j.finished_at,
    {scopes.SHOWN_COLUMNS}"""
DISPLAY_NAME = f"CASE WHEN {scopes.SEES_EVERYTHING} THEN u.display_name END"
"""The sender's full name, for those who may know it. Team-mates may not."""
SUMMARY = """j.verdict, j.score, j.max_score, j.test_count, j.overrides IS NOT NULL AS overridden,
    (SELECT number FROM versions WHERE id = j.version_id) AS version"""
JOINS = """JOIN problems p ON p.id = s.problem_id JOIN users u ON u.id = s.user_id
    JOIN judgings j ON j.id = s.judging_id"""
SELECT_SUMMARIES = f"SELECT {COLUMNS}, {SUMMARY}, {DISPLAY_NAME} AS display_name"
WITH_ID = at_most_one(
    f"""SELECT {COLUMNS}, j.content, j.version_id, s.judging_id,
            CASE WHEN $with_source THEN s.file_contents[1] END AS source,
            {scopes.SEES_EVERYTHING} AS sees_everything, {DISPLAY_NAME} AS display_name,
            {scopes.VERDICTS_ONLY} AS verdicts_only
        FROM {SUBMISSIONS_AND_RUNS} s {JOINS} WHERE s.id = $submission_id AND {READABLE}"""
)
FILTERS = {
    "problem": "{indexed_table}.problem_id = (SELECT id FROM problems WHERE slug = $problem)",
    "user": "s.user_id = (SELECT id FROM users WHERE name = $user)",
    "sent_for": "s.external_user = $sent_for",
    "verdict": "j.verdict = $verdict::integer",
    "language": "s.language = $language",
    "version": "j.version_id IN (SELECT id FROM versions WHERE (problem_id, number) = (p.id, $version))",
}
"""The conditions that a search can have, by the name of the parameter that each takes."""


async def find(sql: Sql, caller: Caller, submission_id: int, with_source: bool) -> ReadableSubmission | None:
    """Returns None if there is no such submission, or if the caller may not read it."""
    row = await one_row(sql, WITH_ID, **caller.as_parameters(), submission_id=submission_id, with_source=with_source)
    if not row:
        return None
    return ReadableSubmission(
        whole=submission_of(row, Judging.FromString(row["content"])),
        sees_everything=row["sees_everything"],
        verdicts_only=row["verdicts_only"],
        version_id=row["version_id"],
        judging_id=row["judging_id"],
    )


async def readable(sql: Sql, caller: Caller, submission_id: int, with_source: bool = False) -> ReadableSubmission:
    if found := await find(sql, caller, submission_id, with_source):
        return found
    raise not_found(submission_id)


def not_found(submission_id: int) -> NotFound:
    advice = "A run on a draft is discarded when the draft's tests change."
    return NotFound(f"There is no submission or run {submission_id} that you can see. {advice}", "submission")


async def search(
    sql: Sql,
    caller: Caller,
    request: ListSubmissionsRequest,
    selection: Selection | None,
    page: Page,
) -> list[Submission]:
    """Returns a page of summaries. `selection` is that of the scope which the request names, if it names one."""
    is_student = caller.role == ROLE_STUDENT
    is_narrow = is_student or (selection is not None and selection.is_narrow)
    # The judgings of submissions have the indexes for these two filters.
    if request.problem and (request.verdict or request.version) and not (is_narrow or request.draft):
        indexed_table = "j"
        key = "j.submission_id"
    else:
        indexed_table = "s"
        key = "s.id"

    table = SUBMISSIONS
    conditions = [f"{key} < $below", READABLE]
    if request.draft:
        table = RUNS
        conditions.append(IS_USERS_RUN_ON_DRAFT)
    if selection:
        conditions.append(selection.condition)
    else:
        conditions += conditions_without_scope(caller, request)

    patterns = search_patterns(request.query)
    sender_ids: list[int] = []
    if patterns:
        conditions.append(matches(f"concat_ws(' ', u.name, {DISPLAY_NAME}, s.external_user)"))
    if patterns and not is_student:  # so that the patterns are tried once for an account, and not for each submission
        sender_ids = await possible_sender_ids(sql, patterns)
        conditions.append(sent_by(len(sender_ids)))

    filters = {
        "problem": request.problem,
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

    scope_parameters = selection.parameters if selection else {}
    rows = await sql.fetch(
        f"{SELECT_SUMMARIES} FROM {table} s {JOINS} WHERE {' AND '.join(conditions)} ORDER BY {key} DESC LIMIT $limit",
        **caller.as_parameters(),
        **filters,
        **scope_parameters,
        patterns=patterns,
        sender_ids=sender_ids,
        below=page.below,
        limit=page.limit,
    )
    return [submission_of(row, summary_of(row)) for row in rows]


def conditions_without_scope(caller: Caller, request: ListSubmissionsRequest) -> list[str]:
    """Returns what narrows a search that names no scope: to a problem in the library, or else to the caller."""
    if not request.problem:
        return ["s.user_id = $caller_id"]
    conditions = [scopes.IN_LIBRARY]
    if caller.role == ROLE_STUDENT:  # READABLE says as much, but in a way that no index serves
        conditions.append("s.user_id = $caller_id")
        if caller.external:
            conditions.append("s.external_user = $external_user")
    return conditions


async def summaries(sql: Sql, caller: Caller, ids: Sequence[int]) -> list[Submission]:
    """Returns those of these submissions that the caller may read, without their sources and tests."""
    if not ids:
        return []
    query = f"{SELECT_SUMMARIES} FROM {SUBMISSIONS} s {JOINS} WHERE s.id = ANY($ids) AND {READABLE} ORDER BY s.id"
    rows = await sql.fetch(query, **caller.as_parameters(), ids=ids)
    return [submission_of(row, summary_of(row)) for row in rows]


async def results(sql: Sql, caller: Caller, ids: Sequence[int]) -> list[Submission]:
    """Returns the summaries of those that have a verdict, which is what WatchResults and webhooks tell the caller."""
    return [each for each in await summaries(sql, caller, ids) if each.judging.verdict]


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
    submission = Submission(
        id=row["id"],
        problem=row["slug"],
        kind=row["kind"],
        user=row["name"],
        user_display_name="" if row["external_user"] else row["display_name"] or "",
        external_user=row["external_user"],
        run=row["run"],
        draft=row["draft"],
        language=row["language"],
        source=File(filename=row["filename"], size=row["size"], content=row.get("source") or b""),
        create_time=row["created_at"],
        ignored=row["ignored"],
        judging=judging,
    )
    scopes.show(submission, row)
    return submission


async def version_with_id(sql: Sql, version_id: int) -> Version:
    """Returns an empty version if this one is a draft that has been discarded."""
    content = await sql.fetchval("SELECT content FROM versions WHERE id = $version_id", version_id=version_id)
    return Version.FromString(content or b"")


async def solution_with_id(sql: Sql, submission_id: int) -> Solution:
    """Returns the solution of a submission or a run, whoever asks."""
    query = f"SELECT {SOLUTION_COLUMNS} FROM {SUBMISSIONS_AND_RUNS} s WHERE id = $submission_id"
    if row := await sql.fetchrow(query, submission_id=submission_id):
        return solution_of(row)
    raise not_found(submission_id)
