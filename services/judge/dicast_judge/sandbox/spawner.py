"""PID 1 of a box: starts one program at a time, watches it, and clears up after it.

It imports little, because its size is the floor under `ru_maxrss`, and nothing once its root has changed.
Messages to and from box.py (messages.py) go over a packet socket, with descriptors beside them.
"""

import array  # noqa: F401 (`socket` may import it late, when the sandbox's root no longer has it)
import fcntl
import marshal
import os
import resource
import select
import socket
import time

from dicast_judge.sandbox import confinement, usage
from dicast_judge.sandbox.messages import Reply, Request, Setup
from dicast_judge.sandbox.scratch import EVERY_FILE, Scratch, listed_files, open_plain_file
from dicast_judge.sandbox.shares import largest_part
from dicast_judge.sandbox.starting import ColdStarter
from dicast_judge.sandbox.waiting import Ledger
from dicast_judge.sandbox.warm import WarmStarter

MAX_MESSAGE = 64 * 1024
PIPE_BYTES = 1 << 20
PAGE_BYTES = resource.getpagesize()
DESCRIPTOR_SPACE = socket.CMSG_SPACE(16 * 4)
SAMPLE_MEMORY_MS = 5
SAMPLE_TIME_MS = 20
# A program that has waited this many times its wall limit for a core cannot be timed on this machine just now.
STARVED_AFTER = 10
# If the spawner has itself not run for this long, the machine or the container was paused.
PAUSED_AFTER_SECONDS = 0.25

# Why the spawner stopped a program.
TIME = "time"
WALL_TIME = "wall time"
MEMORY = "memory"
OUTPUT = "output"
STARVED = "starved"
STOPPED = "stopped"
# What the spawner tells the host while a program runs whose streams are pipes to another program.
CLOSED_INPUT = b"closed input"
CLOSED_OUTPUT = b"closed output"
# The descriptors that may come with a request for the spawner's own use.
WATCHER = "watcher"
LEDGER = "ledger"
Starter = ColdStarter | WarmStarter


def main(control_fd: int, output_fd: int) -> None:
    control = socket.socket(fileno=control_fd)
    for descriptor in (control_fd, output_fd):
        os.set_inheritable(descriptor, False)
    try:
        confinement.enter_namespaces()
        control.send(marshal.dumps(None))
        # The host answers once it has mapped our ids.
        setup = Setup._make(marshal.loads(control.recv(MAX_MESSAGE)))
        if init := os.fork():
            control.close()
            os.waitpid(init, 0)
            os._exit(0)
        starter, folder = set_up(setup)
        socket.send_fds(control, [marshal.dumps(None)], [folder])
        os.close(folder)
        confinement.drop_privileges()
        confinement.reset_signals()
        for program in setup.filters:
            confinement.load_filter(program)
        serve(control, starter, output_fd, merge_stderr=setup.for_compilers)
    except ConnectionError:
        pass  # the host has gone
    except (OSError, ValueError) as error:
        os.write(control_fd, marshal.dumps(str(error)))
    os._exit(0)


def set_up(setup: Setup) -> tuple[Starter, int]:
    """Moves into the box's root. Returns what starts its programs, and a way to write their folder."""
    if setup.warm:
        starter = WarmStarter(setup)
        return starter, starter.program_folder
    _, folder = confinement.build_root(setup)
    confinement.set_hard_limits(confinement.MAX_TASKS)
    return ColdStarter(), folder


def serve(control: socket.socket, starter: Starter, output_fd: int, merge_stderr: bool) -> None:
    last_message = b""
    scratch = Scratch()
    while True:
        run = Run(control.fileno(), starter, output_fd, merge_stderr)  # while the host is busy with the last result
        ancillary: list[tuple[int, int, bytes]] = []
        while not ancillary:  # which a request to stop lacks, and that is now too late
            message, ancillary, _, _ = control.recvmsg(MAX_MESSAGE, DESCRIPTOR_SPACE, socket.MSG_CMSG_CLOEXEC)
            if not message:
                return
        if message != last_message:  # most tests of a job are asked for in the same words
            request = Request._make(marshal.loads(message))
            last_message = message
        descriptors = memoryview(ancillary[0][2]).cast("i").tolist()
        numbers = request.stream_numbers
        own = dict(zip(request.own_roles, descriptors[len(numbers) :], strict=False))
        cgroup = descriptors[len(numbers) + len(request.own_roles) :]
        watcher = own.get(WATCHER)

        scratch.prepare(request.scratch_program, watcher)
        run.included_bytes = scratch.copied_bytes
        run.stderr_ring_bytes = request.stderr_ring_bytes
        if LEDGER in own:
            run.ledger = Ledger(own[LEDGER], request.side)
        for descriptor, number in zip(descriptors, numbers, strict=False):
            os.dup2(descriptor, number)
        if 1 in numbers:
            run.closings = Closings(control.fileno(), descriptors[numbers.index(1)])

        run.start(request, cgroup)
        stop_reason = run.watch(request.cpu_seconds, request.wall_seconds, request.memory_bytes, request.output_bytes)
        run.finish()
        kept = run.fetch(request.keep, request.keep_bytes)
        is_clean = scratch.reset(watcher)
        reply = Reply(
            stop_reason=stop_reason,
            wait_status=run.status,
            cpu_seconds=run.reaped_cpu,
            wall_seconds=run.wall_seconds,
            memory_bytes=run.peak_memory(),
            output_size=run.output_size,
            stderr_size=run.stderr_size,
            read_disk=run.read_disk,
            kept=kept,
            is_clean=is_clean,
        )
        os.write(control.fileno(), marshal.dumps(tuple(reply)))

        run.close()
        for descriptor in descriptors + [number for number in numbers if number > 2]:
            os.close(descriptor)


