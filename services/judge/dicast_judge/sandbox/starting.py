"""How the spawner of a cold box starts a program and ends its processes. warm.py does the same for a warm box."""

import os
import signal
from collections import namedtuple

from dicast_judge.sandbox import confinement, usage
from dicast_judge.sandbox.messages import Request

WAIT_FOR_ALL = 0x40000000  # __WALL

# A process of a run that has ended: whether it is the program's first, its wait status, and its `struct_rusage`.
Reaped = namedtuple("Reaped", ["is_main", "status", "used"])


class ColdStarter:
    shared_bytes = 0
    """The memory that a program has from its start, and that is not its own."""
    quick_run_ms = 1
    """How long most short programs take, from their start to their end."""

    def __init__(self) -> None:
        self.stack_bytes = 0
        self.folder = ""

    def start(self, request: Request, cgroup: list[int]) -> int:
        """Starts the program on this process's streams. Returns a descriptor that is readable once it has ended."""
        stack_bytes = max(request.memory_bytes, confinement.ROOMY_STACK)
        if stack_bytes != self.stack_bytes:
            self.stack_bytes = stack_bytes
            confinement.set_stack_limit(stack_bytes)
        if request.working_folder != self.folder:
            self.folder = request.working_folder
            os.chdir(self.folder)
        # The child is born in the memory group. The spawner leaves at once, or it could be killed in the child's place.
        if cgroup:
            os.write(cgroup[0], b"0")
        self.pid = os.posix_spawn(request.argv[0], request.argv, request.environment)
        if cgroup:
            os.write(cgroup[1], b"0")
        self.pidfd = confinement.pidfd_of(self.pid)
        return self.pidfd

    def main_pid(self) -> int:
        return self.pid

    def kill_and_reap(self) -> list[Reaped]:
        os.close(self.pidfd)
        reaped: list[Reaped] = []
        # Killing walks the whole host's list of processes, so it is left out when there is nobody to kill.
        hang = os.WNOHANG
        while True:
            try:
                pid, status, used = os.wait4(-1, WAIT_FOR_ALL | hang)
            except ChildProcessError:
                return reaped
            if pid:
                reaped.append(Reaped(pid == self.pid, status, used))
            else:
                os.kill(-1, signal.SIGKILL)  # once is enough: the kernel lets no fork slip past it
                hang = 0

    def inherited_peak_bytes(self) -> int:
        """Returns the size at which a program's `ru_maxrss` starts."""
        return usage.own_peak_bytes()
