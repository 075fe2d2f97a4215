"""What a contest's settings may be, and when they may change."""

import re
from collections.abc import Sequence
from datetime import datetime

from dicast.errors import Invalid, NotReady, quoted
from dicast.v1 import contest_pb2 as api
from dicast.v1.contest_pb2 import Contest
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.scopes.contest.rules import (
    ContestAccess,
    check_not_final,
    check_over,
    check_times_can_change,
    is_frozen,
)
from dicast_rules.contests import end_of
from dicast_rules.text_fields import checked_line

SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,35}")
MAX_MINUTES = 366 * 24 * 60
SETTINGS = (
    "title",
    "rule",
    "start_time",
    "minutes",
    "freeze_minutes",
    "languages",
    "public_scoreboard",
    "full_feedback",
)
SET_AFTER_THE_END = ("reopened", "final")


def new_contest(values: Contest, caller: Caller, now: datetime) -> Contest:
    if not SLUG.fullmatch(values.slug):
        rule = "use up to 36 lower-case letters, digits, - and _, starting with a letter or digit"
        raise Invalid(f"{quoted(values.slug)} cannot be a contest's slug: {rule}.", "slug")
    contest = Contest(slug=values.slug, owner=caller.name, jury=[caller.name])
    if not values.HasField("start_time"):
        values.start_time.FromDatetime(now.replace(microsecond=0))
    copy_checked(contest, values, SETTINGS)
    if contest.start_time.seconds + 60 * contest.minutes <= now.timestamp():
        raise Invalid("With that start, the contest would be over already. Check the date.", "start_time")
    return contest


def copy_checked(contest: Contest, values: Contest, fields: Sequence[str]) -> None:
    """Copies these fields from `values` to the contest, and refuses the result if it is not valid."""
    for field in fields:
        contest.ClearField(field)  # type: ignore[arg-type]
    contest.MergeFrom(Contest(**{field: getattr(values, field) for field in fields}))
    contest.title = checked_line(contest.title.strip(), "title", 200) or contest.slug
    contest.languages[:] = sorted({checked_line(each.strip().lower(), "languages", 32) for each in contest.languages})
    if not contest.rule or contest.rule not in api.ContestRule.values():
        raise Invalid("A contest's rule is icpc or ioi.", "rule")
    if not 0 < contest.start_time.seconds < 2**33 or contest.start_time.nanos not in range(10**9):
        raise Invalid("The start is not a time in this century or the next.", "start_time")
    if not 1 <= contest.minutes <= MAX_MINUTES:
        raise Invalid(f"A contest lasts from 1 to {MAX_MINUTES:,} minutes.", "minutes")
    if not 0 <= contest.freeze_minutes <= contest.minutes:
        raise Invalid("The freeze lasts from 0 minutes to the length of the contest.", "freeze_minutes")


def update(access: ContestAccess, values: Contest, fields: Sequence[str], last_submitted: datetime | None) -> list[str]:
    """Gives the contest these fields of `values`, and returns the fields that changed."""
    contest = access.contest
    changed = [field for field in fields if getattr(values, field) != getattr(contest, field)]
    if {"start_time", "minutes", "freeze_minutes"}.intersection(changed):
        check_times_can_change(contest)
    if "rule" in changed:
        check_not_final(contest)
    for field in ("start_time", "rule"):
        if last_submitted and field in changed:
            raise NotReady("A team has submitted, so the start and the rule cannot change.", field)
    # A freeze that has begun keeps its start. If it moved with the end, it would show what has happened since.
    if is_frozen(access) and "minutes" in changed and not {"freeze_minutes", "start_time"}.intersection(changed):
        freeze_minutes = contest.freeze_minutes + values.minutes - contest.minutes
        if freeze_minutes <= 0:
            raise NotReady("The scoreboard is frozen, so the end must be after the freeze began.", "minutes")
        values.freeze_minutes = freeze_minutes
        changed.append("freeze_minutes")
    copy_checked(contest, values, changed)
    if last_submitted and "minutes" in changed and end_of(contest) <= last_submitted:
        raise NotReady("A team has submitted after that, so the contest cannot end so early.", "minutes")
    if contest.reopened and "reopened" in changed:
        check_over(access, "The problems can be reopened")
    if "final" in changed:
        contest.ClearField("final_time")
        if contest.final:
            check_over(access, "The results can be made final")
            contest.final_time.FromDatetime(access.now)
    return changed
