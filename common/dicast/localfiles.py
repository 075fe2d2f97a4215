"""Files that a user names, or gives as bytes."""

import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from dicast.errors import Invalid, quoted
from dicast.limits import MAX_SOURCE_BYTES, check_source, check_source_size
from dicast.v1.files_pb2 import File

FileLike = str | os.PathLike[str] | bytes | File
"""A path, the content itself, or a `File` with a name and content."""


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


def read_source(file: FileLike) -> File:
    with opened(file) as (name, stream):
        check_source_size(name, stream.seek(0, os.SEEK_END))
        stream.seek(0)
        content = stream.read(MAX_SOURCE_BYTES + 1)
    check_source(name, content)
    return File(filename=name, content=content)


def unreadable(error: OSError) -> Invalid:
    return Invalid(f"Cannot read {quoted(str(error.filename))}: {(error.strerror or str(error)).lower()}.")
