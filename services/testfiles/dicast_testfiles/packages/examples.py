"""Which tests become samples, and how the other examples are shown.

A sample is both shown and run. Where a package shows something else than it runs, the test stays hidden, and what is
shown goes into the statement.
"""

from collections.abc import Sequence
from typing import NamedTuple

from dicast.limits import KB, MAX_SAMPLE_BYTES, MAX_SAMPLES_BYTES
from dicast.v1.test_pb2 import Test
from dicast.v1.version_pb2 import Sample
from dicast_testfiles.packages.markup import code_block
from dicast_testfiles.packages.package import Package, decoded
from dicast_testfiles.packages.rules import fits_a_sample

SHOWN_CHARACTERS, ALL_SHOWN_CHARACTERS, MAX_EXAMPLES = 4 * KB, 24 * KB, 200
EXCHANGE = "Lines that start with `<` are read by your program, and it writes those that start with `>`."


class Example(NamedTuple):
    """The paths of what is shown. An exchange with an interactor has one file for both sides."""

    test: Test | None
    input: str = ""
    output: str = ""
    exchange: str = ""
    differs: bool = False
    """Whether these are not the test's own files."""


def place_tests(package: Package, tests: Sequence[Test], examples: Sequence[Example]) -> str:
    """Puts the tests into the draft, samples first. Returns the Markdown of the examples that are not samples."""
    room, hidden = MAX_SAMPLES_BYTES, []
    shown: list[str] = []
    for number, example in enumerate(examples, 1):
        if example.test and (sample := sample_for(package, example, example.test, room)):
            example.test.sample = True
            room -= example.test.input.size + example.test.output.size
            package.version.samples.append(sample)
            continue
        hidden += [example.test.label] if example.test else []
        if number > MAX_EXAMPLES or sum(map(len, shown)) > ALL_SHOWN_CHARACTERS:
            package.leave_out(f"Example {number}", "the statement has no room for it")
        elif text := example_text(package, example):
            shown.append(f"## Example {number}\n\n{text}")
    package.leave_out(
        hidden, "run as a hidden test, since a sample is small, plain text that is shown just as it is run"
    )
    package.version.tests.extend(sorted(tests, key=lambda test: not test.sample))
    return "\n\n".join(shown)


def sample_for(package: Package, example: Example, test: Test, room: int) -> Sample | None:
    sizes = test.input.size, test.output.size
    if example.differs or max(sizes) > MAX_SAMPLE_BYTES or sum(sizes) > room:
        return None
    given, wanted = package.test_content(example.input), package.test_content(example.output)
    if not (fits_a_sample(given) and fits_a_sample(wanted)):
        return None
    return Sample(input=given.decode(), output=wanted.decode())


def example_text(package: Package, example: Example) -> str:
    if example.exchange:
        return f"{EXCHANGE}\n\n{excerpt(package, example.exchange)}"
    sides = (("Input", example.input), ("Output", example.output))
    return "\n\n".join(f"{side}:\n\n{excerpt(package, path)}" for side, path in sides if path)


def excerpt(package: Package, path: str) -> str:
    text = decoded(next(package.tree.pieces(path), b"")[: 4 * SHOWN_CHARACTERS + 4])
    if len(text) <= SHOWN_CHARACTERS:
        return code_block(text)
    package.leave_out(path, f"the statement shows only its first {SHOWN_CHARACTERS:,} characters")
    return f"{code_block(text[:SHOWN_CHARACTERS])}\n\nThe rest is not shown."
