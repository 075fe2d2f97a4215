"""The sandbox and the compiler, with no server."""

import functools
import itertools
import os
import random
import subprocess
from collections.abc import Callable
from pathlib import Path

from benchmarks.timing import in_turn, report_ratio, seconds
from dicast.limits import MB
from dicast_judge.grading.grader import Grader, open_grader
from dicast_judge.running.slot import Sources, run_limits
from dicast_judge.running.toolchains import find_toolchains
from dicast_judge.sandbox.box import Box
from dicast_judge.sandbox.launches import Launch
from tests.running import dicast

ADD = '#include <stdio.h>\nint main(void) { long a, b; scanf("%ld %ld", &a, &b); printf("%ld\\n", a + b); }\n'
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
                run = functools.partial(
                    box.run, Launch(["/box/main"], {"main": nothing.read_bytes()}, run_limits(1000, 256, MB)), b""
                )
                times = in_turn(functools.partial(seconds, run, 300), floor, rounds=21)
            mode = f"cgroup v{cgroups.version}" if cgroups else "no cgroup"
            target = 1.55 if cgroups and cgroups.keeps_groups else None
            report_ratio(f"one sandboxed run ({mode}) / bare spawn", times, target)
        compiling(grader, scratch, "cpp", 0.4)
        compiling(grader, scratch, "cpp20", None)
    one_more_test(scratch, floor)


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
    few, many = 50, 2050
    for count in (few, many):
        (scratch / str(count)).mkdir()
        for number in range(count):
            a, b = random.randrange(10**9), random.randrange(10**9)
            (scratch / str(count) / f"{number}.in").write_text(f"{a} {b}\n")
            (scratch / str(count) / f"{number}.out").write_text(f"{a + b}\n")

    def judge(count: int) -> float:
        arguments = ("judge", scratch / str(count), scratch / "add.c", "--slots", "1", "--json")
        return seconds(lambda: dicast(*arguments).check_returncode())

    times = in_turn(lambda: (judge(many) - judge(few)) / (many - few), floor, rounds=7)
    report_ratio("one more test in `dicast judge --slots 1 --json` / bare spawn", times, 2.5)
