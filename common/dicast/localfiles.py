"""Files that a user names, or gives as bytes."""

import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from dicast.errors import Invalid, quoted
from dicast.limits import MAX_SOURCE_BYTES, MAX_WORKBOOK_BYTES, check_source, too_large
from dicast.v1.files_pb2 import File
from dicast.workbook_files import is_meant_as_workbook, suffix_of

FileLike = str | os.PathLike[str] | bytes | File
"""A path, the content itself, or a `File` with a name and content."""
Target = str | os.PathLike[str] | IO[bytes]
"""A path, or a stream to write to."""


@contextlib.contextmanager
def opened(file: FileLike) -> Iterator[tuple[str, IO[bytes]]]:
    """Its name and a stream that can seek."""
    if isinstance(file, bytes | File):
        yield ("", io.BytesIO(file)) if isinstance(file, bytes) else (file.filename, io.BytesIO(file.content))
        return
    try:
        stream = open(file, "rb")  # noqa: SIM115
    except OSError as error:
        raise unreadable(error) from None
    with stream:
        name = os.fsencode(Path(file).name).decode(errors="replace")
        yield name, stream if stream.seekable() else io.BytesIO(stream.read())


@contextlib.contextmanager
def created(target: Target, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """A plain file appears whole, when the body succeeds, or not at all."""
    if not isinstance(target, str | os.PathLike):
        yield target
        return
    path = Path(target)
    direct = path.exists() and not path.is_file()  # such as a pipe or a terminal
    temporary = path if direct else path.resolve().with_name(f".dicast-{os.urandom(8).hex()}")
    try:
        descriptor = os.open(temporary, os.O_WRONLY if direct else os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    except OSError as error:
        raise Invalid(f"Cannot write {quoted(str(path))}: {str(error.strerror).lower()}.") from None
    try:
        with open(descriptor, "wb") as stream:
            yield stream
        if not direct:
            temporary.replace(path.resolve())
    finally:
        if not direct:
            temporary.unlink(missing_ok=True)


def read_small(file: FileLike, limit: int, what: str) -> File:
    with opened(file) as (name, stream):
        return within(name, stream, limit, what)


def within(name: str, stream: IO[bytes], limit: int, what: str) -> File:
    if (size := stream.seek(0, os.SEEK_END)) > limit:
        raise Invalid(too_large(quoted(name) if name else "The file", size, limit, what))
    stream.seek(0)
    return File(filename=name, content=stream.read(limit + 1))


def read_source(file: FileLike) -> File:
    """A solution. Whether a workbook is what the problem takes, and of the right kind, is for the catalog to say."""
    with opened(file) as (name, stream):
        if is_meant_as_workbook(name, stream.read(4)):
            return within(name, stream, MAX_WORKBOOK_BYTES, "a workbook")
        source = within(name, stream, MAX_SOURCE_BYTES, "a solution")
    check_source(source.filename, source.content)
    return source


def unreadable(error: OSError) -> Invalid:
    return Invalid(f"Cannot read {quoted(str(error.filename))}: {(error.strerror or str(error)).lower()}.")


def names_a_workbook(target: Target) -> bool:
    """Tells whether the file's name asks for .xlsx rather than CSV. A name that promises another format is refused."""
    name = os.fspath(target) if isinstance(target, str | os.PathLike) else ""
    if suffix_of(name) in (".xls", ".xlsm", ".ods", ".pdf"):
        raise Invalid(f"dicast cannot write {quoted(name)} in that format. End the name with .xlsx or .csv.")
    return suffix_of(name) == ".xlsx"
