"""What a rejudge may ask for, and what the jury may rule."""

from dicast.errors import Conflict, Invalid, NotReady
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC, ContestRule
from dicast.v1.judging_pb2 import (
    JUDGING_STATE_FINISHED,
    VERDICT_ACCEPTED,
    VERDICT_COMPILE_ERROR,
    VERDICT_JUDGE_ERROR,
    Judging,
    Verdict,
)
from dicast.v1.rejudge_pb2 import OverrideSubmissionRequest, Rejudge
from dicast_rules.text_fields import checked_line
from dicast_rules.wording.contest_words import ruling_in_words

LONGEST_NAME = 200


def checked_rejudge(values: Rejudge) -> Rejudge:
    """Returns a rejudge with only the fields that the caller chooses."""
    if not values.contest and not values.problem:
        raise Invalid("Name the contest, or the problem in the library, to rejudge.", "problem")
    if values.version and not values.problem:
        raise Invalid("A version is of one problem. Name that too.", "problem")
    if values.team and not values.contest:
        raise Invalid("A team is in a contest. Name that too.", "team")
    if values.verdict not in Verdict.values():
        raise Invalid("That is not a verdict.", "verdict")
    return Rejudge(
        contest=checked_line(values.contest, "contest", LONGEST_NAME),
        problem=checked_line(values.problem, "problem", LONGEST_NAME),
        language=checked_line(values.language, "language", LONGEST_NAME).lower(),
        user=checked_line(values.user, "user", LONGEST_NAME),
        team=checked_line(values.team, "team", LONGEST_NAME),
        verdict=values.verdict,
        version=values.version,
        full=values.full,
        newest=values.newest,
    )


def checked_verdict(verdict: Verdict.ValueType) -> Verdict.ValueType:
    if verdict not in Verdict.values() or verdict == VERDICT_JUDGE_ERROR:
        raise Invalid("The jury can give any verdict but Judge error.", "verdict")
    return verdict


def check_has_seen(current: Judging, request: OverrideSubmissionRequest, juror: str) -> None:
    """Refuses an override that would replace a result which its juror may not have seen."""
    if request.HasField("revision"):
        if request.revision == current.revision:
            return
    elif not current.overridden or current.juror == juror:
        return
    raise Conflict(f"Nothing was changed. {ruling_in_words(current)}", "revision")


def is_in_force(current: Judging, ruled: Judging, reason: str) -> bool:
    """Returns whether the submission has this result already, from the same side: the jury or the judge."""
    if ruled.overridden and reason not in ("", current.reason):
        return False
    return (current.overridden, current.verdict, current.score) == (ruled.overridden, ruled.verdict, ruled.score)


def overridden(judging: Judging, request: OverrideSubmissionRequest, rule: ContestRule.ValueType) -> Judging:
    """Returns the judging with the jury's verdict and score. Its tests and groups stay as they ran."""
    if judging.state != JUDGING_STATE_FINISHED:
        raise NotReady("This submission is not judged yet. Wait for its verdict, or ignore it.")
    usual = judging.max_score if request.verdict == VERDICT_ACCEPTED else 0
    score = request.score if request.HasField("score") else usual
    if not 0 <= score <= judging.max_score:
        raise Invalid(f"The score is from 0 to {judging.max_score:g}.", "score")
    if score != usual and request.verdict == VERDICT_ACCEPTED and rule == CONTEST_RULE_ICPC:
        cause = f"Under the ICPC rule, Accepted solves the problem and has all its {usual:g} points."
        raise Invalid(f"{cause} Leave the score out, or give another verdict.", "score")
    if score and request.verdict == VERDICT_COMPILE_ERROR:
        raise Invalid("A Compile error is no try, and earns no points. Leave the score out.", "score")
    judging.verdict = request.verdict
    judging.score = score
    judging.overridden = True
    judging.failure = ""
    return judging
