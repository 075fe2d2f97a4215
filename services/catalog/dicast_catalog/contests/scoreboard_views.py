"""Turns a board into pages for a viewer, and into the rows of a spreadsheet."""

from collections.abc import Iterator

from dicast.errors import Invalid
from dicast.v1.scoreboard_pb2 import Scoreboard, ScoreboardRow
from dicast_catalog.contests.board import Board, BoardPage
from dicast_catalog.platform.requests import DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE
from dicast_catalog.scopes.contest.rules import ContestAccess

ROWS_AT_ONCE = 200


def page_of(access: ContestAccess, board: Board, skip: int, size: int) -> BoardPage:
    if skip < 0 or size < 0:
        raise Invalid("A page size and the rows to skip cannot be negative.", "skip" if skip < 0 else "page_size")
    page = board.page(skip, min(size or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE))
    if access.has_started or access.on_jury:
        return page
    # Before the start, even the number of problems is the jury's.
    without_problems = Scoreboard(total_size=page.scoreboard.total_size)
    without_problems.rows.extend(page.scoreboard.rows)
    for row in without_problems.rows:
        row.ClearField("problems")
    return BoardPage(page.fingerprint + 1, without_problems)


def pages_of(access: ContestAccess, board: Board) -> Iterator[Scoreboard]:
    """Yields the whole board. An empty one has one page, for its labels."""
    for skip in range(0, len(board) or 1, ROWS_AT_ONCE):
        yield page_of(access, board, skip, ROWS_AT_ONCE).scoreboard


def spreadsheet_headings(page: Scoreboard, by_points: bool) -> list[str | float]:
    headings: list[str | float] = ["rank", "team", "name", "organization"]
    if by_points:
        headings.append("score")
        headings.extend(page.labels)
        return headings
    headings += ["solved", "penalty"]
    for label in page.labels:
        headings += [f"{label} tries", f"{label} minute"]
    return headings


def spreadsheet_row(row: ScoreboardRow, by_points: bool) -> list[str | float]:
    values: list[str | float] = [row.rank, row.team_id, row.team_name, row.organization]
    if by_points:
        values.append(row.score.score)
        values.extend(cell.score if cell.num_judged else "" for cell in row.problems)
        return values
    values += [row.score.num_solved, row.score.total_time]
    for cell in row.problems:
        tries = cell.num_judged + cell.num_pending
        values.append(tries or "")
        values.append(cell.time if cell.solved else "")
    return values
