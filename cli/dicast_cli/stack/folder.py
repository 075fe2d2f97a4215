"""The data folder: its lock, its secrets and its ports."""

import contextlib
import fcntl
import json
import os
import random
import secrets
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from dicast.addresses import CLIENT_FILE
from dicast.errors import Invalid, NotReady
from dicast_cli.stack.disk import NO_ROOM, full_disk_advice, naming_a_full_disk
from dicast_cli.stack.leftovers import lock_for_children

HOST = "127.0.0.1"
CATALOG_FILE = "catalog.env"
JUDGE_FILE = "judge.env"
# Below the range that the kernel gives to outgoing connections, which could take a port while its server restarts.
PORTS = range(20_000, 32_000)


class DataFolder:
    def __init__(self, path: Path, children_lock: IO[bytes]) -> None:
        self.children_lock = children_lock
        """Every process that works in the folder gets it as standard input."""
        self.path = path
        self.client_file = path / CLIENT_FILE
        self._file = path / "stack.json"
        self._kept: dict[str, str] = json.loads(self._file.read_text()) if self._file.exists() else {}
        self._ports: dict[str, int] = {}

    def subfolder(self, name: str) -> Path:
        (self.path / name).mkdir(mode=0o700, exist_ok=True)
        return self.path / name

    def secret(self, name: str) -> str:
        if name not in self._kept:
            self._keep(name, secrets.token_hex(32))
        return self._kept[name]

    def port(self, name: str) -> int:
        """The one that it had last time if that is free, so that clients' settings stay right."""
        if name not in self._ports:
            last = int(self._kept.get(f"{name} port", 0))
            candidates = [last, *random.sample(PORTS, 200)]
            self._ports[name] = next(
                each for each in candidates if each and each not in self._ports.values() and is_free(each)
            )
            if self._ports[name] != last:
                self._keep(f"{name} port", str(self._ports[name]))
        return self._ports[name]

    def address(self, name: str) -> str:
        return f"{HOST}:{self.port(name)}"

    def claim_port(self, name: str, port: int) -> None:
        if not is_free(port):
            raise Invalid(f"Port {port} is in use or not allowed: stop what uses it, or choose another with --port.")
        self._ports[name] = port

    def _keep(self, name: str, value: str) -> None:
        self._kept[name] = value
        write_private(self._file, json.dumps(self._kept, indent=2))


@contextlib.contextmanager
def locked_folder(path: Path) -> Iterator[DataFolder]:
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = open(path / "lock", "w")  # noqa: SIM115
    except OSError as error:
        if error.strerror in NO_ROOM:
            raise NotReady(full_disk_advice(path)) from None
        raise Invalid(f"Cannot keep data in {path} ({error.strerror}): choose another folder with --data.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise NotReady(
                f"dicast is already running on {path}: stop it, or choose another folder with --data."
            ) from None
        with naming_a_full_disk(path), lock_for_children(path) as children_lock:
            yield DataFolder(path, children_lock)


def write_private(path: Path, text: str) -> None:
    """Whole or not at all, and for the owner's eyes only."""
    temporary = path.with_suffix(".new")
    with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    temporary.replace(path)


def write_settings(path: Path, settings: dict[str, str]) -> None:
    write_private(path, "".join(f"{name}={value}\n" for name, value in settings.items()))


def is_free(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return False
    return True


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
