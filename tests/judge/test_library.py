"""Ordinary uses of the standard libraries, which must work in the sandbox as they do outside it."""

import subprocess

import pytest

from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast_judge.running.toolchains import find_toolchains

SQUARE = "def square(n): return n * n\nif __name__ == '__main__':\n"
PYTHON = {
    "sqlite3": """import sqlite3
for journal in ('delete', 'wal'):
    writer = sqlite3.connect(journal + '.db')
    writer.executescript(f'PRAGMA journal_mode = {journal}; CREATE TABLE t (n); INSERT INTO t VALUES (7); VACUUM')
    assert sqlite3.connect(journal + '.db').execute('SELECT n FROM t').fetchall() == [(7,)]""",
    "shelve and dbm": """import dbm.dumb, shelve
for make in (shelve.open, dbm.dumb.open):
    with make(make.__module__) as store: store['key'] = b'value'
    with make(make.__module__) as store: assert store['key'] == b'value'""",
    "file locks": """import fcntl
file = open('f', 'w')
fcntl.flock(file, fcntl.LOCK_EX)
fcntl.lockf(file, fcntl.LOCK_EX)""",
    "files and folders": """import os, pathlib, shutil, tempfile
with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile() as file:
    shutil.copy2(file.name, folder + '/a')
    os.link(folder + '/a', folder + '/b')
    os.symlink('a', folder + '/c')
    os.utime(folder + '/a', (1, 2))
    shutil.copytree(folder, 'copy')
    shutil.unpack_archive(shutil.make_archive('all', 'tar', folder), 'unpacked')
assert pathlib.Path('copy/c').stat().st_mtime == 2""",
    "time zones": """import datetime, os, time, zoneinfo
summer = datetime.datetime(2024, 7, 1, tzinfo=zoneinfo.ZoneInfo('Europe/Oslo'))
assert summer.tzname() == 'CEST' and 'Asia/Tokyo' in zoneinfo.available_timezones()""",
    "the user and the locale": """import getpass, grp, locale, os, pwd
assert getpass.getuser() == pwd.getpwuid(os.getuid()).pw_name and grp.getgrgid(os.getgid())
assert locale.setlocale(locale.LC_ALL, '') == 'C.UTF-8'""",
    "a pool of processes": f"""import multiprocessing
{SQUARE}    with multiprocessing.Pool(2) as pool: assert pool.map(square, [2, 3]) == [4, 9]""",
    "a pool of new interpreters": f"""import multiprocessing
{SQUARE}    with multiprocessing.get_context('spawn').Pool(1) as pool: assert pool.map(square, [2]) == [4]""",
    "executors": f"""from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
{SQUARE}    for kind in (ProcessPoolExecutor, ThreadPoolExecutor): assert kind(2).submit(square, 3).result() == 9""",
    "shared memory": """import multiprocessing, multiprocessing.shared_memory
def fill(value, block): value.value = block.buf[0] = 7
if __name__ == '__main__':
    value = multiprocessing.Value('i')
    block = multiprocessing.shared_memory.SharedMemory(create=True, size=9)
    child = multiprocessing.Process(target=fill, args=(value, block))
    child.start()
    child.join()
    assert value.value == block.buf[0] == 7
    block.unlink()""",
    "asyncio": """import asyncio, time
async def main():
    await asyncio.to_thread(time.sleep, 0.01)
    child = await asyncio.create_subprocess_exec('cat', stdin=-1, stdout=-1)
    assert await child.communicate(b'x') == (b'x', None)
asyncio.run(main())""",
    "starting itself": """import subprocess, sys
if len(sys.argv) == 1: subprocess.run([sys.executable, __file__, 'again'], check=True)""",
}
JAVA = """import java.nio.channels.*; import java.nio.file.*; import java.time.*;
class Main { public static void main(String[] a) throws Exception {
    Path file = Files.createTempFile(Files.createTempDirectory("d"), "f", "");
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
        channel.lock().release();
        channel.map(FileChannel.MapMode.READ_WRITE, 0, 1).put((byte) 7);
    }
    Files.move(Files.copy(file, Path.of("copy"), StandardCopyOption.COPY_ATTRIBUTES), Path.of("moved"));
    System.out.println(Files.readAllBytes(Path.of("moved"))[0]);
    System.out.println(LocalDate.of(2024, 7, 1).atStartOfDay(ZoneId.of("Europe/Oslo")).getOffset());
    System.out.println(ZoneId.systemDefault().normalized());
    System.out.println(new ProcessBuilder("true").start().waitFor());
    java.util.logging.Logger.getGlobal().addHandler(new java.util.logging.FileHandler("log"));
    System.out.println(java.util.logging.Logger.getGlobal().getParent().getHandlers().length);
    System.out.println(java.util.UUID.randomUUID().version());
    Selector.open().wakeup().select();
} }"""
CPP = r"""#include <bits/stdc++.h>
#include <fcntl.h>
#include <semaphore.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int count, char **words) {
    if (count > 1) return 0;
    std::ofstream("a") << 7;
    std::filesystem::copy("a", "b");
    std::cout << std::ifstream("b").rdbuf() << ' ' << flock(fileno(tmpfile()), LOCK_EX) << ' ';
    std::cout << posix_fallocate(shm_open("/m", O_CREAT | O_RDWR, 0600), 0, 9) << ' ';
    std::cout << sem_wait(sem_open("/s", O_CREAT, 0600, 1)) << ' ' << std::locale("").name() << ' ';
    setenv("TZ", "Europe/Oslo", 1);
    time_t summer = 1719792000;
    std::cout << localtime(&summer)->tm_zone << ' ' << system((words[0] + std::string(" again")).c_str());
}"""


def check_accepted(judge, language, source, expected=b""):
    """It runs twice, so that what the first run left would trip the second."""
    judging = judge(language, source, [(b"", expected)] * 2, time_ms=5000, memory_mb=256)
    assert judging.verdict == VERDICT_ACCEPTED, (judging.compiler_message, judging.tests[-1:])


@pytest.mark.parametrize("name", PYTHON)
def test_python_can_use(judge, name):
    check_accepted(judge, "python", PYTHON[name])


def test_java_can_use_files_locks_time_zones_processes_and_logging(judge):
    check_accepted(judge, "java", JAVA, b"7\n+02:00\nZ\n0\n1\n4\n")


def test_c_and_cpp_can_use_files_locks_shared_memory_time_zones_and_processes(judge):
    check_accepted(judge, "cpp", CPP, b"7 0 0 0 C.UTF-8 CEST 0")


@pytest.mark.parametrize(
    "source",
    [
        "def inner(): 1 / 0\ntry: inner()\nexcept Exception as error: raise ValueError('outer') from error",
        "import sys, traceback\nsys.excepthook = lambda *crash: traceback.print_tb(crash[2])\nsys = type = {}[1]",
        "import sys\nsys.exit('stopped')",
        "class Stop(BaseException): pass\nraise Stop",
    ],
)
def test_a_python_crash_reads_as_it_does_outside(judge, tmp_path, source):
    (tmp_path / "main.py").write_text(source)
    command = [find_toolchains()["python"].paths["program"], "-I", tmp_path / "main.py"]
    outside = subprocess.run(command, capture_output=True, text=True)
    [result] = judge("python", source).tests
    assert result.stderr == outside.stderr.replace(str(tmp_path), "/box")
    assert result.message == f"It exited with code {outside.returncode}."
