"""Files of a package that are too large to hold in memory. They pass through a temporary file, piece by piece."""

import codecs
import contextlib
import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

from dicast.errors import Unavailable
from dicast.limits import MB
from dicast.v1.files_pb2 import Digest
from dicast_rules.line_ends import foreign_line_end

LARGE_BYTES = 8 * MB


@contextlib.contextmanager
def spooled(pieces: Iterable[bytes]) -> Iterator[tuple[Digest, IO[bytes]]]:
    """Gives the digest of the pieces, and a file that holds them."""
    content_hash = hashlib.sha256()
    with tempfile.TemporaryFile() as file:
        try:
            for piece in pieces:
                content_hash.update(piece)
                file.write(piece)
            digest = Digest(hash=content_hash.hexdigest(), size=file.tell())
            file.flush()
        except OSError as error:
            raise Unavailable(
                f"There is no room to unpack the package ({error.strerror}). Free some in TMPDIR."
            ) from None
        yield digest, file


def converted(file: IO[bytes], piece_bytes: int = MB) -> Iterator[bytes] | None:
    """Returns the pieces of a text with LF and no byte-order mark, or None if it is that already or is no text."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    has_crlf = False
    has_lf = False
    cr_count = 0
    first = b""
    last = b""
    try:
        for piece in pieces_of(file, piece_bytes):
            if "\0" in decoder.decode(piece):
                return None
            has_crlf = has_crlf or b"\r\n" in piece
            has_lf = has_lf or b"\n" in piece
            cr_count += piece.count(b"\r")
            first = first or piece
            last = piece
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return None
    # A short text that has the same line ends, for the rule that small files follow.
    likeness = b""
    if has_crlf:
        likeness += b"\r\n"
    if has_lf:
        likeness += b"\n"
    likeness += b"\r" * min(cr_count, 2)
    if not last.endswith(b"\r"):
        likeness += b" "
    line_end = foreign_line_end(likeness)
    if not line_end and not first.startswith(codecs.BOM_UTF8):
        return None
    return with_lf(pieces_of(file, piece_bytes), line_end)


def with_lf(pieces: Iterator[bytes], line_end: bytes) -> Iterator[bytes]:
    for number, piece in enumerate(pieces):
        text = piece if number else piece.removeprefix(codecs.BOM_UTF8)
        yield text.replace(line_end, b"\n") if line_end else text


def pieces_of(file: IO[bytes], piece_bytes: int) -> Iterator[bytes]:
    """Yields the file from its start, and never parts a CR from its LF."""
    file.seek(0)
    while piece := file.read(piece_bytes):
        if piece.endswith(b"\r"):
            piece += file.read(1)
            if piece.endswith(b"\r\r") and len(piece) > piece_bytes:
                file.seek(-1, os.SEEK_CUR)
                piece = piece[:-1]
        yield piece
