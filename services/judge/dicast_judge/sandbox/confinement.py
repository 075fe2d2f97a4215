"""The steps that turn a fresh process into the confined PID 1 of a box, and the system calls that Python lacks."""

import ctypes
import os
import resource
import signal
import struct

from dicast_judge.sandbox.messages import Setup

# Inside, everything runs under this id. Root maps it to the same id outside, which Debian reserves and gives to no
# account; an ordinary user maps it to their own.
SANDBOX_ID = 65532
PROGRAM_FOLDER = "/box"
SCRATCH_FOLDER = "/tmp"
MAX_TASKS = 128
MAX_OPEN_FILES = 256
MAX_SCRATCH_FILES = 4096
# It is the memory limit that should stop a large stack. But each new thread reserves this much, and the kernel refuses
# a reservation larger than the machine.
ROOMY_STACK = min(8 << 30, os.sysconf("SC_PHYS_PAGES") // 2 * resource.getpagesize())

CLONE_NEWNS = 1 << 17
CLONE_NEWCGROUP = 1 << 25
CLONE_NEWUTS = 1 << 26
CLONE_NEWIPC = 1 << 27
CLONE_NEWUSER = 1 << 28
CLONE_NEWPID = 1 << 29
CLONE_NEWNET = 1 << 30
MS_RDONLY = 1
MS_NOSUID = 2
MS_NODEV = 4
MS_NOEXEC = 8
MS_BIND = 1 << 12
MS_REC = 1 << 14
MS_PRIVATE = 1 << 18
MS_NOATIME = 1 << 10
MNT_DETACH = 2
AT_FDCWD = -100
AT_RECURSIVE = 0x8000
OPEN_TREE_CLONE = 1
MFD_CLOEXEC = 1
MFD_ALLOW_SEALING = 2
# These three are the same on every architecture.
SYS_OPEN_TREE = 428
SYS_PIDFD_OPEN = 434
SYS_MOUNT_SETATTR = 442
PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_SET_SECCOMP = 22
PR_SET_NO_NEW_PRIVS = 38
SECCOMP_MODE_FILTER = 2
CAPABILITY_VERSION = 0x20080522

libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: object) -> int:
    """Calls a function of the C library, and raises OSError if it fails."""
    converted = [as_c_argument(value) for value in arguments]
    return checked(getattr(libc, function)(*converted), function)


def as_c_argument(value: object) -> object:
    if isinstance(value, str):
        return os.fsencode(value)
    if isinstance(value, int):
        return ctypes.c_long(value)
    return value


def checked(result: int, function: str) -> int:
    if result == -1:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


# A Python that was built for old systems, as conda's is, has neither of the next two in `os`.
def memory_file() -> int:
    return checked(libc.memfd_create(b"dicast", MFD_CLOEXEC | MFD_ALLOW_SEALING), "memfd_create")


def pidfd_of(pid: int) -> int:
    return checked(libc.syscall(SYS_PIDFD_OPEN, pid, 0), "pidfd_open")


def enter_namespaces() -> None:
    """Makes new namespaces, in which the caller's next child is PID 1."""
    call("unshare", CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP)
    call("unshare", CLONE_NEWNS)
    os.umask(0o022)


def build_root(setup: Setup) -> tuple[int, int]:
    """Moves into a new root that shows the setup's mounts. Returns it, and a way to write the program's folder."""
    call("mount", None, "/", None, MS_REC | MS_PRIVATE, None)
    # The new root is put together over /tmp, which may hold the sources, so these are opened first.
    sources = {inside: os.open(outside, os.O_PATH) for inside, outside in setup.mounts.items()}
    mount_tmpfs("/tmp", 0, "mode=755")
    os.chdir("/tmp")
    for inside, source in sorted(sources.items()):
        show(f"/proc/self/fd/{source}", "." + inside)
        os.close(source)
    add_devices()
    add_account()
    os.mkdir("proc")
    call("mount", "proc", "proc", "proc", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, "hidepid=ptraceable,subset=pid")
    writable = f"mode=777,nr_inodes={MAX_SCRATCH_FILES}"
    # Reading an included file must leave no trace, since its copy may serve the next test.
    scratch_flags = MS_NOATIME if setup.executes_scratch else MS_NOATIME | MS_NOEXEC
    mount_tmpfs("." + SCRATCH_FOLDER, scratch_flags, f"{writable},size={setup.scratch_bytes}")
    folder = add_program_folder(f"{writable},size={setup.folder_bytes}", read_only=not setup.for_compilers)
    call("pivot_root", ".", ".")
    call("umount2", ".", MNT_DETACH)
    make_read_only("/", 0)
    # A copy that belongs to no namespace, so that mountinfo shows none of the host's paths.
    tree = call("syscall", SYS_OPEN_TREE, AT_FDCWD, "/", OPEN_TREE_CLONE | AT_RECURSIVE | os.O_CLOEXEC)
    enter_root(tree)
    call("sethostname", "sandbox", 7)
    return tree, folder


