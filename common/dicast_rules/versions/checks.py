"""What a version may be. The catalog checks the fields that a request changes, and a package is checked whole.

Stored versions passed these checks, and a form sends back what is stored. So a limit here may rise, but never fall.
"""

import math
from collections.abc import Callable, Iterable, Sequence

from dicast import limits
from dicast.errors import Invalid, NotFound, quoted
from dicast.v1.program_pb2 import Group, GroupScoring, TimeRule, TokenRule
from dicast.v1.test_pb2 import Test
from dicast.v1.version_pb2 import Sample, Version
from dicast_rules import exchanges
from dicast_rules.text_fields import checked_line
from dicast_rules.versions.fields import CONTENT_FIELDS, SETTINGS, Line, Number, Setting
from dicast_rules.versions.program_checks import check_file_names, check_programs
from dicast_rules.versions.running_checks import check_stream_file

LONGEST_TITLE = 200
LONGEST_GROUP_NAME = 100
MAX_GROUP_POINTS = 1_000_000
MAX_LANGUAGES = 100
MAX_TIME_FACTOR = 1_000_000_000
MAX_FILES = {"image": limits.MAX_IMAGES, "attachment": limits.MAX_ATTACHMENTS}
SAMPLE_PARTS = ("input", "output", "exchange")

CHECKS: dict[str, Callable[[Version], None]] = {
    "title": lambda version: check_title(version.title),
    "statement": lambda version: check_statement(version.statement),
    "time_limit_ms": lambda version: limits.check_time_limit(version.time_limit_ms),
    "memory_limit_mb": lambda version: limits.check_memory_limit(version.memory_limit_mb),
    "tests": lambda version: check_tests(version),
    "samples": lambda version: check_samples(version.samples),
    "images": lambda version: check_images(version),
    "attachments": lambda version: check_attachments(version),
    "tokens": lambda version: check_token_rule(version.tokens),
    "programs": lambda version: check_programs(version.programs),
    "groups": lambda version: check_groups(version.groups),
    "languages": lambda version: check_languages(version.languages),
    "time_rule": lambda version: check_time_rule(version.time_rule),
    "input_file": lambda version: check_stream_file(version.input_file, "input_file"),
    "output_file": lambda version: check_stream_file(version.output_file, "output_file"),
}
"""The check of each field that needs more than its row in SETTINGS gives."""


def check_fields(version: Version, fields: Sequence[str]) -> None:
    """Raises for the first of these fields that has a fault."""
    for field in fields:
        if field in CHECKS:
            CHECKS[field](version)
    for setting in SETTINGS:
        if setting.field in fields:
            check_setting(version, setting)


def faults_in(version: Version) -> list[str]:
    """Returns the first fault of each field."""
    faults = []
    for field in CONTENT_FIELDS:
        try:
            check_fields(version, [field])
        except (Invalid, NotFound) as fault:
            faults.append(str(fault))
    return faults


def check_setting(version: Version, setting: Setting) -> None:
    value = getattr(version, setting.field)
    if isinstance(setting, Line):
        checked_line(value, setting.field, setting.longest)
    elif isinstance(setting, Number) and not 0 <= value <= setting.highest:
        allowed = f"from 0 to {setting.highest} {setting.unit}"
        raise Invalid(f"The {setting.words} must be {allowed}, not {value} {setting.unit}.", setting.field)


def check_title(title: str) -> None:
    if not checked_line(title, "title", LONGEST_TITLE):
        raise Invalid("A problem's title cannot be empty.", "title")


def check_statement(statement: str) -> None:
    check_text(statement, "The statement", limits.MAX_STATEMENT_BYTES, "a statement", "statement")


def check_text(text: str, subject: str, most_bytes: int, what: str, field: str) -> None:
    size = len(text.encode())
    if size > most_bytes:
        raise Invalid(limits.too_large(subject, size, most_bytes, what), field)
    if "\0" in text:
        raise Invalid(f"{subject} has a NUL character. It must be plain text.", field)


def check_languages(languages: Sequence[str]) -> None:
    if len(languages) > MAX_LANGUAGES:
        raise Invalid(f"A problem can name {MAX_LANGUAGES} languages. To allow all, name none.", "languages")


def check_token_rule(rule: TokenRule) -> None:
    for field in ("absolute_tolerance", "relative_tolerance"):
        if not 0 <= getattr(rule, field) < math.inf:
            raise Invalid("A tolerance is a number from 0 up, such as 1e-6.", field)


def check_time_rule(rule: TimeRule) -> None:
    for factor in (rule.accepted_factor, rule.too_slow_factor):
        if factor and not 1 <= factor <= MAX_TIME_FACTOR:
            raise Invalid(f"A factor of the time limit must be from 1 to {MAX_TIME_FACTOR:,}.", "time_rule")
    if not 0 <= rule.resolution_ms <= limits.MAX_TIME_LIMIT_MS:
        raise Invalid("The resolution of the time limit must be at most 20 s.", "time_rule")


