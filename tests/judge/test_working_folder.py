"""A solution's working folder in a problem with included files."""

import contextlib
import sqlite3

import pytest

from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED, PROTOCOL_KATTIS, Program
from tests.judge.test_checkers import checker, verdict

SMALL = "".ljust(10, "x")
LARGE = "".ljust(1_000_000, "x")


def included(files):
    return [(Program(role=PROGRAM_ROLE_INCLUDED), files)]


def outputs(judge, source, files, inputs=(b"", b"")):
    judging = judge("python", source, [(each, b"") for each in inputs], 5000, programs=included(files))
    assert [test.stderr for test in judging.tests] == [""] * len(inputs), judging
    return [test.output.strip() for test in judging.tests]


def test_a_solution_under_a_driver_can_write_files(judge):
    driver = "import solution\nprint(solution.count(), 'def count' in open('solution.py').read())"
    source = """import sqlite3
def count():
    database = sqlite3.connect('x.db')
    database.executescript('CREATE TABLE t (n); INSERT INTO t VALUES (1)')
    return database.execute('SELECT count(*) FROM t').fetchone()[0]"""
    assert outputs(judge, source, {"main.py": driver}) == ["1 True"] * 2


def test_a_compiled_solution_can_write_files_even_if_one_is_named_as_its_program(judge):
    source = """#include <stdio.h>
int main(void) {
    char text[9];
    fputs("8", fopen("data", "a"));
    fflush(NULL);
    rename("data", "new");
    puts(fgets(text, sizeof text, fopen("new", "r")));
}"""
    judging = judge("c", source, [(b"", b"78")] * 2, programs=included({"data": "7", "main": "text"}))
    assert verdict(judging) == "ACCEPTED", judging


@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize("path", ["'shop.db'", "os.path.dirname(__file__) + '/shop.db'"])
def test_an_included_database_opens_and_is_new_in_each_test(judge, tmp_path, journal, path):
    with contextlib.closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE t (n); INSERT INTO t VALUES (7)")
    source = f"""import os, sqlite3
database = sqlite3.connect({path})
database.executescript('INSERT INTO t VALUES (1)')
print(*database.execute('SELECT sum(n) FROM t').fetchone())"""
    assert outputs(judge, source, {"shop.db": (tmp_path / "shop.db").read_bytes()}) == ["8"] * 2


def test_an_included_script_can_be_executed(judge):
    assert outputs(judge, "import os; os.system('./tool')", {"tool": "#!/bin/sh\necho 7"}) == ["7"] * 2


CHANGES = [
    "open('data', 'r+').write('y')",
    "os.truncate('data', 1)",
    "file = open('data', 'r+b'); mapped = mmap.mmap(file.fileno(), 0); mapped[0] += 1; os._exit(0)",
    "os.link('data', 'other'); file = open('other', 'r+'); os.unlink('other'); file.write('y'); file.flush()",
    "os.chmod('data', 0)",
    "os.utime('data', (7, 7))",
    "ctypes.CDLL(None).utimensat(-100, b'data', (ctypes.c_long * 4)(7, 0, 0, (1 << 30) - 2), 0)",
    "os.utime('main.py', (7, 7), follow_symlinks=False)",
    "os.unlink('data'); os.symlink('/dev/null', 'data')",
    "os.rename('main.py', 'data')",
    "open('new', 'w')",
    "os.mkdir('new')",
    "pass",
]


@pytest.mark.parametrize("text", [SMALL, LARGE], ids=["small", "large"])
def test_no_change_to_an_included_file_survives_a_test(judge, text):
    source = """import ctypes, mmap, os
names = sorted(os.listdir())
times = [time for found in map(os.lstat, names) for time in (found.st_atime, found.st_mtime)]
text = open('data').read()
print(names, len(text), set(text), oct(os.stat('data').st_mode), 7 in times, flush=True)
exec(input())"""
    found = outputs(judge, source, {"data": text}, [change.encode() for change in CHANGES])
    assert found == [f"['data', 'main.code', 'main.py'] {len(text)} {{'x'}} 0o100644 False"] * len(CHANGES)


def test_a_large_file_that_is_only_read_is_copied_once(judge):
    source = "import os\nopen('data').read()\nfound = os.stat('data')\nprint(found.st_ino, found.st_atime_ns)"
    assert len(set(outputs(judge, source, {"data": LARGE}, [b""] * 3))) == 1


def test_the_next_job_sees_none_of_the_files(judge):
    source = "import os; print(sorted(os.listdir()), sorted(os.listdir('/box')))"
    outputs(judge, source, {"first": LARGE})
    assert "first" not in outputs(judge, source, {"second": LARGE})[0]
    assert judge("python", source).tests[0].output == "[] ['main.code', 'main.py']\n"


def test_included_files_are_not_the_solutions_memory(judge):
    source = "#include <unistd.h>\nint main(void) { usleep(100000); }"  # long enough to be sampled
    judging = judge("c", source, memory_mb=16, programs=included({"data": bytes(20_000_000)}))
    assert verdict(judging) == "ACCEPTED", judging


def test_a_checkers_own_file_is_not_taken_for_its_feedback(judge):
    own = checker(PROTOCOL_KATTIS, "sys.exit(42 + int(open('score.txt').read()))", files={"score.txt": "0"})
    assert judge("python", "", programs=[own]).tests[0].fraction == 1
