"""The settings that change how a solution is run, and which of them go together."""

import re

from dicast.errors import Invalid, quoted
from dicast.limits import MB, size_in_words
from dicast.v1.problem_pb2 import ProblemKind
from dicast.v1.program_pb2 import PROGRAM_ROLE_INTERACTOR, PROTOCOL_KATTIS
from dicast.v1.version_pb2 import Version
from dicast_rules.manifests import with_role
from dicast_rules.source_languages import code_of
from dicast_rules.tasks.kinds import task_of
from dicast_rules.versions.program_checks import JUDGES, is_plain_file_name

PROGRAMS_OWN_FILE = re.compile(r"\..*|main(\.(args|code|exe|jar|o))?")
MAX_OUTPUT_FILE_BYTES = 32 * MB
MAX_INPUT_FILE_BYTES = 24 * MB
"""Both lie in the working folder, which holds 64 MB."""


def check_stream_file(name: str, field: str) -> None:
    """Refuses what cannot be the name of the input file or the output file."""
    if not name:
        return
    if not is_plain_file_name(name) or name != name.strip():
        raise Invalid(f"Give a plain file name, with no folder and no space at its ends, unlike {quoted(name)}.", field)
    if code_of(name) or PROGRAMS_OWN_FILE.fullmatch(name):
        raise Invalid(f"{quoted(name)} could be a file of the solution's own. Choose a name like data.txt.", field)


def check_can_be_run(kind: ProblemKind.ValueType, version: Version) -> None:
    """Refuses settings that contradict each other. A draft may have them while it is being set up."""
    task_of(kind).check_version(version)
    if version.input_file or version.output_file:
        check_named_files(version)
    judges = [program for program in version.programs if program.role in JUDGES]
    if version.max_passes > 1 and [program.protocol for program in judges] != [PROTOCOL_KATTIS]:
        needed = "either a checker or an interactor, in the Kattis protocol"
        raise Invalid(f"A problem with several passes needs {needed}. Add one, or allow one pass.", "max_passes")
    if version.any_order and (judges or version.HasField("tokens")):
        cause = (
            "Lines can come in any order only where outputs are compared line by line, with no checker or interactor"
        )
        raise Invalid(f"{cause}. Compare them so, or keep the order.", "any_order")


def check_named_files(version: Version) -> None:
    field = "input_file" if version.input_file else "output_file"
    if with_role(version.programs, PROGRAM_ROLE_INTERACTOR):
        raise Invalid("An interactive problem uses standard input and output. Remove the names of the files.", field)
    if version.input_file == version.output_file:
        raise Invalid("The input file and the output file need different names.", "output_file")
    for test in version.tests:
        if version.input_file and test.input.size > MAX_INPUT_FILE_BYTES:
            raise too_large_for_file(test.name, "input", MAX_INPUT_FILE_BYTES)
        if version.output_file and test.output.size > MAX_OUTPUT_FILE_BYTES:
            raise too_large_for_file(test.name, "output", MAX_OUTPUT_FILE_BYTES)


def too_large_for_file(test_name: str, side: str, most_bytes: int) -> Invalid:
    cause = f"The {side} of {test_name or 'a test'} is over {size_in_words(most_bytes)}, the most for a named file."
    return Invalid(f"{cause} Shorten it, or use standard {side}.", f"{side}_file")
