"""Unpacks a submission's `additional_files`."""

from dicast.errors import Invalid, quoted
from dicast.internal.v1.testfiles_pb2 import SizeLimits
from dicast.limits import MB, too_large
from dicast.v1.execution_pb2 import ExecuteRequest, InlineFile
from dicast_rules.zips import read_entries

MAX_UNPACKED_BYTES = 10 * MB
MAX_ENTRIES = 500
COMPILED_SUFFIXES = {"c": (".c",), "cpp": (".cpp", ".cc", ".cxx", ".c++", ".C")}


def add_files(request: ExecuteRequest, archive: bytes, source_file: str) -> None:
    """As in Judge0, the source wins over a file of its name."""
    files = [file for file in unpacked(archive) if file.name != source_file]
    request.files.extend(files)
    # Judge0's callers name further C and C++ sources to the compiler. A node does so itself, and twice would not link.
    suffixes = COMPILED_SUFFIXES.get(request.language, ())
    sources = {file.name for file in files if file.name.endswith(suffixes)}
    request.compiler_arguments[:] = [
        argument for argument in request.compiler_arguments if argument.removeprefix("./") not in sources
    ]


def unpacked(archive: bytes) -> list[InlineFile]:
    """Nothing is written to a disk here, and the catalog checks the files' names."""
    try:
        entries = read_entries(archive, SizeLimits(archive_entries=MAX_ENTRIES))
        size = sum(entry.size for entry in entries)
        if size > MAX_UNPACKED_BYTES:
            raise Invalid(too_large("The ZIP's content", size, MAX_UNPACKED_BYTES, "additional files"))
        for entry in entries:
            if entry.link:
                raise Invalid(f"{quoted(entry.path)} is a symbolic link. Pack the file itself.")
        return [InlineFile(name=entry.path, data=entry.read()) for entry in entries]
    except Invalid as error:
        raise Invalid(str(error), "additional_files") from None