class Closings:
    """Tells the host when a program has closed one of its pipes to another program, and goes on running."""

    def __init__(self, control: int, output: int) -> None:
        self.control = control
        self.output = output
        self.pipes = {CLOSED_INPUT: os.fstat(0), CLOSED_OUTPUT: os.fstat(output)}
        self.seen: set[bytes] = set()
        self.told: set[bytes] = set()

    def sample(self, pid: int, pids: list[str]) -> None:
        closed = set()
        # The host then throws input away, so this must be sure. Output is safe: it ends only with its last writer.
        if len(pids) == 1 and usage.has_let_go(pid, self.pipes[CLOSED_INPUT]):
            closed.add(CLOSED_INPUT)
        if not usage.holds(pid, "1", self.pipes[CLOSED_OUTPUT]):
            closed.add(CLOSED_OUTPUT)
        # It must be seen twice, since the program may have been exiting, forking or moving the descriptor.
        for news in (closed & self.seen) - self.told:
            if news == CLOSED_OUTPUT:  # the spawner's own copies would keep the pipe open
                os.dup2(2, 1)
                os.dup2(2, self.output, inheritable=False)
            os.write(self.control, news)
            self.told.add(news)
        self.seen = closed


class Run:
    """One program, from before its request comes until its last process is gone."""

    def __init__(self, control: int, starter: Starter, output_fd: int, merge_stderr: bool) -> None:
        self.control = control
        self.starter = starter
        self.output_fd = output_fd
        # Made here, so that the program's uid owns them and it can open /dev/stdout.
        self.stdout, self.stdout_end = os.pipe()
        self.stderr, self.stderr_end = os.pipe()
        # The program inherits the spawner's own streams, which is quicker than having the spawn move them.
        os.dup2(self.stdout_end, 1)
        os.dup2(self.stdout_end if merge_stderr else self.stderr_end, 2)
        self.pipes = poller(self.stdout, self.stderr)
        self.closings: Closings | None = None
        self.ledger: Ledger | None = None
        self.included_bytes = 0
        self.output_size = 0
        self.stderr_ring_bytes = PIPE_BYTES
        self.stderr_size = 0
        self.wall_seconds = 0.0
        self.status = 0
        self.read_disk = False
        self.reaped_cpu = 0.0
        self.max_rss = 0
        self.touched_bytes = 0
        self.sampled_peak = 0
        self.last_sample = 0
        self.mapped_peak = 0

    def start(self, request: Request, cgroup: list[int]) -> None:
        self.started = time.monotonic()
        self.sample_memory = not cgroup
        self.end = self.starter.start(request, cgroup)

    def watch(self, cpu_limit: float, wall_limit: float, memory_limit: int, output_limit: int) -> str | None:
        """Returns when the program ends, or with the reason to stop it."""
        # Ignoring the pipes for a moment lets output gather, which spares the program a wake-up per write.
        ended = poller(self.end)
        if ended.poll(self.starter.quick_run_ms):
            return None
        self.widen_pipes()
        anything = poller(self.end, self.stdout, self.stderr, self.control)
        interval_ms = SAMPLE_MEMORY_MS if self.sample_memory else SAMPLE_TIME_MS
        next_sample = self.started + interval_ms / 1000
        while True:
            ready = [descriptor for descriptor, _ in anything.poll(interval_ms)]
            if self.control in ready:
                return None if self.end in ready else STOPPED  # by the host's word, or because it has gone
            if self.end in ready:
                return None
            if ready:
                self.drain(ready)
                if self.output_size > output_limit:
                    return OUTPUT
                ended.poll(1)
            if (overdue := time.monotonic() - next_sample) >= 0:
                if overdue > PAUSED_AFTER_SECONDS:
                    self.started += overdue
                if reason := self.sample(cpu_limit, wall_limit, memory_limit):
                    return reason
                next_sample = time.monotonic() + interval_ms / 2000

    def widen_pipes(self) -> None:
        try:
            for pipe in (self.stdout, self.stderr):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        except PermissionError:
            pass  # The host's allowance for pipes is used up. Narrow ones are only slower.

    def drain(self, ready: list[int]) -> None:
        """Moves both outputs to the output file, where they do not make the spawner larger."""
        if self.stdout in ready:
            end = self.stderr_ring_bytes + self.output_size
            self.output_size += os.splice(self.stdout, self.output_fd, PIPE_BYTES, None, end)
        if self.stderr in ready:
            end = self.stderr_size % self.stderr_ring_bytes
            self.stderr_size += os.splice(self.stderr, self.output_fd, self.stderr_ring_bytes - end, None, end)

    def sample(self, cpu_limit: float, wall_limit: float, memory_limit: int) -> str | None:
        pids = usage.processes()
        if usage.cpu_seconds(pids) > cpu_limit:
            return TIME
        if self.closings:
            self.closings.sample(self.starter.main_pid(), pids)
        if self.sample_memory:
            memory, mapped = usage.memory_bytes(pids, self.included_bytes, self.starter.shared_bytes)
            self.mapped_peak = max(self.mapped_peak, mapped)
            # Between vfork and exec two processes show the same memory, so a sum must be seen twice.
            self.sampled_peak = max(self.sampled_peak, memory if len(pids) == 1 else min(memory, self.last_sample))
            self.last_sample = memory
            if self.sampled_peak > memory_limit:
                return MEMORY
        elapsed = time.monotonic() - self.started
        if self.ledger:
            self.ledger.note(pids, elapsed)
        if elapsed > wall_limit:
            kept_waiting = usage.seconds_kept_waiting(pids)
            if self.ledger:
                kept_waiting += self.ledger.other_sides_seconds()
            if elapsed - kept_waiting > wall_limit:
                return WALL_TIME
            if elapsed > wall_limit * STARVED_AFTER:
                return STARVED
        return None

    def finish(self) -> None:
        """Ends every process, and collects what is left of their output."""
        self.wall_seconds = time.monotonic() - self.started
        self.kill_and_reap()
        while ready := self.pipes.poll(0):
            self.drain([descriptor for descriptor, _ in ready])

    def fetch(self, names: tuple[str, ...], room_bytes: int) -> list[tuple[str, int, int, bool]]:
        """Appends scratch files to the output file. Returns what a reply's `kept` says of them."""
        wanted = listed_files() if EVERY_FILE in names else names
        files = {name: file for name in wanted if (file := open_plain_file(name)) is not None}
        sizes = {name: os.fstat(file).st_size for name, file in files.items()}
        most = largest_part(list(sizes.values()), room_bytes)
        kept = []
        start = self.stderr_ring_bytes + self.output_size
        for name, file in files.items():
            os.lseek(self.output_fd, start, os.SEEK_SET)
            size = os.sendfile(self.output_fd, file, 0, min(sizes[name], most))
            os.close(file)
            kept.append((name, start, size, size < sizes[name]))
            start += size
        return kept

    def kill_and_reap(self) -> None:
        for is_main, status, used in self.starter.kill_and_reap():
            self.reaped_cpu += used.ru_utime + used.ru_stime
            self.max_rss = max(self.max_rss, used.ru_maxrss * 1024)
            self.touched_bytes += used.ru_minflt * PAGE_BYTES
            self.read_disk |= bool(used.ru_majflt or used.ru_inblock)
            if is_main:
                self.status = status

    def peak_memory(self) -> int:
        """Returns the peak in bytes. With a cgroup this is only an estimate, for the host to bound."""
        # A child's ru_maxrss starts at its parent's size. Under that, which no limit is, page faults tell the size.
        if self.sample_memory and self.max_rss > self.starter.inherited_peak_bytes() + (1 << 20):
            return max(self.max_rss - self.mapped_peak - self.starter.shared_bytes, self.sampled_peak)
        return max(self.sampled_peak, min(self.touched_bytes, self.max_rss))

    def close(self) -> None:
        os.dup2(self.stdout, 0)  # lets go of the input
        for descriptor in (self.stdout, self.stdout_end, self.stderr, self.stderr_end):
            os.close(descriptor)


def poller(*descriptors: int) -> select.poll:
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN)
    return poll
