"""What the pages, the commands and other systems are told about the jury's changes."""

from collections.abc import Sequence

from dicast.v1.clarification_pb2 import Clarification, Withdrawal
from dicast.v1.judging_pb2 import Judging
from dicast.v1.team_pb2 import Enrolment
from dicast.words import counted, verdict_in_words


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
