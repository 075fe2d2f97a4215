"""What a PutProblem request makes of a version. Whatever the request leaves out stays as it is."""

from collections.abc import Sequence
from typing import NamedTuple

from dicast.errors import Invalid, NotReady, quoted
from dicast.v1.execution_pb2 import Checker
from dicast.v1.files_pb2 import Digest, File
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import InlineTest, Problem, PutProblemRequest
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER, PROTOCOL_TESTLIB, Program
from dicast.v1.test_pb2 import Test, TestChanges, TestSettings
from dicast.v1.version_pb2 import Sample, Version
from dicast_catalog.problems import program_rules, testset_rules, version_rules
from dicast_rules.digests import digest_of
from dicast_rules.line_ends import as_tests_are_stored
from dicast_rules.manifests import with_role
from dicast_rules.testsets import new_test
from dicast_rules.versions.checks import check_memberships

VERSION_FIELDS = ("title", "statement", "time_limit_ms", "memory_limit_mb", "tokens", "ignore_prompts", "any_order")
"""The request has these under the names that a version has."""


class Wanted(NamedTuple):
    version: Version
    """The draft that the request asks for."""
    last_test_id: int
    new_files: list[File]
    """The files of hidden tests that the earlier version lacks, named as an error should call them."""


def wanted_version(
    request: PutProblemRequest, problem: Problem, before: Version, last_test_id: int, languages: Sequence[Language]
) -> Wanted:
    if before.interactive:
        raise NotReady(f"{quoted(problem.slug)} is interactive, so it can be changed only through its draft.")
    version = Version()
    version.CopyFrom(before)
    set_fields(version, request, problem)
    set_checker(version, request, languages)
    files = set_hidden_tests(version, request) if request.tests else {}
    check_memberships(version.tests, version.groups)
    last_test_id = testset_rules.settle(version, last_test_id)
    stored = {digest.hash for test in before.tests for digest in (test.input, test.output)}
    return Wanted(version, last_test_id, [file for name, file in files.items() if name not in stored])


def count_after(request: PutProblemRequest, before: Version) -> int:
    """Returns how many tests the version will have, samples included."""
    kept_samples = 0 if request.remove_samples else len(before.samples)
    kept_hidden = len(before.tests) - len(before.samples)
    return (len(request.samples) or kept_samples) + (len(request.tests) or kept_hidden)


def set_fields(version: Version, request: PutProblemRequest, problem: Problem) -> None:
    """Sets the plain fields, the token rule and the samples."""
    given = {field.name: value for field, value in request.ListFields() if field.name in VERSION_FIELDS}
    values = Version(**given, samples=samples_in(request, version))
    fields = list(given)
    if request.lines:
        fields.append("tokens")
    if request.samples or request.remove_samples:
        fields.append("samples")
    version_rules.update(version, version_rules.checked_values(problem, values, fields), fields)
    for test, inline in zip(version.tests, request.samples, strict=False):
        apply_settings(test, inline)


def samples_in(request: PutProblemRequest, before: Version) -> list[Sample]:
    """Returns the request's samples. Each keeps the test of the sample that was in its place."""
    samples = []
    for index, inline in enumerate(request.samples):
        test_input, output = files_of(inline, f"samples[{index}]")
        test_id = before.samples[index].test_id if index < len(before.samples) else 0
        samples.append(Sample(test_id=test_id, input=text_of(test_input), output=text_of(output)))
    return samples


def text_of(file: File) -> str:
    try:
        return file.content.decode()
    except UnicodeDecodeError:
        raise Invalid(f"{quoted(file.filename)} is not UTF-8. A sample must be plain text.", "samples") from None


def set_hidden_tests(version: Version, request: PutProblemRequest) -> dict[str, File]:
    """Replaces the hidden tests, and returns their files by the hashes that they will be stored under."""
    files = {}

    def digest_when_stored(file: File) -> Digest:
        digest = digest_of(file.content if request.keep_line_endings else as_tests_are_stored(file.content))
        files[digest.hash] = file
        return digest

    given = []
    for index, inline in enumerate(request.tests):
        test_input, output = files_of(inline, f"tests[{index}]")
        given.append(new_test(digest_when_stored(test_input), digest_when_stored(output), TestSettings()))
    hidden = testset_rules.replacing_hidden(version.tests, given, TestSettings())
    for test, inline in zip(hidden, request.tests, strict=True):
        apply_settings(test, inline)
    testset_rules.set_tests(version, testset_rules.after_import(version.tests, hidden, replace=True))
    return files


def files_of(test: InlineTest, place: str) -> tuple[File, File]:
    """Returns the test's input and output, named by their place in the request."""
    if not test.WhichOneof("output_content"):
        raise Invalid(f"{quoted(place)} needs an `output`, though it may be empty.", f"{place}.output")
    test_input = File(filename=f"{place}.input", content=test.input_data or test.input.encode())
    output = File(filename=f"{place}.output", content=test.output_data or test.output.encode())
    return test_input, output


def apply_settings(test: Test, inline: InlineTest) -> None:
    changes = TestChanges(
        points=inline.points if inline.HasField("points") else None,
        group=inline.group if inline.HasField("group") else None,
        time_limit_ms=inline.time_limit_ms or None,
        memory_limit_mb=inline.memory_limit_mb or None,
        inherit_time_limit=inline.HasField("time_limit_ms") and not inline.time_limit_ms,
        inherit_memory_limit=inline.HasField("memory_limit_mb") and not inline.memory_limit_mb,
    )
    testset_rules.check_changes(changes)
    testset_rules.apply_changes(test, changes)


def checker_of(version: Version) -> Program | None:
    return next(iter(with_role(version.programs, PROGRAM_ROLE_CHECKER)), None)


def set_checker(version: Version, request: PutProblemRequest, languages: Sequence[Language]) -> None:
    earlier = checker_of(version)
    if request.HasField("checker"):
        program_rules.put_program(version, checker_program(request.checker, earlier, languages))
    elif earlier and (request.lines or request.HasField("tokens")):
        version.programs.remove(earlier)


def checker_program(checker: Checker, earlier: Program | None, languages: Sequence[Language]) -> Program:
    """Returns the checker as it will be stored. One with the earlier checker's file name keeps its marks and limits."""
    files = checker_files(checker)
    settings = Program(role=PROGRAM_ROLE_CHECKER)
    if earlier and files and earlier.files[0].name == files[0].filename:
        settings.CopyFrom(earlier)
    settings.language = checker.language
    settings.protocol = checker.protocol or PROTOCOL_TESTLIB
    settings.arguments[:] = checker.arguments
    return program_rules.checked_program(settings, files, languages)


def checker_files(checker: Checker) -> list[File]:
    if any(file.HasField("key") for file in checker.files):
        raise Invalid("A problem keeps its checker, so give its files' `text` or `data`, not a `key`.", "checker")
    return [File(filename=file.name, content=file.data or file.text.encode()) for file in checker.files]


def set_audience(problem: Problem, request: PutProblemRequest) -> list[str]:
    """Sets the settings that are not versioned, and returns the names of those that changed."""
    changed = []
    if request.HasField("public") and request.public != problem.public:
        problem.public = request.public
        changed.append("public")
    if request.feedback and request.feedback != problem.feedback:
        problem.feedback = request.feedback
        changed.append("feedback")
    return changed
