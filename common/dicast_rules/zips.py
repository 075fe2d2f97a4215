"""Reads an untrusted ZIP."""

import codecs
import copy
import io
import stat
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from dicast.errors import Invalid, quoted
from dicast.internal.v1.testfiles_pb2 import SizeLimits
from dicast.limits import MB, size_in_words
from dicast_rules.line_ends import foreign_line_end
from dicast_rules.zipping import Packer

REPACK = "Pack the files again as a ZIP with standard settings."
ENCRYPTED = 0x1
UTF8_NAME = 0x800
EXACT = b"dicast: keep line endings"
END_RECORD = struct.Struct("<4s4H2LH")
CENTRAL_RECORD = struct.Struct("<4s16x2L3H12x")
METHODS = {9: "Deflate64", 12: "bzip2", 14: "LZMA", 93: "Zstandard", 95: "XZ", 98: "PPMd"}
DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, NotImplementedError, OverflowError)


class Entry(NamedTuple):
    """A file of a ZIP or of a folder."""

    path: str
    size: int
    read: Callable[[], bytes]
    exact: bool = False
    """Whether an export marked it as a stored test, whose line ends are meant."""
    link: bool = False
    """Whether it is a symbolic link, whose content is only the name of another file."""
    pieces: Callable[[int], Iterator[bytes]] | None = None
    """Reads it in pieces of up to a given size, where that is possible."""


def read_entries(data: bytes, limits: SizeLimits) -> list[Entry]:
    """Raises Invalid for a ZIP that is refused as a whole, now or when an entry is read."""
    try:
        check_layout(data, limits)
        archive = zipfile.ZipFile(io.BytesIO(data))
    except DAMAGE:
        raise damaged() from None
    return entries_of(archive)


def entries_of(archive: zipfile.ZipFile) -> list[Entry]:
    entries = []
    for info in archive.infolist():
        path = path_of(info)
        if info.flag_bits & ENCRYPTED:
            raise Invalid(f"The ZIP is encrypted: {quoted(path)} needs a password. {REPACK}")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            method = METHODS.get(info.compress_type, f"method {info.compress_type}")
            raise Invalid(f"{quoted(path)} is compressed with {method}, and only deflate can be read. {REPACK}")
        if path and not info.filename.endswith(("/", "\\")):
            link = stat.S_ISLNK(info.external_attr >> 16)
            pieces = partial(inflated, archive, info, path)
            read = partial(whole, pieces, info.file_size)
            entries.append(Entry(path, info.file_size, read, exact=info.comment == EXACT, link=link, pieces=pieces))
    return entries


def check_layout(data: bytes, limits: SizeLimits) -> None:
    """Refuses what zipfile would read without complaint, or would refuse only after building every entry."""
    end = data.rfind(b"PK\5\6", -(END_RECORD.size + 0xFFFF))
    first_part = data.startswith(b"PK\7\x08")
    if end < 0 and not first_part:
        raise damaged() if data.startswith(b"PK\3\4") else Invalid(f"This file is not a ZIP. {REPACK}")
    if end >= 20 and data[end - 20 : end - 16] == b"PK\6\7":
        raise zip64()
    _, disk, directory_disk, _, _, directory_size, _, _ = END_RECORD.unpack_from(data, max(end, 0))
    if end < 0 or disk or directory_disk:
        raise Invalid(f"This is one part of a split ZIP. {REPACK}")
    if directory_size > end:
        raise damaged()
    count = 0
    for sizes in central_sizes(data, end - directory_size, end):
        count += 1
        if 0xFFFFFFFF in sizes:
            raise zip64()
    if count > limits.archive_entries:
        raise Invalid(f"The ZIP has {count} entries, and the limit is {limits.archive_entries}. Pack fewer files.")


def central_sizes(data: bytes, position: int, end: int) -> Iterator[tuple[int, int]]:
    while position < end:
        signature, packed, unpacked, *lengths = CENTRAL_RECORD.unpack_from(data, position)
        if signature != b"PK\1\2":
            raise damaged()
        yield packed, unpacked
        position += CENTRAL_RECORD.size + sum(lengths)


def path_of(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & UTF8_NAME:
        # Many programs write UTF-8 without the flag, and zipfile has then read it as the format's code page 437.
        try:
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = info.filename
    return "/".join(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))


def inflated(archive: zipfile.ZipFile, info: zipfile.ZipInfo, path: str, piece_bytes: int) -> Iterator[bytes]:
    """Inflates no more than the header claims, and one byte to see if it lied. So claimed sizes can be trusted."""
    roomy = copy.copy(info)
    roomy.file_size += 2 * MB  # or zipfile would stop at the claim without saying that there is more
    left = info.file_size
    try:
        with archive.open(roomy) as file:
            while piece := file.read(min(piece_bytes, left + 1)):
                left -= len(piece)
                if left < 0:
                    break
                yield piece
    except DAMAGE:
        raise damaged(f": {quoted(path)} cannot be unpacked") from None
    if left:
        claim = size_in_words(info.file_size)
        raise damaged(f": {quoted(path)} does not unpack to the {claim} that its header claims")


def whole(pieces: Callable[[int], Iterator[bytes]], size: int) -> bytes:
    return b"".join(pieces(size + 1))


def damaged(detail: str = "") -> Invalid:
    return Invalid(f"The ZIP is damaged{detail}. {REPACK}")


def zip64() -> Invalid:
    return Invalid(f"The ZIP uses the ZIP64 format. {REPACK}")


def packed(packer: Packer, name: str, content: bytes) -> bytes:
    """Packs a file, and marks it if an import with the default options would change it."""
    is_unusual = foreign_line_end(content) or content.startswith(codecs.BOM_UTF8)
    return packer.add(name, content, EXACT if is_unusual else b"")
