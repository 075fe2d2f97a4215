"""Drivers: included files that start in place of a solution, and call it.

In C, C++ and Java the compiler joins a driver with the solution. In Python the node starts the driver, and saves the
solution as the module that the driver imports. A driver in any other language would never run, so it is refused.
"""

import posixpath
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from dicast.limits import MAX_SOURCE_BYTES
from dicast.v1.files_pb2 import StoredFile
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED, Program
from dicast_rules.line_ends import as_tests_are_stored
from dicast_rules.manifests import with_role
from dicast_rules.source_languages import CODES, LANGUAGES, code_of, is_source

PYTHON = "python3"
CAN_HAVE_A_DRIVER = ("c", "cpp", "java", PYTHON)
DRIVER_STEMS = ("__main__", "main", "driver")
SOLUTION_MODULES = ("solution", "main")
DOTTED = rb"[\w.]++(?:[ \t]++as[ \t]++\w++)?+"
IMPORT = re.compile(
    rb"^([ \t]*+)(?:from[ \t]++(\w[\w.]*+)[ \t]++import\b|import[ \t]++(%b(?:[ \t]*+,[ \t]*+%b)*+)[ \t]*+(?:[#;]|$))"
    % (DOTTED, DOTTED),
    re.MULTILINE,
)
STARTS_ITSELF = {
    "rust": rb"\bfn main\(",
    "pascal": rb"(?im)^program\s",
    "javascript": rb"""require\(["']\./(solution|main)\b""",
    "ruby": rb"""require(_relative)?[ (]["'](\./)?(solution|main)\b""",
}
"""What tells a driver from a library, whatever its file is called."""


class PythonDriver(NamedTuple):
    name: str
    solution: str
    """The file that it expects the solution in."""


def included_for(programs: Iterable[Program], language: str) -> list[StoredFile]:
    """Returns the files that go beside a solution. A language's own replace the sources among those for all."""
    by_language = {each.language: each.files for each in with_role(programs, PROGRAM_ROLE_INCLUDED)}
    shared = by_language.get("", ())
    if language not in by_language:
        return list(shared)
    data = [file for file in shared if not code_of(file.name)]
    return list({file.name: file for file in (*data, *by_language[language])}.values())


def python_driver(files: Mapping[str, bytes]) -> PythonDriver | None:
    """Returns the included file that is named as a driver, or else one that imports the solution."""
    return next(possible_drivers(files), None)


def unused_drivers(files: Mapping[str, bytes]) -> dict[str, str]:
    """Maps each Python driver that is neither started nor mentioned by another source to the one that is started."""
    names = [driver.name for driver in possible_drivers(files)]
    unused = {}
    for name in names[1:]:
        mention = re.compile(rb"%b(?!\w)" % re.escape(posixpath.splitext(name)[0].encode()))
        others = (content for other, content in files.items() if other != name and is_source(other, PYTHON))
        if not any(mention.search(content[:MAX_SOURCE_BYTES]) for content in others):
            unused[name] = names[0]
    return unused


def possible_drivers(files: Mapping[str, bytes]) -> Iterator[PythonDriver]:
    present = {posixpath.splitext(name)[0] for name in files if is_source(name, PYTHON)}
    for name in sorted((name for name in files if is_source(name, PYTHON)), key=driver_rank):
        missing = missing_modules(files[name], present)
        usual = [each for each in SOLUTION_MODULES if each in missing]
        needs_a_missing_module = bool(missing) and not any(missing.values())
        if is_named_as_driver(name) or usual or (needs_a_missing_module and b"__main__" in files[name]):
            # An import inside a block may be of a library that the driver can do without.
            modules = [*usual, *sorted(missing, key=lambda module: missing[module]), SOLUTION_MODULES[0]]
            yield PythonDriver(name, f"{modules[0]}.py")


def missing_modules(source: bytes, present: set[str]) -> dict[str, bool]:
    """Returns the modules that it imports and that nothing provides, each with whether the import is in a block."""
    missing: dict[str, bool] = {}
    for indent, package, modules in IMPORT.findall(as_tests_are_stored(source[:MAX_SOURCE_BYTES])):
        for written in (package or modules).decode().split(","):
            module = written.split()[0].partition(".")[0]
            if module.isidentifier() and not module.startswith("__") and module not in sys.stdlib_module_names:
                missing.setdefault(module, bool(indent))
    return {module: in_block for module, in_block in missing.items() if module not in present}


def driver_rank(name: str) -> int:
    stem = posixpath.splitext(name)[0].lower()
    return DRIVER_STEMS.index(stem) if stem in DRIVER_STEMS else len(DRIVER_STEMS)


def is_named_as_driver(name: str) -> bool:
    return driver_rank(name) < len(DRIVER_STEMS)


def why_never_run(name: str, content: bytes, language: str) -> str:
    """Returns the reason if this file is a driver that would not start. Without a language, it is for all of them."""
    code = code_of(name)
    if not code:
        return ""
    if language in CODES and CODES[language] != code:
        is_stray = is_named_as_driver(name)
        return f"It is not a source in {language}. Include it for its own language." if is_stray else ""
    if code in CAN_HAVE_A_DRIVER:
        return ""
    if is_named_as_driver(name) or not LANGUAGES[code].several or re.search(STARTS_ITSELF[code], content):
        return f"A solution in {code} is built and started alone. Only C, C++, Java and Python can have a driver."
    return ""