def show(source: str, target: str) -> None:
    """Mounts a file or a folder, read-only."""
    os.makedirs(target if os.path.isdir(source) else os.path.dirname(target), exist_ok=True)
    if not os.path.exists(target):
        os.close(os.open(target, os.O_CREAT))
    call("mount", source, target, None, MS_BIND | MS_REC, None)
    make_read_only(target, AT_RECURSIVE)


def enter_root(tree: int) -> None:
    """The spawner must keep the descriptor open, since closing the last one takes the tree apart."""
    os.fchdir(tree)
    os.chroot(".")


def mount_tmpfs(path: str, flags: int, options: str) -> None:
    os.makedirs(path, exist_ok=True)
    call("mount", "tmpfs", path, "tmpfs", MS_NOSUID | MS_NODEV | flags, options)


def make_read_only(path: str, flags: int) -> None:
    attributes = struct.pack("4Q", MS_RDONLY | MS_NOSUID, 0, 0, 0)
    call("syscall", SYS_MOUNT_SETATTR, AT_FDCWD, path, flags, attributes, len(attributes))


def add_devices() -> None:
    # A shared mapping of the real /dev/zero is anonymous memory that the filter cannot tell from a file.
    # /dev/full reads the same and cannot be mapped.
    for name, source in {"null": "null", "zero": "full", "random": "urandom", "urandom": "urandom"}.items():
        show(f"/dev/{source}", f"dev/{name}")
    for name, target in {"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"}.items():
        os.symlink(f"/proc/self/fd{target}", f"dev/{name}")
    os.symlink(SCRATCH_FOLDER, "dev/shm")


def add_account() -> None:
    """Gives the sandbox's id a name, for programs that ask who runs them."""
    os.makedirs("etc", exist_ok=True)
    entries = {
        "etc/passwd": f"sandbox:x:{SANDBOX_ID}:{SANDBOX_ID}::{SCRATCH_FOLDER}:/bin/sh\n",
        "etc/group": f"sandbox:x:{SANDBOX_ID}:\n",
    }
    for path, entry in entries.items():
        if not os.path.exists(path):  # a language's mounts may bring their own
            with open(path, "xb") as file:
                file.write(entry.encode())


def add_program_folder(options: str, read_only: bool) -> int:
    """Returns a descriptor of a second mount of the folder, which stays writable and has no path."""
    mount_tmpfs("writable", 0, options)
    folder = os.open("writable", os.O_RDONLY | os.O_DIRECTORY)
    os.mkdir("." + PROGRAM_FOLDER)
    call("mount", "writable", "." + PROGRAM_FOLDER, None, MS_BIND, None)
    if read_only:
        make_read_only("." + PROGRAM_FOLDER, 0)
    call("umount2", "writable", MNT_DETACH)
    os.rmdir("writable")
    return folder


def drop_privileges() -> None:
    os.setsid()
    if os.getuid() != SANDBOX_ID:
        os.setgroups([])
    os.setresgid(SANDBOX_ID, SANDBOX_ID, SANDBOX_ID)
    os.setresuid(SANDBOX_ID, SANDBOX_ID, SANDBOX_ID)
    call("capset", struct.pack("Ii", CAPABILITY_VERSION, 0), bytes(24))
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    # Programs have the spawner's uid. This keeps them out of its memory and descriptors, and hides it in /proc.
    call("prctl", PR_SET_DUMPABLE, 0, 0, 0, 0)
    # After the change of uid, which clears it.
    call("prctl", PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def set_hard_limits(tasks: int) -> None:
    # A core limit of one byte, unlike zero, also stops the kernel from piping a dump to the host's crash handler.
    core = 1 if resource.getrlimit(resource.RLIMIT_CORE)[1] else 0
    for limit, value in {
        resource.RLIMIT_NPROC: tasks,  # counted per user namespace, so per box
        resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
        resource.RLIMIT_CORE: core,
        resource.RLIMIT_SIGPENDING: 256,
        resource.RLIMIT_MEMLOCK: 0,
    }.items():
        resource.setrlimit(limit, (value, value))


def set_stack_limit(size: int) -> None:
    resource.setrlimit(resource.RLIMIT_STACK, (size, resource.getrlimit(resource.RLIMIT_STACK)[1]))


def reset_signals() -> None:
    # Programs inherit ignored and blocked signals. And PID 1 is immune only to those that it has no handler for.
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


def load_filter(program: bytes) -> None:
    instructions = ctypes.create_string_buffer(program, len(program))
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
    call("prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, header, 0, 0)
