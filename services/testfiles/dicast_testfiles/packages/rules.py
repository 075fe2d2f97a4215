"""What a draft must be, whichever kind of package it came from."""

import math
from collections.abc import Iterator, Sequence

from dicast import limits
from dicast.errors import Invalid, quoted
from dicast.v1.files_pb2 import Digest, StoredFile
from dicast.v1.program_pb2 import (
    PROGRAM_ROLE_CHECKER,
    PROGRAM_ROLE_INCLUDED,
    PROGRAM_ROLE_INTERACTOR,
    PROGRAM_ROLE_SOLUTION,
    PROGRAM_ROLE_VALIDATOR,
    PROTOCOL_KATTIS,
    PROTOCOL_TESTLIB,
    Program,
)
from dicast.v1.version_pb2 import Version
from dicast_rules import exchanges
from dicast_rules.digests import digest_of
from dicast_rules.line_ends import as_tests_are_stored
from dicast_testfiles.packages.findings import Refused, unsupported

MAX_GROUP_POINTS = 1_000_000
MAX_GROUP_NAME = 100
MAX_PROGRAM_MS = 60_000
MAX_MEMORY_MB = 4096
MAX_OUTPUT_MB = 2048
MAX_ARGUMENTS_BYTES = limits.MB
JUDGES = (PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INTERACTOR)


def set_limits(version: Version, path: str, milliseconds: float, megabytes: float) -> None:
    """A limit out of range is refused, since the nearest one in range would change verdicts."""
    try:
        limits.check_time_limit(round(milliseconds))
        limits.check_memory_limit(round(megabytes))
    except Invalid as error:
        raise Refused(f"{quoted(path)}: {error} Change the limit there.") from None
    version.time_limit_ms, version.memory_limit_mb = round(milliseconds), round(megabytes)


def check_test_count(path: str, count: int) -> None:
    if count > limits.MAX_PACKAGE_TESTS:
        raise unsupported(path, f"{count:,} tests", f"The limit is {limits.MAX_PACKAGE_TESTS:,}: remove some.")


def digests_in(version: Version) -> list[Digest]:
    files = [*version.images, *version.attachments, *(file for program in version.programs for file in program.files)]
    return [*(file.digest for file in files), *(side for test in version.tests for side in (test.input, test.output))]


def faults_in(version: Version) -> list[str]:
    checks = [*general_checks(version), *test_checks(version), *group_checks(version), *program_checks(version)]
    return [f"The package cannot become a draft: {rule}." for holds, rule in checks if not holds]


def general_checks(version: Version) -> Iterator[tuple[bool, str]]:
    yield is_line(version.title, 200), "its title must be one line of up to 200 characters"
    yield not version.credit or is_line(version.credit, 1000), "its credit must be one line of up to 1,000 characters"
    yield len(version.statement.encode()) <= limits.MAX_STATEMENT_BYTES, "its statement must be at most 256 KB"
    yield "\0" not in version.statement, "its statement must be plain text"
    yield in_range(version.time_limit_ms, version.memory_limit_mb), "its limits must be in range"
    yield 0 <= version.output_limit_mb <= MAX_OUTPUT_MB, f"its output limit must be at most {MAX_OUTPUT_MB} MB"
    rule = version.time_rule
    tokens = version.tokens
    numbers = [rule.accepted_factor, rule.too_slow_factor, rule.resolution_ms]
    numbers += [tokens.absolute_tolerance, tokens.relative_tolerance, *(each.full_marks for each in version.programs)]
    yield all(0 <= number < math.inf for number in numbers), "factors and tolerances must not be negative"
    yield len(version.images) <= limits.MAX_IMAGES, f"it may have {limits.MAX_IMAGES} images"
    yield all(each.digest.size <= limits.MAX_IMAGE_BYTES for each in version.images), "an image may have 2 MB"
    yield len(version.attachments) <= limits.MAX_ATTACHMENTS, f"it may have {limits.MAX_ATTACHMENTS} attachments"
    yield well_named(version.images) and well_named(version.attachments), "its files need plain, distinct names"


