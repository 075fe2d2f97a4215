"""How two versions differ."""

import bisect
from collections.abc import Sequence

from google.protobuf.message import Message

from dicast.v1 import program_pb2 as roles
from dicast.v1.test_pb2 import Test
from dicast.v1.version_pb2 import Comparison, TestChange, Version
from dicast_catalog.problems import exchange_rules
from dicast_rules.manifests import with_role
from dicast_rules.versions.fields import CONTENT_FIELDS, field_name_in_words

TEST_FIELDS = [field.name for field in Test.DESCRIPTOR.fields if field.name not in ("id", "number", "name", "sample")]
WHOLE_FIELDS = [field for field in CONTENT_FIELDS if field not in ("tests", "samples", "programs")]
"""A comparison says only that these differ. It takes the others apart."""
ROLE_FIELDS = {
    "checker": roles.PROGRAM_ROLE_CHECKER,
    "interactor": roles.PROGRAM_ROLE_INTERACTOR,
    "validators": roles.PROGRAM_ROLE_VALIDATOR,
    "solutions": roles.PROGRAM_ROLE_SOLUTION,
    "included_files": roles.PROGRAM_ROLE_INCLUDED,
}
"""How a comparison names a change to the programs of each role."""


def parts_changed(before: Version, after: Version) -> list[str]:
    """Returns, in words for the record, the parts in which two versions differ."""
    changed = ["comparison" if part == "tokens" else part for part in differing(before, after, CONTENT_FIELDS)]
    if "samples" in changed and exchange_rules.as_written(before) == exchange_rules.as_written(after):
        changed.remove("samples")
    if any(test.HasField("rule") for test in (*before.tests[:1], *after.tests[:1])):
        changed = ["rules" if part == "tests" else part for part in changed]
    return [field_name_in_words(part) for part in changed]


def has_same_content(first: Version, second: Version) -> bool:
    """Returns whether they differ at most in their tests' ids, and in the order in which their files were uploaded."""
    return not differing(content_of(first), content_of(second), CONTENT_FIELDS)


def content_of(version: Version) -> Version:
    copy = Version()
    copy.CopyFrom(version)
    copy.images.sort(key=lambda file: file.name)
    copy.attachments.sort(key=lambda file: file.name)
    exchange_rules.forget_recordings(copy)
    for test in copy.tests:
        test.id = 0
    for sample in copy.samples:
        sample.test_id = 0
    return copy


def compare(before: Version, after: Version) -> Comparison:
    fields = differing(before, after, WHOLE_FIELDS)
    for name, role in ROLE_FIELDS.items():
        if with_role(before.programs, role) != with_role(after.programs, role):
            fields.append(name)
    comparison = Comparison(before=before, after=after, fields=fields, tests=changes_to_tests(before, after))
    for version in (comparison.before, comparison.after):
        version.ClearField("tests")
        version.ClearField("samples")
    return comparison


def changes_to_tests(before: Version, after: Version) -> list[TestChange]:
    """Returns the tests that were removed, and then those that were added or changed."""
    old = {test.id: test for test in before.tests}
    new_ids = {test.id for test in after.tests}
    old_exchanges = {sample.test_id: sample.exchange for sample in before.samples}
    new_exchanges = {sample.test_id: sample.exchange for sample in after.samples}
    changes = [TestChange(before=test) for test in before.tests if test.id not in new_ids]
    unmoved = longest_increasing_subsequence([old[test.id].number for test in after.tests if test.id in old])
    for test in after.tests:
        was = old.get(test.id)
        if was is None:
            changes.append(TestChange(after=test))
            continue
        fields = differing(was, test, TEST_FIELDS)
        if old_exchanges.get(test.id, "") != new_exchanges.get(test.id, ""):
            fields.append("exchange")
        if was.number not in unmoved:
            fields.append("position")
        if fields:
            changes.append(TestChange(before=was, after=test, fields=fields))
    return changes


def differing(first: Message, second: Message, fields: Sequence[str]) -> list[str]:
    """A field that is set to its default differs from one that is absent, as an empty token rule does from none."""
    if first == second:
        return []
    first_values = {field.name: value for field, value in first.ListFields()}
    second_values = {field.name: value for field, value in second.ListFields()}
    return [field for field in fields if first_values.get(field) != second_values.get(field)]


def longest_increasing_subsequence(numbers: Sequence[int]) -> set[int]:
    """Returns the most of these that are still in order. Moving only the others gives the new order."""
    ends: list[int] = []
    previous: dict[int, int] = {}
    for number in numbers:
        length = bisect.bisect(ends, number)
        ends[length : length + 1] = [number]
        previous[number] = ends[length - 1] if length else 0
    rise = set()
    number = ends[-1] if ends else 0
    while number:
        rise.add(number)
        number = previous[number]
    return rise
