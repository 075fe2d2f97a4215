"""The sandbox and the compiler, with no server.

ISOLATE can name a built `isolate`, to be measured against. It needs root.
"""

import itertools
import os
import random
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from benchmarks.timing import in_turn, report_ratio, report_speedup, seconds
from dicast.limits import MB
from dicast_judge.grading.grader import Grader, open_grader
from dicast_judge.running.slot import Sources, run_limits
from dicast_judge.running.toolchains import find_toolchains
from dicast_judge.sandbox.box import Box
from dicast_judge.sandbox.launches import Launch
from tests.running import dicast

ADD = '#include <stdio.h>\nint main(void) { long a, b; scanf("%ld %ld", &a, &b); printf("%ld\\n", a + b); }\n'
ADD_IN_PYTHON = "a, b = map(int, input().split())\nprint(a + b)\n"
SHORTEST_PATHS = """#include <bits/stdc++.h>
using namespace std;
int main() {
    ios::sync_with_stdio(false);
    int n, m;
    cin >> n >> m;
    vector<vector<pair<int, int>>> edges(n);
    for (int a, b, w; m-- && cin >> a >> b >> w;) edges[a].push_back({b, w});
    vector<long long> best(n, LLONG_MAX - SALT);
    priority_queue<pair<long long, int>> open;
    for (open.push({best[0] = 0, 0}); !open.empty();) {
        auto [cost, at] = open.top();
        open.pop();
        for (auto [to, w] : edges[at])
            if (w - cost < best[to]) open.push({-(best[to] = w - cost), to});
    }
    cout << best[n - 1] << endl;
}
"""


def measure(scratch: Path) -> None:
    nothing = scratch / "nothing"
    subprocess.run(["gcc", "-O2", "-static", "-xc", "-", "-o", nothing], input=b"int main(void) {}", check=True)

    def floor() -> float:
        return seconds(lambda: os.waitpid(os.posix_spawn(nothing, ["nothing"], {}), 0), 300)

    with open_grader(1, scratch, find_toolchains()) as grader:
        for cgroups in dict.fromkeys([grader.cgroups, None]):
            with Box(cgroups, {}) as box:
                times = in_turn(timed_run(box, nothing), floor, rounds=21)
            mode = f"cgroup v{cgroups.version}" if cgroups else "no cgroup"
            target = 1.55 if cgroups and cgroups.keeps_groups else None
            report_ratio(f"one sandboxed run ({mode}) / bare spawn", times, target)
        compiling(grader, scratch, "cpp", 0.3)
        compiling(grader, scratch, "cpp20", None)
        if isolate := os.environ.get("ISOLATE"):
            against_isolate(isolate, grader, nothing)
        else:
            print("Not measured, because ISOLATE is not set.")
    one_more_test(scratch, floor)


def against_isolate(isolate: str, grader: Grader, nothing: Path) -> None:
    """Runs the program in one box of isolate's, which is set up once and never cleared."""
    folder = subprocess.check_output([isolate, "--init"], text=True).strip()
    shutil.copy(nothing, Path(folder, "box"))
    command = [isolate, "--silent", "--time=1", "--wall-time=3", "--mem=262144", "--run", "./nothing"]

    def theirs() -> None:
        assert os.waitpid(os.posix_spawn(isolate, command, {}), 0)[1] == 0

    with Box(grader.cgroups, {}) as box:
        times = in_turn(timed_run(box, nothing), lambda: seconds(theirs, 100), rounds=9)
    subprocess.run([isolate, "--cleanup"], check=True)
    report_speedup("one sandboxed run, against isolate", times, 2)


def timed_run(box: Box, program: Path) -> Callable[[], float]:
    launch = Launch(["/box/main"], {"main": program.read_bytes()}, run_limits(1000, 256, MB))
    return lambda: seconds(lambda: box.run(launch, b""), 300)


def compiling(grader: Grader, scratch: Path, language: str, target: float | None) -> None:
    sources = (SHORTEST_PATHS.replace("SALT", str(salt)).encode() for salt in itertools.count())
    toolchain = grader.toolchains[language]

    def ours() -> None:
        assert grader.slots[0].compile(toolchain, Sources(next(sources)))[0]

    def plain() -> None:
        (scratch / "plain.cpp").write_bytes(next(sources))
        subprocess.run([toolchain.paths["program"], "-O2", "plain.cpp", "-o", "plain"], cwd=scratch, check=True)

    times = in_turn(lambda: seconds(ours), lambda: seconds(plain), rounds=9)
    report_ratio(f"compiling <bits/stdc++.h> as {toolchain.entry.name} / plain g++ -O2", times, target)


def one_more_test(scratch: Path, floor: Callable[[], float]) -> None:
    (scratch / "add.c").write_text(ADD)
    (scratch / "add.py").write_text(ADD_IN_PYTHON)
    (scratch / "function.py").write_text("def add(a, b):\n    return a + b\n")
    few, many = 50, 2050
    for count in (few, many):
        write_sums(scratch / f"program-{count}", count, "{} {}\n")
        write_sums(scratch / f"function-{count}", count, "add({}, {})\n")

    def each_test(source: str, kind: str = "program") -> float:
        return (judge(source, kind, many) - judge(source, kind, few)) / (many - few)

    def judge(source: str, kind: str, count: int) -> float:
        arguments = ("judge", scratch / f"{kind}-{count}", scratch / source, "--kind", kind, "--slots", "1", "--json")
        return seconds(lambda: dicast(*arguments).check_returncode())

    command = [find_toolchains()["python"].paths["program"], "-I", "-S", scratch / "add.py"]

    def cold_python() -> None:
        subprocess.run(command, input=b"1 2\n", stdout=subprocess.DEVNULL, check=True)

    times = in_turn(lambda: each_test("add.c"), floor, rounds=7)
    report_ratio("one more test in `dicast judge --slots 1 --json` / bare spawn", times, 2.5)
    times = in_turn(lambda: each_test("add.py"), lambda: seconds(cold_python, 100), rounds=5)
    report_ratio("the same in Python / a cold `python3 -I -S`", times, 0.25)
    times = in_turn(lambda: each_test("function.py", "function"), lambda: each_test("add.py"), rounds=5)
    report_ratio("one more test of a Python function / of a Python program", times, 1.3)


def write_sums(folder: Path, count: int, input_format: str) -> None:
    folder.mkdir()
    for number in range(count):
        terms = (random.randrange(10**9), random.randrange(10**9))
        (folder / f"{number}.in").write_text(input_format.format(*terms))
        (folder / f"{number}.out").write_text(f"{sum(terms)}\n")
