"""Waits for the processes of a `dicast up` that was killed, which still hold its files and ports while they stop.

Every process of a stack has one empty, locked file as its standard input, and so do the processes that it forks. The
kernel frees that lock when the last of them has ended.
"""

import contextlib
import fcntl
import os
import signal
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from dicast.errors import NotReady
from dicast_cli.terminal import say

WAIT_SECONDS = 15


@contextlib.contextmanager
def lock_for_children(folder: Path) -> Iterator[IO[bytes]]:
    """The caller must hold the folder's own lock, which shows that the earlier processes have no supervisor."""
    path = folder / "children.lock"
    path.touch(0o600)
    with open(path, "r+b") as lock:
        if not try_lock(lock):
            say("Waiting for the processes of the last run to stop.", aside=True)
            end_holders(lock, path)
        yield lock


def end_holders(lock: IO[bytes], path: Path) -> None:
    """The kernel told them to stop when their supervisor died. Any of them is safe to kill if it does not."""
    for number in (signal.SIGCONT, signal.SIGKILL):
        for pid in holders(path):
            with contextlib.suppress(OSError):
                os.kill(pid, number)
        deadline = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline:
            if try_lock(lock):
                return
            time.sleep(0.02)
    raise NotReady(f"Processes of the last run still use {path.parent}. End those that `fuser {path}` lists.")


def holders(path: Path) -> Iterator[int]:
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "fd/0").readlink() == path.resolve():
                yield int(process.name)


def try_lock(lock: IO[bytes]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
