"""What a change to a contest does that cannot be undone, in sentences for the juror who is about to make it.

The sentences have no times or counts that move by themselves, so that the same change gets the same question twice.
"""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple, Protocol

from dicast.errors import NotReady
from dicast.v1.contest_pb2 import Contest, ContestProblem
from dicast_catalog.scopes.contest.rules import find_problem, freeze_of
from dicast_rules.contests import ONLY_IF_REVERSIBLE, end_of, last_end, start_of
from dicast_rules.wording.words import rule_in_words
from dicast_server.server import message_as_sent

ABOUT_NOW = timedelta(minutes=1)


class Circumstances(NamedTuple):
    """What the consequences depend on, besides the contest."""

    now: datetime
    has_submissions: bool
    public_problems: Collection[str]
    """The slugs of its problems that are public, and that no other contest keeps closed."""
    edited_problems: Collection[str]
    """The slugs of its problems that the juror edits."""


class Caution(Protocol):
    """The fields of a request with which a juror guards against consequences."""

    only_if_reversible: bool
    agreed_consequences: str


def refuse_unless_agreed(consequences: Iterable[str], caution: Caution) -> None:
    sentences = message_as_sent(" ".join(consequences))
    if sentences and sentences != caution.agreed_consequences:
        raise NotReady(sentences, ONLY_IF_REVERSIBLE)


def of_creating(contest: Contest, now: datetime) -> Iterator[str]:
    if start_of(contest) < now - ABOUT_NOW:
        yield "That start has passed, so the contest is running at once, and its clock counts from then."
    elif start_of(contest) <= now and contest.problems:
        yield "The contest starts at once."
    else:
        return
    yield "Each team can read its problems as soon as it is added."


def of_change(before: Contest, after: Contest, circumstances: Circumstances) -> Iterator[str]:
    yield from of_times(before, after, circumstances.now)
    yield from of_freeze(before, after, circumstances)
    yield from of_settings(before, after, circumstances)
    yield from of_problems(before, after, circumstances)
    for name in after.jury:
        if name not in before.jury:
            yield f"{name} can then read the secret problems, their hidden tests and every team's submissions."


def of_times(before: Contest, after: Contest, now: datetime) -> Iterator[str]:
    if start_of(after) <= now < start_of(before):
        yield "That start has passed, so the contest starts at once and every team can read its secret problems."
    elif start_of(before) <= now < start_of(after):
        yield "The contest has started, and stops until the new start. Teams may have read its problems already."
        return
    if end_of(after) <= now < end_of(before):
        who = "only teams with extra time" if now < last_end(after) else "no team"
        yield f"That end has passed, so the contest ends at once and {who} can submit."
    elif last_end(after) <= now < last_end(before):
        yield "The extra time ends at once, and no team can submit."
    elif end_of(before) <= now < end_of(after):
        yield "The contest is over, and runs again: teams can submit, and what they submit counts."


def of_freeze(before: Contest, after: Contest, circumstances: Circumstances) -> Iterator[str]:
    if after.HasField("thaw_time") and not before.HasField("thaw_time"):
        yield "Everyone who can see the scoreboard sees every frozen result at once."
        return
    if after.HasField("reveal_time") and not before.HasField("reveal_time"):
        yield "The reveal begins: everyone sees each result as you reveal it, and the contest's times are fixed."
    old_freeze = freeze_of(before)
    new_freeze = freeze_of(after)
    if old_freeze is None or circumstances.now < old_freeze or not circumstances.has_submissions:
        return
    if new_freeze is None or circumstances.now < new_freeze:
        yield "The scoreboard is no longer frozen, so everyone who can see it sees every frozen result at once."
    elif old_freeze < new_freeze:
        yield "The freeze begins later, so everyone who can see the scoreboard sees the frozen results up to then."


def of_settings(before: Contest, after: Contest, circumstances: Circumstances) -> Iterator[str]:
    has_started = start_of(after) <= circumstances.now
    if has_started and after.rule != before.rule:
        yield f"The contest has started, and the first submission fixes the {rule_in_words(after)} rule for good."
    if after.public_scoreboard and not before.public_scoreboard:
        yield "Anyone with the address can see the teams' names, organizations and results, without signing in."
    if has_started and after.full_feedback and not before.full_feedback:
        yield "Teams can read the start of each hidden test and of its answer at once, also in earlier submissions."
    if after.reopened and not before.reopened:
        opened = [each for each in after.problems if each.problem in circumstances.public_problems]
        if opened:
            yield f"Everyone who is signed in can read and solve {names_of(opened)} in the library."


def of_problems(before: Contest, after: Contest, circumstances: Circumstances) -> Iterator[str]:
    has_started = start_of(after) <= circumstances.now
    for problem in after.problems:
        earlier = find_problem(before, problem.problem)
        if has_started and earlier is None:
            yield f"The contest has started, so its teams can read {names_of([problem])} at once."
        elif has_started and earlier and earlier.version != problem.version:
            yield (
                f"The contest has started, so its teams can read version {problem.version} of {names_of([problem])} "
                "at once, and their next submissions are judged on it. Earlier results stay until a rejudge."
            )
    for problem in before.problems:
        if find_problem(after, problem.problem) is None:
            yield from of_removing(after, problem, circumstances)


def of_removing(contest: Contest, problem: ContestProblem, circumstances: Circumstances) -> Iterator[str]:
    name = names_of([problem])
    if start_of(contest) <= circumstances.now < last_end(contest):
        yield f"The contest is running, and teams that are working on {name} can no longer read it or submit to it."
    if problem.problem in circumstances.public_problems and not contest.reopened:
        yield f"Everyone who is signed in can read {name} in the library at once, because it is public."
    if problem.problem not in circumstances.edited_problems:
        yield f"You do not edit {name}, so you cannot add it again."


def names_of(problems: Iterable[ContestProblem]) -> str:
    return ", ".join(f"{each.label} ({each.title})" for each in problems)
