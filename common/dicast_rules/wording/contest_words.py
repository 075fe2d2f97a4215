"""What the pages, the commands and other systems are told about the jury's changes."""

from collections.abc import Sequence

from dicast.v1.clarification_pb2 import Clarification, Withdrawal
from dicast.v1.contest_pb2 import Contest
from dicast.v1.judging_pb2 import Judging
from dicast.v1.team_pb2 import Enrolment, Team
from dicast_rules.contests import start_of
from dicast_rules.wording.times import time_in_words
from dicast_rules.wording.words import counted, length_in_words, rule_in_words, verdict_in_words


def changed_settings_in_words(before: Contest, after: Contest) -> list[str]:
    """Returns a sentence for each setting that differs."""
    freeze = f"for the last {length_in_words(after.freeze_minutes)}" if after.freeze_minutes else "at no time"
    readers = "anyone, without signing in" if after.public_scoreboard else "teams and the jury"
    feedback = "the start of each file" if after.full_feedback else "only verdicts"
    sentences = {
        "title": f"The title is now {after.title}.",
        "rule": f"The rule is now {rule_in_words(after)}.",
        "start_time": f"The start is now {time_in_words(start_of(after))}.",
        "minutes": f"The length is now {length_in_words(after.minutes)}.",
        "freeze_minutes": f"The scoreboard is frozen {freeze}.",
        "languages": f"The languages are now {', '.join(after.languages) or 'all'}.",
        "public_scoreboard": f"The scoreboard is now for {readers}.",
        "full_feedback": f"Of hidden tests, teams now see {feedback}.",
        "reopened": "The problems are back in the library." if after.reopened else "The problems are closed again.",
        "final": "The results are final." if after.final else "The results can change again.",
    }
    return [words for field, words in sentences.items() if getattr(before, field) != getattr(after, field)]


def changed_team_in_words(before: Team, after: Team) -> list[str]:
    """Returns a sentence for each field that differs."""
    extra = f"{length_in_words(after.extra_minutes)} of" if after.extra_minutes else "no"
    sentences = {
        "name": f"{before.name} is now called {after.name}.",
        "organization": f"The organization of {after.name} is now {after.organization or 'empty'}.",
        "extra_minutes": f"{after.name} now has {extra} extra time.",
        "hidden": f"{after.name} is {'now' if after.hidden else 'no longer'} hidden.",
        "disqualified": f"{after.name} is {'now' if after.disqualified else 'no longer'} disqualified.",
    }
    return [words for field, words in sentences.items() if getattr(before, field) != getattr(after, field)]


def enrolment_in_words(enrolment: Enrolment) -> list[str]:
    """Returns sentences that say who was added, who was there before, and which teams changed."""
    sentences = [f"Added {counted(enrolment.added, 'participant')}." if enrolment.added else "Nobody was added."]
    if enrolment.added_teams:
        names = first_of(enrolment.added_team_names, enrolment.added_teams, ", ")
        sentences.append(f"{counted(enrolment.added_teams, 'new team')}: {names}.")
    if enrolment.already_in:
        verb = "was" if enrolment.already_in == 1 else "were"
        sentences.append(f"{counted(enrolment.already_in, 'participant')} {verb} in the contest already.")
    if enrolment.corrected_teams:
        sentences.append(corrections_in_words(enrolment))
    return sentences


def corrections_in_words(enrolment: Enrolment) -> str:
    changes = [f"{each.team_name}, from {each.before or 'none'} to {each.after}" for each in enrolment.corrections]
    listed = first_of(changes, enrolment.corrected_teams, "; ")
    return f"Changed the organization of {counted(enrolment.corrected_teams, 'team')}: {listed}."


def first_of(names: Sequence[str], total: int, separator: str) -> str:
    listed = separator.join(names)
    return f"{listed} and {total - len(names):,} more" if total > len(names) else listed


def withdrawal_in_words(withdrawal: Withdrawal, sent: str = "earlier") -> str:
    """`sent` says when the withdrawn text was sent, as in "at 10:32"."""
    audience = "every team" if withdrawal.to_all else "your team"
    return f"The jury has withdrawn what it told {audience} {sent}. Do not rely on it. {withdrawal.reason}".strip()


def news_in_words(clarification: Clarification) -> str:
    """Returns the jury's last word on it for a team, or nothing if there has been none."""
    if clarification.answer or not clarification.withdrawals:
        return clarification.answer
    return withdrawal_in_words(clarification.withdrawals[-1])


def ruling_in_words(judging: Judging) -> str:
    """Takes a judging from ListJudgings."""
    who = (judging.juror or "The jury") if judging.overridden else "The judge"
    words = f"{who} has given it {verdict_in_words(judging.verdict)} and {counted(judging.score, 'point')}."
    return f'{words} The reason: "{judging.reason}"' if judging.reason else words
