"""Changes to the tests of a draft, and what each caller sees of tests."""

from collections.abc import Iterable, Sequence

from dicast import limits
from dicast.errors import Invalid, NotReady, quoted
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM, Problem
from dicast.v1.test_pb2 import Test, TestList, TestSettings
from dicast.v1.version_pb2 import Version

MAX_POINTS = 1000


def check_takes_tests(problem: Problem) -> None:
    if problem.kind != PROBLEM_KIND_PROGRAM:
        raise NotReady(f"{quoted(problem.slug)} is an Excel task: rules grade it, and it cannot have tests.")


def check_settings(settings: TestSettings | Test) -> None:
    if not 0 <= settings.points <= MAX_POINTS:
        raise Invalid(f"Points are a whole number from 0 to {MAX_POINTS}, not {settings.points}.", "points")
    if settings.HasField("time_limit_ms"):
        limits.check_time_limit(settings.time_limit_ms)
    if settings.HasField("memory_limit_mb"):
        limits.check_memory_limit(settings.memory_limit_mb)


def check_count(before: int, after: int, most: int) -> None:
    """The limit binds what a change adds, so a version that is already larger can still be edited."""
    if after > max(before, most):
        raise Invalid(f"The problem would have {after} tests, and the limit is {most}. Remove some, or add fewer.")


def after_import(tests: Sequence[Test], imported: Iterable[Test], replace: bool) -> list[Test]:
    return [*(test for test in tests if test.sample or not replace), *imported]


def set_tests(draft: Version, tests: Iterable[Test]) -> None:
    replacement = Version(tests=tests)
    draft.ClearField("tests")
    draft.MergeFrom(replacement)


def give_ids(tests: Iterable[Test], last_id: int) -> int:
    for test in tests:
        if not test.id:
            test.id = last_id = last_id + 1
    return last_id


def listing(problem: Problem, version: Version) -> TestList:
    shown = TestList(
        tests=version.tests,
        version=version.number,
        draft=version.draft,
        time_limit_ms=version.time_limit_ms,
        memory_limit_mb=version.memory_limit_mb,
        revision=problem.revision,
    )
    if not problem.editable:
        # A short answer could be guessed from its digest.
        for test in shown.tests:
            test.input.hash = test.output.hash = ""
    return shown
