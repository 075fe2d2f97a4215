import contextlib
import itertools
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from msgspec.structs import replace

from dicast.errors import NotReady
from dicast.limits import MB
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR
from dicast_judge.grading.grader import Grader, open_grader
from dicast_judge.running import programs
from dicast_judge.running.languages import Prepared
from dicast_judge.running.toolchains import find_toolchains, located
from dicast_judge.sandbox.box import Box
from tests.holding import GATED_TIME_LIMIT_MS, Gate, frozen, has_ended
from tests.running import DICAST, clean_environment, descendants, eventually


@pytest.fixture
def gate():
    return Gate()


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().split()[3])


def test_idle_slots_share_the_tests_of_one_job(new_grader, grading, gate):
    job = new_grader(3).grade(grading("python", gate.code, [(b"", b"")] * 6, time_ms=GATED_TIME_LIMIT_MS))
    gate.wait_for(3)
    gate.open_until(job.done.done)
    judging = job.judging()
    assert (judging.verdict, [test.number for test in judging.tests]) == (VERDICT_ACCEPTED, [1, 2, 3, 4, 5, 6])


def test_jobs_at_once_keep_their_own_programs(new_grader, grading):
    grader = new_grader(3)
    jobs = [grader.grade(grading("python", f"print({n})", [(b"", b"%d" % n)] * (n % 5 + 1))) for n in range(20)]
    assert {job.judging().verdict for job in jobs} == {VERDICT_ACCEPTED}


def test_a_test_whose_sandbox_is_killed_runs_again(new_grader, grading, gate):
    job = new_grader(1).grade(grading("python", gate.code, time_ms=GATED_TIME_LIMIT_MS))
    [program] = gate.wait_for()
    os.kill(parent_of(program), signal.SIGKILL)
    eventually(lambda: has_ended(program))
    gate.let_one_through()
    assert job.judging().verdict == VERDICT_ACCEPTED


def test_closing_ends_a_running_program_and_removes_its_group(new_grader, grading, cgroups, gate):
    def groups():
        return set(cgroups.parent.glob(f"dicast-{os.getpid()}-*")) if cgroups else set()

    before = groups()
    grader = new_grader(1)
    grader.grade(grading("python", gate.code, time_ms=GATED_TIME_LIMIT_MS))
    gate.wait_for()
    grader.close()
    assert (gate.waiting(), groups()) == ([], before)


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
def test_a_test_waits_until_its_whole_limit_is_free(new_grader, grading, gate, monkeypatch, limit_mb, at_once):
    monkeypatch.setattr("dicast_judge.grading.grader.memory_for_programs", lambda: 300 * MB)
    running = set()
    counts = []
    run = Box.run

    def count_and_run(box, *arguments):
        running.add(box)
        counts.append(len(running))
        try:
            return run(box, *arguments)
        finally:
            running.remove(box)

    monkeypatch.setattr(Box, "run", count_and_run)
    tests = [(b"", b"")] * 4
    job = new_grader(3).grade(grading("python", gate.code, tests, time_ms=GATED_TIME_LIMIT_MS, memory_mb=limit_mb))
    for left in (4, 3, 2, 1):
        gate.wait_for(min(left, at_once))
        gate.let_one_through()
    assert (job.judging().verdict, max(counts)) == (VERDICT_ACCEPTED, at_once)


def test_a_limit_that_the_machine_could_never_hold_is_named(new_grader, grading, monkeypatch):
    monkeypatch.setattr("dicast_judge.grading.grader.memory_for_programs", lambda: 300 * MB)
    job = new_grader(1).grade(grading("python", "pass", memory_mb=301))
    assert job.judging().verdict == VERDICT_JUDGE_ERROR
    assert job.done.result().failure.startswith("The memory limit is 301 MB, and this machine has 300 MB")


def test_a_program_dies_with_its_node(tmp_path, gate):
    files = {"1.in": "", "1.out": "", "a.py": "import os\nos.fork()\n" + gate.code}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    command = [DICAST, "judge", tmp_path, tmp_path / "a.py", "--time-limit", "20"]
    with subprocess.Popen(command, env=clean_environment()) as node:
        gate.wait_for(2)
        everything = descendants(node.pid)
        node.kill()

    eventually(lambda: all(map(has_ended, everything)), 10)


def test_a_program_finds_no_trace_of_another_slots(new_grader, grading, gate):
    grader = new_grader(2)
    leave = "open('/tmp/trace', 'w')  # trace\n"
    look = f"""import glob, os
others = [each for each in glob.glob('/proc/*/comm') if open(each).read() == '{gate.name}\\n']
print(len(others), os.listdir('/tmp'), sorted(os.listdir('/box')))
try: os.kill(-1, 9)
except OSError: pass"""
    grader.grade(grading("python", leave + gate.code, time_ms=GATED_TIME_LIMIT_MS))
    [pid] = gate.wait_for()
    assert os.listdir(f"/proc/{pid}/root/tmp") == ["trace"]
    assert grader.grade(grading("python", look)).judging().tests[0].output == "0 [] ['main.code', 'main.py']\n"
    assert gate.waiting() == [pid]


def cut_short(header):
    os.truncate(header, 1 << 20)


def empty_its_folder(header):
    shutil.rmtree(header.parent)
    header.parent.mkdir(0o755)


def remove_all_that_was_prepared(header):
    shutil.rmtree(header.parents[1])


def test_a_damaged_precompiled_header_is_never_the_students_fault(cgroups, grading, tmp_path):
    """A header takes long to build, so each damage is done to the one that mended the last."""
    salts = itertools.count()

    def verdict():
        source = f"#include <bits/stdc++.h>\nint main() {{}} // {next(salts)}"
        return grader.grade(grading("cpp", source)).judging().verdict

    for damage in (cut_short, empty_its_folder, remove_all_that_was_prepared):
        with contextlib.closing(Grader(1, cgroups, {"cpp": find_toolchains()["cpp"]}, tmp_path)) as grader:
            assert verdict() == VERDICT_ACCEPTED
            [header] = tmp_path.glob("prepared/*/all.h.gch")
            damage(header)
            assert verdict() in (VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR), damage
            assert verdict() == VERDICT_ACCEPTED, damage


def test_a_pause_of_the_whole_node_is_not_the_programs_time(new_grader, grading, gate):
    """Time is the subject: the pause is longer than the wall-clock limit of 1.6 s."""
    source = gate.code + "import time; time.sleep(0.2)  # so that the spawner wakes to find it still running"
    job = new_grader(1).grade(grading("python", source, time_ms=300))
    [program] = gate.wait_for()
    interpreter = parent_of(program)
    with frozen(program), frozen(interpreter), frozen(parent_of(interpreter)):
        time.sleep(2)
    gate.open_until(job.done.done)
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
