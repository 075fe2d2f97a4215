"""The line rule: outputs are equal when they differ only in CRLF, spaces and tabs at line ends, and empty lines."""

import io
import itertools
import re
from collections import Counter
from typing import NamedTuple

BLOCK_BYTES = 64 * 1024
LONG_LINE_BYTES = 24
# Applied to reversed text. Forwards, a pattern for "spaces, then a line end" is quadratic on a long run of spaces.
LINE_END_AND_BLANKS = re.compile(rb"\n[ \t\n]+")
LINE_WITH_TEXT = re.compile(rb"^[ \t]*+[^ \t\n]", re.MULTILINE)


class Difference(NamedTuple):
    message: str
    """It holds no test data."""
    output_line: int
    expected_line: int
    """Either is 0 where that text has run out."""


def first_difference(expected: bytes, output: bytes) -> Difference | None:
    """Returns where the output goes wrong, or None if it passes."""
    if expected == output:
        return None
    expected = with_plain_line_ends(expected)
    output = with_plain_line_ends(output)
    if expected == output:
        return None
    wanted = without_blanks(expected)
    got = without_blanks(output)
    if wanted == got:
        return None
    same = common_prefix_length(wanted, got)
    lines_before = got.count(b"\n", 0, same)
    line = line_number(output, got, lines_before) if same < len(got) else 0
    expected_line = line_number(expected, wanted, lines_before) if same < len(wanted) else 0
    if not got:
        message = "The program printed nothing."
    elif not line:
        message = f"The output ends too early: line {line_number(output, got, lines_before - 1) + 1} is missing."
    elif expected_line:
        message = f"Line {line} is the first that differs."
    else:
        message = f"Line {line} is one more than expected."
    return Difference(message, line, expected_line)


def first_unexpected_line(expected: bytes, output: bytes) -> Difference | None:
    """Compares as `first_difference` does, but takes the lines in any order."""
    output = with_plain_line_ends(output)
    got = without_blanks(output)
    wanted = Counter(io.BytesIO(without_blanks(with_plain_line_ends(expected))))
    for index, line in enumerate(io.BytesIO(got)):
        if not wanted[line]:
            number = line_number(output, got, index)
            fault = "comes once too often" if line in wanted else "is not among the expected lines"
            return Difference(f"Line {number} {fault}.", number, 0)
        wanted[line] -= 1
    if not wanted.total():
        return None
    return Difference("Some of the expected lines are missing." if got else "The program printed nothing.", 0, 0)


def with_plain_line_ends(text: bytes) -> bytes:
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n")
    return text if text.endswith(b"\n") else text + b"\n"


def without_blanks(text: bytes) -> bytes:
    """Returns the text without empty lines, and without spaces and tabs at line ends."""
    # Line by line where lines are long. Millions of short ones would take too much time and memory that way.
    if text.count(b"\n") * LONG_LINE_BYTES < len(text):
        stripped = [line.rstrip(b" \t") for line in text.split(b"\n")]
        lines = list(filter(None, stripped))
        lines.append(b"")  # for the last line end
        return b"\n".join(lines)
    # Most programs end every line alike, and one replacement is far quicker than the pattern.
    first_end = text[: text.index(b"\n")][-8:]
    if blanks := first_end[len(first_end.rstrip(b" \t")) :]:
        text = text.replace(blanks + b"\n", b"\n")
    if b"\n\n" in text or any(blank in text and blank + b"\n" in text for blank in (b" ", b"\t")):
        text = LINE_END_AND_BLANKS.sub(b"\n", text[::-1])[::-1]
    return text.removeprefix(b"\n")


def common_prefix_length(first: bytes, second: bytes) -> int:
    length = 0
    shorter = min(len(first), len(second))
    for step in (BLOCK_BYTES, 256, 1):
        while length + step <= shorter and first[length : length + step] == second[length : length + step]:
            length += step
    return length


def line_number(text: bytes, trimmed: bytes, index: int) -> int:
    """Returns the number, in `text`, of the line that has this index once blank lines are dropped."""
    if text.count(b"\n") == trimmed.count(b"\n"):
        return index + 1
    line = next(itertools.islice(LINE_WITH_TEXT.finditer(text), index, None))
    return text.count(b"\n", 0, line.start()) + 1
