"""Finds the three servers' programs on PATH, or installs them in the user's cache folder."""

import fcntl
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from dicast.errors import NotReady
from dicast.settings import cache_folder
from dicast_cli.stack.debian import unpack_package
from dicast_cli.terminal import say

POSTGRES_MAJOR = 17
OLDEST_POSTGRES = 14
GARAGE_MAJOR = 2


class NotInstalled(NotReady):
    """A server's program could not be put in the cache folder."""


def postgres_folder(major: int | None) -> Path:
    """The folder of `postgres` and `initdb`. Data opens only with the major version that made it."""
    if found := on_path("postgres", lambda version: version == major if major else version >= OLDEST_POSTGRES):
        return found.parent
    major = major or POSTGRES_MAJOR
    return installed(f"postgresql-{major}", lambda prefix: from_conda_forge(f"postgresql {major}.*", prefix)) / "bin"


def garage_program() -> Path:
    return on_path("garage", lambda version: version == GARAGE_MAJOR) or (
        installed(f"garage-{GARAGE_MAJOR}", lambda prefix: from_conda_forge(f"garage {GARAGE_MAJOR}.*", prefix))
        / "bin/garage"
    )


def nats_program() -> Path:
    return on_path("nats-server", lambda version: version >= 2) or next(
        installed("nats-server", lambda prefix: unpack_package("nats-server", prefix)).glob("usr/*bin/nats-server")
    )


def on_path(name: str, major_fits: Callable[[int], bool]) -> Path | None:
    if not (path := shutil.which(name) or shutil.which(name, path="/usr/sbin")):
        return None
    version = re.search(r"(\d+)\.\d", subprocess.run([path, "--version"], capture_output=True, text=True).stdout)
    return Path(path).resolve() if version and major_fits(int(version[1])) else None


def installed(name: str, install: Callable[[Path], None]) -> Path:
    prefix = cache_folder() / "servers" / name
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with open(prefix.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "installed").exists():
            say(f"Installing {name} in {prefix.parent}", aside=True)
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                install(prefix)
            except (OSError, subprocess.SubprocessError) as error:
                way_out = "Check the network and the free space there, or install it yourself and put it on PATH."
                raise NotInstalled(f"Could not install {name} in {prefix.parent} ({error}). {way_out}") from None
            (prefix / "installed").touch()
    return prefix


def from_conda_forge(spec: str, prefix: Path) -> None:
    # In a process of its own, so that the supervisor keeps no threads. PostgreSQL's user must be able to run the files.
    command = [sys.executable, "-m", "dicast_cli.stack.conda", str(prefix), spec]
    done = subprocess.run(command, capture_output=True, text=True, umask=0o022, timeout=1800)
    if done.returncode:
        raise OSError((done.stderr.strip().splitlines() or ["failed"])[-1])
