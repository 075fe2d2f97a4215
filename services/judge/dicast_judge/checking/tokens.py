"""The token rule: outputs are equal when their words are, give or take letter case and the rounding of numbers."""

import contextlib
import itertools
import math
import operator
import re
from collections.abc import Iterator
from decimal import Decimal

from dicast.v1.program_pb2 import TokenRule
from dicast_judge.checking.compare import Difference, common_prefix_length

BLOCK_BYTES = 64 * 1024
SPACE = re.compile(rb"\s")
WORD = re.compile(rb"\S+")
NUMBER = re.compile(rb"[+-]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][+-]?+\d++)?+")
EDGE_OF_A_NUMBER = re.compile(rb"(?<=\d)(?=[,:)\]}|])|(?<=[(\[{|=])(?=[-\d])")


def first_token_difference(expected: bytes, output: bytes, rule: TokenRule) -> Difference | None:
    """Returns where the output goes wrong, or None if it passes."""
    if rule.ignore_case and expected != output:
        expected = expected.lower()
        output = output.lower()
    if expected == output:
        return None
    if (index := first_unequal_word(expected, output, rule)) is not None:
        return difference_at_word(expected, output, index)
    if rule.exact_spaces:
        return first_space_difference(expected, output)
    return None


def difference_at_word(expected: bytes, output: bytes, index: int) -> Difference:
    line = line_of_word(output, index)
    expected_line = line_of_word(expected, index)
    if line:
        fault = "the first that differs" if expected_line else "one more than expected"
        message = f"Word {index + 1}, on line {line}, is {fault}."
    elif index:
        message = f"The output ends too early: word {index + 1} is missing."
    else:
        message = "The program printed nothing."
    return Difference(message, line, expected_line)


def first_space_difference(expected: bytes, output: bytes) -> Difference | None:
    wanted = WORD.sub(b"x", expected)
    got = WORD.sub(b"x", output)
    if wanted == got:
        return None
    line = got.count(b"\n", 0, common_prefix_length(got, wanted)) + 1
    return Difference(f"The white space on line {line} differs.", line, line)


def first_unequal_word(expected: bytes, output: bytes, rule: TokenRule) -> int | None:
    """Returns the index of the first word that differs, if one does."""
    # A block at a time, since a list of all the words would be ten times the size of the text.
    wanted_blocks = blocks_of_words(expected)
    got_blocks = blocks_of_words(output)
    wanted = list[bytes]()
    got = list[bytes]()
    before = 0
    while True:
        wanted = wanted or next(wanted_blocks, [])
        got = got or next(got_blocks, [])
        if not (count := min(len(wanted), len(got))):
            return before if wanted or got else None
        left = wanted[:count]
        right = got[:count]
        if left != right and not all_near(left, right, rule):
            for at, (wanted_word, got_word) in enumerate(zip(left, right, strict=True)):
                if wanted_word != got_word and not is_near(wanted_word, got_word, rule):
                    return before + at
        wanted = wanted[count:]
        got = got[count:]
        before += count


def blocks_of_words(text: bytes) -> Iterator[list[bytes]]:
    start = 0
    while start < len(text):
        space = SPACE.search(text, start + BLOCK_BYTES)
        end = space.end() if space else len(text)
        if words := text[start:end].split():
            yield words
        start = end


def all_near(wanted: list[bytes], got: list[bytes], rule: TokenRule) -> bool:
    """Quickly passes a block of numbers. Python also reads `nan`, `inf` and `1_0`, which the letters rule out."""
    if not has_tolerance(rule) or b"".join(wanted + got).translate(None, b"0123456789+-.eE"):
        return False
    try:
        numbers = list(map(float, wanted))
        errors = list(map(abs, map(operator.sub, numbers, map(float, got), strict=True)))
    except ValueError:
        return False
    if not math.isfinite(sum(errors)):
        return False
    absolute = rule.absolute_tolerance
    relative = rule.relative_tolerance
    return max(errors) < absolute or all(
        error < absolute or error < relative * abs(number) for error, number in zip(errors, numbers, strict=True)
    )


def is_near(wanted: bytes, got: bytes, rule: TokenRule) -> bool:
    """Compares two words as numbers. It uses decimals, so that an answer exactly at the tolerance passes."""
    if has_tolerance(rule) and NUMBER.fullmatch(wanted) and NUMBER.fullmatch(got):
        with contextlib.suppress(ArithmeticError):
            number = Decimal(wanted.decode())
            absolute = Decimal(str(rule.absolute_tolerance))
            relative = Decimal(str(rule.relative_tolerance))
            return abs(number - Decimal(got.decode())) <= max(absolute, relative * abs(number))
    return False


def has_tolerance(rule: TokenRule) -> bool:
    return rule.HasField("absolute_tolerance") or rule.HasField("relative_tolerance")


def line_of_word(text: bytes, index: int) -> int:
    """Returns the number of the word's line, or 0 if the text has no such word."""
    word = next(itertools.islice(WORD.finditer(text), index, None), None)
    return text.count(b"\n", 0, word.start()) + 1 if word else 0


def with_numbers_apart(text: bytes) -> bytes:
    """Makes a word of each number in a list such as `[0.5, 1]`, or a row such as `a|0.5`, and keeps the lines."""
    return EDGE_OF_A_NUMBER.sub(b" ", text)
