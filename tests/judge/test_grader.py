import contextlib
import os
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
from msgspec.structs import replace

from dicast.errors import NotReady
from dicast.limits import MB
from dicast.settings import cache_folder
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR
from dicast_judge.grading.grader import Grader, open_grader
from dicast_judge.running import programs
from dicast_judge.running.languages import Prepared
from dicast_judge.running.slot import Slot
from dicast_judge.running.toolchains import find_toolchains, located
from tests.running import DICAST, clean_environment, descendants, eventually, named


@pytest.fixture
def new_grader(cgroups):
    with contextlib.ExitStack() as graders:
        yield lambda slots, toolchains=None: graders.enter_context(
            contextlib.closing(Grader(slots, cgroups, toolchains or find_toolchains(), cache_folder()))
        )


def sleeper(name, seconds):
    return f"import ctypes, time\nctypes.CDLL(None).prctl(15, b'{name}')\ntime.sleep({seconds})"


def test_idle_slots_share_the_tests_of_one_job(new_grader, grading, monkeypatch):
    threads = set()
    run = Slot.run

    def note_thread_and_run(*arguments):
        threads.add(threading.get_ident())
        return run(*arguments)

    monkeypatch.setattr(Slot, "run", note_thread_and_run)
    judging = new_grader(3).grade(grading("python", sleeper("shared", 0.2), [(b"", b"")] * 6)).judging()
    assert (judging.verdict, [test.number for test in judging.tests]) == (VERDICT_ACCEPTED, [1, 2, 3, 4, 5, 6])
    assert len(threads) == 3


def test_jobs_at_once_keep_their_own_programs(new_grader, grading):
    grader = new_grader(3)
    jobs = [grader.grade(grading("python", f"print({n})", [(b"", b"%d" % n)] * (n % 5 + 1))) for n in range(20)]
    assert {job.judging().verdict for job in jobs} == {VERDICT_ACCEPTED}


def test_a_test_whose_sandbox_is_killed_runs_again(new_grader, grading):
    job = new_grader(1).grade(grading("python", sleeper("victim", 0.5)))
    [program] = eventually(lambda: named("victim"))
    os.kill(int(Path(f"/proc/{program}/stat").read_text().split()[3]), signal.SIGKILL)
    assert job.judging().verdict == VERDICT_ACCEPTED


def test_closing_ends_a_running_program_and_removes_its_group(new_grader, grading, cgroups):
    def groups():
        return set(cgroups.parent.glob(f"dicast-{os.getpid()}-*")) if cgroups else set()

    before = groups()
    grader = new_grader(1)
    grader.grade(grading("python", sleeper("lingerer", 30), time_ms=20_000))
    eventually(lambda: named("lingerer"))
    grader.close()
    assert (named("lingerer"), groups()) == ([], before)


def test_a_broken_compiler_is_a_judge_error_and_not_the_students(new_grader, grading):
    toolchains = find_toolchains()
    toolchains["c"] = located(replace(toolchains["c"].entry, flags=["--no-such-flag"]))
    job = new_grader(1, toolchains).grade(grading("c", "int main(void) {}"))
    assert job.judging().verdict == VERDICT_JUDGE_ERROR
    assert "fails its self-test" in job.done.result().failure


def test_a_missing_compiler_switches_only_its_language_off(new_grader):
    toolchains = find_toolchains()
    absent = located(replace(toolchains["c"].entry, program="no-such-gcc"))
    languages, off = new_grader(1, {"c": absent, "python": toolchains["python"]}).warm_up()
    assert [(each.id, each.version[:8]) for each in languages] == [("python", "Python 3")]
    assert off == ["C17 is off because no-such-gcc is not installed: sudo apt install gcc libc6-dev"]


def test_tests_where_solutions_could_read_them_are_refused():
    with pytest.raises(NotReady, match="could read the tests"), open_grader(1, Path("/usr/lib/problem"), {}):
        pass


def test_a_source_is_compiled_once_per_language_while_there_is_room(new_grader, grading, compiled, monkeypatch):
    monkeypatch.setattr(programs, "MAX_PROGRAMS", 2)
    grader = new_grader(1)
    source = "#include <stdio.h>\nint main() { if (sizeof('a') != 1) puts(\"C\"); }"
    order = ["c", "cpp", "c", "cpp20", "c", "cpp"]
    accepted = [grader.grade(grading(each, source)).judging().verdict == VERDICT_ACCEPTED for each in order]
    assert (compiled, accepted) == (["c", "cpp", "cpp20", "cpp"], [each != "c" for each in order])


