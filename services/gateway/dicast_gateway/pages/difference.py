"""An expected output beside a program's, with the difference that the judge found marked."""

import html
from typing import NamedTuple

from markupsafe import Markup

from dicast.limits import PREVIEW_BYTES
from dicast.v1.judging_pb2 import TestResult

SYMBOLS = {" ": "·", "\t": "→", "\r": "␍"}


class Line(NamedTuple):
    html: Markup
    differs: bool


def side_by_side(result: TestResult) -> tuple[list[Line], list[Line]]:
    """Returns the lines of the expected output, and those of the program's."""
    expected = preview_lines(result.expected)
    output = preview_lines(result.output)
    differing = [line_at(expected, result.expected_line), line_at(output, result.output_line)]
    column = first_differing_column(*differing)
    return marked_lines(expected, result.expected_line, column), marked_lines(output, result.output_line, column)


def first_differing_column(first: str, second: str) -> int:
    for column, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return column
    return min(len(first), len(second))


def preview_lines(text: str) -> list[str]:
    if not text:
        return []
    return text[:PREVIEW_BYTES].replace("\r\n", "\n").removesuffix("\n").split("\n")


def line_at(lines: list[str], number: int) -> str:
    """Returns the line with this number, counted from 1, or "" if there is none."""
    return lines[number - 1] if 1 <= number <= len(lines) else ""


def marked_lines(lines: list[str], differing_line: int, column: int) -> list[Line]:
    marked = []
    for number, text in enumerate(lines, 1):
        if number == differing_line:
            marked.append(Line(with_mark(text, column), differs=True))
        else:
            marked.append(Line(visible(text), differs=False))
    return marked


def with_mark(text: str, column: int) -> Markup:
    before = visible(text[:column])
    mark = visible(text[column : column + 1]) or Markup('<span class="invisible">↵</span>')
    after = visible(text[column + 1 :])
    return Markup("{}<mark>{}</mark>{}").format(before, mark, after)


def visible(text: str) -> Markup:
    return Markup("".join(map(visible_character, text)))


def visible_character(character: str) -> str:
    if character.isprintable() and character != " ":
        return html.escape(character)
    symbol = SYMBOLS.get(character) or f"‹U+{ord(character):04X}›"
    return f'<span class="invisible">{symbol}</span>'
