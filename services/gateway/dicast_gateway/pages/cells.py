"""Prepares the cells of the large tables. Jinja reads a tuple several times as fast as a message."""

import itertools
from collections.abc import Iterable

from dicast.limits import size_in_words
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, Judging, TestResult
from dicast.v1.scoreboard_pb2 import ScoreboardCell, ScoreboardRow
from dicast.v1.test_pb2 import TestList
from dicast_rules.verification import is_partial
from dicast_rules.wording import words

Row = tuple[object, ...]
Cell = tuple[str, str, str]
"""A CSS class, a text, and a note on that text."""
EMPTY_CELL = ("", "", "")
MAX_COLSPAN = 1000
"""Browsers let no cell span more columns."""
MAX_TOOLTIP_CHARACTERS = 200


def test_rows(listing: TestList) -> tuple[list[Row], list[Row]]:
    """Returns the rows of the samples, and those of the hidden tests."""
    samples: list[Row] = []
    hidden: list[Row] = []
    for test in listing.tests:
        row = (
            test.id,
            test.number,
            test.name,
            test.group,
            size_in_words(test.input.size),
            size_in_words(test.output.size),
            test.points,
            words.value_in_words(test, "time_limit_ms", "—"),
            words.value_in_words(test, "memory_limit_mb", "—"),
        )
        if test.sample:
            samples.append(row)
        else:
            hidden.append(row)
    return samples, hidden


def grid_cells(judging: Judging) -> list[Cell]:
    """Returns a cell of the verification's grid for each test, whether or not it has run."""
    cells = [EMPTY_CELL] * judging.test_count
    for test in judging.tests:
        cells[test.number - 1] = grid_cell(test)
    return cells


def grid_cell(test: TestResult) -> Cell:
    if is_partial(test):
        return "shade-3", f"P {test.time_ms}", f"It earns {test.fraction:.1%} of this test."
    if test.verdict == VERDICT_ACCEPTED:
        quarters_of_limit = 4 * test.time_ms // test.time_limit_ms
        return f"shade-{min(3, quarters_of_limit)}", str(test.time_ms), ""
    reason = test.judge_message or test.message
    return "failed", f"{words.verdict_letter(test.verdict)} {test.time_ms}", reason[:MAX_TOOLTIP_CHARACTERS]


def group_spans(groups: Iterable[str]) -> list[tuple[str, int]]:
    """Returns each run of tests in one group: the group's name, and how many tests the run has."""
    spans = []
    for name, tests in itertools.groupby(groups):
        count = len(list(tests))
        spans += [(name, min(MAX_COLSPAN, count - done)) for done in range(0, count, MAX_COLSPAN)]
    return spans


def board_cells(row: ScoreboardRow, by_points: bool) -> list[Cell]:
    return [board_cell(cell, by_points) for cell in row.problems]


def board_cell(cell: ScoreboardCell, by_points: bool) -> Cell:
    tries = "1 try" if cell.num_judged == 1 else f"{cell.num_judged} tries"
    if by_points and cell.num_judged:
        value = f"{cell.score:g}"
    elif cell.solved:
        value = str(cell.time)
    else:
        value = ""
    if cell.solved and cell.first_to_solve:
        return "solved first", f"★ {value}", tries
    if cell.solved:
        return "solved", value, tries
    if cell.num_pending:
        judged = f"{cell.num_judged} + " if cell.num_judged else ""
        return "pending", value or "?", f"{judged}{cell.num_pending} pending"
    if cell.num_judged:
        css_class = "partial" if cell.score else "failed"
        return css_class, value or "✕", tries
    return EMPTY_CELL
