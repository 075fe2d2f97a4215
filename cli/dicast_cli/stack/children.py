"""Starts processes, restarts those that die, and leaves none behind."""

import contextlib
import os
import secrets
import signal
import socket
import struct
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from dicast.errors import NotReady
from dicast.limits import MB
from dicast_cli.stack import disk
from dicast_cli.stack.folder import DataFolder
from dicast_cli.terminal import say

START_SECONDS = 300
SLOW_START_SECONDS = 15
STOP_SECONDS = 15
STEADY_SECONDS = 30
MAX_QUICK_DEATHS = 10
FULL_DISK_RETRY_SECONDS = 5
MAX_LOG_BYTES = 16 * MB


@dataclass
class Child:
    name: str
    command: Sequence[str | Path]
    environment: Mapping[str, str] = field(default_factory=dict)
    stop_signal: signal.Signals = signal.SIGTERM
    privileges: Sequence[str] = ()
    """Arguments for setpriv."""
    restart_after_full_disk: bool = False
    """For one that stays alive, but broken, once a write has failed."""
    slow_start_reason: str = ""
    """It is told to the person who has waited SLOW_START_SECONDS for this child."""
    start_seconds: int = START_SECONDS
    process: subprocess.Popen[bytes] = field(init=False)
    started: float = 0
    quick_deaths: int = 0


class Children:
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._logs = folder.subfolder("logs")
        self._stages: list[list[Child]] = []
        self._ready: set[int] = set()
        self._notices: set[str] = set()
        self._notifications = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._notifications.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self._notifications.settimeout(0.01)
        name = f"dicast-{secrets.token_hex(8)}"
        self._notifications.bind(f"\0{name}")
        self.notify_socket = f"@{name}"

    def start(self, *stage: Child) -> None:
        """A stage is stopped together, before those that were started earlier."""
        self._stages.append([])
        for child in stage:
            self._launch(child)
            self._stages[-1].append(child)

    def wait_until(self, child: Child, is_ready: Callable[[], bool] | None = None) -> None:
        """By default, until it says that it is ready."""
        since = time.monotonic()  # it may have been waiting for an earlier child until now
        while not (is_ready() if is_ready else child.process.pid in self._ready):
            self._listen()
            for each in self._all():
                if each.process.poll() is not None:
                    raise NotReady(f"{each.name} did not start. {self._last_words(each)}")
            waited = time.monotonic() - since
            if waited > child.start_seconds:
                raise NotReady(f"{child.name} did not start in {child.start_seconds} s. {self._last_words(child)}")
            if waited > SLOW_START_SECONDS:
                self._tell_once(f"Still waiting for {child.name} to start. {child.slow_start_reason}".strip())

    def supervise(self) -> NoReturn:
        self._notifications.settimeout(0.2)
        while True:
            self._listen()
            if disk.free_bytes(self._folder.path) < disk.FULL_BYTES:
                self._wait_for_room()
            for child in self._all():
                lived = time.monotonic() - child.started
                if child.process.poll() is not None and lived > child.quick_deaths:
                    child.quick_deaths = 0 if lived > STEADY_SECONDS else child.quick_deaths + 1
                    if child.quick_deaths > MAX_QUICK_DEATHS:
                        raise NotReady(f"{child.name} keeps dying. {self._last_words(child)}")
                    tell(f"{child.name} ended with status {child.process.returncode}; starting it again.")
                    self._launch(child)

    def _wait_for_room(self) -> None:
        """Keeps up whatever can run meanwhile, and counts no death against a child."""
        tell(f"{disk.full_disk_advice(self._folder.path)} dicast carries on by itself once there is room.")
        stopped: set[str] = set()
        while disk.free_bytes(self._folder.path) < disk.ENOUGH_BYTES:
            self._listen()
            for child in self._all():
                if child.process.poll() is not None and time.monotonic() - child.started > FULL_DISK_RETRY_SECONDS:
                    if child.name not in stopped:
                        stopped.add(child.name)
                        tell(f"{child.name} has stopped for lack of room, and will be started again.")
                    with contextlib.suppress(OSError):  # there may be no room for its log
                        self._launch(child)
        tell(f"The disk that holds {self._folder.path} has room again.")
        for child in self._all():
            child.quick_deaths = 0
            if child.restart_after_full_disk:
                child.process.send_signal(child.stop_signal)

    def close(self) -> None:
        for stage in reversed(self._stages):
            for child in stage:
                child.process.send_signal(child.stop_signal)
                child.process.send_signal(signal.SIGCONT)
            for child in stage:
                try:
                    child.process.wait(STOP_SECONDS)
                except subprocess.TimeoutExpired:
                    os.killpg(child.process.pid, signal.SIGKILL)
                    child.process.wait()
        self._notifications.close()

    def _all(self) -> list[Child]:
        return [child for stage in self._stages for child in stage]

    def _launch(self, child: Child) -> None:
        log = self._log_of(child)
        if log.exists() and log.stat().st_size > MAX_LOG_BYTES:
            log.replace(log.with_suffix(".old"))
        # With --pdeathsig the kernel stops it even if the supervisor is killed.
        command = ["setpriv", *child.privileges, "--pdeathsig", child.stop_signal.name, "--", *child.command]
        inherited = {name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"}
        with open(log, "ab") as output:
            child.process = subprocess.Popen(
                command,
                env=inherited | dict(child.environment),
                stdin=self._folder.children_lock,
                stdout=output,
                stderr=output,
                cwd="/",
                umask=0o077,
                start_new_session=True,  # Ctrl-C is for the supervisor, which stops them in order
            )
        child.started = time.monotonic()

    def _listen(self) -> None:
        """For a moment, for what services say by systemd's notification protocol."""
        with contextlib.suppress(TimeoutError):
            message, credentials, _, _ = self._notifications.recvmsg(65536, socket.CMSG_SPACE(12))
            sender = struct.unpack("3i", credentials[0][2])[0]
            if any(child.process.pid == sender for child in self._all()):
                for name, _, value in (line.partition("=") for line in message.decode().splitlines()):
                    if name == "READY":
                        self._ready.add(sender)
                    else:
                        self._tell_once(value)

    def _tell_once(self, notice: str) -> None:
        if notice not in self._notices:
            self._notices.add(notice)
            tell(notice)

    def _log_of(self, child: Child) -> Path:
        return self._logs / f"{child.name}.log"

    def _last_words(self, child: Child) -> str:
        last = self._log_of(child).read_text(errors="replace").strip().rpartition("\n")[2]
        return f"{last.removeprefix('Error: ')} (Its log is {self._log_of(child)}.)"


def tell(news: str) -> None:
    """The supervisor goes on even if its own output is a file on a full disk."""
    with contextlib.suppress(OSError):
        say(news, aside=True)
