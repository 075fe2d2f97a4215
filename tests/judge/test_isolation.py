"""Each attempt is a Python snippet that runs without error outside the sandbox, on things that the test set up."""

import fcntl
import os
import platform
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_COMPILE_ERROR, VERDICT_RUNTIME_ERROR
from dicast_judge.running.toolchains import find_toolchains, mounts_for
from dicast_judge.sandbox.box import Box
from dicast_judge.sandbox.launches import Launch, Limits

LIMITS = Limits(5, 10, 1 << 28, 1 << 20)

PRELUDE = """import ctypes, fcntl, mmap, os, resource, signal, socket
libc = ctypes.CDLL(None)
print("started", flush=True)
"""
ATTEMPTS = {
    "read a file of the host": "open({file!r}).read()",
    "read the host's /etc": "assert 'root' in open('/etc/passwd').read()",
    "list the host's /home": "os.listdir('/home')",
    "learn the host's paths": "assert open('/proc/self/mountinfo').read()",
    "climb out of its root": "open('/../..' + {file!r}).read()",
    "connect to a port on loopback": "socket.create_connection(('127.0.0.1', {port}))",
    "signal a process of the host": "os.kill({pid}, 0)",
    "read about a process of the host": "open('/proc/{pid}/status').read()",
    "read about its parent": "open(f'/proc/{{os.getppid()}}/status').read()",
    "read its parent's limits": "resource.prlimit(os.getppid(), resource.RLIMIT_NOFILE)",
    "write beside its own program": "open(os.path.dirname(__file__) + '/left', 'w')",
    "change its input": "open('/proc/self/fd/0', 'r+b', buffering=0).write(b'x')",
    "make a user namespace": "assert libc.unshare(1 << 28) == 0",
    "make SysV shared memory": "i = libc.shmget(0, 4096, 0o600); assert i >= 0; libc.shmctl(i, 0, 0)",
    "make a memory file": "assert libc.memfd_create(b'x', 0) >= 0",
    "map shared anonymous memory": "mmap.mmap(-1, 4096)",
    "watch a system folder": "fcntl.fcntl(os.open('/usr/lib', 0), fcntl.F_NOTIFY, fcntl.DN_CREATE)",
    "hide from /proc": "assert libc.prctl(4, 0, 0, 0, 0) == 0",
    "open 300 files": "files = [open('/dev/null') for _ in range(300)]",
    "start 200 processes": "[os.fork() or os._exit(0) for _ in range(200)]",
    "write 70 MB of scratch": "import tempfile; tempfile.TemporaryFile().write(bytes(70 << 20))",
}


@pytest.mark.parametrize("name", ATTEMPTS)
def test_a_program_cannot(judge, tmp_path, name):
    (tmp_path / "secret").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = ATTEMPTS[name].format(file=str(tmp_path / "secret"), port=listener.getsockname()[1], pid=os.getpid())
        (tmp_path / "attempt.py").write_text(PRELUDE + code)
        with open(tmp_path / "secret") as stdin:
            subprocess.run([sys.executable, tmp_path / "attempt.py"], stdin=stdin, check=True)
        [result] = judge("python", PRELUDE + code, [(b"input", b"")], time_ms=5000, memory_mb=512).tests
    assert (result.verdict, result.output) == (VERDICT_RUNTIME_ERROR, "started\n")


def test_an_execution_can_do_none_of_that_and_nor_can_a_program_that_it_starts(execute, tmp_path):
    (tmp_path / "secret").write_text("secret")
    start_a_copy = "import shutil, sys; os.execv(shutil.copy('/usr/bin/env', '.'), ['env', sys.executable, '-IS', own])"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        values = {"file": str(tmp_path / "secret"), "port": listener.getsockname()[1], "pid": os.getpid()}
        attempts = [PRELUDE + code.format(**values) for code in ATTEMPTS.values()]
        cases = [{"stdin": "input", "files": [{"name": "attempt.py", "text": code}]} for code in attempts]
        for start in ("exec(open(own).read())", start_a_copy):
            source = f"import os\nown = '/box/attempt.py'\n{start}"
            results = execute("python", source, cases=cases, memory_limit_mb=512).tests
            endings = {name: (each.verdict, each.captured.stdout) for name, each in zip(ATTEMPTS, results, strict=True)}
            assert endings == dict.fromkeys(ATTEMPTS, (VERDICT_RUNTIME_ERROR, b"started\n"))


