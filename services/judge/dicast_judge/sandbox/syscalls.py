"""The system calls that a sandboxed program may make, compiled to BPF by libseccomp.

There are two filters, and the kernel obeys the stricter. The first allows calls by name; any other fails with ENOSYS,
which runtimes take for an older kernel and work around. The second refuses some uses of the allowed calls.
"""

import ctypes
import errno
import fcntl
import functools
import mmap
import os
import signal
import stat
import termios
from collections.abc import Iterable
from typing import NamedTuple

from dicast_judge.sandbox.confinement import memory_file
from dicast_judge.sandbox.errors import SandboxError

# Java and asyncio open a pair of sockets. With no connect, bind or sending to an address, a pair is only a pipe.
# inotify_add_watch is for the spawner. A program cannot get the descriptor that it needs.
ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek sendfile splice
    open openat creat close close_range dup dup2 dup3 pipe pipe2 fcntl ioctl fsync fdatasync ftruncate truncate
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents getdents64
    getcwd chdir fchdir umask mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 fadvise64 fallocate
    chmod fchmod fchmodat utimensat link linkat symlink symlinkat flock listxattr llistxattr flistxattr
    brk mmap munmap mremap mprotect madvise msync membarrier
    clone fork vfork execve exit exit_group wait4 waitid pidfd_open
    futex set_tid_address set_robust_list rseq arch_prctl prctl sched_yield sched_getaffinity sched_getparam
    sched_getscheduler sched_setscheduler sched_get_priority_max sched_get_priority_min getpriority getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack restart_syscall
    kill tkill tgkill pause alarm getitimer setitimer timer_create timer_settime timer_gettime timer_delete
    timer_getoverrun nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd eventfd2
    getpid getppid gettid getpgrp getpgid getsid getuid geteuid getgid getegid getresuid getresgid getgroups
    getrlimit setrlimit prlimit64 getrusage uname sysinfo getrandom
    socketpair sendto recvfrom recvmsg shutdown getsockname inotify_add_watch
"""
ALLOWED_FOR_COMPILERS = "copy_file_range sendmsg"
ANSWERED_WHERE_FILES_CAN_START = " setresuid setresgid"
"""`make` calls these before each command, and gives up on an error. They succeed and do nothing."""

ALLOW = 0x7FFF0000
FAIL_WITH = 0x00050000
KILL_PROCESS = 0x80000000
NOT_EQUAL = 1
MASKED_EQUAL = 7
ON_FOREIGN_ARCHITECTURE = 2
OPTIMISE = 8
AS_A_TREE = 2
# CLONE_NEWNS, CLONE_NEWCGROUP, CLONE_NEWUTS, CLONE_NEWIPC, CLONE_NEWUSER, CLONE_NEWPID and CLONE_NEWNET.
NAMESPACE_FLAGS = (1 << 17, 1 << 25, 1 << 26, 1 << 27, 1 << 28, 1 << 29, 1 << 30)
LOCK_COMMANDS = (fcntl.F_SETLK, fcntl.F_SETLKW, fcntl.F_OFD_SETLK, fcntl.F_OFD_SETLKW)
WATCH_COMMANDS = (fcntl.F_SETLEASE, fcntl.F_NOTIFY)
CREATING_FLAGS = (os.O_CREAT, os.O_TMPFILE)
PR_SET_DUMPABLE = 4


class Condition(ctypes.Structure):
    """libseccomp's `struct scmp_arg_cmp`."""

    _fields_ = (("argument", ctypes.c_uint), ("op", ctypes.c_int), ("a", ctypes.c_uint64), ("b", ctypes.c_uint64))


class Rule(NamedTuple):
    call: str
    action: int
    conditions: tuple[Condition, ...] = ()


def equals(argument: int, value: int) -> Condition:
    # The kernel reads only the low half of an int, so the high half must not get a call past a refusal.
    return Condition(argument, MASKED_EQUAL, 0xFFFFFFFF, value)


def has_bits(argument: int, bits: int) -> Condition:
    return Condition(argument, MASKED_EQUAL, bits, bits)


def is_set(argument: int) -> Condition:
    return Condition(argument, NOT_EQUAL, 0, 0)


def lacks_read(argument: int, bits: int = 0) -> Condition:
    """Matches a file mode that has these bits, and does not let the owner read."""
    return Condition(argument, MASKED_EQUAL, stat.S_IRUSR | bits, bits)


def refuse(call: str, *conditions: Condition, error: int = errno.EPERM) -> Rule:
    return Rule(call, FAIL_WITH | error, conditions)


