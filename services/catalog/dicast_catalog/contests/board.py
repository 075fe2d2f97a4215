"""A scoreboard in memory. Changing a team or reading a page costs about the same however many teams there are."""

import copy
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

from sortedcontainers import SortedList

from dicast.v1.scoreboard_pb2 import Scoreboard, ScoreboardRow
from dicast_catalog.contests.scores import Cell, Entrant, Terms, cells_of, standing, total_of

PAGES_KEPT = 200
UNTRIED = Cell()


class Place(NamedTuple):
    """A team's place on the board. Places sort in the order of the rows."""

    standing: tuple[float, ...]
    name: str
    team: int
    solves: tuple[tuple[int, float], ...]
    """The id of each solved problem, with the time of solving it."""
    frozen: tuple[int, ...]
    """The ids of the problems with a result that the freeze hides."""


class BoardPage(NamedTuple):
    fingerprint: int
    """It stays the same as long as the page does."""
    scoreboard: Scoreboard


class FrozenCell(NamedTuple):
    team: int
    problem: int


class Board:
    """A ranking of teams, which it knows by their ids in the database."""

    def __init__(self, terms: Terms, entrants: Mapping[int, Entrant]) -> None:
        self.terms = terms
        self._entrants = dict(entrants)
        self._places = {team: self._place_of(team, each) for team, each in entrants.items() if is_listed(each)}
        self._order: SortedList[Any] = SortedList(self._places.values())
        times: dict[int, list[float]] = {problem: [] for problem in terms.labels}
        for place in self._places.values():
            for problem, time in place.solves:
                times[problem].append(time)
        self._solves = {problem: SortedList(each) for problem, each in times.items()}
        self._pages: dict[tuple[int, int], BoardPage] = {}

    def __len__(self) -> int:
        return len(self._order)

    def put(self, team: int, entrant: Entrant) -> None:
        if old := self._places.pop(team, None):
            self._order.remove(old)
            for problem, time in old.solves:
                self._solves[problem].remove(time)
        self._entrants[team] = entrant
        self._pages = {}
        if is_listed(entrant):
            place = self._place_of(team, entrant)
            self._places[team] = place
            self._order.add(place)
            for problem, time in place.solves:
                self._solves[problem].add(time)

    def copy(self) -> Self:
        other = copy.copy(self)
        other._entrants = dict(self._entrants)
        other._places = dict(self._places)
        other._order = self._order.copy()
        other._solves = {problem: each.copy() for problem, each in self._solves.items()}
        other._pages = {}
        return other

    def page(self, skip: int, size: int) -> BoardPage:
        """Returns `size` rows after the first `skip`. Viewers share the page, so do not change it."""
        if (skip, size) not in self._pages:
            if len(self._pages) >= PAGES_KEPT:
                self._pages.clear()
            page = Scoreboard(total_size=len(self), labels=self.terms.labels.values())
            for position, place in enumerate(self._order.islice(skip, skip + size), skip):
                row = page.rows.add(rank=self._rank(place), position=position)
                self._fill(row, place.team, self.terms)
            self._pages[skip, size] = BoardPage(hash(page.SerializeToString()), page)
        return self._pages[skip, size]

    def row(self, team: int, terms: Terms | None = None) -> ScoreboardRow:
        """Returns a team's row, with its rank on this board and its results as `terms` show them."""
        place = self._places.get(team)
        row = ScoreboardRow(rank=self._rank(place), position=self._order.index(place)) if place else ScoreboardRow()
        self._fill(row, team, terms or self.terms)
        return row

    def rank_of(self, team: int) -> int:
        """Returns 0 for a team that is not listed."""
        place = self._places.get(team)
        return self._rank(place) if place else 0

    def ranks(self) -> Iterator[tuple[int, int]]:
        """Yields each team with its rank, from the top."""
        standing_above = None
        rank = 0
        for position, place in enumerate(self._order, 1):
            if place.standing != standing_above:
                rank = position
            standing_above = place.standing
            yield place.team, rank

    def next_to_reveal(self) -> FrozenCell | None:
        """Returns the first frozen cell of the lowest team that has one."""
        for place in reversed(self._order):
            if place.frozen:
                return FrozenCell(place.team, place.frozen[0])
        return None

    def _rank(self, place: Place) -> int:
        return self._order.bisect_left((place.standing,)) + 1

    def _place_of(self, team: int, entrant: Entrant) -> Place:
        cells = cells_of(self.terms, entrant)
        return Place(
            standing(self.terms, total_of(self.terms, cells.values())),
            unicodedata.normalize("NFKD", entrant.team.name).casefold(),
            team,
            tuple((problem, cell.time) for problem, cell in cells.items() if cell.solved),
            tuple(problem for problem in self.terms.labels if cells.get(problem, UNTRIED).frozen),
        )

    def _fill(self, row: ScoreboardRow, team: int, terms: Terms) -> None:
        entrant = self._entrants[team]
        place = self._places.get(team)
        row.team_id = entrant.team.id
        row.team_name = entrant.team.name
        row.organization = entrant.team.organization
        cells = cells_of(terms, entrant)
        total = total_of(terms, cells.values())
        score = row.score
        score.num_solved = total.solved
        score.total_time = total.penalty
        score.score = total.score
        score.time = total.minute
        solved_first = [problem for problem, time in place.solves if time == self._solves[problem][0]] if place else []
        for problem, label in terms.labels.items():
            if cell := cells.get(problem):
                row.problems.add(
                    problem_id=label,
                    num_judged=cell.judged,
                    num_pending=cell.pending,
                    solved=cell.solved,
                    score=cell.score,
                    time=cell.minute,
                    first_to_solve=problem in solved_first,
                )
            else:
                row.problems.add(problem_id=label)


def is_listed(entrant: Entrant) -> bool:
    return not (entrant.team.hidden or entrant.team.disqualified or entrant.team.removed)
