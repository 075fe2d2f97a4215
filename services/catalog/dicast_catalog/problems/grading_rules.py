"""What a version's comparison, groups and own programs may be."""

import re
from collections.abc import Sequence

from dicast import limits
from dicast.errors import Invalid, NotFound, NotReady, Reason, quoted
from dicast.v1 import program_pb2 as api
from dicast.v1.files_pb2 import File, StoredFile
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, Verdict
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM, Problem
from dicast.v1.program_pb2 import Group, Program, ProgramRole, TimeRule, TokenRule
from dicast.v1.version_pb2 import Version
from dicast_catalog.platform.requests import checked_line
from dicast_rules.digests import digest_of
from dicast_rules.drivers import why_never_run
from dicast_rules.expectations import EXPECTATIONS, REJECTED
from dicast_rules.languages import choose_language
from dicast_rules.manifests import with_role
from dicast_rules.wording.replacements import ONLY_ONE, takes_the_place_of
from dicast_rules.wording.words import role_in_words

WITH_A_PROTOCOL = (*ONLY_ONE, api.PROGRAM_ROLE_VALIDATOR)
MAX_GROUP_POINTS = 1_000_000
MAX_FILES = 50
MAX_ARGUMENTS = 50
MAX_OWN_TIME_MS = 60_000


def check_token_rule(rule: TokenRule) -> None:
    for name in ("absolute_tolerance", "relative_tolerance"):
        if not 0 <= getattr(rule, name) <= 1e18:
            raise Invalid("A tolerance is a number from 0 up, such as 1e-6.", name)


def check_time_rule(rule: TimeRule) -> None:
    factors = (rule.accepted_factor or 1, rule.too_slow_factor or 1)
    if not all(1 <= each <= 100 for each in factors) or not 0 <= rule.resolution_ms <= limits.MAX_TIME_LIMIT_MS:
        raise Invalid("The factors must be from 1 to 100, and the resolution at most 20 s.", "time_rule")


def check_takes_groups(problem: Problem) -> None:
    if problem.kind != PROBLEM_KIND_PROGRAM:
        raise NotReady("An Excel task has no groups. For all or nothing, give one rule a range or several checks.")


def check_groups(groups: Sequence[Group]) -> None:
    if len(groups) > limits.MAX_GROUPS:
        raise Invalid(f"There would be {len(groups)} groups, and the limit is {limits.MAX_GROUPS}.", "groups")
    earlier: set[str] = set()
    for group in groups:
        if not checked_line(group.name, "name", 100).strip():
            raise Invalid("A group needs a name.", "name")
        if group.name in earlier:
            raise Invalid(f"Every group needs a name of its own, unlike {quoted(group.name)}.", "name")
        if not 0 <= group.points <= MAX_GROUP_POINTS:
            raise Invalid(f"A group's points are from 0 to {MAX_GROUP_POINTS:,}, not {group.points:g}.", "points")
        if group.scoring not in api.GroupScoring.values():
            raise Invalid("A group is scored by its minimum or its sum.", "scoring")
        if len(group.requires) > limits.MAX_GROUPS:
            raise Invalid(f"A group can require up to {limits.MAX_GROUPS} groups. Name each once.", "requires")
        if missing := [name for name in group.requires if name not in earlier]:
            rule = "A group can require only groups that come before it"
            raise Invalid(f"{rule}, and {quoted(group.name)} requires {quoted(missing[0])}.", "requires")
        earlier.add(group.name)


def check_memberships(draft: Version) -> None:
    known = {"", *(group.name for group in draft.groups)}
    if stray := next((test for test in draft.tests if test.group not in known), None):
        raise NotFound(f"There is no group {quoted(stray.group)}. Add it first.", "group")


def check_publishable(draft: Version) -> None:
    if empty := {group.name for group in draft.groups} - {test.group for test in draft.tests}:
        raise NotReady(f"The group {quoted(min(empty))} has no tests. Put some in it, or remove it.")
    if draft.time_rule.pending:
        raise NotReady("The package gave no time limit. Verify the problem to have one measured, or set one.")


def checked_program(settings: Program, files: Sequence[File], languages: Sequence[Language]) -> Program:
    """With its defaults filled in."""
    if not settings.role or settings.role not in ProgramRole.values():
        raise Invalid("A program's role is checker, interactor, validator, solution or included.", "role")
    program = Program(role=settings.role, files=checked_files(files))
    if settings.language or program.role != api.PROGRAM_ROLE_INCLUDED:
        program.language = choose_language(languages, settings.language, files[0].filename).id
    default_name = program.language or "default" if program.role == api.PROGRAM_ROLE_INCLUDED else files[0].filename
    program.name = checked_line(settings.name.strip() or default_name, "name", 200)
    if program.role == api.PROGRAM_ROLE_SOLUTION:
        expected = settings.expectation if settings.HasField("expectation") else EXPECTATIONS["accepted"]
        if not {*expected.permitted, *expected.required} <= {VERDICT_ACCEPTED, *REJECTED}:
            raise Invalid("Only the verdicts that a test can get can be expected.", "expectation")
        if not 0 <= expected.min_score <= (expected.max_score if expected.HasField("max_score") else 1e9) <= 1e9:
            raise Invalid("The lowest expected score must be from 0 up to the highest.", "expectation")
        if max(len(expected.permitted), len(expected.required)) > len(Verdict.values()):
            raise Invalid("An expectation names each verdict once.", "expectation")
        program.expectation.CopyFrom(expected)
    if program.role in WITH_A_PROTOCOL:
        program.MergeFrom(checked_calling(settings, files[0]))
    elif settings.arguments:
        raise Invalid("Only a checker, an interactor or a validator takes arguments.", "arguments")
    if program.role == api.PROGRAM_ROLE_INCLUDED:
        for file in files:
            if reason := why_never_run(file.filename, file.content, program.language):
                raise Invalid(f"{quoted(file.filename)} would never run. {reason}", "files")
    return program