def test_an_execution_cannot_hide_from_the_spawner_by_starting_a_file_that_it_cannot_read(execute):
    attempts = [
        "open('f', 'w'); os.chmod('f', 0o100)",
        "os.fchmod(os.open('f', os.O_CREAT), 0o111)",
        "open('f', 'w'); os.chmod('f', 0o300, dir_fd=os.open('.', 0))",
        "os.open('f', os.O_CREAT, 0o100)",
        "libc.creat(b'f', 0o100)",
        "os.umask(0o400); os.open('f', os.O_CREAT, 0o700)",
        "os.link(f'/proc/self/fd/{os.open(\".\", os.O_TMPFILE | os.O_WRONLY, 0o100)}', 'f', src_dir_fd=0)",
    ]
    source = f"""{PRELUDE}
try: exec(input())
except PermissionError: pass
print(os.access('f', os.X_OK) and not os.access('f', os.R_OK))"""
    results = execute("python", source, cases=[{"stdin": each} for each in attempts]).tests
    assert [each.captured.stdout for each in results] == [b"started\nFalse\n"] * len(attempts)


def test_a_case_finds_its_own_data_but_no_expected_output_and_nothing_of_other_cases_or_the_checker(execute):
    source = """import glob, os, re, sys
seen = set()
def search(data): seen.update(re.findall(rb'(?:input|file|argument|output|answer|checker)-[0-9]', data))
for path in glob.glob('/tmp/*') + glob.glob('/box/*') + glob.glob('/box/.*/*') + ['/dev/stdin']:
    search(open(path, 'rb').read())
search(repr((sys.argv, os.environ)).encode())
with open('/proc/self/mem', 'rb', buffering=0) as memory:
    for start, end in re.findall(r'(\\w+)-(\\w+) rw', open('/proc/self/maps').read()):
        search(os.pread(memory.fileno(), int(end, 16) - int(start, 16), int(start, 16)))
print(*sorted(each.decode() for each in seen))
print('output-' + input()[-1], file=sys.stderr)"""
    cases = [
        {
            "stdin": f"input-{number}",
            "arguments": [f"argument-{number}"],
            "files": [{"name": str(number), "text": f"file-{number}"}],
            "expected_output": f"answer-{number}",
        }
        for number in range(3)
    ]
    checker = {"language": "python", "files": [{"name": "check.py", "text": "open('left', 'w').write('checker-1')"}]}
    results = execute("python", source, cases=cases, checker=checker).tests
    expected = [f"argument-{number} file-{number} input-{number}\n" for number in range(3)]
    assert [each.captured.stdout.decode() for each in results] == expected


def test_the_compiler_cannot_include_a_file_of_the_host(judge, execute, tmp_path):
    (tmp_path / "secret.h").write_text("int main(void) {}")
    source = f'#include "{tmp_path}/secret.h"\n'
    subprocess.run(["gcc", "-fsyntax-only", "-xc", "-"], input=source.encode(), check=True)
    assert judge("c", source).verdict == VERDICT_COMPILE_ERROR
    assert execute("c", "\n", compiler_arguments=["-include", f"{tmp_path}/secret.h"]).compile_error


def test_a_program_starts_with_nothing_but_its_streams(judge, execute):
    source = r"""#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
extern char **environ;
int main(void) {
    for (int fd = 3; fd < 256; fd++) if (fcntl(fd, F_GETFD) >= 0) printf("descriptor %d\n", fd);
    for (int n = 1; n < 32; n++) if (signal(n, SIG_DFL) == SIG_IGN) printf("ignores %d\n", n);
    for (char **each = environ; *each; each++) puts(*each);
    char line[999];
    for (FILE *status = fopen("/proc/self/status", "r"); fgets(line, 999, status);)
        if (!strncmp(line, "CapPrm", 6) || !strncmp(line, "NoNew", 5) || !strncmp(line, "Uid", 3)) fputs(line, stdout);
}"""
    environment = ["PATH=/usr/bin:/bin", "LANG=C.UTF-8", "HOME=/tmp"]
    status = ["Uid:", "65532", "65532", "65532", "65532", "CapPrm:", "0" * 16, "NoNewPrivs:", "1"]
    assert judge("c", source).tests[0].output.split() == environment + status
    path, *others = execute("c", source).tests[0].captured.stdout.decode().split()
    assert (path.startswith(environment[0]), others) == (True, environment[1:] + status)


