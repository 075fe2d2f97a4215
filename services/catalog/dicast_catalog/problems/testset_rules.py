"""Changes to the tests of a draft, and what each caller sees of tests."""

from collections.abc import Iterable, Sequence
from typing import Literal

from dicast import limits
from dicast.errors import Invalid, NotFound, NotReady, quoted
from dicast.v1.files_pb2 import Digest
from dicast.v1.problem_pb2 import Problem
from dicast.v1.program_pb2 import PROGRAM_ROLE_INTERACTOR
from dicast.v1.test_pb2 import Test, TestChanges, TestList, TestSettings, TestText
from dicast.v1.version_pb2 import Version
from dicast_catalog.problems.matching import predecessors
from dicast_rules.manifests import with_role
from dicast_rules.testsets import renumber
from dicast_rules.versions import checks

MAX_SHOWN_BYTES = 256 * limits.KB
MAX_EDITED_BYTES = 64 * limits.KB


def check_settings(settings: TestSettings | TestChanges) -> None:
    checks.check_points(settings.points)
    if settings.HasField("time_limit_ms"):
        limits.check_time_limit(settings.time_limit_ms)
    if settings.HasField("memory_limit_mb"):
        limits.check_memory_limit(settings.memory_limit_mb)


def check_count(before: int, after: int, most: int) -> None:
    """The limit binds what a change adds, so a version that is already larger can still be edited."""
    if after > before:
        checks.check_test_count(after, most)


def after_import(tests: Sequence[Test], imported: Iterable[Test], replace: bool) -> list[Test]:
    kept = [test for test in tests if test.sample or not replace]
    return [*kept, *imported]


def replacing_hidden(tests: Sequence[Test], imported: Sequence[Test], settings: TestSettings) -> list[Test]:
    """A ZIP holds only files. So a test that was there before keeps all else, but for the settings that were given."""
    hidden = [test for test in tests if not test.sample]
    replacements = []
    for test, old in zip(imported, predecessors(hidden, imported), strict=True):
        replacement = Test()
        replacement.CopyFrom(old or test)
        replacement.input.CopyFrom(test.input)
        replacement.output.CopyFrom(test.output)
        for field, value in settings.ListFields():
            setattr(replacement, field.name, value)
        replacements.append(replacement)
    return replacements


def keep_ids(old: Sequence[Test], new: Sequence[Test]) -> None:
    for test, predecessor in zip(new, predecessors(old, new), strict=True):
        test.id = predecessor.id if predecessor else 0


def set_tests(draft: Version, tests: Iterable[Test]) -> None:
    replacement = Version(tests=tests)
    draft.ClearField("tests")
    draft.MergeFrom(replacement)


def tests_with_ids(version: Version, ids: Sequence[int], field: str) -> list[Test]:
    if not ids:
        raise Invalid("Choose at least one test.", field)
    by_id = {test.id: test for test in version.tests}
    if any(each not in by_id for each in ids):
        raise NotFound("This version has no such test. It may have been removed: look at the tests again.", field)
    return [by_id[each] for each in dict.fromkeys(ids)]


def check_hidden(test: Test, action: str) -> None:
    if test.sample:
        raise Invalid(f"{test.name} is part of the statement: to {action} it, edit the statement's samples.", "test")


def check_changes(changes: TestChanges) -> None:
    check_settings(changes)
    for field, inherit in inheritance(changes):
        if inherit and changes.HasField(field):
            raise Invalid("A limit can be set or inherited, but not both at once.", field)


def apply_changes(test: Test, changes: TestChanges) -> None:
    if changes.HasField("points"):
        test.points = changes.points
    if changes.HasField("group"):
        test.group = changes.group
    for field, inherit in inheritance(changes):
        if inherit:
            test.ClearField(field)
        elif changes.HasField(field):
            setattr(test, field, getattr(changes, field))


def inheritance(changes: TestChanges) -> list[tuple[Literal["time_limit_ms", "memory_limit_mb"], bool]]:
    return [("time_limit_ms", changes.inherit_time_limit), ("memory_limit_mb", changes.inherit_memory_limit)]


def move(draft: Version, test: Test, offset: int) -> None:
    check_hidden(test, "move")
    first = len(draft.samples) + 1
    last = len(draft.tests)
    target = test.number + offset
    if not first <= target <= last:
        raise Invalid(f"{test.name} cannot become number {target}: hidden tests are {first} to {last}.", "offset")
    tests = list(draft.tests)
    moved = tests.pop(test.number - 1)
    tests.insert(target - 1, moved)
    set_tests(draft, tests)


def delete(draft: Version, tests: Sequence[Test]) -> None:
    for test in tests:
        check_hidden(test, "delete")
    gone = {test.id for test in tests}
    set_tests(draft, (test for test in draft.tests if test.id not in gone))


def settle(draft: Version, last_id: int) -> int:
    """Numbers the tests and gives the new ones ids. Returns the last id given."""
    renumber(draft.tests)
    draft.test_count = len(draft.tests)
    draft.interactive = bool(with_role(draft.programs, PROGRAM_ROLE_INTERACTOR))
    for test in draft.tests:
        if not test.id:
            last_id += 1
            test.id = last_id
    for sample, test in zip(draft.samples, draft.tests, strict=False):
        sample.test_id = test.id
    return last_id


def file_of(test: Test, side: str) -> Digest:
    if side not in ("input", "output"):
        raise Invalid(f"A test's file is `input` or `output`, not {quoted(side)}.", "file")
    return test.input if side == "input" else test.output


def check_showable(file: Digest) -> None:
    if file.size > MAX_SHOWN_BYTES:
        raise NotReady(f"{limits.too_large('The file', file.size, MAX_SHOWN_BYTES, 'showing a file')} Download it.")


def as_text(file: Digest, text: str, limit: int) -> TestText:
    return TestText(
        text=text,
        complete=file.size <= limit,
        showable=file.size <= MAX_SHOWN_BYTES,
        editable=file.size <= MAX_EDITED_BYTES,
    )


def listing(problem: Problem, version: Version) -> TestList:
    shown = TestList(
        tests=version.tests,
        version=version.number,
        draft=version.draft,
        time_limit_ms=version.time_limit_ms,
        memory_limit_mb=version.memory_limit_mb,
        revision=problem.revision,
        published_version=problem.published_version,
        groups=version.groups,
        interactive=version.interactive,
    )
    hide_from_non_editors(problem, shown.tests)
    return shown


def hide_from_non_editors(problem: Problem, tests: Iterable[Test]) -> None:
    """Leaves non-editors only a hidden test's sizes and points. A short answer could be guessed from its digest."""
    if not problem.editable:
        for test in tests:
            test.input.hash = ""
            test.output.hash = ""
            test.label = ""
            test.ClearField("rule")
            test.ClearField("checker_arguments")
            test.ClearField("validator_arguments")
            if not test.sample:
                test.ClearField("time_limit_ms")
                test.ClearField("memory_limit_mb")