@pytest.mark.parametrize(("limit_mb", "at_once"), [(100, 3), (150, 2), (300, 1)])
def test_a_test_waits_until_its_whole_limit_is_free(new_grader, grading, monkeypatch, limit_mb, at_once):
    monkeypatch.setattr("dicast_judge.grading.grader.memory_for_programs", lambda: 300 * MB)
    job = new_grader(3).grade(grading("python", sleeper("holder", 0.4), [(b"", b"")] * 4, memory_mb=limit_mb))
    most = 0
    while not job.done.done():
        most = max(most, len(named("holder")))
        time.sleep(0.02)
    assert (job.judging().verdict, most) == (VERDICT_ACCEPTED, at_once)


def test_a_limit_that_the_machine_could_never_hold_is_named(new_grader, grading, monkeypatch):
    monkeypatch.setattr("dicast_judge.grading.grader.memory_for_programs", lambda: 300 * MB)
    job = new_grader(1).grade(grading("python", "pass", memory_mb=301))
    assert job.judging().verdict == VERDICT_JUDGE_ERROR
    assert job.done.result().failure.startswith("The memory limit is 301 MB, and this machine has 300 MB")


def test_a_program_dies_with_its_node(tmp_path):
    files = {"1.in": "", "1.out": "", "a.py": "import os\nos.fork()\n" + sleeper("orphan", 30)}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    command = [DICAST, "judge", tmp_path, tmp_path / "a.py", "--time-limit", "20"]
    with subprocess.Popen(command, env=clean_environment()) as node:
        eventually(lambda: len(named("orphan")) == 2)
        everything = descendants(node.pid)
        node.kill()

    def alive(pid):
        with contextlib.suppress(OSError):
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"

    eventually(lambda: not any(map(alive, everything)), 10)


def test_a_program_finds_no_trace_of_another_slots(new_grader, grading):
    grader = new_grader(2)
    leave = "open('/tmp/trace', 'w')  # trace\n"
    look = """import glob, os
others = [each for each in glob.glob('/proc/*/comm') if open(each).read() == 'neighbour\\n']
print(len(others), os.listdir('/tmp'), sorted(os.listdir('/box')))
try: os.kill(-1, 9)
except OSError: pass"""
    grader.grade(grading("python", leave + sleeper("neighbour", 40), time_ms=20_000))
    [pid] = eventually(lambda: named("neighbour"))
    assert os.listdir(f"/proc/{pid}/root/tmp") == ["trace"]
    assert grader.grade(grading("python", look)).judging().tests[0].output == "0 [] ['main.code', 'main.py']\n"
    assert named("neighbour") == [pid]


@pytest.mark.parametrize("damage", ["cut short", "emptied", "removed"])
def test_a_damaged_precompiled_header_is_never_the_students_fault(cgroups, grading, tmp_path, damage):
    def verdict(salt):
        return grader.grade(grading("cpp", f"#include <bits/stdc++.h>\nint main() {{}} // {salt}")).judging().verdict

    with contextlib.closing(Grader(1, cgroups, {"cpp": find_toolchains()["cpp"]}, tmp_path)) as grader:
        assert verdict(1) == VERDICT_ACCEPTED
        [header] = tmp_path.glob("prepared/*/all.h.gch")
        if damage == "cut short":
            os.truncate(header, 1 << 20)
        else:
            shutil.rmtree(header.parent if damage == "emptied" else header.parents[1])
            header.parent.mkdir(0o755) if damage == "emptied" else None
        assert (verdict(2) in (VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR), verdict(3)) == (True, VERDICT_ACCEPTED)


def test_a_pause_of_the_whole_node_is_not_the_programs_time(new_grader, grading):
    source = sleeper("paused", 0.5) + "\ntime.sleep(0.2)"
    job = new_grader(1).grade(grading("python", source, time_ms=300))
    [program] = eventually(lambda: named("paused"))
    spawner = int(Path(f"/proc/{program}/stat").read_text().split()[3])
    for number, seconds in ((signal.SIGSTOP, 2), (signal.SIGCONT, 0)):
        os.kill(spawner, number)
        os.kill(program, number)
        time.sleep(seconds)
    assert job.judging().verdict == VERDICT_ACCEPTED


def test_a_cache_that_is_cleared_under_a_compiled_program_is_made_again(cgroups, grading, tmp_path):
    (tmp_path / "library.py").write_text("print(1)")
    recipe = Prepared(build=["/bin/true"], inputs=[str(tmp_path / "library.py")])
    entry = replace(find_toolchains()["python"].entry, prepared=recipe, run=["{program}", "{prepared}/library.py"])
    with contextlib.closing(Grader(2, cgroups, {"python": located(entry)}, tmp_path / "cache")) as grader:
        for _ in range(3):
            job = grader.grade(grading("python", "pass", [(b"", b"1")] * 8))
            assert (job.judging().verdict, job.judging().score) == (VERDICT_ACCEPTED, 8)
            shutil.rmtree(tmp_path / "cache")
