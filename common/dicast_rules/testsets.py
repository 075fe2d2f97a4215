"""How the pairs of an archive become tests, and how tests are numbered."""

from collections.abc import Iterable

from dicast.v1.archive_pb2 import ArchiveReport
from dicast.v1.files_pb2 import Digest
from dicast.v1.test_pb2 import Test, TestSettings


def new_test(test_input: Digest, output: Digest, settings: TestSettings) -> Test:
    return Test(
        input=test_input,
        output=output,
        points=settings.points if settings.HasField("points") else 1,
        time_limit_ms=settings.time_limit_ms or None,
        memory_limit_mb=settings.memory_limit_mb or None,
    )


def tests_in(report: ArchiveReport, settings: TestSettings) -> list[Test]:
    return [
        new_test(
            Digest(hash=pair.input.hash, size=pair.input.size),
            Digest(hash=pair.output.hash, size=pair.output.size),
            settings,
        )
        for pair in report.tests
    ]


def renumber(tests: Iterable[Test]) -> None:
    for number, test in enumerate(tests, 1):
        test.number = number
        test.name = f"{noun_for(test)} {number}"


def noun_for(test: Test) -> str:
    if test.HasField("rule"):
        return "Rule"
    return "Sample" if test.sample else "Test"