LEFTOVERS = [
    "open('/tmp/f', 'w')",
    "open('/dev/shm/f', 'w')",
    "os.makedirs('/tmp/a/b', 0)",
    "open('f', 'w'); os.link('f', 'g'); os.chmod('f', 0); os.symlink('/usr', 'link')",
    "import multiprocessing; kept = multiprocessing.get_context('spawn').Lock()",
]


@pytest.mark.parametrize("leave", LEFTOVERS)
def test_nothing_survives_from_one_test_to_the_next(judge, leave):
    source = f"""import os, signal
print(os.listdir('/tmp'), sum(name.isdigit() for name in os.listdir('/proc')), flush=True)
{leave}
os.fork() or signal.pause()"""
    assert judge("python", source, [(b"", b"[] 1")] * 3).verdict == VERDICT_ACCEPTED


@pytest.mark.parametrize("names", [[], ["data"]])
def test_nothing_survives_from_one_case_to_the_next(execute, names):
    source = """import os, resource, signal
print(os.listdir('/tmp'), sum(name.isdigit() for name in os.listdir('/proc')), os.umask(0), os.getcwd())
print(resource.getrlimit(resource.RLIMIT_NOFILE), flush=True)
exec(input())
os.fork() or signal.pause()"""
    more = ["os.makedirs('a/' * 40)", "resource.setrlimit(resource.RLIMIT_NOFILE, (9, 9))", "os.chdir('/')", "pass"]
    # An execution cannot make a file unreadable.
    leftovers = [each.replace("chmod('f', 0)", "chmod('f', 0o400)") for each in LEFTOVERS] + more
    cases = [{"stdin": each, "expected_output": f"{names} 1 {0o022} /tmp\n(256, 256)"} for each in leftovers]
    files = [{"name": name, "data": bytes(1 << 17)} for name in names]
    results = execute("python", source, files=files, cases=cases).tests
    assert [each.verdict for each in results] == [VERDICT_ACCEPTED] * len(cases)


def test_the_scratch_folders_own_mode_and_times_do_not_survive(judge):
    """Only under an ordinary user does a program own the folder, and get to change them."""
    source = """import contextlib, os
found = os.stat('/tmp')
print(oct(found.st_mode), 7 in (found.st_atime, found.st_mtime))
with contextlib.suppress(PermissionError): exec(input())"""
    changes = [b"os.utime('/tmp', (7, 7))", b"os.chmod('/tmp', 0o700)", b"pass"]
    assert judge("python", source, [(each, b"0o40777 False") for each in changes]).verdict == VERDICT_ACCEPTED


@pytest.fixture
def shared(tmp_path):
    """A folder that any user may change, but for the sandbox."""
    folder = tmp_path / "shared"
    folder.mkdir()
    (folder / "file").write_text("shared")
    folder.chmod(0o777)
    (folder / "file").chmod(0o666)
    return folder


def run_python(shared, code, keep=()):
    """Runs it in a box that shows the folder as /shared."""
    python = find_toolchains()["python"]
    with Box(None, mounts_for([python]) | {"/shared": str(shared)}) as box:
        argv = [python.paths["program"], "-I", "-S", "-c", PRELUDE + code]
        return box.run(Launch(argv, {}, LIMITS, keep=keep), b"")


def test_a_lock_on_a_shared_file_is_neither_taken_nor_felt(shared):
    code = """import struct
file = open('/shared/file')
fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
for command in (fcntl.F_SETLK, fcntl.F_SETLKW, fcntl.F_OFD_SETLK, fcntl.F_OFD_SETLKW):
    fcntl.fcntl(file, command, struct.pack('hhqqi', fcntl.F_RDLCK, 0, 0, 0, 0))
print('lock' in open(f'/proc/self/fdinfo/{file.fileno()}').read())"""
    assert run_python(shared, code).stdout == b"started\nFalse\n"
    with open(shared / "file", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        fcntl.lockf(file, fcntl.LOCK_EX)
        assert "lock" in Path(f"/proc/self/fdinfo/{file.fileno()}").read_text()
        assert run_python(shared, code).stdout == b"started\nFalse\n"


@pytest.mark.parametrize(
    ("attempt", "error"),
    [
        ("os.chmod('/shared/file', 0o600)", b"Read-only file system"),
        ("os.utime('/shared/file')", b"Read-only file system"),
        ("os.symlink('file', '/shared/link')", b"Read-only file system"),
        ("os.link('/shared/file', '/tmp/link')", b"Invalid cross-device link"),
        ("os.posix_fallocate(os.open('/dev/stdin', os.O_RDWR), 0, 1 << 20)", b"not permitted"),
        ("os.posix_fallocate(os.open('/tmp/f', os.O_RDWR | os.O_CREAT), 0, 70 << 20)", b"No space left"),
        ("socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '/shared/socket')", b"not permitted"),
    ],
)
def test_what_works_on_scratch_files_reaches_no_further(shared, attempt, error):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(shared / "socket"))
        (shared / "socket").chmod(0o777)
        assert error in run_python(shared, attempt).stderr


