"""What a version may be, which one a request means, and how two differ."""

import bisect
import re
from collections.abc import MutableSequence, Sequence

from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message

from dicast import limits
from dicast.errors import Invalid, NotFound, NotReady, Reason, quoted
from dicast.limits import (
    MAX_IMAGE_BYTES,
    MAX_IMAGES,
    MAX_SAMPLE_BYTES,
    MAX_SAMPLES_BYTES,
    MAX_STATEMENT_BYTES,
    too_large,
)
from dicast.v1.files_pb2 import File, StoredFile
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM, Problem
from dicast.v1.program_pb2 import ProgramRole
from dicast.v1.test_pb2 import Test
from dicast.v1.version_pb2 import Comparison, Sample, TestChange, Version
from dicast_catalog.platform.requests import checked_line
from dicast_catalog.problems import exchange_rules, grading_rules
from dicast_catalog.problems.rules import check_editor
from dicast_catalog.problems.testset_rules import check_takes_tests, hide_from_non_editors, set_tests
from dicast_rules.digests import digest_of
from dicast_rules.images import IMAGE_START, missing_images, plain_name
from dicast_rules.line_ends import as_tests_are_stored
from dicast_rules.manifests import with_role
from dicast_rules.wording.words import counted

PLAIN_FIELDS = (
    "title",
    "statement",
    "time_limit_ms",
    "memory_limit_mb",
    "credit",
    "stop_at_failure",
    "output_limit_mb",
)
NESTED_FIELDS = ("tokens", "groups", "languages", "time_rule")
MAX_OUTPUT_LIMIT_MB = 512
MAX_LANGUAGES = 100
MAX_NAMED_IMAGES = 5
DERIVED_FIELDS = ("number", "draft", "publish_time", "test_count", "revision", "interactive")
CONTENT_FIELDS = [
    *PLAIN_FIELDS,
    *(field.name for field in Version.DESCRIPTOR.fields if field.name not in (*PLAIN_FIELDS, *DERIVED_FIELDS)),
]
"""What the record and a comparison look at. A field that is added to the message is among them at once."""
TEST_FIELDS = [field.name for field in Test.DESCRIPTOR.fields if field.name not in ("id", "number", "name", "sample")]
ROLE_FIELDS = dict(
    zip(("checker", "interactor", "validators", "solutions", "included_files"), ProgramRole.values()[1:], strict=True)
)
"""How a comparison names a change to the programs of each role."""


def first_draft(problem: Problem) -> Version:
    values = Version(
        title=problem.title.strip() or problem.slug,
        time_limit_ms=problem.time_limit_ms if problem.HasField("time_limit_ms") else limits.DEFAULT_TIME_LIMIT_MS,
        memory_limit_mb=problem.memory_limit_mb
        if problem.HasField("memory_limit_mb")
        else limits.DEFAULT_MEMORY_LIMIT_MB,
    )
    draft = checked_values(problem, values, PLAIN_FIELDS)
    draft.number = 1
    draft.draft = True
    return draft


def checked_values(problem: Problem, values: Version, fields: Sequence[str]) -> Version:
    """These fields of `values`, as they will be stored."""
    checked = Version()
    FieldMask(paths=[field for field in fields if field != "samples"]).MergeMessage(values, checked)
    checked_line(checked.credit, "credit", 500)
    grading_rules.check_token_rule(checked.tokens)
    grading_rules.check_time_rule(checked.time_rule)
    grading_rules.check_groups(checked.groups)
    if checked.groups:
        grading_rules.check_takes_groups(problem)
    if not 0 <= checked.output_limit_mb <= MAX_OUTPUT_LIMIT_MB:
        raise Invalid(f"An output limit is at most {MAX_OUTPUT_LIMIT_MB} MB.", "output_limit_mb")
    if len(checked.languages) > MAX_LANGUAGES:
        raise Invalid(f"A problem can name {MAX_LANGUAGES} languages. To allow all, name none.", "languages")
    checked.languages[:] = dict.fromkeys(each.lower() for each in checked.languages)
    if "title" in fields:
        checked.title = checked_line(values.title.strip(), "title", 200)
        if not checked.title:
            raise Invalid("A problem's title cannot be empty.", "title")
    if "time_limit_ms" in fields:
        limits.check_time_limit(values.time_limit_ms)
    if "memory_limit_mb" in fields:
        limits.check_memory_limit(values.memory_limit_mb)
    if "statement" in fields:
        checked.statement = checked_text(
            values.statement, "The statement", MAX_STATEMENT_BYTES, "a statement", "statement"
        )
    if "samples" in fields and values.samples:
        check_takes_tests(problem)
        exchange_rules.check_line_count(values.samples)
        checked.samples.extend(checked_sample(sample, number) for number, sample in enumerate(values.samples, 1))
        size = sum(len(text) for text in texts_of(checked.samples))
        size += sum(len(sample.exchange.encode()) for sample in checked.samples)
        if size > MAX_SAMPLES_BYTES:
            raise Invalid(too_large("The samples' text", size, MAX_SAMPLES_BYTES, "all samples"), "samples")
    return checked


