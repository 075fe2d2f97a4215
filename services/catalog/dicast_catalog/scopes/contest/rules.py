"""What each person sees of a contest, and may do in it at each moment."""

from dataclasses import dataclass
from datetime import datetime

from dicast.errors import Conflict, Forbidden, NotFound, NotReady, Reason, quoted
from dicast.v1 import contest_pb2 as api
from dicast.v1.contest_pb2 import Contest, ContestProblem
from dicast.v1.team_pb2 import Team
from dicast.v1.user_pb2 import ROLE_ADMIN
from dicast_catalog.accounts.rules import Caller
from dicast_rules.contests import end_of, last_end, start_of
from dicast_rules.wording.times import time_in_words

MAX_JURY = 100
NEVER_SECONDS = 1e9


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
    """Returns the time from which results are hidden, or None if they never are or no longer are."""
    if not contest.freeze_minutes or contest.HasField("thaw_time"):
        return None
    return end_of(contest, -contest.freeze_minutes)


def is_frozen(access: ContestAccess) -> bool:
    freeze = freeze_of(access.contest)
    return freeze is not None and access.now >= freeze


def seconds_to_next_change(access: ContestAccess) -> float:
    moments = (start_of(access.contest), freeze_of(access.contest), access.end, last_end(access.contest))
    upcoming = [each for each in moments if each and each > access.now]
    if not upcoming:
        return NEVER_SECONDS
    return (min(upcoming) - access.now).total_seconds()


def state_of(access: ContestAccess) -> api.ContestState.ValueType:
    if not access.has_started:
        return api.CONTEST_STATE_UPCOMING
    return api.CONTEST_STATE_RUNNING if access.now < access.end else api.CONTEST_STATE_OVER


def shown(access: ContestAccess) -> Contest:
    """Returns the contest as the caller may see it."""
    contest = Contest(frozen=is_frozen(access), on_jury=access.on_jury, team=access.team)
    contest.now.FromDatetime(access.now)
    contest.end_time.FromDatetime(access.end)
    contest.MergeFrom(access.contest)
    contest.state = state_of(access)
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


def check_times_can_change(contest: Contest) -> None:
    if contest.HasField("reveal_time") or contest.reopened or contest.final:
        raise NotReady("The contest's times cannot change once it is revealed, reopened or final.")


def check_takes_submission(access: ContestAccess, problem: ContestProblem) -> None:
    """Refuses what a team may not submit now. The jury's trials are taken at any time, and count for nobody."""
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
    """Finds a problem by its label or its slug, which never look alike."""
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
