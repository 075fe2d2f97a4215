"""Changes to the own programs of a draft."""

from collections.abc import Sequence

from dicast.errors import Invalid, NotFound, quoted
from dicast.v1 import program_pb2 as api
from dicast.v1.files_pb2 import File
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM, ProblemKind
from dicast.v1.program_pb2 import Program, ProgramRole
from dicast.v1.version_pb2 import Version
from dicast_rules.digests import digest_of
from dicast_rules.drivers import why_never_run
from dicast_rules.expectations import EXPECTATIONS
from dicast_rules.languages import choose_language, choose_solutions_language
from dicast_rules.manifests import with_role
from dicast_rules.versions import program_checks
from dicast_rules.versions.program_checks import MAX_PROGRAM_FILES, WITH_A_PROTOCOL
from dicast_rules.wording.replacements import takes_the_place_of
from dicast_rules.wording.words import role_in_words


def checked_program(
    settings: Program,
    files: Sequence[File],
    languages: Sequence[Language],
    kind: ProblemKind.ValueType = PROBLEM_KIND_PROGRAM,
) -> Program:
    """Returns the uploaded program as it will be stored, with its defaults filled in."""
    program_checks.check_role(settings.role)
    if not 1 <= len(files) <= MAX_PROGRAM_FILES:
        raise Invalid(f"A program has from 1 to {MAX_PROGRAM_FILES} files.", "files")
    program_checks.check_file_names([file.filename for file in files], "files")
    source = files[0]
    is_included = settings.role == api.PROGRAM_ROLE_INCLUDED
    program = Program(role=settings.role, name=source.filename)
    for file in files:
        program.files.add(name=file.filename, digest=digest_of(file.content))
    if settings.role == api.PROGRAM_ROLE_SOLUTION:
        program.language = choose_solutions_language(kind, languages, settings.language, source.filename).id
    elif not is_included:
        program.language = choose_solutions_language(
            PROBLEM_KIND_PROGRAM, languages, settings.language, source.filename
        ).id
    elif settings.language:
        program.language = choose_language(languages, settings.language, source.filename).id
    if is_included:
        program.name = program.language or "default"
        check_would_run(files, program.language)
    program.name = settings.name.strip() or program.name
    if program.role == api.PROGRAM_ROLE_SOLUTION:
        expected = settings.expectation if settings.HasField("expectation") else EXPECTATIONS["accepted"]
        program_checks.check_typed_expectation(expected)
        program.expectation.CopyFrom(expected)
    if program.role in WITH_A_PROTOCOL:
        program.MergeFrom(calling_settings(settings, source))
    elif settings.arguments:
        raise Invalid("Only a checker, an interactor or a validator takes arguments.", "arguments")
    program_checks.check_program(program)
    return program


def check_would_run(included: Sequence[File], language: str) -> None:
    for file in included:
        if reason := why_never_run(file.filename, file.content, language):
            raise Invalid(f"{quoted(file.filename)} would never run. {reason}", "files")


def calling_settings(settings: Program, source: File) -> Program:
    """Returns the fields that say how a checker, an interactor or a validator is called."""
    protocol = settings.protocol
    if not protocol and b"testlib.h" in source.content:
        protocol = api.PROTOCOL_TESTLIB
    return Program(
        protocol=protocol,
        arguments=settings.arguments,
        full_marks=settings.full_marks,
        time_limit_ms=settings.time_limit_ms,
        memory_limit_mb=settings.memory_limit_mb,
    )


def put_program(draft: Version, program: Program) -> None:
    if program.role == api.PROGRAM_ROLE_INCLUDED:
        program = with_earlier_files(draft, program)
    kept = [each for each in draft.programs if not takes_the_place_of(program, each)]
    programs = Version(programs=[*kept, program]).programs
    program_checks.check_programs(programs)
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
    by_name = {file.name: file for file in (*earlier.files, *added.files)}
    files = list(by_name.values())
    if len(files) > max(MAX_PROGRAM_FILES, len(earlier.files)):
        raise Invalid(f"There would be {len(files)} included files, and the limit is {MAX_PROGRAM_FILES}.", "files")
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
    found = [each for each in candidates if name in ("", each.name)]
    if len(found) == 1:
        return found[0]
    kind = role_in_words(role) if role in ProgramRole.values() else "program"
    if not candidates:
        raise NotFound(f"This version has no {kind}.", "role")
    raise NotFound(f"Name one {kind} of this version: {', '.join(each.name for each in candidates)}.", "name")
