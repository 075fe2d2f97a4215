"""Each installed language's compile and start, against the commands that its own manual gives."""

import itertools
import shutil
import subprocess
from pathlib import Path

from benchmarks.timing import in_turn, report_ratio, seconds
from dicast.limits import MB
from dicast_judge.grading.grader import open_grader
from dicast_judge.running.slot import Slot, Sources, run_limits
from dicast_judge.running.toolchains import Toolchain, find_toolchains

PLAIN = {
    "c": ("gcc -O2 main.c -o main", "./main"),
    "python": ("python3 -m py_compile main.py", "python3 main.py"),
    "pypy": ("pypy3 -m py_compile main.py", "pypy3 main.py"),
    "java": ("javac -encoding UTF-8 -d . Řešení.java", "java course.week1.Řešení"),
    "kotlin": ("kotlinc main.kt -include-runtime -d main.jar", "java -jar main.jar"),
    "go": ("go build -o main main.go", "./main"),
    "rust": ("rustc -O --edition=2021 main.rs", "./main"),
    "javascript": ("node --check main.js", "node main.js"),
    "pascal": ("fpc -O2 main.pas", "./main"),
    "csharp": ("mcs -optimize+ -r:System.Numerics main.cs", "mono main.exe"),
    "ruby": ("ruby -c main.rb", "ruby main.rb"),
}
PROGRAMS = Path(__file__).parents[1] / "tests/judge/programs"


def measure(scratch: Path) -> None:
    with open_grader(1, scratch, find_toolchains()) as grader:
        for language in PLAIN:
            if not grader.toolchains[language].missing:
                compare(grader.slots[0], grader.toolchains[language], scratch)


def compare(slot: Slot, toolchain: Toolchain, scratch: Path) -> None:
    entry, (build, start) = toolchain.entry, PLAIN[toolchain.entry.id]
    text = (PROGRAMS / f"modes{Path(entry.source).suffix}").read_bytes()
    sources = (text.replace(b"123456789", b"%d" % salt) for salt in itertools.count())

    def plain(command: str) -> None:
        name, *arguments = command.split()
        argv = [shutil.which(name, path="/usr/bin") or name, *arguments]
        subprocess.run(argv, cwd=scratch, input=b"recurse 100 -\n", capture_output=True, check=True)

    def plain_build() -> None:
        (scratch / ("Řešení.java" if entry.id == "java" else entry.source)).write_bytes(next(sources))
        plain(build)

    def run() -> None:
        assert (
            slot.run(slot.solutions, program.launch(run_limits(5000, 256, MB)), b"recurse 100 -\n").stdout == b"100\n"
        )

    times = in_turn(
        lambda: seconds(lambda: slot.compile(toolchain, Sources(next(sources)))), lambda: seconds(plain_build), rounds=3
    )
    report_ratio(f"compiling {entry.name} / plain", times, None)
    program, _ = slot.compile(toolchain, Sources(text))
    times = in_turn(lambda: seconds(run), lambda: seconds(lambda: plain(start)), rounds=9)
    report_ratio(f"a quick test in {entry.name} / plain, with no sandbox", times, None)
