"""The board against a plain recomputation, with no server."""

import itertools
import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicast.v1 import judging_pb2 as v
from dicast.v1.team_pb2 import Team
from dicast_catalog.contests.board import Board
from dicast_catalog.contests.scores import Attempt, Entrant, Terms, running_scores
from tests.strategies import jumbles

LABELS, START, FREEZE = {7: "A", 3: "B", 5: "C"}, 1000.0, 1000.0 + 60 * 8
VERDICTS = [None, *[v.VERDICT_ACCEPTED] * 3, v.VERDICT_WRONG_ANSWER, v.VERDICT_COMPILE_ERROR, v.VERDICT_JUDGE_ERROR]


GROUP_WORTHS = (0.1, 0.2, 0.7)
OUTCOMES = list(itertools.product(VERDICTS, itertools.product([0, 0.5, 1], repeat=len(GROUP_WORTHS))))
"""An outcome is a verdict, and the fraction of each group that is earned unless the verdict is Accepted."""


def outcomes(count):
    return jumbles(OUTCOMES, min_size=count, max_size=count)


def judged(attempt, outcome, by_points):
    verdict, fractions = outcome
    if not by_points:
        return attempt._replace(verdict=verdict, score=verdict == v.VERDICT_ACCEPTED)
    groups = list(GROUP_WORTHS)
    if verdict != v.VERDICT_ACCEPTED:
        groups = [worth * fraction for worth, fraction in zip(GROUP_WORTHS, fractions, strict=True)]
    score = 0 if verdict in (None, v.VERDICT_COMPILE_ERROR) else round(sum(groups), 6)
    return attempt._replace(verdict=verdict, score=score, group_names=["x", "y"], group_points=groups[:2])


@st.composite
def contests(draw, by_points):
    """Generates eight entrants, by their teams' numbers. No two attempts are made at the same moment."""
    count = draw(st.sampled_from([32, 8, 48]))
    teams = draw(jumbles(range(8), min_size=count, max_size=count))
    problems = draw(jumbles([*LABELS, 99], min_size=count, max_size=count))
    seconds = draw(jumbles(range(0, 720, 3), min_size=count, max_size=count))
    attempts = {team: [] for team in range(8)}
    for number, outcome in enumerate(draw(outcomes(count))):
        attempt = Attempt(START + seconds[number] + number / 100, number, problems[number], None, 0, 1)
        attempts[teams[number]].append(judged(attempt, outcome, by_points))
    hidden = draw(jumbles(range(8), max_size=2))
    revealed = draw(jumbles(list(itertools.product(range(8), LABELS)), max_size=5))
    return {
        team: Entrant(
            Team(id=f"t{team}", name=f"t{team}", hidden=team in hidden),
            sorted(attempts[team]),
            [problem for problem in LABELS if (team, problem) in revealed],
        )
        for team in attempts
    }


def plain_cell(entrant, problem, terms):
    """Solved, tries, points, and the time of the last gain."""
    known = [
        each
        for each in entrant.attempts
        if each.problem == problem
        and (each.time < terms.freeze or problem in entrant.revealed)
        and each.verdict in (v.VERDICT_ACCEPTED, v.VERDICT_WRONG_ANSWER)
    ]
    if terms.by_points:
        exact = lambda number: Fraction(str(round(number, 6)))  # noqa: E731
        parts = [[*map(exact, each.group_points), exact(each.score - sum(each.group_points))] for each in known]
        totals = [sum(map(max, zip(*parts[: n + 1], strict=True))) for n in range(len(parts))]
        best = max(totals, default=0)
        return best == 1, len(known), best, known[totals.index(best)].time if best else START
    for tries, each in enumerate(known, 1):
        if each.verdict == v.VERDICT_ACCEPTED:
            return True, tries, 0, each.time
    return False, len(known), 0, START


