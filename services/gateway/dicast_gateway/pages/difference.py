"""An expected output beside a program's, with the difference that the judge found marked."""

import html
import os
from typing import NamedTuple

from markupsafe import Markup

from dicast.limits import PREVIEW_BYTES
from dicast.v1.judging_pb2 import TestResult

SYMBOLS = {" ": "·", "\t": "→", "\r": "␍"}


class Line(NamedTuple):
    html: Markup
    differs: bool


def side_by_side(result: TestResult) -> tuple[list[Line], list[Line]]:
    expected, output = (
        text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
        for text in (result.expected[:PREVIEW_BYTES], result.output[:PREVIEW_BYTES])
    )
    sides = ((expected, result.expected_line), (output, result.output_line))
    pair = ["".join(lines[number - 1 : number]) for lines, number in sides]
    column = len(os.path.commonprefix(pair))  # noqa: RUF071
    left, right = (
        [line_of(text, column if at == number else None) for at, text in enumerate(lines, 1)] for lines, number in sides
    )
    return left, right


def line_of(text: str, column: int | None) -> Line:
    if column is None:
        return Line(visible(text), False)
    mark = visible(text[column : column + 1]) or Markup('<span class="invisible">↵</span>')
    return Line(Markup("{}<mark>{}</mark>{}").format(visible(text[:column]), mark, visible(text[column + 1 :])), True)


def visible(text: str) -> Markup:
    return Markup("".join(map(visible_character, text)))


def visible_character(character: str) -> str:
    if character.isprintable() and character != " ":
        return html.escape(character)
    symbol = SYMBOLS.get(character) or f"‹U+{ord(character):04X}›"
    return f'<span class="invisible">{symbol}</span>'
