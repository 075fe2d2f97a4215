"""How a clarification changes, and what each team sees of it."""

import copy
from datetime import datetime

from dicast.errors import Conflict, Invalid, NotReady, quoted
from dicast.v1.clarification_pb2 import AnswerClarificationRequest, Clarification, WithdrawClarificationRequest
from dicast_rules.text_fields import checked_line

LONGEST_TEXT = 4000
LONGEST_REASON = 500
WITHDRAWALS_KEPT = 10


def checked_text(text: str, field: str) -> str:
    text = text.replace("\r\n", "\n").strip()
    if not 1 <= len(text) <= LONGEST_TEXT:
        message = f"A clarification has from 1 to {LONGEST_TEXT:,} characters, and this one has {len(text):,}."
        raise Invalid(message, field)
    return text


def answer(clarification: Clarification, request: AnswerClarificationRequest, juror: str, now: datetime) -> bool:
    """Gives the clarification its new answer, and returns whether that changed it."""
    text = checked_text(request.answer, "answer")
    to_all = request.to_all or not clarification.question
    if text == clarification.answer and to_all == clarification.to_all:
        return False
    if request.HasField("revision"):
        check_revision(clarification, request.revision)
    elif clarification.answer and clarification.juror != juror:
        raise conflict_over(clarification)
    if clarification.to_all and not to_all:
        add_withdrawal(clarification, "", now)
    clarification.answer = text
    clarification.to_all = to_all
    return True


def withdraw(clarification: Clarification, request: WithdrawClarificationRequest, now: datetime) -> bool:
    """Takes the clarification's answer away, and returns whether it had one."""
    reason = checked_line(request.reason.strip(), "reason", LONGEST_REASON)
    if not clarification.answer:
        if not clarification.withdrawals:
            raise NotReady("This question has no answer yet, so there is nothing to withdraw.")
        return False
    if request.HasField("revision"):
        check_revision(clarification, request.revision)
    add_withdrawal(clarification, reason, now)
    clarification.answer = ""
    clarification.to_all = False
    return True


def add_withdrawal(clarification: Clarification, reason: str, now: datetime) -> None:
    withdrawal = clarification.withdrawals.add(
        answer=clarification.answer, answer_time=clarification.update_time, to_all=clarification.to_all, reason=reason
    )
    withdrawal.time.FromDatetime(now)
    del clarification.withdrawals[:-WITHDRAWALS_KEPT]


def check_revision(clarification: Clarification, seen: int) -> None:
    if seen != clarification.revision:
        raise conflict_over(clarification)


def conflict_over(clarification: Clarification) -> Conflict:
    juror = clarification.juror or "Another juror"
    if clarification.answer:
        return Conflict(f"Nothing was changed, because {juror} has written {quoted(clarification.answer)}.", "revision")
    return Conflict("Nothing was changed, because the clarification has changed in the meantime.", "revision")


def waits_for_answer(clarification: Clarification) -> bool:
    return bool(clarification.question) and not clarification.answer


def for_own_team(whole: Clarification) -> Clarification:
    """Returns what the team that asked sees."""
    shown = copy.deepcopy(whole)
    shown.ClearField("revision")
    shown.ClearField("juror")
    for withdrawal in shown.withdrawals:
        withdrawal.ClearField("answer")
    return shown


def for_other_teams(whole: Clarification) -> Clarification | None:
    """Returns what every team sees, if anything. Nothing in it tells of a private answer, not even its time."""
    withdrawals = [each for each in for_own_team(whole).withdrawals if each.to_all]
    shown = Clarification(
        id=whole.id, problem=whole.problem, to_all=True, create_time=whole.create_time, withdrawals=withdrawals
    )
    if whole.to_all:
        shown.question = whole.question
        shown.answer = whole.answer
        shown.update_time.CopyFrom(whole.update_time)
    elif withdrawals:
        shown.update_time.CopyFrom(withdrawals[-1].time)
    else:
        return None
    return shown


def without_problem(clarification: Clarification) -> Clarification:
    shown = copy.deepcopy(clarification)
    shown.problem = ""
    return shown
