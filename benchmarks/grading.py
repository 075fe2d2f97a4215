"""Checkers, interaction and verification, with no server.

TESTLIB and PROBLEMTOOLS name checkouts of MikeMirzayanov/testlib and Kattis/problemtools, to be measured against.
The second also needs `verifyproblem` on PATH.
"""

import functools
import os
import random
import subprocess
from pathlib import Path

from benchmarks.judge import ADD
from benchmarks.timing import in_turn, report_ratio, report_speedup, seconds
from dicast.internal.v1.job_pb2 import Job, JobFile, Manifest
from dicast.limits import MB
from dicast.v1 import program_pb2 as api
from dicast.v1.files_pb2 import Digest
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast_judge.checking.tokens import first_token_difference
from dicast_judge.grading.grader import Grader, open_grader
from dicast_judge.grading.grading import Grading
from dicast_judge.running.toolchains import find_toolchains
from dicast_rules.digests import digest_of
from tests.running import dicast

CHECKER = """#include <stdio.h>
int main(int count, char **files) {
    long got = 0, wanted = 1;
    fscanf(fopen(files[2], "r"), "%ld", &got);
    fscanf(fopen(files[3], "r"), "%ld", &wanted);
    return got != wanted;
}"""
ASKS = """#include <stdio.h>
int main(void) {
    for (int n = 1, reply; n <= 100000; n++) {
        printf("%d\\n", n), fflush(stdout);
        if (scanf("%d", &reply) != 1 || reply != n + 1) return 43;
    }
    puts("0");
    return 42;
}"""
ANSWERS = """#include <stdio.h>
int main(void) { for (int n; scanf("%d", &n) == 1 && n;) printf("%d\\n", n + 1), fflush(stdout); }"""
blobs: dict[str, bytes] = {}


def measure(scratch: Path) -> None:
    with open_grader(1, scratch, find_toolchains()) as grader:
        checking(grader)
        interacting(grader, scratch)
    for name, compare in (("TESTLIB", against_testlib), ("PROBLEMTOOLS", against_verifyproblem)):
        if checkout := os.environ.get(name):
            compare(Path(checkout), scratch)
        else:
            print(f"Not measured, because {name} is not set.")


def kept(text: str) -> Digest:
    blobs[(digest := digest_of(text.encode())).hash] = text.encode()
    return digest


def problem(count: int, own: str = "", **program: object) -> Manifest:
    manifest = Manifest(time_limit_ms=10_000, memory_limit_mb=256)
    for number in range(count):
        manifest.tests.add(number=number + 1, input=kept(f"{number} 1\n"), output=kept(f"{number + 1}\n"), points=1)
    if own:
        manifest.programs.add(name="own", language="c", **program).files.add(name="own.c", digest=kept(own))
    return manifest


def judging(grader: Grader, source: str, manifest: Manifest) -> float:
    job = Job(language="c", files=[JobFile(content=source.encode())], tests=range(1, len(manifest.tests) + 1))

    def judge() -> None:
        result = grader.grade(Grading(job, manifest, lambda digest: blobs[digest.hash])).done.result()
        assert [test.verdict for test in result.tests] == [VERDICT_ACCEPTED] * len(manifest.tests)

    return seconds(judge) / len(manifest.tests)


def checking(grader: Grader) -> None:
    checked = problem(500, CHECKER, role=api.PROGRAM_ROLE_CHECKER, protocol=api.PROTOCOL_TESTLIB)
    times = in_turn(*(functools.partial(judging, grader, ADD, each) for each in (checked, problem(500))), rounds=9)
    report_ratio("a trivial test with a checker / without", times, 3)


def compiled(scratch: Path, name: str, source: str) -> Path:
    subprocess.run(["gcc", "-O2", "-static", "-xc", "-", "-o", scratch / name], input=source.encode(), check=True)
    return scratch / name


def interacting(grader: Grader, scratch: Path) -> None:
    asks, answers = compiled(scratch, "asks", ASKS), compiled(scratch, "answers", ANSWERS)

    def bare() -> None:
        with subprocess.Popen([answers], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as solution:
            assert subprocess.run([asks], stdin=solution.stdout, stdout=solution.stdin).returncode == 42

    manifest = problem(1, ASKS, role=api.PROGRAM_ROLE_INTERACTOR, protocol=api.PROTOCOL_KATTIS)
    times = in_turn(lambda: judging(grader, ANSWERS, manifest), lambda: seconds(bare), rounds=7)
    report_ratio("100,000 exchanges / the same programs on bare pipes", times, 1.3)


def against_testlib(checkout: Path, scratch: Path) -> None:
    """No output is equal to its answer byte for byte, which would be the quick way."""
    integers = [str(random.randrange(10**9)) for _ in range(8 * MB // 10)]
    floats = [random.uniform(0, 1000) for _ in range(8 * MB // 14)]
    near = api.TokenRule(absolute_tolerance=1e-6, relative_tolerance=1e-6)
    files = [scratch / "answer", scratch / "output"]

    def ours(rule: api.TokenRule) -> None:
        assert first_token_difference(*(each.read_bytes() for each in files), rule) is None

    for what, checker, rule, texts in (
        ("integers", "ncmp", api.TokenRule(), ("\n".join(integers), " ".join(integers))),
        ("integers", "wcmp", api.TokenRule(), ("\n".join(integers), " ".join(integers))),
        ("floats", "rcmp6", near, ("\n".join(map(form.format, floats)) for form in ("{:.9f}", "{:.8f}"))),
    ):
        for file, text in zip(files, texts, strict=True):
            file.write_text(text)
        source = checkout / "checkers" / f"{checker}.cpp"
        subprocess.run(["g++", "-O2", "-I", checkout, source, "-o", scratch / checker], check=True)
        command = [scratch / checker, os.devnull, *files[::-1]]
        steps = (
            functools.partial(ours, rule),
            functools.partial(subprocess.run, command, check=True, stderr=subprocess.DEVNULL),
        )
        times = in_turn(*(functools.partial(seconds, step) for step in steps), rounds=5)
        report_ratio(f"comparing 8 MB of {what} / testlib's {checker}", times, 1)


def against_verifyproblem(checkout: Path, scratch: Path) -> None:
    """It is asked only for what dicast does too, and may use every core."""
    totals = [0.0, 0.0]
    for package in sorted(each.parent for each in checkout.glob("examples/*/problem.yaml")):
        command = ["verifyproblem", package, "-j", str(os.cpu_count()), "-p", "data", "submissions"]
        ours = seconds(lambda package=package: dicast("judge", package).check_returncode())
        theirs = seconds(functools.partial(subprocess.run, command, capture_output=True, cwd=scratch))
        report_speedup(f"verifying {package.name}, against verifyproblem", (ours, theirs), None)
        totals = [totals[0] + ours, totals[1] + theirs]
    report_speedup("verifying them all", tuple(totals), 2)
