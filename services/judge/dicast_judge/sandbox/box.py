"""The host's side of one sandbox: a long-lived box that runs one program at a time."""

import array
import contextlib
import fcntl
import marshal
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from dicast_judge.sandbox import spawner, syscalls
from dicast_judge.sandbox.cgroups import Cgroups, MemoryGroup
from dicast_judge.sandbox.confinement import PROGRAM_FOLDER, SANDBOX_ID, SCRATCH_FOLDER, call, memory_file, pidfd_of
from dicast_judge.sandbox.errors import Doubtful, Preempted, SandboxError
from dicast_judge.sandbox.host import how_to_allow_isolation
from dicast_judge.sandbox.launches import (
    EXECUTABLE_STARTS,
    FIRST_INPUT,
    Launch,
    Outcome,
    Side,
    WarmCommand,
    WorkingFiles,
)
from dicast_judge.sandbox.messages import Reply, Request, Setup, WarmSetup
from dicast_judge.sandbox.scratch import ORIGINALS

MB = 1 << 20
FOLDER_BYTES = 256 * MB
SOLUTION_SCRATCH_BYTES = 64 * MB
# A user has few inotify descriptors, so less data than this is simply copied for each run.
WATCH_FROM_BYTES = 64 * 1024
SYSTEM_FOLDERS = ["/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include"]
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "HOME": "/tmp"}
# F_SEAL_WRITE would also refuse a shared mapping for reading, before Linux 6.7.
F_ADD_SEALS = 1033
F_SEAL_SEAL = 1
F_SEAL_SHRINK = 2
F_SEAL_GROW = 4
F_SEAL_FUTURE_WRITE = 16
SEALS = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE
GRACE_SECONDS = 30
NEWS = (spawner.CLOSED_INPUT, spawner.CLOSED_OUTPUT)
START_SPAWNER = (
    "import sys; sys.path.append(sys.argv[1]); from dicast_judge.sandbox.spawner import main; "
    "main(int(sys.argv[2]), int(sys.argv[3]))"
)


