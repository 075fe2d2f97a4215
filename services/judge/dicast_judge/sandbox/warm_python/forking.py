"""The warm interpreter's loop as PID 1, and the steps that make a child of it look newly started.

After a fork, each page that either process writes is copied, and to use an object is to write its reference count.
That copying is most of what a run costs, so this code uses few objects.
"""

import _io
import _signal  # type: ignore[import-not-found]
import _socket
import ctypes
import errno
import gc
import marshal
import posix
import select
import struct
import sys

MAX_MESSAGE = 64 * 1024
DESCRIPTOR_SPACE = _socket.CMSG_SPACE(16 * 4)
FIRST_AFTER_STREAMS = 3
WAIT_FOR_ALL = 0x40000000  # __WALL
SYS_PIDFD_OPEN = 434
PR_SET_DUMPABLE = 4
PR_SET_SECCOMP = 22
SECCOMP_MODE_FILTER = 2

libc = ctypes.PyDLL(None, use_errno=True)
# `posix.fork` would also clear up after other threads, of which there are none, and call hooks such as `random`'s.
fork = libc.fork
prctl = libc.prctl
syscall = libc.syscall
# `posix.wait4` would import `resource`, for every later child to find in `sys.modules`.
wait4 = libc.wait4
wait_status = (ctypes.c_int * 1)()
resource_usage = (ctypes.c_long * 18)()


def checked(result: int) -> int:
    if result == -1:
        raise OSError(ctypes.get_errno(), posix.strerror(ctypes.get_errno()))
    return result


class Server:
    """Only a child reads from `requests`, apart from the first message. ../warm.py lists the messages."""

    def __init__(self, requests_fd: int, reports_fd: int) -> None:
        self.requests = _socket.socket(fileno=requests_fd)
        self.reports = reports_fd
        self.filters, self.preload, cold_script = marshal.loads(self.requests.recv(MAX_MESSAGE))
        self.orig_argv = getattr(sys, "orig_argv", [""])  # from 3.10
        self.orig_argv[-1] = cold_script

    def confine(self) -> None:
        """Takes the steps of confinement that starting the interpreter has undone, or that had to wait for those."""
        # PID 1 is immune only to the signals that it has no handler for.
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
        checked(prctl(PR_SET_DUMPABLE, 0))
        for program in self.filters:
            instructions = ctypes.create_string_buffer(program, len(program))
            header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
            checked(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, header))

    def serve(self) -> None:
        """Returns in a child that has taken a request."""
        gc.collect()
        gc.freeze()  # or each collection in a child would copy every page that holds an object
        with open("/proc/self/status", "rb") as file:
            status = file.read()
        self.check_descriptors()
        posix.closerange(0, FIRST_AFTER_STREAMS)
        posix.write(self.reports, status)
        end_or_stop = select.poll()
        end_or_stop.register(0, select.POLLIN)
        end_or_stop.register(self.reports, select.POLLIN)
        while child := checked(fork()):
            checked(syscall(SYS_PIDFD_OPEN, child, 0))  # it gets the number 0
            end_or_stop.poll()
            posix.close(0)
            posix.write(self.reports, marshal.dumps(kill_and_reap(child)))
            if not posix.read(self.reports, 1):
                posix._exit(0)
        self.take_request()

    def check_descriptors(self) -> None:
        """All runs would share a file that a preloaded module has left open."""
        expected = {0, 1, 2, FIRST_AFTER_STREAMS, self.requests.fileno(), self.reports}  # the fourth is the listing's
        if set(map(int, posix.listdir("/proc/self/fd"))) != expected:
            raise SystemExit("A preloaded module keeps a file open.")

    def take_request(self) -> None:
        _signal.signal(_signal.SIGINT, _signal.default_int_handler)
        checked(prctl(PR_SET_DUMPABLE, 1))
        # The descriptors get the lowest numbers, so the standard streams are in place as they arrive.
        message = self.requests.recvmsg(MAX_MESSAGE, DESCRIPTOR_SPACE)[0]
        arguments, working_folder, input_numbers, has_group, is_exchange = marshal.loads(message)
        received = FIRST_AFTER_STREAMS
        for number in input_numbers:
            posix.dup2(received, number)
            posix.close(received)
            received += 1
        if has_group:
            posix.write(received, b"0")
            posix.close(received)
        posix.chdir(working_folder)
        if arguments:
            sys.argv += arguments
            self.orig_argv += arguments
        if is_exchange:
            reopen_stdin()
        posix.close(self.reports)
        self.requests.send(marshal.dumps(posix.getpid()))
        self.requests.close()


def reopen_stdin() -> None:
    """Replaces `sys.stdin`, which has noted that it can seek, for a run whose input is a pipe."""
    old = sys.stdin
    buffer = open(0, "rb", closefd=False)  # noqa: SIM115
    buffer.raw.name = "<stdin>"  # type: ignore[attr-defined]
    new = _io.TextIOWrapper(buffer, old.encoding, old.errors, newline="\n")
    new.mode = "r"  # type: ignore[misc]
    sys.stdin = sys.__stdin__ = new  # type: ignore[misc]


def kill_and_reap(child: int) -> "list[tuple[bool, int, bytes]]":
    """Ends every other process. Returns for each whether it is the child, its wait status, and its `struct rusage`."""
    reaped = []
    hang = posix.WNOHANG
    while (pid := wait4(-1, wait_status, WAIT_FOR_ALL | hang, resource_usage)) != -1:
        if pid:
            reaped.append((pid == child, wait_status[0], bytes(resource_usage)))
        else:
            posix.kill(-1, _signal.SIGKILL)
            hang = 0
    if ctypes.get_errno() != errno.ECHILD:
        checked(pid)
    return reaped
