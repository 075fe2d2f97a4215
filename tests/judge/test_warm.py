"""Forks of a warm interpreter. The other tests of Python programs go through them too."""

import contextlib
import os
import re
import signal
import tomllib
from pathlib import Path

import msgspec
import pytest

from dicast.limits import MB
from dicast.settings import cache_folder
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_MEMORY_LIMIT_EXCEEDED
from dicast_judge.grading.grader import Grader
from dicast_judge.running.slot import Sources, run_limits
from dicast_judge.running.toolchains import find_toolchains, mounts_for
from dicast_judge.sandbox.box import Box
from tests.running import descendants

TABLE = tomllib.loads((Path(__file__).parent / "programs/warm_and_cold.toml").read_text())
PROGRAMS = {name: (int(code), source) for code, sources in TABLE.items() for name, source in sources.items()}
SEE_THE_LAUNCHER = {
    "command_line",
    "modules_at_the_start",
    "modules_after_imports",
    "stack_of_frames",
    "exact_recursion_limit",
    "endless_recursion",
    "interrupted",
}
"""The programs that show one of the differences from `python3 main.py` in docs/languages.md."""
INPUT = "1 2\nnaïve\r\nlast".encode()
LIMITS = run_limits(10_000, 256, MB)
SAYS_IF_WARM = "print('warm_python' in open('/proc/self/cmdline').read())"
in_one_mode = pytest.mark.parametrize("grader", ["this machine's cgroups"], indirect=True)


def launch_of(grader, source):
    built, message = grader.slots[0].compile(grader.toolchains["python"], Sources(source.encode()))
    assert built, message
    return built.launch(LIMITS)


def run(grader, launch, stdin=b""):
    slot = grader.slots[0]
    return slot.run(slot.solutions, launch, stdin)


def behaviour_of(outcome):
    stderr = re.sub(rb"0x[0-9a-f]+", b"an address", outcome.stderr)
    return outcome.exit_code, outcome.exceeded, outcome.stdout, stderr, outcome.kept


@in_one_mode
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_behaves_as_in_a_new_interpreter(grader, name):
    exit_code, source = PROGRAMS[name]
    launch = launch_of(grader, source)
    launch = launch._replace(argv=[*launch.argv, "one", "twö"], keep=("kept",))
    cold = run(grader, launch._replace(warm=None), INPUT)
    assert cold.exit_code == exit_code, cold.stderr
    assert behaviour_of(run(grader, launch, INPUT)) == behaviour_of(cold)


@in_one_mode
@pytest.mark.parametrize("name", [name for name in PROGRAMS if name not in SEE_THE_LAUNCHER])
def test_a_program_behaves_as_with_plain_python(grader, name):
    launch = launch_of(grader, PROGRAMS[name][1])._replace(keep=("kept",))
    plain = launch._replace(argv=[launch.argv[0], "-Xutf8", "/box/main.py"], warm=None)
    assert behaviour_of(run(grader, launch, INPUT)) == behaviour_of(run(grader, plain, INPUT))


@in_one_mode
def test_each_preloaded_module_brings_in_what_it_would_in_a_new_interpreter(grader):
    launch = launch_of(grader, "import sys; __import__(input()); print(*sorted(sys.modules))")
    assert "typing" in launch.warm.preload
    for name in launch.warm.preload:
        cold = run(grader, launch._replace(warm=None), name.encode())
        assert run(grader, launch, name.encode()).stdout.split() == cold.stdout.split(), name


@in_one_mode
def test_the_usual_modules_are_not_loaded_again(grader):
    source = """import sys
sys.addaudithook(lambda event, _: event == "exec" and print("loaded"))
import collections, dataclasses, json, random, re, typing"""
    launch = launch_of(grader, source)
    assert b"loaded" in run(grader, launch._replace(warm=None)).stdout
    assert behaviour_of(run(grader, launch)) == (0, None, b"", b"", {})


