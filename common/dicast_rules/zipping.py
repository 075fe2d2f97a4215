"""Writes a ZIP, piece by piece.

A ZIP is each file behind a local header, then a directory with a header for each file, then an end record.
For a small file, zipfile spends several times as long on these, and on setting up zlib, as on compressing.
"""

import struct
import time
import zlib

LOCAL_HEADER = struct.Struct("<4sH22sH")
DIRECTORY_HEADER = struct.Struct("<4s2H22s2H4x2L")
FILE_FACTS = struct.Struct("<2H4LH")
"""The part that both headers share: flags, method, time, checksum, packed size, size, and the name's length."""
END_RECORD = struct.Struct("<4s4x2H2L2x")
ZIP64_OFFSET = struct.Struct("<2HQ")
ZIP64_END_RECORD = struct.Struct("<4sQ2H8x4Q")
ZIP64_LOCATOR = struct.Struct("<4s4xQL")
MAX_COUNT = 0xFFFF
MAX_OFFSET = 0xFFFFFFFF
"""A field that holds its maximum says that the value is in a ZIP64 record."""
DEFLATE_VERSION = 20
ZIP64_VERSION = 45
MADE_ON_UNIX = 3 << 8
UTF8_NAME = 0x800
FILE_MODE = 0o644 << 16
SMALL_FILE_BYTES = 4096


class Packer:
    """Each method returns the next bytes of the ZIP. A file in it must be smaller than 4 GB."""

    def __init__(self) -> None:
        self._time = dos_time(time.localtime())
        self._offset = 0
        self._directory: list[bytes] = []

    def add(self, name: str, content: bytes, comment: bytes = b"") -> bytes:
        path = name.encode()
        packed = deflated(content)
        checksum = zlib.crc32(content)
        facts = FILE_FACTS.pack(UTF8_NAME, zlib.DEFLATED, self._time, checksum, len(packed), len(content), len(path))
        entry = LOCAL_HEADER.pack(b"PK\3\4", DEFLATE_VERSION, facts, 0) + path + packed
        self._directory.append(directory_entry(facts, path, comment, self._offset))
        self._offset += len(entry)
        return entry

    def finish(self) -> bytes:
        directory = b"".join(self._directory)
        return directory + end_records(len(self._directory), len(directory), self._offset)


def deflated(content: bytes) -> bytes:
    if len(content) > SMALL_FILE_BYTES:
        return zlib.compress(content, level=1, wbits=-zlib.MAX_WBITS)
    # By default zlib clears tables of 256 KB, which takes longer than compressing a small file.
    compressor = zlib.compressobj(level=1, wbits=-12, memLevel=5)
    return compressor.compress(content) + compressor.flush()


def dos_time(moment: time.struct_time) -> int:
    date = (moment.tm_year - 1980) << 9 | moment.tm_mon << 5 | moment.tm_mday
    time_of_day = moment.tm_hour << 11 | moment.tm_min << 5 | moment.tm_sec // 2
    return date << 16 | time_of_day


def directory_entry(facts: bytes, path: bytes, comment: bytes, offset: int) -> bytes:
    version = DEFLATE_VERSION
    extra = b""
    if offset >= MAX_OFFSET:
        version = ZIP64_VERSION
        extra = ZIP64_OFFSET.pack(1, 8, offset)  # the field's tag, and its length
        offset = MAX_OFFSET
    made_by = MADE_ON_UNIX | version
    header = DIRECTORY_HEADER.pack(b"PK\1\2", made_by, version, facts, len(extra), len(comment), FILE_MODE, offset)
    return header + path + extra + comment


def end_records(count: int, size: int, offset: int) -> bytes:
    """Returns the records that describe a directory of `count` entries and `size` bytes, which starts at `offset`."""
    if count < MAX_COUNT and size < MAX_OFFSET and offset < MAX_OFFSET:
        return END_RECORD.pack(b"PK\5\6", count, count, size, offset)
    length = ZIP64_END_RECORD.size - 12  # without its signature and this number
    made_by = MADE_ON_UNIX | ZIP64_VERSION
    record = ZIP64_END_RECORD.pack(b"PK\6\6", length, made_by, ZIP64_VERSION, count, count, size, offset)
    locator = ZIP64_LOCATOR.pack(b"PK\6\7", offset + size, 1)  # the ZIP is on one disk
    return record + locator + END_RECORD.pack(b"PK\5\6", MAX_COUNT, MAX_COUNT, MAX_OFFSET, MAX_OFFSET)
