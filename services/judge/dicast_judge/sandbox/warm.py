"""The spawner's side of a warm interpreter: a CPython that starts once, and forks for each run of one command.

Theory of operation
-------------------
The command has the form `python OPTIONS -c SCRIPT`, and the script has a statement `with {fork}:`. In a cold run that
stands for a context manager that does nothing. Here it is a call into warm_python/, which returns only in a child. So
the child runs the rest of the script in the frame, and on the stack, that a new interpreter would.

    spawner              PID 1 of the box. It watches and limits the run as it does any other.
      warm interpreter   PID 1 of a second PID namespace within that one, whose /proc the box shows.
        child            The program.

To a program, the interpreter is just what the spawner is in a cold box. As PID 1 with no handler it is immune to
signals, and as it is not dumpable it cannot be seen or read. It shares no descriptor and no writable mapping with a
program, and is never in the memory group. It inherits every orphan, and kills and reaps all when the run ends.

The interpreter forks before there is a request, and it is the child that receives one. So the interpreter never holds
a stream, an argument or a file of any run: all that it learns is how each process ended and what it used.

There are two packet sockets, which the child closes before the program starts. Each run takes these steps:

    requests   spawner to child         arguments and working folder, beside the streams and the way into the group
    requests   child to spawner         its pid, once it is ready
    reports    interpreter to spawner   how each process ended, once all are gone
    reports    spawner to interpreter   one byte: fork again. Sent before the report, it also stops the run.

Anything else, such as a report with no pid or the end of a socket, is a failure of the sandbox and no verdict.
"""

import marshal
import os
import resource
import select
import socket
import struct

from dicast_judge.sandbox import confinement, usage
from dicast_judge.sandbox.messages import Request, Setup, WarmSetup
from dicast_judge.sandbox.starting import Reaped

PACKAGE = "warm_python"
REQUESTS_FD = 50
REPORTS_FD = 51
FORK = (
    f"__import__('sys').path.insert(0, {confinement.PROGRAM_FOLDER!r}) "
    f"or __import__({PACKAGE!r}).fork_for_each_run({REQUESTS_FD}, {REPORTS_FD})"
)
"""What `{fork}` stands for in a warm interpreter's script."""
NO_FORK = "memoryview(b'')"
"""What it stands for in a cold run: a context manager that does nothing."""
MARSHAL_VERSION = 4
"""The interpreter may be older than this one."""
MAX_REPORT = 64 * 1024
RUSAGE = struct.Struct("18l")


