"""Tells whether something is a problem package. `dicast judge` always asks, so this imports next to nothing."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
lazy import zipfile

MARKERS = ("problem.yaml", "problem.xml", "domjudge-problem.ini")
MAX_DIRECTORY_BYTES = 16 * 1024 * 1024
MAX_ENTRIES = 75_000
"""More than a package may have files, to leave room for clutter such as .git."""
ENTRY_SIGNATURE = b"PK\1\2"


class ZipSource(io.BufferedReader):
    """zipfile reads a ZIP's directory in one piece, however large it claims to be. This refuses until `opened`."""

    opened = False

    def read(self, size: int | None = -1, /) -> bytes:
        if not self.opened and (size or 0) > MAX_DIRECTORY_BYTES:
            raise OverflowError
        content = super().read(size)
        if not self.opened and content.count(ENTRY_SIGNATURE) > MAX_ENTRIES:
            raise OverflowError
        return content


def is_package(path: Path) -> bool:
    try:
        if path.is_dir():
            return bool(top_folders(upper_paths(path)))
        if not path.is_file():
            return False
        with ZipSource(io.FileIO(path)) as source, zipfile.ZipFile(source) as archive:
            return bool(top_folders(name.replace("\\", "/").removeprefix("./") for name in archive.namelist()))
    except Exception:  # noqa: BLE001
        return False  # zipfile's errors have no common base, and whoever reads the file next says what is wrong


def upper_paths(folder: Path) -> list[str]:
    with os.scandir(folder) as items:
        tops = ["", *(f"{item.name}/" for item in items if item.is_dir(follow_symlinks=False))]
    return [top + marker for top in tops for marker in MARKERS if os.path.isfile(f"{folder}/{top}{marker}")]


def top_folders(paths: Iterable[str]) -> list[str]:
    """Returns the folders that hold a package: the top itself, which is "", or else those just below it."""
    parts = (path.rpartition("/") for path in paths)
    found = {top for top, _, name in parts if name in MARKERS and "/" not in top and not top.startswith(".")}
    return [""] if "" in found else sorted(found)
