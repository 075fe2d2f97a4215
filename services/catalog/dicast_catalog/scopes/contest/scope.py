"""What a contest answers as a scope."""

from dataclasses import dataclass

import asyncpg

from dicast.errors import Conflict, Invalid, NotFound
from dicast.v1.contest_pb2 import CONTEST_RULE_IOI, Contest, ContestProblem
from dicast.v1.judging_pb2 import VERDICT_JUDGE_ERROR
from dicast.v1.problem_pb2 import FEEDBACK_FULL, FEEDBACK_VERDICTS, Problem
from dicast.v1.submission_pb2 import ListSubmissionsRequest, Submission
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform import record
from dicast_catalog.platform.database import Sql
from dicast_catalog.scopes.contest import rules, store
from dicast_catalog.scopes.contest.access import as_jury, as_viewer, contest_named_by, team_named
from dicast_catalog.scopes.contest.rules import ContestAccess
from dicast_catalog.scopes.contract import HeldProblem, Permissions, Scope, ScopeKind, ScopeTicket, Selection
from dicast_rules.contests import start_of
from dicast_rules.languages import check_allowed
from dicast_rules.problem_names import NameInContest
from dicast_server import queue

ON_JURY = store.on_jury("s.contest_id")
OWN_TEAMS = f"""(
    s.team_id = (SELECT team_id FROM participants WHERE (contest_id, user_id) = (s.contest_id, $caller_id))
    AND NOT {store.closed("s.problem_id", "s.contest_id")})"""
HOLDERS = """SELECT slug FROM contest_problems JOIN contests ON contests.id = contest_id
    WHERE problem_id = p.id AND NOT reopened"""
SHOWN_COLUMNS = """(SELECT slug FROM contests WHERE id = s.contest_id) AS contest,
    (SELECT label FROM contest_problems WHERE (contest_id, problem_id) = (s.contest_id, s.problem_id)),
    (SELECT handle FROM teams WHERE id = s.team_id) AS team_id,
    (SELECT name FROM teams WHERE id = s.team_id) AS team_name,
    (SELECT content FROM contests WHERE id = s.contest_id AND s.run = 0 AND j.score > 0 AND j.score < j.max_score)
        AS contest_if_partial"""


@dataclass
class ContestScope(Scope):
    access: ContestAccess
    entry: ContestProblem

    storage_share = "contest submissions"

    @property
    def all_or_nothing(self) -> bool:
        return rules.stops_at_failure(self.access)

    def check_language(self, language: str) -> None:
        check_allowed(self.access.contest.languages, language, "contest")

    def check_open(self) -> None:
        rules.check_takes_submission(self.access, self.entry)

    def label(self, new: Submission) -> None:
        new.contest = self.access.contest.slug
        new.label = self.entry.label
        new.problem = self.entry.problem
        if self.access.team:
            new.team_id = self.access.team.id
            new.team_name = self.access.team.name

    def lane_of(self, submission: Submission) -> str:
        return queue.CONTEST if submission.team_id else ""  # the jury's trials have no team

    def ticket(self) -> ScopeTicket:
        access = self.access
        parameters = {"contest_id": access.id, "team_id": access.team_id, "contest_revision": access.revision}
        return ScopeTicket(parameters, checked_at=access.now, lock=("contest", access.id))

    async def read_again(self, sql: Sql, caller: Caller) -> HeldProblem:
        """Finds the problem by its slug, since its label may have changed. The request keeps its time of arrival."""
        access = await as_viewer(sql, caller, self.access.contest.slug)
        found = await problem_in(sql, caller, access, self.entry.problem)
        access.now = max(self.access.now, start_of(access.contest))
        return found

    async def lock_version(self, sql: Sql, caller: Caller) -> None:
        slug = self.access.contest.slug
        await store.lock(sql, slug)
        present = await as_jury(sql, caller, slug)
        if present.revision != self.access.revision:
            raise Conflict("The contest changed in the meantime. Retry the submission again.")

    async def note(self, sql: Sql, caller: Caller, text: str, problem_id: int) -> None:
        await record.note(sql, caller, text, contest_id=self.access.id)


async def find_problem(sql: Sql, caller: Caller, full_name: str) -> HeldProblem | None:
    name = NameInContest.parse(full_name)
    if not name:
        return None
    access = await as_viewer(sql, caller, name.contest)
    return await problem_in(sql, caller, access, name.problem)


async def problem_in(sql: Sql, caller: Caller, access: ContestAccess, name: str) -> HeldProblem:
    """Returns the contest's problem with this label or slug, if the caller may open it now."""
    entry = rules.problem_named(access, name)
    row = await store.problem_in(sql, caller, access.id, entry.problem)
    if row["closed"]:
        raise NotFound(f"Problem {entry.label} is closed for now.", "problem")
    problem = Problem(
        slug=str(NameInContest(access.contest.slug, entry.label)),
        kind=row["kind"],
        owner=access.contest.owner,
        feedback=FEEDBACK_FULL if access.contest.full_feedback else FEEDBACK_VERDICTS,
        published_version=entry.version,
        title=entry.title,
        time_limit_ms=entry.time_limit_ms,
        memory_limit_mb=entry.memory_limit_mb,
    )
    return HeldProblem(row["id"], problem, ContestScope(access, entry))


async def select(sql: Sql, caller: Caller, request: ListSubmissionsRequest) -> Selection | None:
    access = await contest_named_by(sql, caller, request)
    if not access:
        if request.team:
            raise Invalid("A team is in a contest. Name that too.", "team")
        return None
    team_id = access.team_id
    if request.team:
        team_id, _ = await team_named(sql, access, request.team, "team")
    if team_id:
        return Selection("s.team_id = $team_id", {"team_id": team_id}, is_narrow=True)
    return Selection("s.contest_id = $contest_id", {"contest_id": access.id}, is_narrow=False)


def show(submission: Submission, row: asyncpg.Record) -> None:
    if not row["contest"]:
        return
    submission.contest = row["contest"]
    submission.label = row["label"] or ""
    submission.team_id = row["team_id"] or ""
    submission.team_name = row["team_name"] or ""
    if row["contest_if_partial"] and submission.judging.verdict != VERDICT_JUDGE_ERROR:
        submission.judging.partial_score = Contest.FromString(row["contest_if_partial"]).rule == CONTEST_RULE_IOI


CONTEST = ScopeKind(
    find_problem=find_problem,
    keeps_secret=store.closed,
    holders=HOLDERS,
    key_column="contest_id",
    stored_columns=("contest_id", "team_id"),
    admits="admits_submission($contest_id, $team_id, $contest_revision)",
    admits_parameters=("contest_revision",),
    storage_share=ContestScope.storage_share,
    permissions=Permissions(
        readable=f"{ON_JURY} OR {OWN_TEAMS}",
        sees_everything=ON_JURY,
        verdicts_only="NOT (SELECT full_feedback FROM contests WHERE id = s.contest_id)",
    ),
    shown_columns=SHOWN_COLUMNS,
    show=show,
    select=select,
)
