"""Executions on a grader, without a catalog."""

import signal
from unittest import mock

import pytest

from dicast.limits import KB, MB
from dicast.v1.judging_pb2 import (
    VERDICT_ACCEPTED,
    VERDICT_JUDGE_ERROR,
    VERDICT_MEMORY_LIMIT_EXCEEDED,
    VERDICT_OUTPUT_LIMIT_EXCEEDED,
    VERDICT_RUNTIME_ERROR,
    VERDICT_TIME_LIMIT_EXCEEDED,
    VERDICT_WRONG_ANSWER,
)
from dicast.v1.program_pb2 import PROTOCOL_KATTIS, PROTOCOL_TESTLIB
from dicast_judge.running import programs
from dicast_judge.running.slot import MAX_LAUNCHES, Sources, run_limits
from dicast_rules.executions import (
    MAX_ARGUMENTS,
    MAX_ARGUMENTS_BYTES,
    MAX_FETCH_FILES,
    MAX_FILE_NAME_BYTES,
    share_of_each_case,
)

RUN_THE_INPUT = "import os, subprocess, sys\nexec(sys.stdin.read())"
# What depends on cgroups is tested with both kinds of grader, among verdicts and isolation.
pytestmark = pytest.mark.parametrize("grader", ["this machine's cgroups"], indirect=True)


def files_of(contents):
    return [{"name": name, "text" if isinstance(each, str) else "data": each} for name, each in contents.items()]


def fetched(test):
    return {file.filename: file.content for file in test.captured.files}


def verdicts(result):
    return [test.verdict for test in result.tests]


def printed(result):
    assert not result.compile_error, result.compiler_message
    assert set(verdicts(result)) == {VERDICT_ACCEPTED}, result
    return [test.captured.stdout.decode() for test in result.tests]


def test_each_case_gives_its_verdict_outputs_and_exit_code(execute):
    source = "import sys\nprint(input(), sys.argv[1:])\nprint('é', file=sys.stderr)\nsys.exit(len(sys.argv) // 4)"
    cases = [
        {"stdin": "a", "arguments": ["-x", "{flags} é"], "expected_output": "a ['-x', '{flags} é']"},
        {"stdin_data": b"b", "expected_output": ""},
        {"stdin": "c", "arguments": ["1", "2", "3"]},
        {"stdin": "d", "files": [{"name": "a/b.txt", "text": "x"}], "fetch_files": ["a/b.txt"]},
    ]
    tests = execute("python", source, cases=cases).tests
    verdicts = [VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER, VERDICT_RUNTIME_ERROR, VERDICT_ACCEPTED]
    assert [test.verdict for test in tests] == verdicts
    assert [test.captured.exit_code for test in tests] == [0, 0, 1, 0]
    assert tests[2].captured.stdout == b"c ['1', '2', '3']\n"
    assert tests[3].captured.files[0].content == b"x"
    assert all(test.captured.stderr == "é\n".encode() and test.captured.wall_time_ms for test in tests)
    assert not any(test.output or test.stderr or test.captured.truncated for test in tests)


def test_bytes_that_are_not_text_go_in_and_come_out_exactly(execute):
    every_byte = bytes(range(256))
    source = "import os\ndata = os.read(0, 999)\nos.write(1, data)\nos.write(2, data + open('in', 'rb').read())"
    case = {"stdin_data": every_byte, "files": files_of({"in": b"\xff"}), "fetch_files": ["in"]}
    cases = [case | {"expected_output_data": every_byte}, case | {"expected_output_data": b"\xfe"}]
    result = execute("python", source, cases=cases)
    assert verdicts(result) == [VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER]
    for test in result.tests:
        assert (test.captured.stdout, test.captured.stderr) == (every_byte, every_byte + b"\xff")
        assert fetched(test) == {"in": b"\xff"}


