"""Changes to a draft, which version a request means, and when a draft can be published."""

import re
from collections.abc import MutableSequence, Sequence

from google.protobuf.field_mask_pb2 import FieldMask

from dicast import limits
from dicast.errors import Invalid, NotFound, NotReady, quoted
from dicast.v1.files_pb2 import File, StoredFile
from dicast.v1.problem_pb2 import Problem
from dicast.v1.version_pb2 import Version
from dicast_catalog.problems import exchange_rules, sample_rules
from dicast_catalog.problems.rules import check_editor
from dicast_catalog.problems.testset_rules import hide_from_non_editors
from dicast_catalog.tasks.contract import Feature
from dicast_catalog.tasks.kinds import check_has, task_of
from dicast_rules.digests import digest_of
from dicast_rules.images import IMAGE_START, missing_images, plain_name
from dicast_rules.line_ends import as_tests_are_stored
from dicast_rules.versions import checks
from dicast_rules.wording.words import counted

MAX_NAMED_IMAGES = 5


def first_draft(problem: Problem) -> Version:
    draft = Version(
        number=1,
        draft=True,
        title=problem.title.strip() or problem.slug,
        time_limit_ms=limits.DEFAULT_TIME_LIMIT_MS,
        memory_limit_mb=limits.DEFAULT_MEMORY_LIMIT_MB,
    )
    if problem.HasField("time_limit_ms"):
        draft.time_limit_ms = problem.time_limit_ms
    if problem.HasField("memory_limit_mb"):
        draft.memory_limit_mb = problem.memory_limit_mb
    checks.check_fields(draft, ["title", "time_limit_ms", "memory_limit_mb"])
    return draft


def checked_values(problem: Problem, values: Version, fields: Sequence[str]) -> Version:
    """Returns these fields of `values`, as they will be stored."""
    checked = Version()
    mask_without_samples(fields).MergeMessage(values, checked)
    checked.title = checked.title.strip()
    checked.statement = as_tests_are_stored(checked.statement.encode()).decode()
    checks.check_languages(checked.languages)  # before each of them is looked at
    checked.languages[:] = dict.fromkeys(language.lower() for language in checked.languages)
    if "samples" in fields and values.samples:
        check_has(problem, Feature.TESTS)
        checked.samples.extend(sample_rules.tidied_samples(values.samples))
    checks.check_fields(checked, fields)
    task_of(problem.kind).shared.check_version(checked)
    if checked.groups:
        check_has(problem, Feature.GROUPS)
    return checked


def mask_without_samples(fields: Sequence[str]) -> FieldMask:
    return FieldMask(paths=[field for field in fields if field != "samples"])


def update(draft: Version, values: Version, fields: Sequence[str]) -> None:
    mask_without_samples(fields).MergeMessage(values, draft, replace_message_field=True, replace_repeated_field=True)
    if "time_limit_ms" in fields and draft.time_rule.pending:
        draft.time_rule.pending = False
    if "groups" in fields:
        names = {group.name for group in draft.groups}
        for test in draft.tests:
            if test.group not in names:
                test.group = ""
    if "samples" in fields:
        sample_rules.set_samples(draft, values.samples)


def checked_image(file: File) -> StoredFile:
    name = plain_name(file.filename)
    if not name:
        raise Invalid("An image needs a file name, by which the statement shows it.", "image")
    checks.check_image_size(name, len(file.content))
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
    checks.check_file_count(len(files) + 1, kind)
    files.append(new)


def version_number(problem: Problem, wanted: str) -> int:
    """Returns the number that a request's `version` field means."""
    published = problem.published_version
    latest = published + 1 if problem.has_draft else published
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


def check_publishable(problem: Problem, draft: Version) -> None:
    if not draft.tests:
        raise task_of(problem.kind).nothing_to_publish(problem.slug)
    empty_groups = {group.name for group in draft.groups} - {test.group for test in draft.tests}
    if empty_groups:
        raise NotReady(f"The group {quoted(min(empty_groups))} has no tests. Put some in it, or remove it.")
    if draft.time_rule.pending:
        raise NotReady("The package gave no time limit. Verify the problem to have one measured, or set one.")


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
