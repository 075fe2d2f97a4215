"""From a contest's events to the notifications of the CLICS event feed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dicast.v1.clarification_pb2 import Clarification
from dicast.v1.contest_pb2 import Contest
from dicast.v1.history_pb2 import ContestEvents
from dicast.v1.language_pb2 import Language
from dicast.v1.submission_pb2 import Submission
from dicast_gateway.clics import objects
from dicast_gateway.clics.objects import Object


class Notification(NamedTuple):
    type: str
    id: str | None
    data: Object | list[Object] | None
    """None if it is deleted."""


class Feed:
    """Nothing is named before it has been sent."""

    def __init__(self, languages: Sequence[Language], resumes: bool = False) -> None:
        self._resumes = resumes
        self._languages = {each.id: each for each in languages}
        self._sent: dict[tuple[str, str | None], object] = {}
        self._labels = {""} if resumes else set()
        """The problems that the client may know. One that resumes may know any."""
        self._broadcasts: set[int] = set()
        """The clarifications whose answers this feed has sent as for every team."""
        self.last_submission = 2**63 - 1 if resumes else 0
        """The client knows no submission with a higher id."""

    def notifications(self, events: ContestEvents) -> Iterator[Notification]:
        contest = events.contest
        state = objects.state_of(contest)
        problems = {each["id"]: each for each in objects.problems_of(contest)}
        yield from self._about_set_up(events, problems)
        yield from self._if_new("state", None, self._state_so_far(state))
        yield from self._about_teams(events)
        for submission in events.submissions:
            yield from about_submission(contest, submission, submission.label in problems)
            self.last_submission = max(self.last_submission, submission.id)
        removed = [team.id for team in events.teams if team.removed]
        for clarification in events.clarifications:
            yield from self._about_clarification(contest, clarification, clarification.team_id in removed)
        for team_id in removed:
            yield from self._if_new("teams", team_id, None)
        self._labels.update(problems)
        if events.caught_up:
            yield from self._about_removed_problems(problems)
            yield from self._if_new("state", None, state)

    def _about_set_up(self, events: ContestEvents, problems: dict[str, Object]) -> Iterator[Notification]:
        yield from self._if_new("groups", objects.RANKED["id"], objects.RANKED)
        yield from self._if_new("contest", None, objects.contest_of(events.contest))
        for each in objects.JUDGEMENT_TYPES:
            yield from self._if_new("judgement-types", each["id"], each)
        allowed = events.contest.languages or self._languages
        used = [each.language for each in events.submissions]
        for name in dict.fromkeys([*allowed, *used]):
            language = objects.language_of(self._languages.get(name, Language(id=name, name=name)))
            yield from self._if_new("languages", language["id"], language)
        for label, problem in problems.items():
            yield from self._if_new("problems", label, problem)

    def _state_so_far(self, state: Object) -> Object:
        """Returns the state that the client knows, with the present start.

        What comes after the start waits until all that came before it has been sent.
        """
        sent = self._sent.get(("state", None))
        if isinstance(sent, dict):
            known = sent
        elif self._resumes:
            known = state | {"end_of_updates": None}
        else:
            known = dict.fromkeys(state)
        return known | {"started": state["started"]}

    def _about_teams(self, events: ContestEvents) -> Iterator[Notification]:
        for team in events.teams:
            if team.removed:
                continue
            if team.organization:
                organization = objects.organization_of(team.organization)
                yield from self._if_new("organizations", organization["id"], organization)
            yield from self._if_new("teams", team.id, objects.team_of(team))

    def _about_removed_problems(self, problems: dict[str, Object]) -> Iterator[Notification]:
        """Yields the whole list, if the client may know a problem that is no longer in it."""
        if self._labels == problems.keys():
            return
        self._labels = set(problems)
        for kind, name in list(self._sent):
            if kind == "problems" and name not in problems:
                del self._sent[kind, name]
        yield Notification("problems", None, list(problems.values()))

    def _about_clarification(
        self, contest: Contest, found: Clarification, team_is_removed: bool
    ) -> Iterator[Notification]:
        has_question = bool(found.question) and not team_is_removed
        answer_id = objects.answer_id(found)
        if has_question:
            yield Notification("clarifications", objects.question_id(found), objects.question_of(contest, found))
        may_be_public = self._resumes or team_is_removed or found.id in self._broadcasts
        is_withdrawn = bool(found.withdrawals) and not found.answer
        # A tool that has shown an answer to every team would go on showing it if it were only changed.
        if is_withdrawn or (found.answer and not found.to_all and may_be_public):
            self._broadcasts.discard(found.id)
            yield Notification("clarifications", answer_id, None)
        for withdrawal in found.withdrawals:
            has_readers = withdrawal.to_all or not team_is_removed
            notice = objects.withdrawal_of(contest, found, withdrawal) if has_readers else None
            yield Notification("clarifications", objects.withdrawal_id(found, withdrawal), notice)
        if found.to_all:
            self._broadcasts.add(found.id)
        if found.answer and (found.to_all or has_question):
            yield Notification("clarifications", answer_id, objects.answer_of(contest, found, has_question))
        if team_is_removed:
            yield Notification("clarifications", objects.question_id(found), None)

    def _if_new(self, kind: str, name: str | None, data: Object | None) -> Iterator[Notification]:
        if self._sent.get((kind, name), ...) != data:
            self._sent[kind, name] = data
            yield Notification(kind, name, data)


def about_submission(contest: Contest, submission: Submission, has_problem: bool) -> list[Notification]:
    name = str(submission.id)
    if submission.ignored or not has_problem:
        return [Notification("judgements", name, None), Notification("submissions", name, None)]
    return [
        Notification("submissions", name, objects.submission_of(contest, submission)),
        Notification("judgements", name, objects.judgement_of(contest, submission)),
    ]
