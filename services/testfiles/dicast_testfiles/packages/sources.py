"""Programs' languages and files."""

import posixpath
import re
from collections.abc import Mapping

from dicast.errors import quoted
from dicast.limits import MAX_PROGRAM_BYTES, MAX_PROGRAMS, too_large
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED, Program
from dicast_rules.drivers import why_never_run
from dicast_rules.source_languages import LANGUAGES
from dicast_rules.versions.program_checks import MAX_PROGRAM_FILES
from dicast_testfiles.packages.findings import Refused, unsupported
from dicast_testfiles.packages.package import Package, with_plain_line_ends
from dicast_testfiles.packages.tree import name_of

INCLUDE = re.compile(rb'^[ \t]*+#[ \t]*+include[ \t]*+["<]([\w.+-]{1,100})[">]', re.MULTILINE)


def read_files(package: Package, subject: str, paths: list[str]) -> dict[str, bytes]:
    """Returns the files' contents by name."""
    if len(paths) > MAX_PROGRAM_FILES:
        raise unsupported(subject, f"a program of more than {MAX_PROGRAM_FILES} files")
    check_size(subject, sum(package.tree.files[path].size for path in paths if path in package.tree.files))
    return {name_of(path): with_plain_line_ends(package.tree.read(path)) for path in paths}


def check_size(subject: str, size: int) -> None:
    if size > MAX_PROGRAM_BYTES:
        raise Refused(too_large(quoted(subject), size, MAX_PROGRAM_BYTES, "a program's files"))


def with_headers(package: Package, subject: str, files: dict[str, bytes], folder: str) -> dict[str, bytes]:
    """Adds the files of the folder that these include, such as testlib.h."""
    files = dict(files)
    waiting = list(files.values())
    while waiting and len(files) <= MAX_PROGRAM_FILES:
        for name in (each.decode() for each in INCLUDE.findall(waiting.pop())):
            if name not in files and (path := posixpath.join(folder, name)) in package.tree.files:
                files |= read_files(package, subject, [path])
                check_size(subject, sum(map(len, files.values())))
                waiting.append(files[name])
            elif name == "testlib.h" and name not in files:
                raise Refused(f"{quoted(subject)} includes testlib.h, which is not in the package. Put it beside it.")
    return files


def check_room(package: Package, subject: str) -> None:
    if len(package.version.programs) >= MAX_PROGRAMS:
        raise Refused(f"{quoted(subject)}: a problem can have {MAX_PROGRAMS} programs.")


def add_program(package: Package, subject: str, program: Program, files: Mapping[str, bytes]) -> None:
    """Stores the files and adds the program to the draft. The entry comes first in `files`."""
    check_room(package, subject)
    check_size(subject, sum(map(len, files.values())))
    if any((other.role, other.name) == (program.role, program.name) for other in package.version.programs):
        raise Refused(f"{quoted(subject)} has the name of another program. Rename it.")
    for name, content in files.items():
        program.files.add(name=name, digest=package.keep(content))
    package.version.programs.append(program)


def add_included(package: Package, subject: str, code: str, files: Mapping[str, bytes]) -> None:
    """Adds files that are built into solutions in the language `code`, or in every language if it is empty."""
    for name, content in files.items():
        if reason := why_never_run(name, content, LANGUAGES[code].ids[0] if code else ""):
            raise unsupported(subject, f"building {quoted(name)} into solutions", reason)
    for language in LANGUAGES[code].ids if code else ("",):
        program = Program(role=PROGRAM_ROLE_INCLUDED, name=language or "default", language=language)
        add_program(package, subject, program, files)
