"""A Kattis program, which is a file or a folder, as a language and flat files."""

import posixpath
import re
from typing import NamedTuple

lazy from checktestdata.parser import parse
lazy from checktestdata.tokenizer import tokenize

from dicast.errors import quoted
from dicast.v1.program_pb2 import PROGRAM_ROLE_VALIDATOR, PROTOCOL_KATTIS, Program
from dicast.v1.test_pb2 import Test
from dicast_rules.source_languages import LANGUAGES, is_source
from dicast_testfiles.packages.findings import Refused, unsupported
from dicast_testfiles.packages.kattis.metadata import Metadata
from dicast_testfiles.packages.kattis.names import children, files_under
from dicast_testfiles.packages.kattis.scripts import without_scripts
from dicast_testfiles.packages.package import Package
from dicast_testfiles.packages.sources import add_included, add_program, check_room, read_files, with_headers
from dicast_testfiles.packages.tree import name_of

HEADERS = (".h", ".hpp", ".hh")
PYTHON_2_ONLY = re.compile(rb"""^[ \t]*+print [ \t]*+["'\w]""", re.MULTILINE)
MAX_SCRIPT_BYTES = 32 * 1024


class Sources(NamedTuple):
    language: str
    files: dict[str, bytes]
    """The entry comes first."""


def programs_in(package: Package, folder: str) -> list[str]:
    return [path for path in children(package, folder) if not path.endswith((*HEADERS, ".md", ".txt", "README"))]


def flat_files(package: Package, metadata: Metadata, path: str) -> dict[str, bytes]:
    paths = files_under(package, path)
    if len({posixpath.dirname(each) for each in paths}) > 1:
        raise unsupported(path, "programs with folders inside them", "Put its files side by side.")
    return {name: metadata.substituted(path, file) for name, file in read_files(package, path, paths).items()}


def sources_of(package: Package, metadata: Metadata, path: str, code: str = "", entry: str = "") -> Sources:
    check_room(package, path)
    files = without_scripts(path, flat_files(package, metadata, path))
    codes = [code] if code else [each for each in LANGUAGES if any(is_source(name, each) for name in files)]
    if len(codes) > 1:
        raise unsupported(path, "programs in several languages at once")
    if not codes or codes[0] not in LANGUAGES or not files:
        raise unsupported(path, "the language of this program", "Translate it to C++ or Python 3.")
    code = codes[0]
    language = LANGUAGES[code]
    names = [name for name in files if is_source(name, code)] or list(files)
    if len(names) > 1 and not language.several:
        raise unsupported(path, "several source files in this language")
    first = min(names, key=lambda name: entry_rank(name, files[name], language.start, entry))
    if code == "python3" and is_python_2(files[first], metadata.legacy):
        raise unsupported(path, "Python 2", "Translate it to Python 3.")
    files = {first: files[first]} | files
    if code in ("c", "cpp"):
        beside = with_headers(package, path, files, posixpath.dirname(path))
        files = {name: files.get(name) or metadata.substituted(path, file) for name, file in beside.items()}
    return Sources(language.ids[0], files)


def entry_rank(name: str, content: bytes, start: bytes, entry: str) -> tuple[bool, ...]:
    """Returns a key by which the file that most likely starts the program sorts first."""
    stem = posixpath.splitext(name)[0].lower()
    wanted = entry.lower() in (name.lower(), stem, f"{stem}kt")
    return not wanted, stem != "__main__", stem != "main", not re.search(start, content), stem == "__init__"


def is_python_2(source: bytes, legacy: bool) -> bool:
    first_line = source.partition(b"\n")[0] if source.startswith(b"#!") else b""
    if b"python2" in first_line or b"python3" in first_line or not legacy:
        return b"python2" in first_line
    return b"print(" not in source and bool(PYTHON_2_ONLY.search(source))


def read_validators(package: Package, metadata: Metadata, tests: list[Test]) -> None:
    names = {"": ""}
    for path in (*programs_in(package, "input_validators"), *programs_in(package, "input_format_validators")):
        with package.optional():
            if path.endswith(".ctd"):
                language, files = from_checktestdata(package, metadata, path)
            else:
                language, files = sources_of(package, metadata, path)
            name = name_of(path)
            program = Program(role=PROGRAM_ROLE_VALIDATOR, name=name, language=language, protocol=PROTOCOL_KATTIS)
            add_program(package, path, program, files)
            names.setdefault(posixpath.splitext(name)[0], name)
            names[name] = name
    for test in tests:
        known = [(each.validator, list(each.arguments)) for each in test.validator_arguments if each.validator in names]
        test.ClearField("validator_arguments")
        for name, arguments in known:
            test.validator_arguments.add(validator=names[name], arguments=arguments)


def from_checktestdata(package: Package, metadata: Metadata, path: str) -> Sources:
    """Converts a Checktestdata script to a Python program that needs only the standard library."""
    check_room(package, path)
    script = metadata.substituted(path, package.text(path, MAX_SCRIPT_BYTES).encode())
    unreadable = Refused(f"{quoted(path)} is not a Checktestdata script that can be converted.")
    if len(script) > MAX_SCRIPT_BYTES or re.search(rb"[\d.][eE][+-]?\d{5}", script):  # it works literals out exactly
        raise unreadable
    try:
        code = parse(tokenize(script)).python_code(standalone=True)
    except Exception:  # noqa: BLE001
        raise unreadable from None  # its errors have no common base
    # It would take an argument for the name of the input.
    return Sources("python", {f"{name_of(path)}.py": f"import sys\ndel sys.argv[1:]\n{code}".encode()})


def read_included(package: Package, metadata: Metadata) -> None:
    for path in children(package, "include"):
        with package.attempt():
            if (code := name_of(path)) not in (*LANGUAGES, "default"):
                package.leave_out(path, "dicast does not have this language")
            elif any(posixpath.dirname(file) != path for file in files_under(package, path)):
                raise unsupported(path, "included files in folders", "Put them side by side.")
            elif files := flat_files(package, metadata, path):
                add_included(package, path, code.replace("default", ""), files)
