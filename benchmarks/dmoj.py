"""DMOJ's judge, installed in an environment of its own and driven through its command line."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from dicast.settings import cache_folder
from tools.install import apt_install

RELEASE = "dmoj==4.1.0"
LANGUAGES = {".cpp": "CPP17", ".py": "PY3", ".java": "JAVA"}
# Debian's JDK keeps its settings in /etc, which this release does not let Java read.
START = """import glob, dmoj.cli, dmoj.executors
def load(usual=dmoj.executors.load_executors):
    from dmoj.executors.java_executor import JavaExecutor, RecursiveDir
    JavaExecutor.fs = JavaExecutor.compiler_read_fs = [RecursiveDir(each) for each in glob.glob("/etc/java-*")]
    usual()
dmoj.executors.load_executors = load
dmoj.cli.main()"""
PROMPT = b"dmoj> "


def installed() -> Path:
    folder = cache_folder() / RELEASE.replace("==", "-")
    if not (folder / "bin/dmoj-cli").exists():
        if not Path("/usr/include/seccomp.h").exists() and not apt_install("libseccomp-dev python3-dev"):
            sys.exit("Building DMOJ needs: sudo apt install libseccomp-dev python3-dev")
        # This release does not build on Python 3.15.
        subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", folder], check=True)
        subprocess.run(
            [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "-q", RELEASE], check=True
        )
    return folder / "bin/python"


def write_problem(folder: Path, tests: list[tuple[bytes, bytes]]) -> None:
    folder.mkdir(parents=True)
    for number, pair in enumerate(tests):
        for end, content in zip(("in", "out"), pair, strict=True):
            (folder / f"{number}.{end}").write_bytes(content)
    cases = [{"in": f"{number}.in", "out": f"{number}.out", "points": 1} for number in range(len(tests))]
    (folder / "init.yml").write_text(json.dumps({"test_cases": cases}))


@contextlib.contextmanager
def running(problems: Path) -> Iterator[Callable[[str, Path], int]]:
    """Gives a function that judges a file on a problem, and returns how many tests passed."""
    compiler, python, javac = (
        os.path.realpath(shutil.which(name, path="/usr/bin") or shutil.which(name) or name)
        for name in ("g++", "python3", "javac")
    )
    runtime = {"g++17": compiler, "python3": python, "javac": javac, "java": javac.removesuffix("c")}
    (settings := problems / "judge.yml").write_text(
        json.dumps({"problem_storage_globs": [f"{problems}/*"], "runtime": runtime})
    )
    options = ["--no-ansi", "--history", problems / "history", "-c", settings, "-e", ",".join(LANGUAGES.values())]
    with subprocess.Popen(
        [installed(), "-Ic", START, *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as judge:

        def answer() -> bytes:
            text = bytearray()
            while not text.endswith(PROMPT):
                more = judge.stdout.read(1 << 16)
                assert more, text
                text += more
            return bytes(text)

        def submit(problem: str, source: Path) -> int:
            judge.stdin.write(f"submit {problem} {LANGUAGES[source.suffix]} {source} -tl 5 -ml 262144\n".encode())
            return len(re.findall(rb"Test case +\d+ AC", answer()))

        answer()
        yield submit
        judge.communicate()
