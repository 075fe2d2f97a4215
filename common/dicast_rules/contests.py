"""A contest's times."""

from datetime import UTC, datetime, timedelta

from dicast.v1.contest_pb2 import Contest

PENALTY_MINUTES = 20
ONLY_IF_REVERSIBLE = "only_if_reversible"
"""The field of a refusal that names what a change would do that cannot be undone."""


def start_of(contest: Contest) -> datetime:
    return contest.start_time.ToDatetime(UTC)


def end_of(contest: Contest, extra_minutes: int = 0) -> datetime:
    return start_of(contest) + timedelta(minutes=contest.minutes + extra_minutes)


def last_end(contest: Contest) -> datetime:
    return end_of(contest, contest.longest_extra_minutes)
