"""dicast's messages as the objects of the CLICS JSON format."""

import hashlib
from datetime import UTC, datetime, timedelta
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from dicast.v1 import judging_pb2 as verdicts
from dicast.v1.clarification_pb2 import Clarification, Withdrawal
from dicast.v1.contest_pb2 import CONTEST_RULE_IOI, Contest, ContestProblem
from dicast.v1.judging_pb2 import Judging
from dicast.v1.language_pb2 import Language
from dicast.v1.scoreboard_pb2 import ScoreboardCell, ScoreboardRow
from dicast.v1.submission_pb2 import Submission
from dicast.v1.team_pb2 import Team
from dicast_rules.contests import PENALTY_MINUTES, end_of, last_end, start_of
from dicast_rules.wording.contest_words import withdrawal_in_words
from dicast_rules.wording.words import verdict_in_words

Object = dict[str, Any]
TYPES = {
    verdicts.VERDICT_ACCEPTED: "AC",
    verdicts.VERDICT_WRONG_ANSWER: "WA",
    verdicts.VERDICT_TIME_LIMIT_EXCEEDED: "TLE",
    verdicts.VERDICT_MEMORY_LIMIT_EXCEEDED: "MLE",
    verdicts.VERDICT_OUTPUT_LIMIT_EXCEEDED: "OLE",
    verdicts.VERDICT_RUNTIME_ERROR: "RTE",
    verdicts.VERDICT_COMPILE_ERROR: "CE",
    verdicts.VERDICT_JUDGE_ERROR: "JE",
}
JUDGEMENT_TYPES: list[Object] = [
    {"id": code, "name": verdict_in_words(verdict), "penalty": code not in ("AC", "CE", "JE"), "solved": code == "AC"}
    for verdict, code in TYPES.items()
]
RANKED: Object = {"id": "ranked", "name": "Ranked teams"}
"""The group of the teams on the scoreboard. In this release of CLICS, that is how a team is kept off it."""
LANGUAGE_IDS = {"python": "python3"}
"""The specification's ids, where dicast's differ."""


