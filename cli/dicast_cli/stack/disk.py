"""Tells when the data folder's disk is full, since the servers that then fail do not say so plainly."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from dicast.errors import NotReady
from dicast.limits import MB, size_in_words
from dicast_cli.stack.installing import NotInstalled
from dicast_server.disk_space import disk_space

FULL_BYTES = 32 * MB
"""PostgreSQL's log grows 16 MB at a time, and it stops when it cannot."""
ENOUGH_BYTES = 64 * MB
NO_ROOM = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))


def free_bytes(folder: Path) -> int:
    """Returns the room for a folder, which may not exist yet."""
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    return disk_space(nearest).free_bytes


def full_disk_advice(folder: Path) -> str:
    return (
        f"The disk that holds {folder} is full, or its quota is used up ({size_in_words(free_bytes(folder))} free). "
        "Free some space there, or stop dicast, move that folder to a larger disk and name it with --data. "
        "Do not delete its postgres or s3 folders."
    )


@contextlib.contextmanager
def naming_a_full_disk(folder: Path) -> Iterator[None]:
    """Refuses to begin on a full disk, and puts a failure down to the disk if that has filled since."""
    if free_bytes(folder) < FULL_BYTES:
        raise NotReady(full_disk_advice(folder))
    try:
        yield
    except (NotReady, OSError) as error:
        # A server that fails may have removed what it wrote, and a quota does not show in the free space.
        said_so = any(words in str(error) for words in NO_ROOM) and not isinstance(error, NotInstalled)
        if said_so or free_bytes(folder) < FULL_BYTES:
            raise NotReady(full_disk_advice(folder)) from None
        raise
