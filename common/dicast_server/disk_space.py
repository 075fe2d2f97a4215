"""Measures how much a disk can still take."""

import os
from pathlib import Path
from typing import NamedTuple

SPARE_FILES = 100


class DiskSpace(NamedTuple):
    free_bytes: int
    total_bytes: int


def disk_space(folder: Path | str) -> DiskSpace:
    """Leaves out root's reserve, which PostgreSQL cannot use. A disk that can take no more files has no room."""
    disk = os.statvfs(folder)
    total_bytes = disk.f_blocks * disk.f_frsize
    if disk.f_files and disk.f_favail < SPARE_FILES:
        return DiskSpace(0, total_bytes)
    return DiskSpace(disk.f_bavail * disk.f_frsize, total_bytes)
