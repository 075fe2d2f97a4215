"""Which tests become samples, and how the other examples are shown.

A sample is both shown and run. Where a package shows something else than it runs, the test stays hidden, and what is
shown goes into the statement. An interactive problem's sample runs the interactor's files, and shows an exchange.
"""

from collections.abc import Sequence
from typing import NamedTuple

from dicast.limits import KB, MAX_SAMPLE_BYTES, MAX_SAMPLES_BYTES
from dicast.v1.test_pb2 import Test
from dicast.v1.version_pb2 import Sample
from dicast_rules import exchanges
from dicast_testfiles.packages.dialogues import exchange_from_columns
from dicast_testfiles.packages.markup import code_block
from dicast_testfiles.packages.package import Package, decoded
from dicast_testfiles.packages.rules import fits_a_sample

SHOWN_CHARACTERS = 4 * KB
ALL_SHOWN_CHARACTERS = 24 * KB
MAX_EXAMPLES = 200
EXCHANGE = "Lines that start with `<` are read by your program, and it writes those that start with `>`."


class Example(NamedTuple):
    """The paths of what is shown. An exchange with an interactor has one file for both sides."""

    test: Test | None
    input: str = ""
    output: str = ""
    exchange: str = ""
    differs: bool = False
    """Whether these are not the test's own files."""
    interactor_files: tuple[str, str] | None = None
    """In an interactive problem, the paths of the test's own input and answer."""


def place_tests(package: Package, tests: Sequence[Test], examples: Sequence[Example]) -> str:
    """Puts the tests into the draft, samples first. Returns the Markdown of the examples that no sample shows."""
    room = MAX_SAMPLES_BYTES
    lines_left = exchanges.MAX_WRITTEN_LINES
    hidden = []
    shown: list[str] = []
    for number, example in enumerate(examples, 1):
        if example.test and (sample := sample_for(package, example, example.test, room)):
            example.test.sample = True
            room -= example.test.input.size + example.test.output.size
            if example.interactor_files:
                sample.exchange = exchange_for(package, example, min(room, MAX_SAMPLE_BYTES), lines_left)
                room -= len(sample.exchange.encode())
                lines_left -= sample.exchange.count("\n")
            package.version.samples.append(sample)
            if sample.exchange or not example.interactor_files:
                continue
        elif example.test:
            hidden.append(example.test.label)
        if not (example.exchange or example.input or example.output):
            continue
        if number > MAX_EXAMPLES or sum(map(len, shown)) > ALL_SHOWN_CHARACTERS:
            package.leave_out(f"Example {number}", "the statement has no room for it")
        else:
            shown.append(f"## Example {number}\n\n{example_text(package, example)}")
    package.note_conversion(
        hidden, "run as a hidden test, since a sample is small, plain text that is shown just as it is run"
    )
    package.version.tests.extend(sorted(tests, key=lambda test: not test.sample))
    return "\n\n".join(shown)


def sample_for(package: Package, example: Example, test: Test, room: int) -> Sample | None:
    sizes = test.input.size, test.output.size
    if max(sizes) > MAX_SAMPLE_BYTES or sum(sizes) > room:
        return None
    if example.differs and not example.interactor_files:
        return None
    input_path, output_path = example.interactor_files or (example.input, example.output)
    given = package.test_content(input_path)
    wanted = package.test_content(output_path) if test.output.size else b""  # an interactor may have no answer file
    if not (fits_a_sample(given) and fits_a_sample(wanted)):
        return None
    return Sample(input=given.decode(), output=wanted.decode())


def exchange_for(package: Package, example: Example, most_bytes: int, most_lines: int) -> str:
    """Returns the example as an exchange, or "" if it is none or is larger than this."""
    paths = [path for path in (example.exchange, example.input, example.output) if path]
    if sum(package.tree.files[path].size for path in paths) > MAX_SAMPLE_BYTES:
        return ""
    exchange = ""
    if example.exchange:
        exchange = exchanges.tidied(start_of(package, example.exchange))
    elif example.input and example.output:
        exchange = exchange_from_columns(start_of(package, example.input), start_of(package, example.output))
    fits = len(exchange.encode()) <= most_bytes and exchange.count("\n") <= most_lines
    return exchange if fits and not exchanges.first_unmarked_line(exchange) else ""


def example_text(package: Package, example: Example) -> str:
    if example.exchange:
        return f"{EXCHANGE}\n\n{excerpt(package, example.exchange)}"
    labels = ("Your program reads", "Your program writes") if example.interactor_files else ("Input", "Output")
    sides = zip(labels, (example.input, example.output), strict=True)
    return "\n\n".join(f"{label}:\n\n{excerpt(package, path)}" for label, path in sides if path)


def excerpt(package: Package, path: str) -> str:
    text = start_of(package, path, 4 * SHOWN_CHARACTERS + 4)
    if len(text) <= SHOWN_CHARACTERS:
        return code_block(text)
    package.note_conversion(path, f"the statement shows only its first {SHOWN_CHARACTERS:,} characters")
    return f"{code_block(text[:SHOWN_CHARACTERS])}\n\nThe rest is not shown."


def start_of(package: Package, path: str, most_bytes: int = MAX_SAMPLE_BYTES) -> str:
    return decoded(next(package.tree.pieces(path), b"")[:most_bytes])