REFUSED = [
    *(refuse("clone", has_bits(0, flag)) for flag in NAMESPACE_FLAGS),
    # Slots share the system's files, and could signal to each other through locks on them. A filter cannot tell
    # those files from a program's own, and SQLite gives up on an error, so locking succeeds and does nothing.
    *(refuse("fcntl", equals(1, command), error=0) for command in LOCK_COMMANDS),
    refuse("flock", error=0),
    *(refuse("fcntl", equals(1, command)) for command in WATCH_COMMANDS),
    refuse("sendto", is_set(4)),
    # What copies a file with its attributes accepts this error, and not ENOSYS.
    *(refuse(call, error=errno.ENOTSUP) for call in ("listxattr", "llistxattr", "flistxattr")),
    # A program may change its own limits, under the hard ones, but not the spawner's.
    refuse("prlimit64", is_set(0)),
    # A program may not change its priority, but Mono aborts on an error, so the call succeeds and does nothing.
    refuse("sched_setscheduler", error=0),
    # It would vanish from the spawner's view of /proc. A warm interpreter's child does the opposite.
    refuse("prctl", equals(0, PR_SET_DUMPABLE), Condition(1, NOT_EQUAL, 1, 0)),
]
REFUSED_FOR_SOLUTIONS = [
    # Such memory can be kept without being resident, where sampling does not see it.
    refuse("mmap", has_bits(3, mmap.MAP_SHARED | mmap.MAP_ANONYMOUS)),
    # With SIGCHLD ignored, children's CPU time is added to nobody's. Runtimes that set a handler for every
    # signal abort on an error, so the call succeeds and does nothing.
    refuse("rt_sigaction", equals(0, signal.SIGCHLD), is_set(1), error=0),
    # Node.js would make its output non-blocking, and lose what the pipe cannot hold when the program calls exit.
    *(refuse("ioctl", equals(0, stream), equals(1, termios.FIONBIO), error=0) for stream in (1, 2)),
]
# A process that is started from a file that it cannot read vanishes from the spawner's view of /proc. So where a
# program can start files of its own, it cannot make one that is executable and unreadable, even for a moment.
REFUSED_WHERE_FILES_CAN_START = [
    refuse("chmod", lacks_read(1)),
    refuse("fchmod", lacks_read(1)),
    refuse("fchmodat", lacks_read(2)),
    refuse("creat", lacks_read(1, stat.S_IXUSR)),
    *(refuse("open", has_bits(1, flag), lacks_read(2, stat.S_IXUSR)) for flag in CREATING_FLAGS),
    *(refuse("openat", has_bits(2, flag), lacks_read(3, stat.S_IXUSR)) for flag in CREATING_FLAGS),
    refuse("umask", has_bits(0, stat.S_IRUSR), error=0),  # its callers expect no error
    *(refuse(call, error=0) for call in ANSWERED_WHERE_FILES_CAN_START.split()),
]


@functools.cache
def filters(for_compilers: bool, executes_scratch: bool = False) -> list[bytes]:
    """Returns BPF programs, in the order to load them."""
    allowed = ALLOWED + ALLOWED_FOR_COMPILERS if for_compilers else ALLOWED
    refused = REFUSED if for_compilers else REFUSED + REFUSED_FOR_SOLUTIONS
    if for_compilers or executes_scratch:
        allowed += ANSWERED_WHERE_FILES_CAN_START
        refused = refused + REFUSED_WHERE_FILES_CAN_START
    return [
        compile_filter(ALLOW, refused),
        compile_filter(FAIL_WITH | errno.ENOSYS, (Rule(call, ALLOW) for call in allowed.split())),
    ]


def compile_filter(default: int, rules: Iterable[Rule]) -> bytes:
    try:
        library = ctypes.CDLL("libseccomp.so.2")
    except OSError:
        raise SandboxError("The sandbox needs libseccomp: apt install libseccomp2.") from None
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(ctypes.c_uint32(default)))

    def check(status: int, what: str) -> None:
        if status:
            raise SandboxError(f"libseccomp refused {what}: {os.strerror(-status)}.")

    try:
        check(library.seccomp_attr_set(context, ON_FOREIGN_ARCHITECTURE, ctypes.c_uint32(KILL_PROCESS)), "a setting")
        check(library.seccomp_attr_set(context, OPTIMISE, ctypes.c_uint32(AS_A_TREE)), "a setting")
        for call, action, conditions in rules:
            number = library.seccomp_syscall_resolve_name(call.encode())
            array = (Condition * len(conditions))(*conditions)
            check(library.seccomp_rule_add_array(context, ctypes.c_uint32(action), number, len(array), array), call)
        with open(memory_file(), "rb") as program:
            check(library.seccomp_export_bpf(context, program.fileno()), "to export the filter")
            program.seek(0)
            return program.read()
    finally:
        library.seccomp_release(context)