class WarmStarter:
    """It has the methods of `ColdStarter`."""

    quick_run_ms = 4

    def __init__(self, setup: Setup) -> None:
        """Starts the interpreter, which builds the box's root, and moves this process into that root too."""
        warm = WarmSetup._make(setup.warm)
        self.command_length = len(warm.argv)
        self.requests, their_requests = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.reports, their_reports = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.either = select.poll()
        self.either.register(self.requests, select.POLLIN)
        self.either.register(self.reports, select.POLLIN)
        self.pid = 0
        cold_script = warm.argv[-1].replace(FORK, NO_FORK)
        self.requests.send(marshal.dumps((warm.filters, warm.preload, cold_script), MARSHAL_VERSION))
        complaints, complaints_end = os.pipe()
        confinement.call("unshare", confinement.CLONE_NEWPID)
        if not os.fork():
            try:
                os.dup2(complaints_end, 1)
                os.dup2(complaints_end, 2)
                become_interpreter(setup, warm, their_requests, their_reports)
            except (OSError, ValueError) as error:
                os.write(2, str(error).encode())
            finally:
                os._exit(1)
        their_requests.close()
        their_reports.close()
        os.close(complaints_end)

        _, descriptors, _, _ = socket.recv_fds(self.reports, 1, 2)
        status = self.reports.recv(MAX_REPORT)
        if not status:
            last_line = os.read(complaints, MAX_REPORT).decode(errors="replace").strip().rpartition("\n")[2]
            raise OSError(f"the interpreter ended: {last_line}")
        os.close(complaints)
        tree, self.program_folder = descriptors
        confinement.enter_root(tree)
        self.shared_bytes = usage.size_in(status, b"RssAnon")
        self.peak_bytes = usage.size_in(status, b"VmHWM")

    def start(self, request: Request, cgroup: list[int]) -> int:
        arguments = request.argv[self.command_length :]
        input_numbers = [number for number in request.stream_numbers if number > 2]
        is_exchange = 1 in request.stream_numbers
        fields = (arguments, request.working_folder, input_numbers, bool(cgroup), is_exchange)
        message = marshal.dumps(fields, MARSHAL_VERSION)
        descriptors = [0, 1, 2, *input_numbers, *cgroup[:1]]
        packed = struct.pack(f"{len(descriptors)}i", *descriptors)
        self.pid = 0
        try:
            self.requests.sendmsg([message], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, packed)], socket.MSG_NOSIGNAL)
        except ConnectionError:
            raise OSError("The warm interpreter died.") from None
        return self.reports.fileno()

    def main_pid(self) -> int:
        """Waits until the child is ready. Returns its pid in the box's /proc."""
        if not self.pid:
            if self.requests.fileno() not in dict(self.either.poll()):
                raise OSError("The warm interpreter's child died before the program started.")
            self.pid = marshal.loads(receive(self.requests))
        return self.pid

    def kill_and_reap(self) -> list[Reaped]:
        self.main_pid()  # or the next child could find this run's request
        try:
            self.reports.send(b".", socket.MSG_NOSIGNAL)
        except ConnectionError:
            raise OSError("The warm interpreter died.") from None
        report = marshal.loads(receive(self.reports))
        return [Reaped(is_main, status, unpacked_usage(used)) for is_main, status, used in report]

    def inherited_peak_bytes(self) -> int:
        return self.peak_bytes


def receive(source: socket.socket) -> bytes:
    try:
        message = source.recv(MAX_REPORT)
    except ConnectionError:  # the spawner would take this error for the host's going
        message = b""
    if not message:
        raise OSError("The warm interpreter died.")
    return message


def unpacked_usage(packed: bytes) -> resource.struct_rusage:
    user_seconds, user_microseconds, system_seconds, system_microseconds, *counts = RUSAGE.unpack(packed)
    user = user_seconds + user_microseconds / 1e6
    system = system_seconds + system_microseconds / 1e6
    return resource.struct_rusage((user, system, *counts))


def become_interpreter(setup: Setup, warm: WarmSetup, requests: socket.socket, reports: socket.socket) -> None:
    """Confines this process, but for the filters, which the interpreter loads once it has hidden itself."""
    sources = read_package()
    tree, program_folder = confinement.build_root(setup)
    write_package(sources, program_folder)
    socket.send_fds(reports, [b"."], [tree, program_folder])
    confinement.drop_privileges()
    confinement.set_hard_limits(confinement.MAX_TASKS + 1)  # the interpreter is one
    confinement.set_stack_limit(confinement.ROOMY_STACK)
    confinement.reset_signals()
    os.dup2(confinement.memory_file(), 0)  # `sys.stdin` notes that it can seek
    os.dup2(requests.fileno(), REQUESTS_FD)
    os.dup2(reports.fileno(), REPORTS_FD)
    os.execve(warm.argv[0], warm.argv, warm.environment)


def read_package() -> dict[str, bytes]:
    sources = {}
    for entry in os.scandir(os.path.join(os.path.dirname(__file__), PACKAGE)):
        if entry.name.endswith(".py"):
            with open(entry.path, "rb") as file:
                sources[entry.name] = file.read()
    return sources


def write_package(sources: dict[str, bytes], folder: int) -> None:
    """Puts it in the program's folder, which the host empties before the first run."""
    os.mkdir(PACKAGE, dir_fd=folder)
    for name, source in sources.items():
        with open(os.open(f"{PACKAGE}/{name}", os.O_WRONLY | os.O_CREAT, dir_fd=folder), "wb") as file:
            file.write(source)
