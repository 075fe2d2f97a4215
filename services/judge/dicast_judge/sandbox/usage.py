"""What a running program has used so far and holds open, read by the spawner from the box's own /proc."""

import os

from dicast_judge.sandbox.confinement import SCRATCH_FOLDER

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")


def processes() -> list[str]:
    return [name for name in os.listdir("/proc") if name.isdigit() and name != "1"]


def cpu_seconds(pids: list[str]) -> float:
    """Returns the CPU time of these processes, their threads, and the children that they have waited for."""
    # Parents come first in /proc, so a child that is reaped meanwhile is missed once rather than counted twice.
    ticks = sum(int(field) for pid in pids for field in read(f"{pid}/stat").rpartition(b")")[2].split()[11:15])
    return ticks / TICKS_PER_SECOND


def seconds_kept_waiting(pids: list[str]) -> float:
    """Returns the longest that any thread has been ready to run while the machine gave it no core."""
    delays = (read(f"{task}/schedstat").split()[1:2] for pid in pids for task in threads(pid))
    return max((int(delay[0]) for delay in delays if delay), default=0) / 1e9


def memory_bytes(pids: list[str], included_bytes: int, shared_bytes: int) -> tuple[int, int]:
    """Returns the program's own memory with its scratch files, and the most that a process has mapped of other files.

    Pages that forked processes share count once. Libraries and included files do not count, as they do not in a cgroup.
    Nor do the `shared_bytes` that it has from a warm interpreter.
    """
    scratch = os.statvfs(SCRATCH_FOLDER)
    files = max(0, (scratch.f_blocks - scratch.f_bfree) * scratch.f_bsize - included_bytes)
    own = 0
    mapped = 0
    for pid in pids:
        status = memory_file(pid, "status", b"RssAnon")
        mapped = max(mapped, size_in(status, b"RssFile") + size_in(status, b"RssShmem"))
        if len(pids) == 1:
            own += size_in(status, b"RssAnon")
        else:
            own += size_in(memory_file(pid, "smaps_rollup", b"Pss_Anon"), b"Pss_Anon")
    return files + max(0, own - shared_bytes), mapped


def memory_file(pid: str, name: str, label: bytes) -> bytes:
    # A main thread that has exited shows no memory, while the others go on using it.
    for task in threads(pid):
        text = read(f"{task}/{name}")
        if label in text:
            return text
    return b""


def size_in(text: bytes, label: bytes) -> int:
    after = text.partition(b"\n" + label + b":")[2]
    return int(after.split(None, 1)[0]) * 1024 if after else 0


def holds(pid: int, descriptor: str, file: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.stat(f"/proc/{pid}/fd/{descriptor}"), file)
    except OSError:
        return False


def has_let_go(pid: int, standard_input: os.stat_result) -> bool:
    """Tells whether the process certainly has this file open under no number."""
    if holds(pid, "0", standard_input):
        return False
    try:
        descriptors = os.listdir(f"/proc/{pid}/fd")
    except OSError:
        return False
    # A main thread that has exited shows no descriptors, while the others go on using them.
    return bool(descriptors) and not any(holds(pid, each, standard_input) for each in descriptors)


def own_peak_bytes() -> int:
    return size_in(read("self/status"), b"VmHWM")


def threads(pid: str) -> list[str]:
    try:
        return [f"{pid}/task/{task}" for task in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def read(path: str) -> bytes:
    """Returns a file of /proc, or nothing if the process has ended meanwhile."""
    try:
        with open(f"/proc/{path}", "rb", buffering=0) as file:
            return file.read(4096)
    except OSError:
        return b""