@in_one_mode
@pytest.mark.parametrize(
    ("source", "needs_compiler"),
    [
        ("print(sorted(globals()), input())", False),
        ("\ufeffprint('é')\r\n1 / 0", False),
        ("# coding: latin-1\nprint('é')", False),
        ("import warnings; warnings.warn('shown'); print(warnings.filters)", False),
        ("print(", True),
        ("print('never')\nreturn", True),
        ("print('\0')", True),
        ("print(" + "-" * 7000 + "1)", True),
        ("print(1 is 1)", True),
        ("import re; print('\\d')", True),
        ("print('own code'); exit(211)", True),
        ("import os; os.abort()", True),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_one_case_without_the_compiler_ends_as_several_do(execute, compiled, source, needs_compiler):
    def first_case_of(result):
        cases = [(each.verdict, each.captured.stdout, each.captured.stderr) for each in result.tests[:1]]
        return result.compile_error, result.compiler_message, cases

    alone = execute("python", source, cases=[{"stdin": "in"}])
    assert bool(compiled) == needs_compiler
    assert first_case_of(alone) == first_case_of(execute("python", source, cases=[{"stdin": "in"}] * 2))


def test_solutions_and_executions_are_warm(judge, execute):
    assert judge("python", SAYS_IF_WARM).tests[0].output == "True\n"
    assert execute("python", SAYS_IF_WARM).tests[0].captured.stdout == b"True\n"


@in_one_mode
def test_each_run_has_its_own_random_numbers_and_modules(grader):
    launch = launch_of(grader, "import random; print(random.random()); random.seed(1); random.random = lambda: 7")
    assert len({run(grader, launch).stdout for _ in range(5)}) == 5


def test_a_program_finds_nothing_of_earlier_runs_in_its_memory(grader):
    earlier = launch_of(grader, "import os; print(input().replace('input', 'output'))  # secret-source\n'secret-code'")
    earlier = earlier._replace(argv=[*earlier.argv, "secret-argument"])
    assert run(grader, earlier, b"secret-input").stdout == b"secret-output\n"
    search = r"""import re
own = input()
found = set()
with open("/proc/self/mem", "rb", buffering=0) as memory:
    for line in open("/proc/self/maps").readlines():
        addresses, permissions = line.split()[:2]
        if "w" in permissions:
            assert "s" not in permissions, line
            start, end = (int(each, 16) for each in addresses.split("-"))
            memory.seek(start)
            found.update(re.findall(rb"secret-(source|code|argument|input|output|own)", memory.read(end - start)))
print(found)"""
    launch = launch_of(grader, search)
    assert launch.warm == earlier.warm
    assert run(grader, launch, b"secret-own").stdout == b"{b'own'}\n"


def test_the_interpreters_memory_is_not_the_programs(judge):
    source = "import time\nkept = b'x' * (int(input()) << 20)\ntime.sleep(0.03)"
    small, fitting, large = judge("python", source, [(b"0", b""), (b"28", b""), (b"34", b"")], memory_mb=32).tests
    assert (small.verdict, fitting.verdict) == (VERDICT_ACCEPTED, VERDICT_ACCEPTED)
    assert small.memory_kb < 4096
    assert 27 * 1024 <= fitting.memory_kb <= 32 * 1024
    assert large.verdict == VERDICT_MEMORY_LIMIT_EXCEEDED


@pytest.mark.parametrize("victim", ["interpreter", "waiting child"])
def test_the_death_of_a_warm_process_is_not_the_programs_fault(grader, judge, victim):
    judge("python", "print(1)")
    killed = 0
    for pid in descendants(os.getpid()):
        with contextlib.suppress(OSError):
            if b"fork_for_each_run" in Path(f"/proc/{pid}/cmdline").read_bytes():
                is_interpreter = re.search(r"(?m)^NSpid:.*\t1$", Path(f"/proc/{pid}/status").read_text()) is not None
                if is_interpreter == (victim == "interpreter"):
                    os.kill(pid, signal.SIGKILL)
                    killed += 1
    assert killed
    assert judge("python", f"{SAYS_IF_WARM}  # {victim}", [(b"", b"True")] * 2).verdict == VERDICT_ACCEPTED


@pytest.mark.parametrize(
    ("module", "reason"),
    [("kept = open('/dev/null')", "keeps a file open"), ("1 / 0", "ZeroDivisionError")],
)
def test_an_interpreter_that_cannot_be_kept_warm_runs_cold_and_says_why(cgroups, tmp_path, caplog, module, reason):
    (tmp_path / "troublesome.py").write_text(module)
    tmp_path.chmod(0o755)
    python = find_toolchains()["python"]
    run_command = [*python.entry.run[:-1], "__import__('sys').path.append('/modules')\n" + python.entry.run[-1]]
    entry = msgspec.structs.replace(python.entry, run=run_command, preload=["troublesome"])
    with contextlib.closing(Grader(1, cgroups, {"python": python._replace(entry=entry)}, cache_folder())) as grader:
        slot = grader.slots[0]
        with Box(cgroups, mounts_for([python]) | {"/modules": str(tmp_path)}) as box:
            launch = launch_of(grader, f"import os; {SAYS_IF_WARM}")
            assert [slot.run(box, launch, b"").stdout for _ in range(2)] == [b"False\n"] * 2
    assert caplog.text.count(reason) == 1
