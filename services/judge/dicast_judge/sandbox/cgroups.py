"""Memory cgroups, v1 or v2, made only beneath this process's own group."""

import contextlib
import errno
import itertools
import os
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

# A kept group stays charged for caches that its programs filled, and for what the kernel has yet to free.
MAX_LEFTOVER_BYTES = 4 << 20
SAMPLING = "There is no memory cgroup to use, so memory is sampled: verdicts hold, but a program may briefly overshoot."
_serials = itertools.count()


class Cgroups:
    """Where this process may make groups. `home` is the group that its spawners live in between runs."""

    def __init__(self, version: int, parent: Path, home: Path) -> None:
        self.version = version
        self.parent = parent
        # On v1, moving one thread through `tasks` avoids a machine-wide lock.
        self.members = "tasks" if version == 1 else "cgroup.procs"
        self.home_fd = os.open(home / self.members, os.O_WRONLY)
        self.keeps_groups = False
        """Whether a group's peak can be reset, so that the group can be used again. A trial group shows it."""


class MemoryGroup:
    """One group with one limit, used for run after run while its figures stay exact."""

    def __init__(self, cgroups: Cgroups, limit_bytes: int) -> None:
        self.limit_bytes = limit_bytes
        self.leftover_bytes = 0
        """What earlier runs had left in it when this one began."""
        self._path = cgroups.parent / f"dicast-{os.getpid()}-{next(_serials)}"
        self._path.mkdir()
        with contextlib.ExitStack() as resources:
            resources.callback(self._remove)

            def hold(name: str, flags: int = os.O_RDONLY) -> int:
                descriptor = os.open(self._path / name, flags)
                resources.callback(os.close, descriptor)
                return descriptor

            if cgroups.version == 1:
                self._set("memory.limit_in_bytes", limit_bytes)
                self._set("memory.swappiness", 0)
                self._set_if_swap_is_counted("memory.memsw.limit_in_bytes", limit_bytes)
                peak = "memory.max_usage_in_bytes"
                current = "memory.usage_in_bytes"
                events = "memory.oom_control"
            else:
                self._set("memory.max", limit_bytes)
                self._set_if_swap_is_counted("memory.swap.max", 0)
                peak = "memory.peak"
                current = "memory.current"
                events = "memory.events"
            # memory.peak is read-only before Linux 6.12.
            self.resettable = bool((self._path / peak).stat().st_mode & 0o200)
            self._peak = hold(peak, os.O_RDWR if self.resettable else os.O_RDONLY)
            self._current = hold(current)
            self._events = hold(events)
            self.enter_and_leave = [hold(cgroups.members, os.O_WRONLY), cgroups.home_fd]
            self.close = resources.pop_all().close

    def peak_bytes(self) -> int:
        return int(os.pread(self._peak, 32, 0))

    def killed_for_memory(self) -> bool:
        return b"oom_kill 0\n" not in os.pread(self._events, 512, 0)

    def reset(self) -> bool:
        """Readies the group for another run, or says that it takes a new one."""
        self.leftover_bytes = int(os.pread(self._current, 32, 0))
        if not self.resettable or self.leftover_bytes > MAX_LEFTOVER_BYTES:
            return False
        os.write(self._peak, b"0")
        return True

    def _set(self, name: str, value: int) -> None:
        (self._path / name).write_text(str(value))

    def _set_if_swap_is_counted(self, name: str, value: int) -> None:
        if (self._path / name).exists():
            self._set(name, value)

    def _remove(self) -> None:
        # The processes of a box that was killed take a moment to go.
        deadline = time.monotonic() + 5
        while True:
            try:
                return self._path.rmdir()
            except OSError as error:
                if error.errno != errno.EBUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.005)


@contextlib.contextmanager
def find_cgroups() -> Iterator[Cgroups | None]:
    """Yields None where no memory group can be made. Call it before starting any child: v2 may move this process."""
    with contextlib.ExitStack() as undo:
        try:
            cgroups = _claim(undo)
            undo.callback(os.close, cgroups.home_fd)
            _remove_groups_of_dead_processes(cgroups.parent)
            trial = MemoryGroup(cgroups, 1 << 30)
            cgroups.keeps_groups = trial.resettable
            trial.close()
        except OSError, subprocess.SubprocessError:
            undo.close()
            cgroups = None
        yield cgroups


