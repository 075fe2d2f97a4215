"""Scores for single submissions, for systems that take a team's best submission and know nothing of groups."""

from collections.abc import Mapping, Sequence

from dicast_catalog.contests.attempt_store import FirstInCell
from dicast_catalog.contests.scores import Entrant, Terms, running_scores


def scores_from(
    terms: Terms, entrants: Mapping[int, Entrant], firsts: Sequence[FirstInCell], later_up_to: int
) -> tuple[dict[int, float], set[int]]:
    """Returns the running score of each try in these cells, and the ids of the submissions that follow the firsts."""
    scores: dict[int, float] = {}
    later: set[int] = set()
    for first in firsts:
        attempts = entrants[first.team].attempts if first.team in entrants else []
        scores |= running_scores(terms, first.problem, attempts)
        for attempt in attempts:
            if attempt.problem == first.problem and attempt.time >= first.time and attempt.id <= later_up_to:
                later.add(attempt.id)
    return scores, later
