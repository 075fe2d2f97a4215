"""What an interactor and a solution say to each other, written as in a Kattis `.interaction` file."""

import itertools
import re
from typing import NamedTuple

from dicast.limits import KB
from dicast.v1.version_pb2 import Sample
from dicast_rules.previews import preview

INTERACTOR_MARK = "<"
SOLUTION_MARK = ">"
NEXT_PASS = "---"
"""The line between two passes."""
CUT = "…"
"""The last line of an exchange whose rest was not kept."""
LEGEND = "the interactor says <, and the solution >"
NO_EXCHANGE = "This sample has no exchange to show. Run a solution on the samples to see its own."

# Every result holds the exchanges of its samples, and every statement shows them, so they are small.
RECORDED_SAMPLES = 30
RECORDED_SAMPLE_BYTES = 4 * KB
RECORDED_SAMPLE_LINES = 400
MAX_WRITTEN_LINES = 5000
"""In all the samples of a version together."""


class Turn(NamedTuple):
    """The lines that one side says before the other answers."""

    by_solution: bool
    text: str


def lines_of(exchange: str) -> list[str]:
    return [line for line in exchange.split("\n") if line]


def joined(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def is_marked(line: str) -> bool:
    return line.startswith((INTERACTOR_MARK, SOLUTION_MARK)) or line == NEXT_PASS


def passes_of(exchange: str) -> list[str]:
    return re.split(f"(?m)^{NEXT_PASS}$", exchange)


def is_cut(exchange: str) -> bool:
    return lines_of(exchange)[-1:] == [CUT]


def turns_of(exchange: str) -> list[Turn]:
    """Returns the turns of one pass."""
    turns = []
    for mark, lines in itertools.groupby(filter(is_marked, lines_of(exchange)), lambda line: line[0]):
        text = "\n".join(line[1:] for line in lines)
        turns.append(Turn(by_solution=mark == SOLUTION_MARK, text=text))
    return turns


def tidied(exchange: str) -> str:
    """Returns the exchange without blank lines, and with a line end after its last."""
    lines = exchange.replace("\r", "\n").split("\n")
    return joined([line for line in lines if line.strip()])


def first_unmarked_line(exchange: str) -> int | None:
    """Returns the number of the first line that is not blank and belongs to neither side."""
    lines = re.split(r"\r\n?|\n", exchange.rstrip().removesuffix(f"\n{CUT}"))
    for number, line in enumerate(lines, 1):
        if line.strip() and not is_marked(line):
            return number
    return None


def shortened(exchange: str, most_bytes: int, most_lines: int | None = None) -> str:
    lines = lines_of(preview(exchange.encode(), most_bytes))[:most_lines]
    if joined(lines) == exchange:
        return exchange
    return joined([*lines, CUT])


def exchange_of_pass(pass_input: bytes, output: bytes) -> str:
    """Returns the start of what a solution read and printed in one pass, as an exchange."""
    lines = []
    for mark, content in ((INTERACTOR_MARK, pass_input), (SOLUTION_MARK, output)):
        text = preview(content, RECORDED_SAMPLE_BYTES).replace("\0", "\N{REPLACEMENT CHARACTER}")
        lines += [mark + line for line in text.splitlines()]
    return shortened(joined(lines), RECORDED_SAMPLE_BYTES, RECORDED_SAMPLE_LINES)


def shown_exchange(sample: Sample) -> str:
    """Returns the exchange that the statement shows for a sample of an interactive problem, or "" if it has none."""
    return sample.exchange or sample.recorded_exchange


def exported_exchange(sample: Sample) -> str:
    """Returns the content of a sample's `.interaction` file, in which every line needs a mark."""
    return joined([line for line in lines_of(shown_exchange(sample)) if is_marked(line)])