class Box:
    """Shows programs the system's folders and `mounts` (inside: outside), read-only, and the files last loaded.

    Compilers get a looser filter and start in their folder, which they can write. With `executes_scratch`, a program
    can start a file that it has written. A box starts when first used, and again after a failure. One thread uses it at
    a time.
    """

    def __init__(
        self,
        cgroups: Cgroups | None,
        mounts: Mapping[str, str],
        *,
        for_compilers: bool = False,
        executes_scratch: bool = False,
        room_bytes: int = FOLDER_BYTES,
        warm: WarmSetup | None = None,
    ) -> None:
        self._warm = warm
        self._cgroups = cgroups
        self._for_compilers = for_compilers
        self._executes_scratch = executes_scratch
        self._room_bytes = room_bytes
        self._mounts = {folder: folder for folder in SYSTEM_FOLDERS if os.path.isdir(folder)} | dict(mounts)
        self._resources: contextlib.ExitStack | None = None
        self._group: MemoryGroup | None = None
        self._loaded: Mapping[str, bytes] | None = None
        self._loaded_working_files: WorkingFiles | None = None
        self._loads = 0
        self._watcher: int | None = None
        self._spent = False
        self.is_interrupted = False
        self._is_preempted = False
        self._is_running = False
        self._preemption_lock = threading.Lock()
        self._doubted_disk = False
        self.patience_seconds = 0
        """After this long without an answer, the spawner counts as dead."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def warm_twin(self, command: WarmCommand, environment: dict[str, str]) -> Box:
        """Returns a box like this one, which runs only this command, in forks of one interpreter."""
        filters = syscalls.filters(self._for_compilers, self._executes_scratch)
        return Box(
            self._cgroups,
            self._mounts,
            for_compilers=self._for_compilers,
            executes_scratch=self._executes_scratch,
            room_bytes=self._room_bytes,
            warm=WarmSetup(command.argv, ENVIRONMENT | environment, command.preload, filters),
        )

    def run(self, launch: Launch, stdin: bytes) -> Outcome:
        while not self._is_preempted:
            input_fd = sealed_copy(stdin)
            try:
                self.begin(launch, input_fd)
            finally:
                os.close(input_fd)
            self._set_running(True)
            try:
                outcome = self.finish()
            except Doubtful:
                continue
            finally:
                self._set_running(False)
            if outcome.exceeded != spawner.STOPPED or not self._is_preempted:
                return outcome
        raise Preempted

    def preempt(self) -> None:
        """Makes `run` end its program and raise Preempted, now and until `resume`. Any thread may call it."""
        with self._preemption_lock:
            self._is_preempted = True
            if self._is_running:
                self.stop()

    def resume(self) -> None:
        self._is_preempted = False

    def _set_running(self, is_running: bool) -> None:
        with self._preemption_lock:
            self._is_running = is_running
            if is_running and self._is_preempted:
                self.stop()

    def begin(self, launch: Launch, stdin: int, side: Side | None = None) -> None:
        """Starts a program on this input. Unless it is one side of an exchange, its output is kept for `finish`."""
        streams = {0: stdin} if side is None else {0: stdin, 1: side.stdout}
        try:
            self.start()
            if launch.files is not self._loaded or launch.working_files is not self._loaded_working_files:
                self._load(launch.files, launch.working_files)
            for number, content in enumerate(launch.inputs, FIRST_INPUT):
                streams[number] = sealed_copy(content)
            self._send(launch, streams, side)
        except (OSError, SandboxError, RecursionError) as error:  # the last is from removing a compiler's deep folders
            raise self._failed(error) from error
        finally:
            for number in range(FIRST_INPUT, FIRST_INPUT + len(launch.inputs)):
                if number in streams:
                    os.close(streams[number])

    def fileno(self) -> int:
        """Returns a descriptor that is readable once the program has ended, or there is news of it."""
        return self._control.fileno()

    def take_news(self) -> bytes | None:
        """Once the box is readable, returns spawner.CLOSED_INPUT or CLOSED_OUTPUT, or None if the program has ended."""
        with contextlib.suppress(OSError):  # `finish` reports it
            if self._control.recv(spawner.MAX_MESSAGE, socket.MSG_PEEK) in NEWS:
                return self._control.recv(spawner.MAX_MESSAGE)
        return None

    def stop(self) -> None:
        """Ends the program, if it has not ended."""
        with contextlib.suppress(OSError):
            self._control.send(b"stop")

    def finish(self) -> Outcome:
        """Waits for the program. Raises Doubtful if it must be run again."""
        try:
            return self._receive()
        except (OSError, SandboxError) as error:
            raise self._failed(error) from error

    def files(self) -> dict[str, bytes]:
        """Returns the plain files that the last run left in its folder. Its processes are dead, so none can change."""
        found = {}
        budget = self._room_bytes
        for entry in os.scandir(self._folder):
            if entry.is_file(follow_symlinks=False):
                with open(entry.name, "rb", opener=self._open_in_folder) as file:
                    # Sparse and linked files can claim more than the folder holds.
                    found[entry.name] = file.read(min(entry.stat().st_size, budget))
                budget -= len(found[entry.name])
        return found

    def start(self) -> None:
        if self.is_interrupted:
            raise SandboxError("The sandbox is shutting down.")
        if self._spent:
            self.close()
        if self._resources is None:
            self._resources = contextlib.ExitStack()
            try:
                self._start(self._resources)
            except (OSError, SandboxError) as error:
                self.close()
                raise SandboxError(f"The sandbox cannot start ({error}). {how_to_allow_isolation()}") from error

    def interrupt(self) -> None:
        """Ends the present run, from any thread. That run and every later one raise SandboxError."""
        self.is_interrupted = True
        with contextlib.suppress(OSError):
            if self._resources:
                self._control.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        if self._resources:
            self._resources.close()
        self._resources = None
        self._loaded = None
        self._spent = False
        self._drop_group()
        if self._watcher is not None:
            os.close(self._watcher)
            self._watcher = None

    def _start(self, resources: contextlib.ExitStack) -> None:
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._output = memory_file()
        resources.callback(os.close, self._output)
        with theirs:
            passed = (theirs.fileno(), self._output)
            command = [sys.executable, "-I", "-S", "-c", START_SPAWNER, str(Path(__file__).parents[2])]
            process = subprocess.Popen(
                [*command, *map(str, passed)],
                pass_fds=passed,
                env={},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
        resources.callback(reap, process)
        resources.callback(self._control.close)
        self.patience_seconds = 0
        self._set_timeout(GRACE_SECONDS)
        # A warm box's spawner passes descriptors on, as compilers may. No program inherits its filters.
        filters = syscalls.filters(self._for_compilers or self._warm is not None, self._executes_scratch)
        decode(self._control.recv(spawner.MAX_MESSAGE))
        map_ids(process.pid)
        setup = Setup(
            mounts=self._mounts,
            folder_bytes=self._room_bytes,
            scratch_bytes=self._room_bytes if self._for_compilers else SOLUTION_SCRATCH_BYTES,
            for_compilers=self._for_compilers,
            executes_scratch=self._executes_scratch,
            filters=filters,
            warm=tuple(self._warm) if self._warm else None,
        )
        self._control.send(marshal.dumps(tuple(setup)))
        message, descriptors, _, _ = socket.recv_fds(self._control, spawner.MAX_MESSAGE, 1)
        decode(message)
        self._folder = descriptors[0]
        os.set_inheritable(self._folder, False)
        resources.callback(os.close, self._folder)

    def _load(self, files: Mapping[str, bytes], working_files: WorkingFiles | None) -> None:
        for entry in list(os.scandir(self._folder)):
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry.name, dir_fd=self._folder)
            else:
                os.unlink(entry.name, dir_fd=self._folder)
        for name, content in files.items():
            self._write_file(name, content, 0o755)
        if working_files is not None:
            self._load_originals(working_files)
        self._loaded = None if self._for_compilers else files
        self._loaded_working_files = working_files
        self._loads += 1

    def _load_originals(self, working_files: WorkingFiles) -> None:
        self._make_folder(ORIGINALS)
        for name in working_files.links:
            os.symlink(f"{PROGRAM_FOLDER}/{name}", f"{ORIGINALS}/{name}", dir_fd=self._folder)
        for name, content in working_files.copies.items():
            mode = 0o755 if content.startswith(EXECUTABLE_STARTS) else 0o644
            self._write_file(f"{ORIGINALS}/{name}", content, mode)
        for name in (*working_files.copies, *working_files.outputs):
            top = name.partition("/")[0]
            with contextlib.suppress(FileExistsError):
                os.symlink(f"{SCRATCH_FOLDER}/{top}", top, dir_fd=self._folder)
        if self._watcher is None and sum(map(len, working_files.copies.values())) >= WATCH_FROM_BYTES:
            with contextlib.suppress(OSError):  # The host's allowance is used up. Copying is only slower.
                self._watcher = call("inotify_init1", os.O_NONBLOCK | os.O_CLOEXEC)

    def _write_file(self, name: str, content: bytes, mode: int) -> None:
        parts = name.split("/")
        if ".." in parts or "" in parts:
            raise SandboxError(f"The file name {name!r} leads out of the program's folder.")
        for depth in range(1, len(parts)):
            self._make_folder("/".join(parts[:depth]))
        with open(name, "xb", opener=self._open_in_folder) as file:
            os.fchmod(file.fileno(), mode)
            file.write(content)

    def _make_folder(self, name: str) -> None:
        with contextlib.suppress(FileExistsError):
            os.mkdir(name, dir_fd=self._folder)
            os.chmod(name, 0o755, dir_fd=self._folder)

    def _open_in_folder(self, name: str, flags: int) -> int:
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self._folder)

    def _failed(self, error: Exception) -> SandboxError:
        self.close()
        return SandboxError(str(error) if isinstance(error, SandboxError) else f"The sandbox failed: {error}")

    def _send(self, launch: Launch, streams: dict[int, int], side: Side | None) -> None:
        self._launch = launch
        limits = launch.limits
        group = self._group_for(limits.memory_bytes)
        self._set_timeout(int(limits.wall_seconds * spawner.STARVED_AFTER) + GRACE_SECONDS)
        folder = PROGRAM_FOLDER if launch.in_folder or self._for_compilers else SCRATCH_FOLDER
        scratch_program = 0 if launch.working_files is None else self._loads
        own = {}
        if scratch_program and self._watcher is not None:
            own[spawner.WATCHER] = self._watcher
        if side:
            own[spawner.LEDGER] = side.ledger
        request = Request(
            argv=launch.argv,
            environment=ENVIRONMENT | launch.environment,
            working_folder=folder,
            scratch_program=scratch_program,
            side=side.number if side else 0,
            stream_numbers=list(streams),
            own_roles=list(own),
            keep=launch.keep,
            keep_bytes=launch.keep_bytes,
            stderr_ring_bytes=stderr_ring_bytes(launch),
            cpu_seconds=limits.cpu_seconds,
            wall_seconds=limits.wall_seconds,
            memory_bytes=limits.memory_bytes,
            output_bytes=limits.output_bytes,
        )
        cgroup = group.enter_and_leave if group else ()
        descriptors = array.array("i", [*streams.values(), *own.values(), *cgroup])
        self._control.sendmsg([marshal.dumps(tuple(request))], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, descriptors)])

    def _receive(self) -> Outcome:
        limits = self._launch.limits
        group = self._group
        while (message := self._control.recv(spawner.MAX_MESSAGE)) in NEWS:
            pass
        reply = Reply._make(decode(message))
        self._spent = not reply.is_clean
        exceeded = reply.stop_reason
        memory_bytes = reply.memory_bytes
        output_size = reply.output_size
        out_of_memory = memory_bytes > limits.memory_bytes
        if group:
            peak = group.peak_bytes()
            leftover = group.leftover_bytes
            out_of_memory = group.killed_for_memory()
            # Some of the leftover may have gone before the peak. Within that doubt, page faults give the figure.
            memory_bytes = min(max(memory_bytes, peak - leftover), peak)
            if out_of_memory or not group.reset():
                self._drop_group()
            if out_of_memory and leftover:  # only a new group leaves no doubt that the program is to blame
                raise Doubtful
            if out_of_memory and peak < limits.memory_bytes - 4 * MB:
                raise SandboxError("The machine ran out of memory before the program reached its limit.")
        if out_of_memory:
            exceeded = spawner.MEMORY
        elif output_size > limits.output_bytes:
            exceeded = spawner.OUTPUT
        elif reply.cpu_seconds > limits.cpu_seconds:
            exceeded = spawner.TIME
        elif exceeded == spawner.STARVED:
            raise SandboxError("The machine is too busy to time the program.")
        # It may have been the disk that it waited for. What it read is in memory now.
        self._doubted_disk = exceeded == spawner.WALL_TIME and reply.read_disk and not self._doubted_disk
        if self._doubted_disk:
            raise Doubtful
        return self._outcome_of(reply, exceeded, memory_bytes)

    def _outcome_of(self, reply: Reply, exceeded: str | None, memory_bytes: int) -> Outcome:
        """Takes what the program printed, and the fetched files, out of the output file."""
        launch = self._launch
        ring_bytes = stderr_ring_bytes(launch)
        outcome = Outcome(
            exceeded=exceeded,
            exit_code=os.waitstatus_to_exitcode(reply.wait_status),
            cpu_seconds=reply.cpu_seconds,
            memory_bytes=memory_bytes,
            stdout=self._read_output(ring_bytes, min(reply.output_size, launch.limits.output_bytes)),
            stderr=self._read_ring(ring_bytes, reply.stderr_size, launch.stderr_bytes),
            kept={name: self._read_output(start, size) for name, start, size, _ in reply.kept},
            wall_seconds=reply.wall_seconds,
            stderr_size=reply.stderr_size,
            cut_files=tuple(name for name, _, _, is_cut in reply.kept if is_cut),
        )
        if reply.output_size + reply.stderr_size > MB or reply.kept:
            os.ftruncate(self._output, 0)
        return outcome

    def _read_ring(self, ring_bytes: int, written: int, wanted: int) -> bytes:
        """Returns the last bytes that were written to the ring."""
        size = min(written, wanted)
        start = (written - size) % ring_bytes
        before_wrap = min(size, ring_bytes - start)
        return self._read_output(start, before_wrap) + self._read_output(0, size - before_wrap)

    def _read_output(self, start: int, size: int) -> bytes:
        return os.pread(self._output, size, start) if size else b""

    def _group_for(self, limit_bytes: int) -> MemoryGroup | None:
        if self._group and self._group.limit_bytes != limit_bytes:
            self._drop_group()
        if self._cgroups and not self._group:
            self._group = MemoryGroup(self._cgroups, limit_bytes)
        return self._group

    def _drop_group(self) -> None:
        group = self._group
        self._group = None
        if group:
            group.close()

    def _set_timeout(self, seconds: int) -> None:
        # The kernel's time-out, since Python's would poll before every call.
        if seconds != self.patience_seconds:
            self._control.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", seconds, 0))
            self.patience_seconds = seconds


def stderr_ring_bytes(launch: Launch) -> int:
    # A ring smaller than the pipe would slow a program that prints much there.
    return max(launch.stderr_bytes, spawner.PIPE_BYTES)


def decode(message: bytes) -> Any:
    if not message:
        raise SandboxError("The sandbox's spawner died.")
    reply = marshal.loads(message)
    if isinstance(reply, str):
        raise SandboxError(reply)
    return reply


def sealed_copy(content: bytes) -> int:
    """Returns a file that a program can seek, map and reopen but never change. Its pages are not charged to it."""
    descriptor = -1
    try:
        descriptor = memory_file()
        written = 0
        while written < len(content):
            written += os.pwrite(descriptor, content[written:], written)
        fcntl.fcntl(descriptor, F_ADD_SEALS, SEALS)
    except OSError as error:
        os.closerange(descriptor, descriptor + 1)
        raise SandboxError(f"The sandbox has no room for an input: {error}") from error
    return descriptor


def map_ids(pid: int) -> None:
    """Maps the spawner's ids. Root keeps every id, to reach any toolchain. An ordinary user has only their own."""
    process = Path("/proc", str(pid))
    if os.geteuid():
        (process / "setgroups").write_text("deny")
    for name, own in (("uid_map", os.geteuid()), ("gid_map", os.getegid())):
        if os.geteuid():
            ranges = [f"{SANDBOX_ID} {own} 1"]
        else:
            ours = (line.split() for line in Path("/proc/self", name).read_text().splitlines())
            ranges = [f"{first} {first} {count}" for first, _, count in ours]
        (process / name).write_text("\n".join(ranges))


def reap(process: subprocess.Popen[bytes]) -> None:
    pidfd = pidfd_of(process.pid)
    if not spawner.poller(pidfd).poll(5000):
        process.kill()
    os.close(pidfd)
    process.wait()
