"""Unpacks a submission's `additional_files`."""

import fnmatch
from collections.abc import Mapping

from dicast.errors import Invalid, quoted
from dicast.internal.v1.testfiles_pb2 import SizeLimits
from dicast.limits import MB, too_large
from dicast.v1.execution_pb2 import ExecuteRequest, InlineFile
from dicast_gateway.adapters.folders import C_SOURCE_SUFFIXES, only_when_included
from dicast_rules.versions.program_checks import is_plain_file_name
from dicast_rules.zips import Entry, read_entries

MAX_UNPACKED_BYTES = 10 * MB
MAX_ENTRIES = 500


def add_files(request: ExecuteRequest, files: Mapping[str, bytes], source_file: str) -> None:
    """As in Judge0, the source wins over a file of its name."""
    others = [InlineFile(name=name, data=content) for name, content in files.items() if name != source_file]
    if request.language in ("c", "cpp"):
        add_c_files(request, others)
    else:
        request.files.extend(others)


def add_c_files(request: ExecuteRequest, files: list[InlineFile]) -> None:
    """Judge0 compiles the sources that `compiler_options` names. A node compiles all that it sees, and each once."""
    sources = [file.name for file in files if file.name.endswith(C_SOURCE_SUFFIXES)]
    named: set[str] = set()
    for argument in list(request.compiler_arguments):
        if matches := fnmatch.filter(sources, argument.removeprefix("./")):
            named.update(matches)
            request.compiler_arguments.remove(argument)
    for file in files:
        if file.name in sources and file.name not in named:
            request.files.extend(only_when_included(file))
            request.cases[0].files.append(file)
        else:
            request.files.append(file)


def unpacked(archive: bytes) -> dict[str, bytes]:
    """Returns the contents by name. Nothing is written to a disk here."""
    try:
        entries = read_entries(archive, SizeLimits(archive_entries=MAX_ENTRIES))
        size = sum(entry.size for entry in entries)
        if size > MAX_UNPACKED_BYTES:
            raise Invalid(too_large("The ZIP's content", size, MAX_UNPACKED_BYTES, "additional files"))
        files: dict[str, bytes] = {}
        for entry in entries:
            check_entry(entry, files)
            if not is_from_finder(entry):
                files[entry.path] = entry.read()
        return files
    except Invalid as error:
        raise Invalid(str(error), "additional_files") from None


def check_entry(entry: Entry, earlier: Mapping[str, bytes]) -> None:
    if entry.link:
        raise Invalid(f"{quoted(entry.path)} is a symbolic link. Pack the file itself.")
    if entry.path in earlier:
        raise Invalid(f"{quoted(entry.path)} is in the ZIP twice. Pack each file once.")
    if not all(map(is_plain_file_name, entry.path.split("/"))):
        rule = "whose parts are short, are not .., and have no control character"
        raise Invalid(f"{quoted(entry.path)} cannot be a file's name. Use one like data/1.txt, {rule}.")


def is_from_finder(entry: Entry) -> bool:
    """macOS packs a file's attributes under a name with the same ending, which a compiler would take for a source."""
    return entry.path.startswith("__MACOSX/") or entry.path.rpartition("/")[2].startswith("._")
