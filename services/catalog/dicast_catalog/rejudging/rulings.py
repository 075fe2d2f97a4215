"""The jury's rulings on one submission: overriding its result, and ignoring it."""

import contextlib
from collections.abc import AsyncIterator

from dicast.errors import Invalid
from dicast.v1 import rejudge_pb2 as api
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests import locking
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.record import note
from dicast_catalog.rejudging import rules, ruling_store
from dicast_catalog.scopes.contest import rules as contest_rules
from dicast_catalog.scopes.contest.rules import ContestAccess
from dicast_catalog.submissions import store as submissions
from dicast_rules.text_fields import checked_line
from dicast_rules.wording.words import counted, verdict_in_words

LONGEST_REASON = 500


async def override(database: Database, caller: Caller, request: api.OverrideSubmissionRequest) -> None:
    """Gives the submission the jury's verdict or, if the request has none, the judge's own again."""
    action = override_in_words(request)
    reason = checked_line(request.reason, "reason", LONGEST_REASON)
    async with contest_locked(database, caller, request.submission) as (sql, access):
        judging_id, own = await ruling_store.lock_judges_own(sql, request.submission)
        judgings = await ruling_store.judgings_of(sql, request.submission)
        current = judgings[0]
        ruled = rules.overridden(own, request, access.contest.rule) if request.verdict else own
        if rules.is_in_force(current, ruled, reason):
            return
        rules.check_has_seen(current, request, caller.name)
        if request.verdict:
            judging_id = await ruling_store.add_override(sql, caller, judging_id, ruled, reason)
        await ruling_store.set_current_judging(sql, request.submission, judging_id)
        await note(sql, caller, f"{action} submission {request.submission}. {reason}".strip(), contest_id=access.id)


def override_in_words(request: api.OverrideSubmissionRequest) -> str:
    """Returns the start of the sentence for the record, up to the submission's name."""
    if not request.verdict:
        return "Took back the override of"
    given = verdict_in_words(rules.checked_verdict(request.verdict))
    if request.HasField("score"):
        given += f" and {counted(request.score, 'point')}"
    return f"Gave {given} to"


async def ignore(database: Database, caller: Caller, request: api.IgnoreSubmissionRequest) -> None:
    ignored = not request.undo
    action = "Ignored" if ignored else "Stopped ignoring"
    reason = checked_line(request.reason, "reason", LONGEST_REASON)
    async with contest_locked(database, caller, request.submission) as (sql, access):
        if await ruling_store.is_ignored(sql, request.submission) == ignored:
            return
        await ruling_store.set_ignored(sql, request.submission, ignored)
        await note(sql, caller, f"{action} submission {request.submission}. {reason}".strip(), contest_id=access.id)


@contextlib.asynccontextmanager
async def contest_locked(
    database: Database, caller: Caller, submission_id: int
) -> AsyncIterator[tuple[Sql, ContestAccess]]:
    """Opens a juror's transaction that locks the submission's contest."""
    stored = await submissions.readable(database, caller, submission_id)
    submission = stored.whole
    if not submission.contest or submission.run:
        raise Invalid("Only a submission in a contest can be overridden or ignored.", "submission")
    async with locking.locked(database, caller, submission.contest) as (sql, access):
        contest_rules.check_not_final(access.contest)
        yield sql, access
