"""The warm interpreter's loop as PID 1, and the steps that make a child of it look newly started."""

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

MAX_MESSAGE = 256 * 1024
MAX_DESCRIPTORS = 16
WAIT_FOR_ALL = 0x40000000  # __WALL
SYS_PIDFD_OPEN = 434
PR_SET_DUMPABLE = 4
PR_SET_SECCOMP = 22
SECCOMP_MODE_FILTER = 2

libc = ctypes.CDLL(None, use_errno=True)
prctl = libc.prctl
prctl.argtypes = [ctypes.c_int, *[ctypes.c_void_p] * 4]
syscall = libc.syscall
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
        self.filters, self.preload = marshal.loads(self.requests.recv(MAX_MESSAGE))

    def confine(self) -> None:
        """Takes the steps of confinement that starting the interpreter has undone, or that had to wait for those."""
        # PID 1 is immune only to the signals that it has no handler for.
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
        checked(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0))
        for program in self.filters:
            instructions = ctypes.create_string_buffer(program, len(program))
            header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
            checked(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, header, 0, 0))

    def serve(self) -> None:
        """Returns in a child that has taken a request."""
        gc.collect()
        gc.freeze()  # or each collection in a child would copy every page that holds an object
        with open("/proc/self/status", "rb") as status:
            posix.write(self.reports, status.read())
        while child := posix.fork():
            self.wait_for_end_or_stop(child)
            posix.write(self.reports, marshal.dumps(kill_and_reap(child)))
            if not posix.read(self.reports, 1):
                posix._exit(0)
        self.take_request()

    def wait_for_end_or_stop(self, child: int) -> None:
        pidfd = checked(syscall(SYS_PIDFD_OPEN, child, 0))
        either = select.poll()
        either.register(pidfd, select.POLLIN)
        either.register(self.reports, select.POLLIN)
        either.poll()
        posix.close(pidfd)

    def take_request(self) -> None:
        _signal.signal(_signal.SIGINT, _signal.default_int_handler)
        checked(prctl(PR_SET_DUMPABLE, 1, 0, 0, 0))
        message, ancillary, _, _ = self.requests.recvmsg(MAX_MESSAGE, _socket.CMSG_SPACE(MAX_DESCRIPTORS * 4))
        script, arguments, working_folder, numbers, is_exchange = marshal.loads(message)
        descriptors = memoryview(ancillary[0][2]).cast("i").tolist()
        for index, number in enumerate(numbers):
            posix.dup2(descriptors[index], number)
        for memory_group in descriptors[len(numbers) :]:
            posix.write(memory_group, b"0")
        for descriptor in descriptors:
            posix.close(descriptor)
        posix.chdir(working_folder)
        sys.argv += arguments
        if hasattr(sys, "orig_argv"):
            sys.orig_argv[-1:] = [script, *arguments]
        if is_exchange:
            reopen_stdin()
        posix.close(self.reports)
        self.requests.send(b"%d" % posix.getpid())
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
    # `posix.wait4` would import `resource`, for every later child to find in `sys.modules`.
    while (pid := wait4(-1, wait_status, WAIT_FOR_ALL | hang, resource_usage)) != -1:
        if pid:
            reaped.append((pid == child, wait_status[0], bytes(resource_usage)))
        else:
            posix.kill(-1, _signal.SIGKILL)
            hang = 0
    if ctypes.get_errno() != errno.ECHILD:
        checked(pid)
    return reaped