def absolute(moment: datetime | Timestamp) -> str:
    moment = moment if isinstance(moment, datetime) else moment.ToDatetime(UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def relative(span: timedelta) -> str:
    sign = "-" if span.days < 0 else ""
    seconds, milliseconds = divmod(abs(span // timedelta(milliseconds=1)), 1000)
    return f"{sign}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}.{milliseconds:03}"


def minutes(count: int) -> str:
    return relative(timedelta(minutes=count))


def times(contest: Contest, moment: Timestamp, prefix: str = "") -> Object:
    since = relative(moment.ToDatetime(UTC) - start_of(contest))
    return {f"{prefix}time": absolute(moment), f"{prefix}contest_time": since}


def by_points(contest: Contest) -> bool:
    return contest.rule == CONTEST_RULE_IOI


def contest_of(contest: Contest) -> Object:
    """Other tools know no extra time, so its length is that of the team with the most."""
    extra = contest.longest_extra_minutes
    found: Object = {
        "id": contest.slug,
        "name": contest.title,
        "start_time": absolute(contest.start_time),
        "duration": minutes(contest.minutes + extra),
        "scoreboard_freeze_duration": minutes(contest.freeze_minutes + extra) if contest.freeze_minutes else None,
        "scoreboard_type": "score" if by_points(contest) else "pass-fail",
    }
    if not by_points(contest):
        found["penalty_time"] = minutes(PENALTY_MINUTES)
    if contest.on_jury:
        found["main_scoreboard_group_id"] = RANKED["id"]
    return found


def state_of(contest: Contest) -> Object:
    now = contest.now.ToDatetime(UTC)

    def if_past(moment: datetime | None) -> str | None:
        return absolute(moment) if moment and moment <= now else None

    frozen = end_of(contest, -contest.freeze_minutes) if contest.freeze_minutes else None
    thawed = contest.thaw_time.ToDatetime(UTC) if contest.HasField("thaw_time") else None
    final = contest.final_time.ToDatetime(UTC) if contest.HasField("final_time") else None
    end_of_updates = None
    if final and not contest.frozen:
        last_update = max(final, thawed or final)
        end_of_updates = absolute(last_update + timedelta(milliseconds=1))
    return {
        "started": if_past(start_of(contest)),
        "frozen": if_past(frozen),
        "ended": if_past(last_end(contest)),
        "thawed": if_past(thawed),
        "finalized": if_past(final),
        "end_of_updates": end_of_updates,
    }


def language_id(name: str) -> str:
    return LANGUAGE_IDS.get(name, name)


def language_of(language: Language) -> Object:
    extensions = [suffix.lstrip(".") for suffix in language.suffixes]
    return {
        "id": language_id(language.id),
        "name": language.name,
        "entry_point_required": False,
        "extensions": extensions,
    }


def problems_of(contest: Contest) -> list[Object]:
    counting = [problem for problem in contest.problems if not problem.withdrawn]
    return [problem_of(contest, problem, ordinal) for ordinal, problem in enumerate(counting)]


def problem_of(contest: Contest, problem: ContestProblem, ordinal: int) -> Object:
    found: Object = {
        "id": problem.label,
        "label": problem.label,
        "name": problem.title or problem.label,
        "ordinal": ordinal,
        "test_data_count": problem.test_count,
        "time_limit": problem.time_limit_ms / 1000,
        "memory_limit": problem.memory_limit_mb,
    }
    if by_points(contest):
        found["max_score"] = problem.max_score
    return found


def organization_of(name: str) -> Object:
    return {"id": hashlib.sha256(name.encode()).hexdigest()[:16], "name": name}


def team_of(team: Team) -> Object:
    organization = organization_of(team.organization)["id"] if team.organization else None
    hidden = team.hidden or team.disqualified
    return {
        "id": team.id,
        "label": team.id,
        "name": team.name,
        "organization_id": organization,
        "group_ids": [] if hidden else [RANKED["id"]],
        "hidden": hidden,  # which earlier releases had, and the ICPC Tools still go by
    }


def submission_of(contest: Contest, submission: Submission) -> Object:
    address = f"contests/{contest.slug}/submissions/{submission.id}/files"
    return {
        "id": str(submission.id),
        "language_id": language_id(submission.language),
        "problem_id": submission.label,
        "team_id": submission.team_id,
        **times(contest, submission.create_time),
        "entry_point": None,
        "files": [{"href": address, "filename": "files.zip", "mime": "application/zip"}],
    }


def judgement_of(contest: Contest, submission: Submission) -> Object:
    """A submission has one, which changes when it is rejudged."""
    judging = submission.judging
    found: Object = {"id": str(submission.id), "submission_id": str(submission.id)}
    found |= times(contest, submission.create_time, "start_")
    if by_points(contest):
        found["score"] = judging.score
    if judging.verdict:
        found["judgement_type_id"] = type_of(contest, judging)
        found |= times(contest, judging.finish_time, "end_")
    return found


def type_of(contest: Contest, judging: Judging) -> str:
    """Other tools count a judgement, and its score, only if its type is one that is `solved`."""
    if by_points(contest):
        return "AC" if judging.score > 0 else TYPES[judging.verdict]
    is_partial = judging.verdict == verdicts.VERDICT_ACCEPTED and judging.score < judging.max_score
    return "WA" if is_partial else TYPES[judging.verdict]


def clarification_of(contest: Contest, found: Clarification) -> Object:
    """Returns what a question and its answer, which are two clarifications here, start from."""
    labels = {each.problem: each.label for each in contest.problems if not each.withdrawn}
    return {
        "from_team_id": None,
        "to_team_ids": None,
        "to_group_ids": None,
        "reply_to_id": None,
        "problem_id": labels.get(found.problem),
    }


def question_id(found: Clarification) -> str:
    return f"q{found.id}"


def answer_id(found: Clarification) -> str:
    return f"a{found.id}"


def question_of(contest: Contest, found: Clarification) -> Object:
    question = {"id": question_id(found), "from_team_id": found.team_id, "text": found.question}
    return clarification_of(contest, found) | question | times(contest, found.create_time)


def withdrawal_id(found: Clarification, withdrawal: Withdrawal) -> str:
    return f"w{found.id}-{withdrawal.time.ToMicroseconds()}"


def withdrawal_of(contest: Contest, found: Clarification, withdrawal: Withdrawal) -> Object:
    """Returns a message to the teams that could read the withdrawn text, since tools do not tell of a deletion."""
    minute = (withdrawal.answer_time.seconds - contest.start_time.seconds) // 60
    notice = {
        "id": withdrawal_id(found, withdrawal),
        "to_team_ids": None if withdrawal.to_all else [found.team_id],
        "text": withdrawal_in_words(withdrawal, f"in minute {minute}" if minute >= 0 else "before the start"),
    }
    return clarification_of(contest, found) | notice | times(contest, withdrawal.time)


def answer_of(contest: Contest, found: Clarification, has_question: bool) -> Object:
    answer = {
        "id": answer_id(found),
        "to_team_ids": None if found.to_all else [found.team_id],
        "reply_to_id": question_id(found) if has_question else None,
        "text": found.answer,
    }
    return clarification_of(contest, found) | answer | times(contest, found.update_time)


def row_of(contest: Contest, row: ScoreboardRow) -> Object:
    has_points = by_points(contest)
    total = row.score
    score: Object
    if has_points:
        score = {"score": total.score}
    else:
        score = {"num_solved": total.num_solved, "total_time": minutes(total.total_time)}
    score["time"] = minutes(total.time) if total.num_solved or total.score else None
    problems = [cell_of(cell, has_points) for cell in row.problems]
    return {"rank": row.rank, "team_id": row.team_id, "score": score, "problems": problems}


def cell_of(cell: ScoreboardCell, has_points: bool) -> Object:
    found: Object = {"problem_id": cell.problem_id, "num_judged": cell.num_judged, "num_pending": cell.num_pending}
    if has_points:
        found["score"] = cell.score
    else:
        found["solved"] = cell.solved
    if cell.score or (cell.solved and not has_points):
        found["time"] = minutes(cell.time)
    return found