def checked_sample(sample: Sample, number: int) -> Sample:
    checked = Sample(test_id=sample.test_id)
    for part in ("input", "output", "exchange"):
        try:
            setattr(checked, part, checked_sample_text(getattr(sample, part), part, number))
        except Invalid as error:
            place = {"sample": str(number), "part": part}
            raise Invalid(str(error), error.field, reason=Reason.INVALID_SAMPLE, metadata=place) from None
    return checked


def checked_sample_text(text: str, part: str, number: int) -> str:
    def checked(text: str) -> str:
        return checked_text(text, f"The {part} of sample {number}", MAX_SAMPLE_BYTES, "a sample's text", "samples")

    if part != "exchange":
        return checked(text)
    exchange = exchange_rules.checked_exchange(checked(text), number)
    return checked(exchange)  # it may have gained a last line end


def checked_text(text: str, subject: str, most_bytes: int, what: str, field: str) -> str:
    text = as_tests_are_stored(text.encode()).decode()
    if (size := len(text.encode())) > most_bytes:
        raise Invalid(too_large(subject, size, most_bytes, what), field)
    if "\0" in text:
        raise Invalid(f"{subject} has a NUL character. It must be plain text.", field)
    return text


def texts_of(samples: Sequence[Sample]) -> list[bytes]:
    return [text.encode() for sample in samples for text in (sample.input, sample.output)]


def update(draft: Version, values: Version, fields: Sequence[str]) -> None:
    FieldMask(paths=[field for field in fields if field != "samples"]).MergeMessage(values, draft, True, True)
    if "time_limit_ms" in fields and draft.time_rule.pending:
        draft.time_rule.pending = False
    for test in draft.tests if "groups" in fields else ():
        test.group = test.group if any(group.name == test.group for group in draft.groups) else ""
    if "samples" in fields:
        known = {test.id: test for test in draft.tests if test.sample}
        tests = []
        for sample in values.samples:
            if sample.test_id and sample.test_id not in known:
                raise Invalid("One of these samples is no longer in the draft, or is given twice.", "samples")
            tests.append(test := known.pop(sample.test_id, Test(sample=True)))
            test.input.CopyFrom(digest_of(sample.input.encode()))
            test.output.CopyFrom(digest_of(sample.output.encode()))
        set_tests(draft, [*tests, *(test for test in draft.tests if not test.sample)])
        draft.ClearField("samples")
        draft.samples.extend(values.samples)


def checked_image(file: File) -> StoredFile:
    name = plain_name(file.filename)
    if not name:
        raise Invalid("An image needs a file name, by which the statement shows it.", "image")
    if len(file.content) > MAX_IMAGE_BYTES:
        raise Invalid(too_large(quoted(name), len(file.content), MAX_IMAGE_BYTES, "an image"), "image")
    if not IMAGE_START.match(file.content):
        raise Invalid(f"{quoted(name)} is not a PNG, JPEG, GIF or WebP image. Save it as one of those.", "image")
    return StoredFile(name=name, digest=digest_of(file.content))


def file_named(files: Sequence[StoredFile], name: str, kind: str) -> StoredFile:
    if found := next((each for each in files if each.name == name), None):
        return found
    raise NotFound(f"This version has no {kind} {quoted(name)}.", "name")


def put_file(files: MutableSequence[StoredFile], new: StoredFile, kind: str) -> None:
    if new in files:
        return
    if old := next((each for each in files if each.name == new.name), None):
        files.remove(old)
    if len(files) >= (most := {"image": MAX_IMAGES, "attachment": limits.MAX_ATTACHMENTS}[kind]):
        raise Invalid(f"The problem has {most} {kind}s, which is the limit. Remove one first.", kind)
    files.append(new)


def version_number(problem: Problem, wanted: str) -> int:
    """Which version a request's `version` field means."""
    published = problem.published_version
    latest = problem.published_version + problem.has_draft
    number = {"": latest, "latest": latest, "published": published, "draft": published + 1}.get(wanted)
    if number is None:
        if not re.fullmatch("[0-9]{1,9}", wanted):
            raise Invalid(f"A version is `draft`, `published`, `latest` or a number, not {quoted(wanted)}.", "version")
        number = int(wanted)
    if number != published:
        check_editor(problem)
    if not 1 <= number <= latest:
        missing = {"published": "published version", "draft": "draft"}.get(wanted, f"version {number}")
        cause = " If that was its draft, it has been discarded." if wanted == str(published + 1) else ""
        raise NotFound(f"{quoted(problem.slug)} has no {missing}.{cause}", "version")
    return number