def test_the_longest_command_and_list_of_files_reach_the_sandbox(execute):
    arguments = ["é" * (MAX_ARGUMENTS_BYTES // MAX_ARGUMENTS // 2)] * (MAX_ARGUMENTS - 2) + ["", "$HOME; *"]
    names = [str(number).ljust(MAX_FILE_NAME_BYTES, "x") for number in range(MAX_FETCH_FILES)]
    case = {"arguments": arguments, "files": files_of(dict.fromkeys(names, "1")), "fetch_files": names}
    result = execute("python", "import sys; print(sys.argv[1:])", cases=[case])
    assert printed(result) == [f"{arguments}\n"]
    assert list(fetched(result.tests[0])) == names


@pytest.mark.parametrize("padding", ["", " " * 100 * KB], ids=["copied", "kept while untouched"])
@pytest.mark.parametrize("name", ["data", "in/a/folder"])
def test_each_case_finds_the_files_as_they_were_sent(execute, name, padding):
    look = f"print(sorted(os.listdir()), open({name!r}).read().strip(), oct(os.stat({name!r}).st_mode))\n"
    changes = [
        f"open({name!r}, 'a').write('more')",
        f"os.remove({name!r})",
        f"os.chmod({name!r}, 0o400)",
        f"os.truncate({name!r}, 1)",
        f"import mmap; mmap.mmap(os.open({name!r}, os.O_RDWR), 0)[0] = 33",
        f"os.rename({name!r}, 'moved'); os.symlink('/usr', {name!r})",
        "",
    ]
    cases = [{"stdin": look + change} for change in changes]
    cases += [{"stdin": look, "files": files_of({name: "own", "extra": ""})}, {"stdin": look}]
    result = execute("python", RUN_THE_INPUT, files=files_of({name: f"sent{padding}"}), cases=cases)
    top = name.partition("/")[0]
    usual = f"{[top]} sent 0o100644\n"
    assert printed(result) == [usual] * len(changes) + [f"{sorted([top, 'extra'])} own 0o100644\n", usual]


def test_a_case_can_replace_a_module_and_any_name_is_free(execute):
    names = ["main.py", "main.code", ".originals/x", "-rf", "é ü"]
    source = f"import tools.sums\nprint(tools.sums.VALUE, [open(name).read() for name in {names}])"
    files = files_of({"tools/sums.py": "VALUE = 1"} | {name: name for name in names})
    cases = [{}, {"files": files_of({"tools/sums.py": "VALUE = 2"})}, {}]
    assert printed(execute("python", source, files=files, cases=cases)) == [f"{n} {names}\n" for n in (1, 2, 1)]


@pytest.mark.parametrize(
    ("language", "files"),
    [
        (
            "c",
            {
                "start.c": '#include "lib/one.h"\nint main(void) { puts(one()); }',
                "lib/one.h": "#include <stdio.h>\nchar *one(void);",
                "lib/one.c": 'char *one(void) { return "1"; }',
                "main": "It has the compiled program's name.",
            },
        ),
        (
            "java",
            {
                "Start.java": "class Start { public static void main(String[] a) { System.out.println(lib.One.N); } }",
                "lib/One.java": "package lib; public class One { public static int N = 1; }",
            },
        ),
    ],
)
def test_without_a_source_the_first_file_starts_and_is_compiled_with_the_others(execute, language, files):
    assert printed(execute(language, files=files_of(files))) == ["1\n"]


def test_only_ordinary_files_are_fetched(execute):
    source = """import os
os.makedirs('folder/inner')
open('folder/plain', 'w').write('plain')
open('empty', 'w')
os.link('folder/plain', 'hard')
os.symlink('folder/plain', 'link')
os.symlink('folder', 'through')
os.symlink('/proc/self/fd', 'descriptors')
try: os.mkfifo('fifo')
except OSError: print('no FIFO')"""
    others = ["link", "through/plain", "folder", "folder/inner", "fifo", "absent", "empty/x"]
    others += [f"descriptors/{number}" for number in range(12)]
    result = execute("python", source, cases=[{"fetch_files": [*others, "folder/plain", "empty", "hard"]}])
    assert printed(result) == ["no FIFO\n"]
    assert fetched(result.tests[0]) == {"folder/plain": b"plain", "empty": b"", "hard": b"plain"}


def test_what_is_past_a_cases_share_is_judged_and_cut_and_spares_the_small_parts(execute):
    share = share_of_each_case(1000)
    small = "print('out'); print('err', file=sys.stderr); open('small', 'w').write('small')\n"
    fetch = {"fetch_files": ["huge", "small"]}
    cases = [
        fetch | {"stdin": small + "print('x' * 99_999)", "expected_output": "out\n" + "x" * 99_999},
        fetch | {"stdin": small + "sys.stderr.write('x' * 3_000_000 + 'end')"},
        fetch | {"stdin": small + "open('huge', 'w').truncate(1 << 40)"},
        {"stdin": "print('€' * 99_999); sys.stderr.write('€' * 99_999)"},
        {"stdin": "print('x' * 99_999)", "expected_output": "x" * 99_998 + "y"},
    ]
    result = execute("python", RUN_THE_INPUT, cases=cases + [{}] * (1000 - len(cases)), stop_at_failure=True)
    assert verdicts(result) == [VERDICT_ACCEPTED] * 4 + [VERDICT_WRONG_ANSWER]
    cuts = [["stdout"], ["stderr"], ["huge"], ["stdout", "stderr"], ["stdout"]]
    assert [test.captured.truncated for test in result.tests] == cuts
    for test in result.tests:
        size = len(test.captured.stdout) + len(test.captured.stderr) + sum(map(len, fetched(test).values()))
        assert share - 8 <= size <= share
    floods_stdout, floods_stderr, leaves_huge, floods_both, _ = (test.captured for test in result.tests)
    assert (floods_stdout.stdout[:5], floods_stdout.stderr) == (b"out\nx", b"err\n")
    assert (floods_stderr.stdout, floods_stderr.stderr[-4:]) == (b"out\n", b"xend")
    assert (leaves_huge.stdout, leaves_huge.stderr) == (b"out\n", b"err\n")
    assert [fetched(test)["small"] for test in result.tests[:3]] == [b"small"] * 3
    assert set(floods_both.stdout.decode()) == set(floods_both.stderr.decode()) == {"€"}


def test_a_time_limit_and_a_wall_time_limit_hold_apart(execute):
    sleeps = execute("python", "import signal; print(1, flush=True); signal.pause()", wall_time_limit_ms=100).tests[0]
    assert (sleeps.verdict, sleeps.message) == (VERDICT_TIME_LIMIT_EXCEEDED, "It was still waiting after 0.1 s.")
    assert (sleeps.captured.exit_code, sleeps.captured.wall_time_ms >= 100) == (-signal.SIGKILL, True)
    cases = [{"stdin": "subprocess.run(['sh', '-c', 'while :; do :; done'])"}]
    spins = execute("python", RUN_THE_INPUT, cases=cases, time_limit_ms=100).tests[0]
    assert (spins.verdict, spins.message) == (VERDICT_TIME_LIMIT_EXCEEDED, "It used more than 0.1 s of CPU time.")


def test_a_case_that_fails_says_how_and_the_next_one_runs(execute):
    endings = {
        "print('x' * 1024)": VERDICT_OUTPUT_LIMIT_EXCEEDED,
        "print('x' * 1023)": VERDICT_ACCEPTED,
        "while True: print('x' * 99)": VERDICT_OUTPUT_LIMIT_EXCEEDED,
        "b'x' * (80 << 20)": VERDICT_MEMORY_LIMIT_EXCEEDED,
        "open('big', 'wb').writelines([b'x' * (1 << 20)] * 60)": VERDICT_MEMORY_LIMIT_EXCEEDED,
        "os.abort()": VERDICT_RUNTIME_ERROR,
        "os._exit(255)": VERDICT_RUNTIME_ERROR,
    }
    cases = [{"stdin": f"open('left', 'w').close()\n{code}", "fetch_files": ["left"]} for code in endings]
    result = execute("python", RUN_THE_INPUT, cases=cases, output_limit_kb=1, memory_limit_mb=32)
    assert verdicts(result) == list(endings.values())
    assert [test.captured.exit_code for test in result.tests[-2:]] == [-signal.SIGABRT, 255]
    assert (len(result.tests[2].captured.stdout), result.tests[2].captured.truncated) == (KB, ["stdout"])
    assert all(fetched(test) == {"left": b""} for test in result.tests)


def test_lines_or_tokens_are_compared(execute):
    cases = [{"expected_output": each} for each in ("Yes  1.0  \n\n", "yes\n1.001", "yes 1.1", "")]
    source = "print('Yes  1.0')"
    right = VERDICT_ACCEPTED
    wrong = VERDICT_WRONG_ANSWER
    assert verdicts(execute("python", source, cases=cases)) == [right, wrong, wrong, wrong]
    tokens = {"ignore_case": True, "absolute_tolerance": 0.01}
    assert verdicts(execute("python", source, cases=cases, tokens=tokens)) == [right, right, wrong, wrong]
    spaced = [{"expected_output": "Yes\n1.0"}]
    assert verdicts(execute("python", source, cases=spaced, tokens={})) == [right]


def test_a_checker_judges_every_case_that_ends_well(execute):
    script = """import sys, words
given, output, expected = (open(name).read() for name in sys.argv[1:4])
print(words.SAID, sys.argv[4:], repr(output), repr(expected), file=sys.stderr)
if given == 'half': print('points 0.5', file=sys.stderr)
sys.exit({'right': 0, 'wrong': 1, 'half': 7, 'broken': 3}[given])"""
    files = files_of({"check.py": script, "words.py": "SAID = 'Saw'"})
    checker = {"language": "python", "files": files, "protocol": PROTOCOL_TESTLIB, "arguments": ["a"]}
    cases = [{"stdin": each} for each in ("right", "wrong", "half", "", "broken")]
    cases[1]["expected_output"] = "other"
    right, wrong, half, crashed, broken = execute("python", "print(input())", cases=cases, checker=checker).tests
    assert (right.verdict, right.fraction, right.message) == (VERDICT_ACCEPTED, 1, r"Saw ['a'] 'right\n' ''")
    assert (wrong.verdict, wrong.message) == (VERDICT_WRONG_ANSWER, r"Saw ['a'] 'wrong\n' 'other'")
    assert (half.verdict, half.fraction) == (VERDICT_ACCEPTED, 0.5)
    assert (broken.verdict, broken.captured.stdout) == (VERDICT_JUDGE_ERROR, b"broken\n")
    assert broken.message.startswith("The checker failed. It exited with code 3.")
    assert crashed.verdict == VERDICT_RUNTIME_ERROR


def test_a_kattis_checker_gives_both_its_messages_and_one_that_does_not_compile_fails_the_execution(execute):
    script = """import sys
for name in ('team', 'judge'): open(f'{sys.argv[3]}{name}message.txt', 'w').write(name)
sys.exit(42 if input() == open(sys.argv[2]).read() else 43)"""
    checker = {"language": "python", "files": files_of({"check.py": script}), "protocol": PROTOCOL_KATTIS}
    result = execute("python", "print(1)", cases=[{"expected_output": each} for each in "12"], checker=checker)
    assert verdicts(result) == [VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER]
    assert result.tests[1].message == "team\njudge"

    result = execute("python", "print(1)", checker=checker | {"files": files_of({"check.py": "def"})})
    assert result.hopeless
    assert result.failure.startswith("The checker does not compile.")


def test_the_same_source_with_other_arguments_or_files_is_another_program(execute, compiled):
    source = '#include <stdio.h>\n#include "b.h"\nint main(void) { int unused; printf("%d", A + B); }'

    def run(arguments, files):
        result = execute("c", source, compiler_arguments=arguments, files=files_of(files))
        return printed(result)[0], "unused variable" in result.compiler_message

    headers = {"a.h": "#define B 20", "b.h": "#define B 10"}
    assert run(["-DA=1"], headers) == ("11", False)
    assert run(["-DA=2", "-Wall"], headers) == ("12", True)
    assert run(["-DA=1"], {"b.h": headers["a.h"], "a.h": headers["b.h"]}) == ("21", False)
    assert run(["-DA=2", "-Wall"], headers) == ("12", True)
    assert len(compiled) == 3


def test_an_argument_that_changes_the_standard_header_does_without_the_precompiled_one(grader):
    source = b'#include <bits/stdc++.h>\n#error "Reached."'
    arguments = ("-D_GLIBCXX_ASSERTIONS", "-M", "-MF", "/dev/stdout")
    _, dependencies = grader.slots[0].compile(grader.toolchains["cpp"], Sources(source, compiler_arguments=arguments))
    assert "stdc++.h" in dependencies
    assert "all.h" not in dependencies


@pytest.mark.parametrize("argument", ["-fsyntax-only", "-c", "-E", "--no-such-option"])
def test_arguments_that_leave_no_program_are_a_compile_error(execute, argument):
    result = execute("c", "int main(void) {}", compiler_arguments=[argument])
    assert (result.compile_error, result.failure) == (True, "")
    assert argument in result.compiler_message


def test_the_cache_is_bounded_when_every_source_or_limit_is_new(new_grader, execution, compiled, monkeypatch, grader):
    monkeypatch.setattr(programs, "CAPACITY_BYTES", 25 * KB)
    own = new_grader(1)
    for number in (1, 2, 3, 3, 2, 1):
        own.grade(execution("python", f"{number}#{'x' * 10 * KB}")).done.result(60)
    assert len(compiled) == 4

    built, _ = grader.slots[0].compile(grader.toolchains["python"], Sources(b""))
    limits = [run_limits(100 + number, 64, MB) for number in range(2 * MAX_LAUNCHES)]
    assert [built.launch(each).limits for each in limits] == limits
    assert sum(built.launch(each) is built.launch(each) for each in limits) == MAX_LAUNCHES


def test_a_program_can_compile_and_start_others(execute):
    files = {
        "one.c": '#include <stdio.h>\nint main(void) { puts("c"); }',
        "one.cpp": '#include <cstdio>\nint main() { std::puts("c++"); }',
        "One.java": 'class One { public static void main(String[] a) { System.out.println("java"); } }',
        "one.py": "print('python')",
        "one.sh": "#!/bin/sh\necho script | awk '{ print $1 }'",
    }
    commands = ["gcc one.c && ./a.out", "g++ one.cpp && ./a.out", "javac One.java && java One", "python3 one.py"]
    cases = [{"stdin": each} for each in (*commands, "./one.sh", "bash -c 'echo job & wait'")]
    source = "import subprocess\nsubprocess.run(input(), shell=True, check=True)"
    result = execute("python", source, files=files_of(files), cases=cases)
    assert printed(result) == ["c\n", "c++\n", "java\n", "python\n", "script\n", "job\n"]


@pytest.mark.parametrize(
    ("source", "self_tests"),
    [("1 / 0", 0), ("exec(compile('1 / 0', '/tmp/script.py', 'exec'))", 0), ("exit(1)", 1)],
)
def test_a_failure_costs_a_self_test_only_if_nothing_shows_that_the_runtime_started(execute, source, self_tests):
    hide_frames_of_main = "import sys; sys.tracebacklimit = 1\n"
    with mock.patch.object(programs.Programs, "prove_runtime") as proving:
        result = execute("python", hide_frames_of_main + source)
    assert (verdicts(result), proving.call_count) == ([VERDICT_RUNTIME_ERROR], self_tests)