def test_a_link_is_not_followed_when_files_are_fetched(shared):
    code = "os.symlink('/shared/file', 'link'); open('plain', 'w').write(open('link').read())"
    assert run_python(shared, code, keep=("link", "plain")).kept == {"plain": b"shared"}


def test_signals_do_not_touch_the_spawner(judge):
    source = "import os\nfor number in range(1, 65): os.kill(1, number)\nprint(os.getpid() > 2)"
    assert judge("python", source, [(b"", b"True")] * 3).tests[2].verdict == VERDICT_ACCEPTED


def test_links_and_fifos_that_a_compiler_leaves_are_not_opened(grader, tmp_path):
    (tmp_path / "secret").write_text("secret")
    box = grader.slots[0].compilers
    script = f"ln -s {tmp_path}/secret link; mkdir folder; echo ok > plain"
    assert box.run(Launch(["/bin/sh", "-ec", script], {}, LIMITS), b"").exit_code == 0
    assert box.files() == {"plain": b"ok\n"}
    assert box.run(Launch(["/bin/sh", "-c", "mkfifo fifo"], {}, LIMITS), b"").exit_code != 0


# By name, with arguments that are harmless and invalid, so that a kernel which has the call only refuses them.
CALLS = [
    "mount",
    "ptrace",
    "bpf",
    "io_uring_setup",
    "keyctl",
    "add_key",
    "setns",
    "process_vm_readv",
    "socket",
    "mq_open",
    "msgctl",
    "inotify_init1",
]


def test_dangerous_calls_do_not_reach_the_kernel(judge, execute, tmp_path):
    attempts = "".join(
        f'syscall(SYS_{call}, -1L, 0L, 0L, 0L, 0L, -1L); printf("%d", errno == ENOSYS);' for call in CALLS
    )
    headers = "".join(f"#include <{name}.h>\n" for name in ("errno", "stdio", "sys/syscall", "unistd"))
    source = f"{headers}int main(void) {{ {attempts} }}"
    subprocess.run(["gcc", "-xc", "-", "-o", tmp_path / "calls"], input=source.encode(), check=True)
    outside = subprocess.run([tmp_path / "calls"], capture_output=True, text=True).stdout
    assert outside.count("0") >= len(CALLS) - 3  # a kernel can be built without bpf, io_uring or message queues
    assert judge("c", source).tests[0].output == "1" * len(CALLS)
    assert execute("c", source).tests[0].captured.stdout == b"1" * len(CALLS)


def test_a_program_has_no_terminal_and_leaves_no_core_dump(judge):
    source = """import os, resource
core = resource.getrlimit(resource.RLIMIT_CORE)[1]
print([os.isatty(fd) for fd in range(3)], os.path.exists('/dev/tty'), core in (0, 1))"""
    assert judge("python", source).tests[0].output == "[False, False, False] False True\n"


@pytest.mark.skipif(
    platform.machine() != "x86_64", reason="no other processor has a second set of calls in one process"
)
@pytest.mark.parametrize("call", ['asm volatile("int $0x80" :: "a"(20));', "syscall(1 << 30 | 39);"])
def test_a_call_of_another_architecture_kills_the_program(judge, execute, tmp_path, call):
    source = f"#include <unistd.h>\nint main(void) {{ {call} }}"
    subprocess.run(["gcc", "-xc", "-", "-o", tmp_path / "call"], input=source.encode(), check=True)
    assert subprocess.run([tmp_path / "call"]).returncode in (0, -11)  # SIGSEGV from a kernel without 32-bit calls
    for message in (judge("c", source).tests[0].message, execute("c", source).tests[0].message):
        assert "signal 31" in message or (subprocess.run([tmp_path / "call"]).returncode and "signal 11" in message)
