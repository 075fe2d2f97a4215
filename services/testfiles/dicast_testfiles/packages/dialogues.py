"""The order of an exchange that a statement shows as two columns, such as Polygon's examples.

No format specifies it. Authors show it with blank lines, in one of two ways.
"""

import itertools

from dicast_rules.exchanges import INTERACTOR_MARK, SOLUTION_MARK, joined


def exchange_from_columns(read: str, written: str) -> str:
    """Returns the exchange in which a solution reads and writes these texts, or "" if they do not tell the order."""
    if not read.strip() or not written.strip():
        return ""
    left = marked_rows(read, INTERACTOR_MARK)
    right = marked_rows(written, SOLUTION_MARK)
    return joined(side_by_side(left, right) or turn_by_turn(left, right))


def marked_rows(column: str, mark: str) -> list[str]:
    """Returns each line after the mark, and "" for one that is blank."""
    return [mark + line if line.strip() else "" for line in column.rstrip().split("\n")]


def side_by_side(left: list[str], right: list[str]) -> list[str]:
    """Reads columns in which each line has a blank beside it."""
    rows = list(itertools.zip_longest(left, right, fillvalue=""))
    if any(all(row) for row in rows):
        return []
    return [line for row in rows for line in row if line]


def turn_by_turn(left: list[str], right: list[str]) -> list[str]:
    """Reads columns in which a blank line stands for a whole turn of the other side."""
    if bool(left[0]) == bool(right[0]):
        return []
    opening = turns_in(left if left[0] else right)
    answering = turns_in(right if left[0] else left)
    if len(opening) - len(answering) not in (0, 1):
        return []
    lines: list[str] = []
    for turn, answer in itertools.zip_longest(opening, answering):
        lines += turn
        lines += answer or []
    return lines


def turns_in(column: list[str]) -> list[list[str]]:
    return [list(lines) for has_text, lines in itertools.groupby(column, bool) if has_text]