def plain_board(entrants, terms):
    cells = {
        each.team.id: [plain_cell(each, problem, terms) for problem in LABELS]
        for each in entrants.values()
        if not each.team.hidden
    }

    def key(name):
        solves = [(int(time - START) // 60, tries) for solved, tries, _, time in cells[name] if solved]
        penalty = sum(minute + 20 * (tries - 1) for minute, tries in solves)
        points = sum(cell[2] for cell in cells[name])
        return (-points,) if terms.by_points else (-len(solves), penalty, max(solves, default=[0])[0])

    def is_first(at, cell):
        return cell[0] and all(not other[at][0] or other[at][3] >= cell[3] for other in cells.values())

    return [
        (
            1 + sum(key(other) < key(name) for other in cells),
            name,
            *((*cell[:2], float(cell[2]), is_first(at, cell)) for at, cell in enumerate(cells[name])),
        )
        for name in sorted(cells, key=lambda name: (key(name), name))
    ]


def rows_of(board):
    return [
        (row.rank, row.team_id, *((c.solved, c.num_judged, c.score, c.first_to_solve) for c in row.problems))
        for skip in (0, 3, 6)
        for row in board.page(skip, 3)[1].rows
    ]


@pytest.mark.parametrize("freeze", [FREEZE, math.inf], ids=["frozen", "true"])
@pytest.mark.parametrize("by_points", [False, True], ids=["icpc", "ioi"])
@settings(max_examples=8)
@given(data=st.data())
def test_the_board_is_right_after_every_result_in_any_order(by_points, freeze, data):
    terms = Terms(by_points, START, LABELS, freeze)
    final = data.draw(contests(by_points))
    entrants = {team: each._replace(attempts=[]) for team, each in final.items()}
    board = Board(terms, entrants)
    events = [(team, each) for team in final for each in final[team].attempts]
    # Each arrives with some other result, as if it were rejudged later, and then with its own.
    other_outcomes = data.draw(outcomes(len(events)))
    early = [(team, judged(each, other_outcomes[each.id], by_points)) for team, each in events]
    for team, attempt in data.draw(st.permutations(early)) + data.draw(st.permutations(events)):
        others = [each for each in entrants[team].attempts if each.id != attempt.id]
        entrants[team] = entrants[team]._replace(attempts=sorted([*others, attempt]))
        board.put(team, entrants[team])
        assert rows_of(board) == plain_board(entrants, terms)
    assert board.page(0, 50) == Board(terms, final).page(0, 50)
    assert [rank for _, rank in board.ranks()] == [row[0] for row in rows_of(board)]


@pytest.mark.parametrize("by_points", [False, True], ids=["icpc", "ioi"])
@settings(max_examples=40)
@given(data=st.data())
def test_a_frozen_board_is_the_same_whatever_the_frozen_results_are(by_points, data):
    terms = Terms(by_points, START, LABELS, FREEZE)
    entrants = {team: each._replace(revealed=()) for team, each in data.draw(contests(by_points)).items()}
    other_outcomes = data.draw(outcomes(sum(len(each.attempts) for each in entrants.values())))

    def changed_if_frozen(attempt):
        return attempt if attempt.time < FREEZE else judged(attempt, other_outcomes[attempt.id], by_points)

    changed = {
        team: each._replace(attempts=list(map(changed_if_frozen, each.attempts))) for team, each in entrants.items()
    }
    board = Board(terms, entrants)
    changed_board = Board(terms, changed)
    assert board.page(0, 50) == changed_board.page(0, 50)
    assert board.next_to_reveal() == changed_board.next_to_reveal()


def test_points_of_versions_with_other_groups_do_not_add_up():
    attempts = [
        Attempt(START, 1, 7, v.VERDICT_WRONG_ANSWER, 60, 100, ["small", "large"], [60, 0]),
        Attempt(START + 1, 2, 7, v.VERDICT_WRONG_ANSWER, 70, 100, ["easy", "hard"], [0, 70]),
    ]
    assert Board(Terms(True, START, LABELS), {1: Entrant(Team(), attempts)}).row(1).score.score == 70


def test_accepted_with_only_some_points_solves_nothing():
    attempts = [
        Attempt(START, 1, 7, v.VERDICT_ACCEPTED, 9, 10),
        Attempt(START + 59.99, 2, 7, v.VERDICT_ACCEPTED, 10, 10),
    ]
    score = Board(Terms(False, START, LABELS), {1: Entrant(Team(), attempts)}).row(1).score
    assert (score.num_solved, score.total_time) == (1, 20)


@st.composite
def tries_on(draw, versions, number):
    """Generates an attempt, with what the judge gave to its tests in no group and to each group."""
    version = draw(st.integers(0, len(versions) - 1))
    worths = versions[version]
    fractions = draw(jumbles([0, 0, Fraction(1, 2), 1], min_size=3, max_size=3))
    earned = [worth * fraction for worth, fraction in zip(worths, fractions, strict=True)]
    is_overridden = draw(st.sampled_from([False, False, True]))
    score = draw(st.integers(0, sum(worths))) if is_overridden else sum(earned)
    attempt = Attempt(
        time=START + number,
        id=number,
        problem=7,
        verdict=v.VERDICT_WRONG_ANSWER,
        score=float(score),
        max_score=sum(worths),
        group_names=["x", "y"],
        group_points=[float(each) for each in earned[1:]],
        judged_score=float(sum(earned)),
        manifest=bytes([version]),
    )
    return attempt, earned


def best_claim(tries, maximum):
    """Searches all that a team can claim: one try's score, or each part from some try on one version."""
    claims = [(Fraction(attempt.score), attempt.max_score) for attempt, _ in tries]
    not_lowered = [(attempt, earned) for attempt, earned in tries if attempt.score >= sum(earned)]
    for choice in itertools.product(not_lowered, repeat=3):
        if len({attempt.manifest for attempt, _ in choice}) == 1:
            points = sum(earned[part] for part, (_, earned) in enumerate(choice))
            claims.append((points, choice[0][0].max_score))
    return max(points * min(1, Fraction(maximum, out_of)) for points, out_of in claims)


@settings(max_examples=150)
@given(
    versions=st.lists(jumbles(range(1, 51), min_size=3, max_size=3), min_size=1, max_size=3),
    try_count=st.integers(1, 6),
    data=st.data(),
)
def test_a_cell_is_the_best_that_a_team_can_claim_whatever_the_versions_and_overrides(versions, try_count, data):
    maximum = sum(data.draw(st.sampled_from(versions)))
    terms = Terms(True, START, LABELS, maxima={7: maximum})
    tries = [data.draw(tries_on(versions, number)) for number in range(try_count)]
    attempts = [attempt for attempt, _ in tries]
    cell = Board(terms, {1: Entrant(Team(), attempts)}).row(1).problems[0]
    expected = best_claim(tries, maximum)
    assert (cell.score, cell.solved) == (pytest.approx(expected, abs=1e-6), expected == maximum)
    assert cell.score <= maximum
    so_far = list(itertools.accumulate(running_scores(terms, 7, attempts).values(), max))
    claims = [float(best_claim(tries[: count + 1], maximum)) for count in range(len(tries))]
    assert so_far == pytest.approx(claims, abs=1e-6)
