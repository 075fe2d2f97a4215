"""The ICPC and IOI rules: from a team's submissions to its cells and its total."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_COMPILE_ERROR, VERDICT_JUDGE_ERROR
from dicast.v1.team_pb2 import Team
from dicast_rules.contests import PENALTY_MINUTES
from dicast_rules.scoring import PLACES


class Terms(NamedTuple):
    """All that a scoreboard depends on, but for the teams. Times are seconds since 1970."""

    by_points: bool
    start: float
    labels: Mapping[int, str]
    """The problems' labels by their ids, in the order of the columns."""
    freeze: float = math.inf
    maxima: Mapping[int, float] = frozendict()
    """The points of the version that the contest has, by problem id."""


class Attempt(NamedTuple):
    """A submission that counts, with its current result."""

    time: float
    id: int
    problem: int
    verdict: int | None
    score: float
    max_score: float
    group_names: Sequence[str] = ()
    group_points: Sequence[float] = ()
    """The points as the judge gave them, whatever the jury made of the score."""
    judged_score: float | None = None
    """The judge's own score, if that can differ from `score`."""
    manifest: bytes = b""
    """The digest of all in its version that bears on a result."""

    @property
    def is_pending(self) -> bool:
        return not self.verdict or self.verdict == VERDICT_JUDGE_ERROR

    @property
    def is_try(self) -> bool:
        return not self.is_pending and self.verdict != VERDICT_COMPILE_ERROR


class Entrant(NamedTuple):
    """A team, with all that its row is made from."""

    team: Team
    attempts: list[Attempt]
    """The team's submissions, the earliest first."""
    revealed: Sequence[int] = ()
    """The problems that the freeze no longer hides."""


class Cell(NamedTuple):
    """A team's result for one problem."""

    judged: int = 0
    pending: int = 0
    frozen: bool = False
    solved: bool = False
    score: float = 0
    minute: int = 0
    time: float = 0
    """When the score last rose, in seconds since 1970. `minute` is the same moment on the contest's clock."""


class Total(NamedTuple):
    solved: int
    penalty: int
    score: float
    minute: int


class BestPoints:
    """A team's points for one problem under the IOI rule, as its tries are added in the order of time."""

    def __init__(self, maximum: float | None) -> None:
        self.score = 0.0
        self._maximum = maximum
        self._best_of_groups: dict[tuple[bytes, tuple[str, ...]], list[float]] = {}

    def add(self, attempt: Attempt) -> bool:
        """Returns whether the try raised the score."""
        points = max(attempt.score, self._with_best_groups(attempt))
        points = self.within_maximum(points, attempt)
        if points <= self.score:
            return False
        self.score = points
        return True

    def maximum_for(self, attempt: Attempt) -> float:
        return attempt.max_score if self._maximum is None else self._maximum

    def within_maximum(self, points: float, attempt: Attempt) -> float:
        """Points of a version that was worth more than the contest's count as the same share of the contest's."""
        maximum = self.maximum_for(attempt)
        if attempt.max_score > maximum:
            points = points * maximum / attempt.max_score
        return min(round(points, PLACES), maximum)

    def _with_best_groups(self, attempt: Attempt) -> float:
        """Returns the sum of the best of each group, among the tries on this one's tests.

        An override names no groups. What the judge gave still counts beside a score that the jury raised, but nobody
        knows which groups are left in one that it lowered.
        """
        judged = attempt.score if attempt.judged_score is None else attempt.judged_score
        if attempt.score < judged:
            return 0
        in_no_group = judged - math.fsum(attempt.group_points)
        if abs(in_no_group) < 10**-PLACES:
            in_no_group = 0
        points = [in_no_group, *attempt.group_points]
        key = (attempt.manifest, tuple(attempt.group_names))
        best_so_far = self._best_of_groups.get(key, points)
        self._best_of_groups[key] = list(map(max, points, best_so_far, strict=True))
        return math.fsum(self._best_of_groups[key])


def cells_of(terms: Terms, entrant: Entrant) -> dict[int, Cell]:
    """Returns the team's cells for the problems that it has tried, by problem id."""
    by_problem: dict[int, list[Attempt]] = {}
    for attempt in entrant.attempts:
        if attempt.problem in terms.labels:
            by_problem.setdefault(attempt.problem, []).append(attempt)
    cells = {}
    for problem, attempts in by_problem.items():
        freeze = math.inf if problem in entrant.revealed else terms.freeze
        cells[problem] = cell_of(terms, problem, attempts, freeze)
    return cells


def cell_of(terms: Terms, problem: int, attempts: Iterable[Attempt], freeze: float) -> Cell:
    """Scores a team's attempts at one problem. Of a frozen one it reads only the time, so its result cannot leak."""
    judged = 0
    pending = 0
    frozen = False
    solved = False
    gained = terms.start
    best = BestPoints(terms.maxima.get(problem))
    for attempt in attempts:
        frozen = attempt.time >= freeze
        if frozen or attempt.is_pending:
            pending += 1
        elif attempt.is_try:
            judged += 1
            if terms.by_points:
                if best.add(attempt):
                    gained = attempt.time
                    solved = best.score >= best.maximum_for(attempt)
            elif attempt.verdict == VERDICT_ACCEPTED and attempt.score >= attempt.max_score:
                gained = attempt.time
                solved = True
                break
    minute = max(0, int((gained - terms.start) // 60))
    return Cell(judged, pending, frozen, solved, best.score, minute, gained)


def running_scores(terms: Terms, problem: int, attempts: Iterable[Attempt]) -> dict[int, float]:
    """Returns a score for each try at the problem, by its id, such that the highest so far is the team's points.

    That is the team's new points for a try that raised them, and otherwise the try's own.
    """
    best = BestPoints(terms.maxima.get(problem))
    scores = {}
    for attempt in attempts:
        if attempt.problem == problem and attempt.is_try:
            raised = best.add(attempt)
            scores[attempt.id] = best.score if raised else best.within_maximum(attempt.score, attempt)
    return scores


def total_of(terms: Terms, cells: Iterable[Cell]) -> Total:
    solved = 0
    penalty = 0
    minute = 0
    scores = []
    for cell in cells:
        if cell.solved:
            solved += 1
        minute = max(minute, cell.minute)
        if terms.by_points:
            scores.append(cell.score)
        elif cell.solved:
            penalty += cell.minute + PENALTY_MINUTES * (cell.judged - 1)
    return Total(solved, penalty, round(math.fsum(scores), PLACES), minute)


def standing(terms: Terms, total: Total) -> tuple[float, ...]:
    """Returns the key that teams are ranked by. The lower is the better, and equal ones share a rank."""
    if terms.by_points:
        return (-total.score,)
    return (-total.solved, total.penalty, total.minute)