def inherited_memory_limits() -> list[int]:
    """Returns the limits of this process's group and those above it, in bytes."""
    limits = _inherited("memory", {1: ["memory.limit_in_bytes"], 2: ["memory.max"]})
    return [int(limit) for (limit,) in limits if limit != "max"]


def inherited_cpu_limits() -> list[float]:
    """Returns the limits of this process's group and those above it, in cores."""
    limits = _inherited("cpu", {1: ["cpu.cfs_quota_us", "cpu.cfs_period_us"], 2: ["cpu.max"]})
    return [int(quota) / int(period) for quota, period in limits if quota.isdecimal()]


def _inherited(controller: str, files: dict[int, list[str]]) -> list[list[str]]:
    """Returns the words of these files, by version, in this process's group and those above, such as a container's."""
    try:
        version, own = _own_group(controller)
    except OSError:
        return []
    groups = (group for group in (own, *own.parents) if os.access(group / files[version][0], os.R_OK))
    return [[word for name in files[version] for word in _words(group / name)] for group in groups]


def _claim(undo: contextlib.ExitStack) -> Cgroups:
    version, own = _own_group()
    if version == 1 or ("memory" in _words(own / "cgroup.subtree_control") and os.access(own, os.W_OK)):
        return Cgroups(version, own, own)
    if _words(own / "cgroup.procs") != [str(os.getpid())] or not os.access(own, os.W_OK):
        own = _ask_systemd_for_a_scope()
    # On v2 a group hands a controller to its children only while it holds no process itself.
    home = own / f"dicast-{os.getpid()}-home"
    home.mkdir()
    undo.callback(home.rmdir)
    (home / "cgroup.procs").write_text("0")
    undo.callback((own / "cgroup.procs").write_text, "0")
    (own / "cgroup.subtree_control").write_text("+memory")
    undo.callback((own / "cgroup.subtree_control").write_text, "-memory")
    return Cgroups(version, own, home)


def _own_group(controller: str = "memory") -> tuple[int, Path]:
    """Returns the version and folder of the group that accounts for this process."""
    lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    groups = {name: group for _, names, group in lines for name in names.split(",")}
    if controller in groups:
        version = 1
        group = groups[controller]
    else:
        version = 2
        group = groups.get("", "")
    for line in Path("/proc/self/mountinfo").read_text().splitlines():
        fields = line.split()
        root = fields[3]
        mount_point = fields[4]
        kind = fields[-3]
        options = fields[-1].split(",")
        fits = (kind == "cgroup2") if version == 2 else (kind == "cgroup" and controller in options)
        if fits and Path(group).is_relative_to(root):
            return version, Path(mount_point) / Path(group).relative_to(root)
    raise FileNotFoundError(f"no {controller} cgroup is mounted")


def _ask_systemd_for_a_scope() -> Path:
    name = f"dicast-{os.getpid()}.scope"
    manager = ["org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager"]
    # Without OOMPolicy, systemd would stop the whole scope when a solution runs out of memory. Scopes have had
    # the property, and that default, since systemd 253.
    properties = [["PIDs", "au", "1", str(os.getpid())], ["Delegate", "b", "true"], ["OOMPolicy", "s", "continue"]]
    for wanted in (properties, properties[:-1]):
        unit = ["ssa(sv)a(sa(sv))", name, "fail", str(len(wanted)), *itertools.chain(*wanted), "0"]
        command = ["busctl", "--user" if os.geteuid() else "--system", "call", *manager, "StartTransientUnit", *unit]
        if subprocess.run(command, capture_output=True, timeout=10).returncode == 0:
            break
    else:
        raise PermissionError("systemd gave no scope")
    deadline = time.monotonic() + 10
    while (own := _own_group()[1]).name != name:
        if time.monotonic() > deadline:
            raise TimeoutError("systemd did not move the process")
        time.sleep(0.002)
    return own


def _remove_groups_of_dead_processes(parent: Path) -> None:
    for group in parent.glob("dicast-*"):
        owner = re.fullmatch(r"dicast-(\d+)-\d+", group.name)
        if owner and not Path("/proc", owner[1]).exists():
            with contextlib.suppress(OSError):
                group.rmdir()


def _words(path: Path) -> list[str]:
    return path.read_text().split()