def test_checks(version: Version) -> Iterator[tuple[bool, str]]:
    tests = version.tests
    yield 0 < len(tests) <= limits.MAX_PACKAGE_TESTS, f"it must have 1 to {limits.MAX_PACKAGE_TESTS:,} tests"
    yield all(0 <= test.points <= limits.MAX_POINTS for test in tests), "a test may be worth 0 to 1,000 points"
    own_limits = all(in_range(test.time_limit_ms or 1000, test.memory_limit_mb or 256) for test in tests)
    yield own_limits, "its tests' limits must be in range"
    texts = [text.encode() for sample in version.samples for text in (sample.input, sample.output)]
    shown = [side for test in tests[: len(version.samples)] if test.sample for side in (test.input, test.output)]
    matching = shown == [digest_of(text) for text in texts] and sum(test.sample for test in tests) * 2 == len(texts)
    yield matching, "its samples must be its first tests"
    written = [sample.exchange for sample in version.samples]
    lines = sum(exchange.count("\n") for exchange in written)
    well_formed = lines <= exchanges.MAX_WRITTEN_LINES and all(map(is_an_exchange, written))
    yield well_formed, "its samples' exchanges may have 5,000 lines in all, each starting with < or >"
    texts += [exchange.encode() for exchange in written]
    fit = all(map(fits_a_sample, texts)) and sum(map(len, texts)) <= limits.MAX_SAMPLES_BYTES
    yield fit, "its samples must be plain text of up to 64 KB each, and 1 MB in all"


def group_checks(version: Version) -> Iterator[tuple[bool, str]]:
    yield len(version.groups) <= limits.MAX_GROUPS, f"it may have {limits.MAX_GROUPS} groups, not {len(version.groups)}"
    earlier: set[str] = set()
    for group in version.groups:
        name = quoted(group.name)
        yield is_line(group.name, MAX_GROUP_NAME) and group.name not in earlier, f"{name} needs a short name of its own"
        yield 0 <= group.points <= MAX_GROUP_POINTS, f"the group {name} must be worth 0 to 1,000,000 points"
        yield earlier.issuperset(group.requires), f"the group {name} can require only earlier groups"
        earlier.add(group.name)
    yield all(not test.group or test.group in earlier for test in version.tests), "a test's group must exist"


def program_checks(version: Version) -> Iterator[tuple[bool, str]]:
    programs = version.programs
    yield len(programs) <= limits.MAX_PROGRAMS, f"it may have {limits.MAX_PROGRAMS} programs"
    yield len({(each.role, each.name) for each in programs}) == len(programs), "its programs need distinct names"
    yield all(sum(each.role == role for each in programs) <= 1 for role in JUDGES), "it may have one checker"
    for program in programs:
        yield is_complete(program), f"the program {quoted(program.name)} needs plainly named files, and limits in range"


def is_complete(program: Program) -> bool:
    answers = program.role in (*JUDGES, PROGRAM_ROLE_VALIDATOR) and program.protocol in (
        PROTOCOL_KATTIS,
        PROTOCOL_TESTLIB,
    )
    return (
        (answers or program.role in (PROGRAM_ROLE_SOLUTION, PROGRAM_ROLE_INCLUDED))
        and is_line(program.name, 1000)
        and bool(program.files)
        and well_named(program.files)
        and sum(file.digest.size for file in program.files) <= limits.MAX_PROGRAM_BYTES
        and 0 <= program.time_limit_ms <= MAX_PROGRAM_MS
        and 0 <= program.memory_limit_mb <= MAX_MEMORY_MB
    )


def is_an_exchange(text: str) -> bool:
    return text == exchanges.tidied(text) and not exchanges.first_unmarked_line(text)


def fits_a_sample(content: bytes) -> bool:
    plain = content.decode(errors="replace").encode() == content == as_tests_are_stored(content)
    return plain and len(content) <= limits.MAX_SAMPLE_BYTES and b"\0" not in content


def in_range(milliseconds: int, megabytes: int) -> bool:
    try:
        limits.check_time_limit(milliseconds)
        limits.check_memory_limit(megabytes)
    except Invalid:
        return False
    return True


def is_line(text: str, longest: int) -> bool:
    return 0 < len(text) <= longest and not any(each < " " or "\x7f" <= each <= "\x9f" for each in text)


def well_named(files: Sequence[StoredFile]) -> bool:
    names = {file.name for file in files}
    return len(names) == len(files) and all(
        is_line(name, 255) and name not in (".", "..") and "/" not in name and "\\" not in name for name in names
    )
