"""Writes a ZIP, piece by piece."""

import io
import time
import zipfile


class Outlet(io.RawIOBase):
    """A file that cannot seek, and gives up what has been written to it."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, piece: bytes, /) -> int:  # type: ignore[override]
        self._pieces.append(piece)
        return len(piece)

    def take(self) -> bytes:
        written = b"".join(self._pieces)
        self._pieces = []
        return written


class Packer:
    """Each method returns the next bytes of the ZIP."""

    def __init__(self) -> None:
        self._outlet = Outlet()
        self._archive = zipfile.ZipFile(self._outlet, "w")

    def add(self, name: str, content: bytes, comment: bytes = b"") -> bytes:
        entry = zipfile.ZipInfo(name, time.localtime()[:6])
        entry.external_attr = 0o644 << 16
        entry.comment = comment
        self._archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=1)
        return self._outlet.take()

    def finish(self) -> bytes:
        self._archive.close()
        return self._outlet.take()
