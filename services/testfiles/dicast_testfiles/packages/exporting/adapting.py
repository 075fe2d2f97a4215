"""Puts an adapter beside a program that Kattis tools would not understand: testlib's protocol, or scaled scores."""

from typing import NamedTuple

from dicast.errors import NotReady, quoted
from dicast.v1.files_pb2 import Digest
from dicast.v1.program_pb2 import Program
from dicast_rules.source_languages import CODES
from dicast_testfiles.packages import standalone
from dicast_testfiles.packages.exporting.files import Files, Read, files_of

MAX_EMBEDDED_BYTES = 100_000
INTERACTOR_AND_CHECKER = """\
// One executable is both the interactor and the checker. The adapter says which to be.
#include <bits/stdc++.h>
{testlib}namespace adapted_checker {{
#include "checker.inc"
}}
static void run_checker(int count, char **arguments) {{
    const char *part = getenv("ADAPTED_PART");
    if (part && !strcmp(part, "checker")) exit(adapted_checker::main(count, arguments));
}}
static int saved_count;
static char **saved_arguments;
__attribute__((constructor(102))) static void save_arguments(int count, char **arguments) {{
    saved_count = count, saved_arguments = arguments;
}}
static const bool checker_tried = (run_checker(saved_count, saved_arguments), true);
#include "interactor.inc"
"""


class Settings(NamedTuple):
    testlib: bool = True
    validates: bool = False
    interacts: bool = False
    checks: bool = False
    scored: bool = False
    full_marks: float = 0


def adapted(program: Program, settings: Settings, read: Read, checker: Program | None = None) -> Files:
    """Returns the program's files with an adapter. `checker` runs after the program, which is then an interactor."""
    files = files_of(program)
    code = CODES.get(program.language)
    checker_files = files_of(checker) if checker else {}
    if not files or checker_files is None or code not in ("c", "cpp", "python3"):
        raise NotReady(
            f"{quoted(program.name)} must be in C, C++ or Python 3 to work under Kattis tools. Translate it."
        )
    languages = code, CODES.get(checker.language) if checker else None
    if languages in (("python3", None), ("python3", "python3")):
        return in_python(files, checker_files, settings)
    definitions = {
        name.upper(): repr(float(value) if name == "full_marks" else int(value))
        for name, value in settings._asdict().items()
    }
    if languages == ("cpp", "cpp"):
        files = with_cpp_checker(files, checker_files)
    elif (
        checker
        and languages[1] == "python3"
        and len(checker_files) == 1
        and checker.files[0].digest.size < MAX_EMBEDDED_BYTES
    ):
        definitions["PYTHON_CHECKER"] = as_c_string(read(checker.files[0].digest))
    elif checker:
        raise NotReady(
            f"The Kattis format has one program where {quoted(program.name)} and {quoted(checker.name)} are two. "
            "Write both in C++ or both in Python 3, so that they can be joined."
        )
    heading = "".join(f"#define ADAPTER_{name} {value}\n" for name, value in definitions.items())
    return files | {f"kattis_adapter.{code}": heading.encode() + standalone.source("adapter.c")}


def as_c_string(content: bytes) -> str:
    escapes = "".join(f"\\{byte:03o}" for byte in content)
    return f'"{escapes}"'


def in_python(files: Files, checker: Files, settings: Settings) -> Files:
    files = with_entry(files, "adapted.py")
    checker = with_entry(checker, "adapted_checker.py")
    values = settings._asdict() | {"entry": "adapted.py", "checker": "adapted_checker.py" if checker else "adapted.py"}
    adapter = standalone.source("adapter.py").replace(b"Any] = {}", f"Any] = {values!r}".encode())
    return joined({"main.py": adapter}, joined(files, checker))


def with_cpp_checker(interactor: Files, checker: Files) -> Files:
    files = joined(with_entry(interactor, "interactor.inc"), with_entry(checker, "checker.inc"))
    include_testlib = '#include "testlib.h"\n' if "testlib.h" in files else ""
    return joined({"both.cpp": INTERACTOR_AND_CHECKER.format(testlib=include_testlib).encode()}, files)


def with_entry(files: Files, name: str) -> Files:
    """Returns the files with the first one renamed."""
    return {name if index == 0 else each: file for index, (each, file) in enumerate(files.items())}


def joined(first: Files, second: Files) -> dict[str, bytes | Digest]:
    if clash := next((name for name in first if second.get(name, first[name]) != first[name]), None):
        raise NotReady(f"The output validator would have two files called {quoted(clash)}. Rename one.")
    return first | second