def shown(problem: Problem, version: Version) -> Version:
    version.revision = problem.revision
    hide_from_non_editors(problem, version.tests)
    exchange_rules.hide_files(problem, version)
    if not problem.editable:
        version.ClearField("programs")
        version.ClearField("model_workbook")
    return version


def parts_changed(before: Version, after: Version) -> list[str]:
    """Returns, in words for the record, the parts in which two versions differ."""
    changed = ["comparison" if part == "tokens" else part for part in differing(before, after, CONTENT_FIELDS)]
    if "samples" in changed and exchange_rules.as_written(before) == exchange_rules.as_written(after):
        changed.remove("samples")
    if any(test.HasField("rule") for test in (*before.tests[:1], *after.tests[:1])):
        changed = ["rules" if part == "tests" else part for part in changed]
    return [part.removesuffix("_ms").removesuffix("_mb").replace("_", " ") for part in changed]


def has_same_content(first: Version, second: Version) -> bool:
    """Whether they differ at most in the ids of their tests, and in the order in which their files were uploaded."""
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


def check_publishable(problem: Problem, draft: Version) -> None:
    if problem.kind != PROBLEM_KIND_PROGRAM and not draft.tests:
        raise NotReady(f"{quoted(problem.slug)} has no rules yet: set some, then publish it.")
    if not draft.tests:
        raise NotReady(f"{quoted(problem.slug)} has no tests yet: add or import some, then publish it.")
    grading_rules.check_publishable(draft)


def statement_warnings(draft: Version) -> list[str]:
    """Returns what an editor should know about the statement before publishing it."""
    names = [quoted(name) for name in missing_images(draft)]
    if not names:
        return []
    listed = ", ".join(names[:MAX_NAMED_IMAGES])
    if len(names) > MAX_NAMED_IMAGES:
        listed += f" and {len(names) - MAX_NAMED_IMAGES} more"
    cause = f"The statement shows {counted(len(names), 'image')} that the problem does not have: {listed}."
    return [f"{cause} Add what is missing, or take it out of the statement."]


def check_no_warnings(warnings: Sequence[str]) -> None:
    if warnings:
        raise NotReady("\n".join(warnings), "ignore_warnings")


def check_discardable(problem: Problem) -> None:
    if not problem.has_draft:
        raise NotReady(f"{quoted(problem.slug)} has no draft to discard.")
    if not problem.published_version:
        raise NotReady(f"{quoted(problem.slug)} was never published, so its draft is all there is. Archive it instead.")


def compare(before: Version, after: Version) -> Comparison:
    old = {test.id: test for test in before.tests}
    new_ids = {test.id for test in after.tests}
    old_exchanges = {sample.test_id: sample.exchange for sample in before.samples}
    new_exchanges = {sample.test_id: sample.exchange for sample in after.samples}
    changes = [TestChange(before=test) for test in before.tests if test.id not in new_ids]
    unmoved = longest_rise([old[test.id].number for test in after.tests if test.id in old])
    for test in after.tests:
        if not (was := old.get(test.id)):
            changes.append(TestChange(after=test))
            continue
        fields = differing(was, test, TEST_FIELDS)
        if old_exchanges.get(test.id, "") != new_exchanges.get(test.id, ""):
            fields.append("exchange")
        if was.number not in unmoved:
            fields.append("position")
        if fields:
            changes.append(TestChange(before=was, after=test, fields=fields))
    fields = differing(before, after, [each for each in CONTENT_FIELDS if each not in ("tests", "samples", "programs")])
    fields += [
        name
        for name, role in ROLE_FIELDS.items()
        if with_role(before.programs, role) != with_role(after.programs, role)
    ]
    comparison = Comparison(before=before, after=after, fields=fields, tests=changes)
    for version in (comparison.before, comparison.after):
        version.ClearField("tests")
        version.ClearField("samples")
    return comparison


def differing(first: Message, second: Message, fields: Sequence[str]) -> list[str]:
    """A field that is set to its default differs from one that is absent, as an empty token rule does from none."""
    first_values = {field.name: value for field, value in first.ListFields()}
    second_values = {field.name: value for field, value in second.ListFields()}
    return [field for field in fields if first_values.get(field) != second_values.get(field)]


def longest_rise(numbers: Sequence[int]) -> set[int]:
    """The most of these that are still in order. Moving only the others gives the new order."""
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
