"""What a version's own programs may be."""

import math
from collections.abc import Sequence

from dicast import limits
from dicast.errors import Invalid, Reason, quoted
from dicast.v1 import program_pb2 as api
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, Verdict
from dicast.v1.program_pb2 import Expectation, Program, ProgramRole
from dicast_rules.expectations import EXPECTATIONS, REJECTED
from dicast_rules.text_fields import CONTROL_CHARACTER, checked_line

JUDGES = (api.PROGRAM_ROLE_CHECKER, api.PROGRAM_ROLE_INTERACTOR)
WITH_A_PROTOCOL = (*JUDGES, api.PROGRAM_ROLE_VALIDATOR)
LONGEST_PROGRAM_NAME = 1000
LONGEST_FILE_NAME = 255
MAX_PROGRAM_FILES = 200
"""How many one upload or one folder of a package brings. The headers that a package adds to them may be more."""
MAX_PROGRAM_MS = 60_000
MAX_PROGRAM_MEMORY_MB = 4096
MAX_ARGUMENT_CHARACTERS = 2 * limits.MB
"""In all the programs of a version together."""


def check_programs(programs: Sequence[Program]) -> None:
    if len(programs) > limits.MAX_PROGRAMS:
        cause = f"The problem would have {len(programs)} programs, and the limit is {limits.MAX_PROGRAMS}."
        raise Invalid(f"{cause} Remove some first.")
    if len({(program.role, program.name) for program in programs}) < len(programs):
        raise Invalid("Programs of the same role need different names.", "name")
    roles = [program.role for program in programs]
    if any(roles.count(role) > 1 for role in JUDGES):
        raise Invalid("A problem has at most one checker and one interactor.", "role")
    for program in programs:
        check_program(program)
    characters = sum(len(" ".join(program.arguments)) for program in programs)
    if characters > MAX_ARGUMENT_CHARACTERS:
        cause = f"The programs' arguments have {characters:,} characters"
        raise Invalid(f"{cause}, and the limit is {MAX_ARGUMENT_CHARACTERS:,}.", "arguments")


def check_program(program: Program) -> None:
    check_role(program.role)
    if not checked_line(program.name, "name", LONGEST_PROGRAM_NAME):
        raise Invalid("A program needs a name.", "name")
    name = quoted(program.name)
    if not program.files:
        raise Invalid(f"The program {name} needs a file.", "files")
    check_file_names([file.name for file in program.files], "files")
    size = sum(file.digest.size for file in program.files)
    if size > limits.MAX_PROGRAM_BYTES:
        subject = "The set of included files" if program.role == api.PROGRAM_ROLE_INCLUDED else "The program"
        raise Invalid(limits.too_large(f"{subject} {name}", size, limits.MAX_PROGRAM_BYTES, "all its files"), "files")
    if program.role in WITH_A_PROTOCOL and program.protocol not in (api.PROTOCOL_TESTLIB, api.PROTOCOL_KATTIS):
        message = f"Say which protocol {quoted(program.files[0].name)} speaks: testlib or Kattis."
        raise Invalid(message, "protocol", reason=Reason.UNKNOWN_PROTOCOL)
    if "\0" in "".join(program.arguments):
        raise Invalid(f"An argument of {name} has a NUL character, which no program can be given.", "arguments")
    if not 0 <= program.full_marks < math.inf:
        raise Invalid(f"Full marks are a number from 0 up, unlike those of {name}.", "full_marks")
    if not 0 <= program.time_limit_ms <= MAX_PROGRAM_MS:
        raise Invalid(f"The time limit of {name} is at most {MAX_PROGRAM_MS // 1000} s.", "time_limit_ms")
    if not 0 <= program.memory_limit_mb <= MAX_PROGRAM_MEMORY_MB:
        raise Invalid(f"The memory limit of {name} is at most {MAX_PROGRAM_MEMORY_MB} MB.", "memory_limit_mb")


def check_role(role: ProgramRole.ValueType) -> None:
    if not role or role not in ProgramRole.values():
        raise Invalid("A program's role is checker, interactor, validator, solution or included.", "role")


def check_file_names(names: Sequence[str], field: str) -> None:
    seen: set[str] = set()
    for name in names:
        if name in seen or not is_plain_file_name(name):
            raise Invalid(f"Each file needs a plain name of its own, without a folder, unlike {quoted(name)}.", field)
        seen.add(name)


def is_plain_file_name(name: str) -> bool:
    if name in ("", ".", "..") or "/" in name or "\\" in name:
        return False
    return len(name) <= LONGEST_FILE_NAME and not CONTROL_CHARACTER.search(name)


def check_typed_expectation(expected: Expectation) -> None:
    """Refuses an editor's slip. A package's rules may add up to a range that is empty, which verification reports."""
    if expected == EXPECTATIONS["compile-error"]:
        return
    if not {*expected.permitted, *expected.required} <= {VERDICT_ACCEPTED, *REJECTED}:
        raise Invalid("Only the verdicts that a test can get can be expected.", "expectation")
    if max(len(expected.permitted), len(expected.required)) > len(Verdict.values()):
        raise Invalid("An expectation names each verdict once.", "expectation")
    highest = expected.max_score if expected.HasField("max_score") else expected.min_score
    if not 0 <= expected.min_score <= highest < math.inf:
        raise Invalid("The lowest expected score must be from 0 up to the highest.", "expectation")
