"""What a contest may be, when it may change, and what each person sees of it."""

import itertools
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from dicast.errors import Conflict, Forbidden, Invalid, NotFound, NotReady, Reason, quoted
from dicast.internal.v1.job_pb2 import JobResult
from dicast.v1 import contest_pb2 as api
from dicast.v1.contest_pb2 import Contest, ContestProblem
from dicast.v1.team_pb2 import Team
from dicast.v1.user_pb2 import ROLE_ADMIN
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.requests import checked_line
from dicast_rules.contests import end_of, last_end, start_of
from dicast_rules.manifests import manifest_of
from dicast_rules.scoring import tally
from dicast_rules.wording.times import time_in_words

SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,35}")
LABEL = re.compile(r"[A-Z][A-Z0-9]{0,7}")
MAX_MINUTES = 366 * 24 * 60
MAX_PROBLEMS = 100
MAX_JURY = 100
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
AFTERWARDS = ("reopened", "final")


@dataclass
class ContestAccess:
    """A whole contest, and the caller's part in it: juror, member of a team, or onlooker."""

    id: int
    contest: Contest
    now: datetime
    on_jury: bool
    team_id: int | None
    team: Team | None
    revision: int
    """It grows with every change to the contest or to the caller's team."""

    @property
    def is_member(self) -> bool:
        return self.on_jury or self.team is not None

    @property
    def end(self) -> datetime:
        return end_of(self.contest, self.team.extra_minutes if self.team else 0)

    @property
    def has_started(self) -> bool:
        return self.now >= start_of(self.contest)


def freeze_of(contest: Contest) -> datetime | None:
    """From when results are hidden, unless they never are or no longer are."""
    hides = contest.freeze_minutes and not contest.HasField("thaw_time")
    return end_of(contest, -contest.freeze_minutes) if hides else None


def is_frozen(access: ContestAccess) -> bool:
    freeze = freeze_of(access.contest)
    return freeze is not None and access.now >= freeze


def seconds_to_next_change(access: ContestAccess) -> float:
    moments = (start_of(access.contest), freeze_of(access.contest), access.end, last_end(access.contest))
    return min(((each - access.now).total_seconds() for each in moments if each and each > access.now), default=1e9)


def shown(access: ContestAccess) -> Contest:
    contest = Contest(frozen=is_frozen(access), on_jury=access.on_jury, team=access.team)
    contest.now.FromDatetime(access.now)
    contest.end_time.FromDatetime(access.end)
    contest.MergeFrom(access.contest)
    contest.state = api.CONTEST_STATE_RUNNING if access.now < access.end else api.CONTEST_STATE_OVER
    if not access.has_started:
        contest.state = api.CONTEST_STATE_UPCOMING
    if access.on_jury:
        contest.revision = access.revision
    else:
        contest.ClearField("jury")
        if not access.has_started:
            contest.ClearField("problems")
    if not access.is_member:
        for each in contest.problems:
            each.CopyFrom(ContestProblem(label=each.label, withdrawn=each.withdrawn))
    return contest


def check_jury(access: ContestAccess) -> None:
    if not access.on_jury:
        raise Forbidden(f"Only the jury of {quoted(access.contest.slug)} can do this.")


def check_member(access: ContestAccess) -> None:
    if not access.is_member:
        raise Forbidden(f"You are not in {quoted(access.contest.slug)}. Ask its organiser, {access.contest.owner}.")


def check_owner(access: ContestAccess, caller: Caller) -> None:
    if caller.role != ROLE_ADMIN and caller.name != access.contest.owner:
        raise Forbidden(f"Only an admin or the contest's owner, {access.contest.owner}, can choose its jury.")


def check_revision(access: ContestAccess, request: api.UpdateContestRequest | api.PutContestProblemRequest) -> None:
    if request.HasField("revision") and request.revision != access.revision:
        raise Conflict("The contest changed in the meantime, so nothing was saved. Look at it again.", "revision")


def check_not_final(contest: Contest) -> None:
    if contest.final:
        message = "The results are final. Allow changes in the contest's settings first."
        raise NotReady(message, reason=Reason.RESULTS_FINAL, metadata={"contest": contest.slug})


def check_over(access: ContestAccess, what: str) -> None:
    if access.now < last_end(access.contest):
        raise NotReady(f"{what} once the contest is over for every team, at {time_in_words(last_end(access.contest))}.")


def check_can_go_on(contest: Contest) -> None:
    if contest.HasField("reveal_time") or contest.reopened or contest.final:
        raise NotReady("The contest's times cannot change once it is revealed, reopened or final.")


def check_takes_submission(access: ContestAccess, problem: ContestProblem) -> None:
    """The jury's are trials, which are taken at any time and count for nobody."""
    if access.on_jury or not access.team:
        return
    if access.team.disqualified:
        raise Forbidden("Your team is disqualified, and cannot submit. Speak to the jury.")
    if access.now >= access.end:
        raise NotReady(f"The contest ended at {time_in_words(access.end)}, so this solution was not stored.")
    if access.contest.final:
        raise NotReady("The contest's results are final, so this solution was not stored.")
    if problem.withdrawn:
        raise NotReady(f"Problem {problem.label} is withdrawn, and takes no submissions.", "problem")