def check_images(version: Version) -> None:
    check_file_count(len(version.images), "image")
    check_file_names([image.name for image in version.images], "image")
    for image in version.images:
        check_image_size(image.name, image.digest.size)


def check_image_size(name: str, size: int) -> None:
    if size > limits.MAX_IMAGE_BYTES:
        raise Invalid(limits.too_large(quoted(name), size, limits.MAX_IMAGE_BYTES, "an image"), "image")


def check_attachments(version: Version) -> None:
    check_file_count(len(version.attachments), "attachment")
    check_file_names([attachment.name for attachment in version.attachments], "attachment")


def check_file_count(count: int, kind: str) -> None:
    """`kind` is "image" or "attachment"."""
    if count > MAX_FILES[kind]:
        cause = f"The problem would have {count} {kind}s, and the limit is {MAX_FILES[kind]}."
        raise Invalid(f"{cause} Remove some first.", kind)


def check_tests(version: Version) -> None:
    check_test_count(len(version.tests), limits.MAX_PACKAGE_TESTS)
    for test in version.tests:
        check_points(test.points)
        if test.time_limit_ms:
            limits.check_time_limit(test.time_limit_ms)
        if test.memory_limit_mb:
            limits.check_memory_limit(test.memory_limit_mb)
    check_memberships(version.tests, version.groups)


def check_test_count(count: int, most: int) -> None:
    if count > most:
        raise Invalid(f"The problem would have {count} tests, and the limit is {most}. Remove some, or add fewer.")


def check_points(points: int) -> None:
    if not 0 <= points <= limits.MAX_POINTS:
        raise Invalid(f"Points are a whole number from 0 to {limits.MAX_POINTS}, not {points}.", "points")


def check_memberships(tests: Iterable[Test], groups: Iterable[Group]) -> None:
    names = {group.name for group in groups}
    for test in tests:
        if test.group and test.group not in names:
            raise NotFound(f"There is no group {quoted(test.group)}. Add it first.", "group")


def check_groups(groups: Sequence[Group]) -> None:
    if len(groups) > limits.MAX_GROUPS:
        raise Invalid(f"There would be {len(groups)} groups, and the limit is {limits.MAX_GROUPS}.", "groups")
    earlier: set[str] = set()
    for group in groups:
        check_group(group, earlier)
        earlier.add(group.name)


def check_group(group: Group, earlier: set[str]) -> None:
    """`earlier` has the names of the groups that come before it."""
    name = quoted(group.name)
    if not checked_line(group.name, "name", LONGEST_GROUP_NAME):
        raise Invalid("A group needs a name.", "name")
    if group.name in earlier:
        raise Invalid(f"Every group needs a name of its own, unlike {name}.", "name")
    if not 0 <= group.points <= MAX_GROUP_POINTS:
        raise Invalid(f"A group's points are from 0 to {MAX_GROUP_POINTS:,}, not {group.points:g}.", "points")
    if group.scoring not in GroupScoring.values():
        raise Invalid("A group is scored by its minimum or its sum.", "scoring")
    if len(group.requires) > limits.MAX_GROUPS:
        raise Invalid(f"A group can require up to {limits.MAX_GROUPS} groups. Name each once.", "requires")
    for required in group.requires:
        if required not in earlier:
            rule = "A group can require only groups that come before it"
            raise Invalid(f"{rule}, and {name} requires {quoted(required)}.", "requires")


def check_samples(samples: Sequence[Sample]) -> None:
    check_exchange_lines(samples)
    size = 0
    for number, sample in enumerate(samples, 1):
        for part in SAMPLE_PARTS:
            text = getattr(sample, part)
            check_sample_text(text, part, number)
            size += len(text.encode())
    if size > limits.MAX_SAMPLES_BYTES:
        raise Invalid(limits.too_large("The samples' text", size, limits.MAX_SAMPLES_BYTES, "all samples"), "samples")


def check_exchange_lines(samples: Sequence[Sample]) -> None:
    lines = sum(len(sample.exchange.encode().splitlines()) for sample in samples)
    if lines > exchanges.MAX_WRITTEN_LINES:
        cause = f"The samples' exchanges have {lines:,} lines, and the limit is {exchanges.MAX_WRITTEN_LINES:,}."
        raise Invalid(f"{cause} Shorten them.", "samples")


def check_sample_text(text: str, part: str, number: int) -> None:
    check_text(text, f"The {part} of sample {number}", limits.MAX_SAMPLE_BYTES, "a sample's text", "samples")
    if part == "exchange" and (line := exchanges.first_unmarked_line(text)):
        cause = f"Line {line} of the exchange of sample {number} does not say who speaks."
        raise Invalid(f"{cause} Start the interactor's lines with <, and the solution's with >.", "samples")