def checked_files(files: Sequence[File]) -> list[StoredFile]:
    if not 1 <= len(files) <= MAX_FILES:
        raise Invalid(f"A program has from 1 to {MAX_FILES} files.", "files")
    if (size := sum(len(file.content) for file in files)) > limits.MAX_PROGRAM_BYTES:
        raise Invalid(limits.too_large("The program", size, limits.MAX_PROGRAM_BYTES, "all its files"), "files")
    names = [file.filename for file in files]
    for name in names:
        if not re.fullmatch(r"\w[\w .+()-]{0,59}", name) or names.count(name) > 1:
            raise Invalid(f"Each file needs a plain name of its own, without a folder, unlike {quoted(name)}.", "files")
    return [StoredFile(name=file.filename, digest=digest_of(file.content)) for file in files]


def checked_calling(settings: Program, source: File) -> Program:
    protocol = settings.protocol or (
        api.PROTOCOL_TESTLIB if b"testlib.h" in source.content else api.PROTOCOL_UNSPECIFIED
    )
    if not protocol or protocol not in api.Protocol.values():
        message = f"Say which protocol {quoted(source.filename)} speaks: testlib or Kattis."
        raise Invalid(message, "protocol", reason=Reason.UNKNOWN_PROTOCOL)
    if len(settings.arguments) > MAX_ARGUMENTS:
        raise Invalid(f"A program has at most {MAX_ARGUMENTS} arguments.", "arguments")
    if not 0 <= settings.full_marks <= MAX_GROUP_POINTS:
        raise Invalid(f"Full marks are from 0 to {MAX_GROUP_POINTS:,}.", "full_marks")
    if not 0 <= settings.time_limit_ms <= MAX_OWN_TIME_MS:
        raise Invalid(f"Its time limit is at most {MAX_OWN_TIME_MS // 1000} s.", "time_limit_ms")
    if settings.memory_limit_mb:
        limits.check_memory_limit(settings.memory_limit_mb)
    return Program(
        protocol=protocol,
        arguments=(checked_line(each, "arguments", 200) for each in settings.arguments),
        full_marks=settings.full_marks,
        time_limit_ms=settings.time_limit_ms,
        memory_limit_mb=settings.memory_limit_mb,
    )


def put_program(draft: Version, program: Program) -> None:
    if program.role == api.PROGRAM_ROLE_INCLUDED:
        program = with_earlier_files(draft, program)
    kept = [each for each in draft.programs if not takes_the_place_of(program, each)]
    programs = Version(programs=[*kept, program]).programs
    if len(programs) > limits.MAX_PROGRAMS:
        raise Invalid(f"The problem has {limits.MAX_PROGRAMS} programs, which is the limit. Remove one first.")
    draft.ClearField("programs")
    draft.programs.extend(sorted(programs, key=lambda each: (each.role, each.name)))


def with_earlier_files(draft: Version, added: Program) -> Program:
    """A language has one set of included files, and an added file replaces only the one of its name."""
    sets = with_role(draft.programs, api.PROGRAM_ROLE_INCLUDED)
    earlier = next((each for each in sets if each.language == added.language), None)
    if earlier is None:
        if any(each.name == added.name for each in sets):
            raise Invalid(f"Another language's included files are named {quoted(added.name)}. Choose another.", "name")
        return added
    files = list({file.name: file for file in (*earlier.files, *added.files)}.values())
    if len(files) > max(MAX_FILES, len(earlier.files)):
        raise Invalid(f"There would be {len(files)} included files, and the limit is {MAX_FILES}.", "files")
    if (size := sum(file.digest.size for file in files)) > limits.MAX_PROGRAM_BYTES:
        refusal = limits.too_large("The set of included files", size, limits.MAX_PROGRAM_BYTES, "all of them")
        raise Invalid(refusal, "files")
    return Program(role=added.role, name=earlier.name, language=added.language, files=files)


def delete_program(draft: Version, role: ProgramRole.ValueType, name: str, file: str) -> None:
    program = program_named(draft, role, name)
    if file and role != api.PROGRAM_ROLE_INCLUDED:
        raise Invalid("Only included files are removed one by one. Add the program again without that file.", "file")
    names = [each.name for each in program.files]
    if file and file not in names:
        raise NotFound(f"{quoted(file)} is not among these included files: {', '.join(names)}.", "file")
    if file and len(names) > 1:
        del program.files[names.index(file)]
    else:
        draft.programs.remove(program)


def program_named(version: Version, role: ProgramRole.ValueType, name: str) -> Program:
    candidates = with_role(version.programs, role)
    if len(found := [each for each in candidates if name in ("", each.name)]) == 1:
        return found[0]
    kind = role_in_words(role) if role in ProgramRole.values() else "program"
    if not candidates:
        raise NotFound(f"This version has no {kind}.", "role")
    raise NotFound(f"Name one {kind} of this version: {', '.join(each.name for each in candidates)}.", "name")