def find_problem(contest: Contest, name: str) -> ContestProblem | None:
    """By its label or its slug, which never look alike."""
    return next((each for each in contest.problems if name in (each.label, each.problem)), None)


def problem_named(access: ContestAccess, name: str) -> ContestProblem:
    check_member(access)
    if not access.on_jury and not access.has_started:
        raise NotReady(
            f"The contest starts at {time_in_words(start_of(access.contest))}. Its problems open then.", "problem"
        )
    if found := find_problem(access.contest, name) or find_problem(access.contest, name.upper()):
        return found
    labels = ", ".join(each.label for each in access.contest.problems) or "none"
    raise NotFound(f"{quoted(access.contest.slug)} has no problem {quoted(name)}. It has: {labels}.", "problem")


def stops_at_failure(access: ContestAccess | None) -> bool:
    return access is not None and access.contest.rule == api.CONTEST_RULE_ICPC


def new_contest(values: Contest, caller: Caller, now: datetime) -> Contest:
    if not SLUG.fullmatch(values.slug):
        rule = "use up to 36 lower-case letters, digits, - and _, starting with a letter or digit"
        raise Invalid(f"{quoted(values.slug)} cannot be a contest's slug: {rule}.", "slug")
    contest = Contest(slug=values.slug, owner=caller.name, jury=[caller.name])
    if not values.HasField("start_time"):
        values.start_time.FromDatetime(now.replace(microsecond=0))
    take(contest, values, SETTINGS)
    if contest.start_time.seconds + 60 * contest.minutes <= now.timestamp():
        raise Invalid("With that start, the contest would be over already. Check the date.", "start_time")
    return contest


def take(contest: Contest, values: Contest, fields: Sequence[str]) -> None:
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
    """Gives the fields that changed."""
    contest = access.contest
    before = Contest.FromString(access.contest.SerializeToString())
    changed = [field for field in fields if getattr(values, field) != getattr(before, field)]
    if {"start_time", "minutes", "freeze_minutes"}.intersection(changed):
        check_can_go_on(contest)
    if "rule" in changed:
        check_not_final(contest)
    if last_submitted and (fixed := [field for field in ("start_time", "rule") if field in changed]):
        raise NotReady("A team has submitted, so the start and the rule cannot change.", fixed[0])
    # Or the freeze would move with the end, and show what has happened since.
    if is_frozen(access) and "minutes" in changed and not {"freeze_minutes", "start_time"}.intersection(changed):
        if (freeze := contest.freeze_minutes + values.minutes - contest.minutes) <= 0:
            raise NotReady("The scoreboard is frozen, so the end must be after the freeze began.", "minutes")
        values.freeze_minutes = freeze
        changed.append("freeze_minutes")
    take(contest, values, changed)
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


def add_problem(contest: Contest, slug: str) -> ContestProblem:
    if len(contest.problems) >= MAX_PROBLEMS:
        raise NotReady(f"A contest can have {MAX_PROBLEMS} problems.")
    taken = {each.label for each in contest.problems}
    labels = ("".join(each) for size in (1, 2) for each in itertools.product(string.ascii_uppercase, repeat=size))
    return contest.problems.add(problem=slug, label=next(each for each in labels if each not in taken))


def pin(problem: ContestProblem, version: Version) -> None:
    if version.draft:
        message = f"A contest takes only published versions. Publish {quoted(problem.problem)} first."
        raise NotReady(message, "version", reason=Reason.NOT_PUBLISHED, metadata={"problem": problem.problem})
    problem.version = version.number
    problem.title = version.title
    problem.test_count = len(version.tests)
    problem.time_limit_ms = version.time_limit_ms
    problem.memory_limit_mb = version.memory_limit_mb
    problem.max_score = tally(manifest_of(version), range(1, len(version.tests) + 1), JobResult()).max_score


def check_common_language(contest: Contest, problem: ContestProblem, version: Version, field: str = "") -> None:
    """Refuses a problem whose version allows none of the contest's languages. An empty list allows all."""
    if problem.withdrawn or not contest.languages or not version.languages:
        return
    if set(contest.languages).isdisjoint(version.languages):
        cause = (
            f"version {version.number} of {problem.problem} allows only {', '.join(version.languages)}, "
            f"and the contest only {', '.join(contest.languages)}"
        )
        advice = "Allow one of the problem's languages in the contest, or use a version that allows more."
        raise NotReady(f"Nobody could submit to problem {problem.label}: {cause}. {advice}", field)


def relabel(contest: Contest, problem: ContestProblem, label: str) -> None:
    if not LABEL.fullmatch(label := label.strip().upper()):
        raise Invalid("A label is up to 8 capital letters and digits, starting with a letter.", "label")
    if any(each.label == label and each.problem != problem.problem for each in contest.problems):
        raise Invalid(f"Another problem has the label {label}. Give that one another first.", "label")
    problem.label = label


def label_order(problem: ContestProblem) -> tuple[int, str, int, str]:
    """A, A1, A2, A10, B, AA."""
    letters = problem.label.rstrip(string.digits)
    return len(letters), letters, len(problem.label), problem.label
