"""`dicast exec`."""

import contextlib
import os
import pty
import signal
import subprocess

import pytest

from dicast.errors import TooMuch
from tests.holding import Gate
from tests.running import DICAST, clean_environment, eventually, json_lines

FILES = {
    "sum.py": b"print(sum(map(int, input().split())))",
    "1.in": b"\xef\xbb\xbf1 2\r\n",
    "1.out": b"3\r\n",
    "2.in": b"2 2\n",
    "2.out": b"4.001\n",
    "wide.in": "1 2".encode("utf-16"),
    "copy.py": b"import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)


def run_with_bytes(stack, line, stdin, stdout=subprocess.PIPE):
    command = [DICAST, "exec", *line.split()]
    environment = clean_environment(**stack.settings)
    return subprocess.run(command, env=environment, input=stdin, stdout=stdout, stderr=subprocess.PIPE)


def test_one_case_prints_only_the_output_on_standard_output(stack):
    done = stack.run("exec", "sum.py", "--input", "-", stdin="20 22\n")
    assert (done.returncode, done.stdout) == (0, "42\n")
    assert done.stderr.startswith("Accepted (")


def test_the_limits_are_those_of_an_execution_and_not_of_a_problem(stack):
    done = stack.run("exec", "sum.py", "--input", "-", "--time-limit", "60", stdin="1" + " " * 5_000_000 + "2\n")
    assert (done.returncode, done.stdout) == (0, "3\n")


def test_ctrl_c_cancels_the_execution(stack, teacher, tmp_path):
    gate = Gate()
    (tmp_path / "gated.py").write_text(gate.code)
    environment = clean_environment(**stack.settings | {"DICAST_TOKEN": teacher.token})
    command = [DICAST, "exec", "gated.py", "--time-limit", "20"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        gate.wait_for()
        process.send_signal(signal.SIGINT)
        assert "The execution was cancelled." in process.communicate()[1]
    eventually(lambda: not gate.waiting(), 20)  # its wall-clock limit is 41 s
    assert (process.returncode, teacher.list_executions()) == (2, [])


def test_it_says_why_it_waits_while_the_queue_is_full(stack, teacher):
    gate = Gate()
    long = {"inputs": [""] * 1000, "wall_time_limit_ms": 60_000, "wait": False, "busy_timeout": 0}
    held = []
    with contextlib.suppress(TooMuch):
        while True:
            held.append(teacher.execute(gate.code, language="python", **long))
    environment = clean_environment(**stack.settings | {"DICAST_TOKEN": teacher.token})
    command = [DICAST, "exec", "sum.py", "--time-limit", "60", *["--input", "1.in"] * 1000, "--stop-at-failure"]
    command += ["--expected", "2.out"] * 1000
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        notice = process.stderr.readline() + process.stderr.readline()
        for execution in reversed(held):
            teacher.delete_execution(execution.id)
        gate.open_until(lambda: process.poll() is not None)
        assert process.stdout.read().startswith("1.in: Wrong answer")
    assert notice.startswith("Too many executions are waiting")
    assert "Trying again" in notice


def test_judged_cases_get_a_line_each_and_a_failure_gives_status_1(stack):
    line = ["exec", "sum.py", "--input", "1.in", "--expected", "1.out", "--input", "2.in", "--expected", "2.out"]
    done = stack.run(*line)
    assert done.returncode == 1
    assert [each.partition(" (")[0] for each in done.stdout.splitlines()] == [
        "1.in: Accepted",
        "2.in: Wrong answer",
        "Output:",
        "  4",
    ]
    done = stack.run(*line, "--tolerance", "0.01", "--json")
    [execution] = json_lines(done)
    assert (done.returncode, [result["stdout"] for result in execution["results"]]) == (0, ["3\n", "4\n"])


def test_files_and_arguments_go_in_and_files_come_back(stack, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "a.txt").write_text("A")
    (tmp_path / "main.py").write_text("import sys; open('b', 'w').write(open('data/a.txt').read() + sys.argv[1])")
    done = stack.run("exec", "main.py", "data/a.txt", "--arg", "-x y", "--fetch", "b", "--fetch", "c")
    assert (done.returncode, (tmp_path / "fetched" / "b").read_text()) == (0, "A-x y")
    assert 'left no file "c"' in done.stderr


def test_control_characters_reach_a_pipe_only_if_asked_and_a_terminal_never(stack):
    assert run_with_bytes(stack, "copy.py --input -", b"\x1b[2J").stdout == rb"\x1b[2J"
    assert run_with_bytes(stack, "copy.py --input - --binary", b"\x1b[2J\xff\r\n").stdout == b"\x1b[2J\xff\r\n"
    reader, terminal = pty.openpty()
    try:
        run_with_bytes(stack, "copy.py --input - --binary", b"\x1b[2J", stdout=terminal)
        assert os.read(reader, 100).rstrip() == rb"\x1b[2J"
    finally:
        os.close(reader)
        os.close(terminal)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("sum.py --input wide.in", '"wide.in" is UTF-16'),
        ("sum.py --input 1.in --input 2.in --expected 1.out", "one --expected for each --input"),
        ("sum.py --input - --expected -", "only once"),
    ],
)
def test_a_mistake_gives_status_2(stack, line, words):
    done = stack.run("exec", *line.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
