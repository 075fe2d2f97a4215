"""Checkers, interactors and included files, in the sandbox."""

import contextlib
import time

import pytest

from dicast.internal.v1.job_pb2 import TASK_RECORD
from dicast.settings import cache_folder
from dicast.v1 import program_pb2 as api
from dicast.v1.judging_pb2 import Verdict
from dicast.v1.program_pb2 import PROTOCOL_KATTIS, PROTOCOL_TESTLIB, Group, Program, TokenRule
from dicast_judge.grading.grader import Grader
from dicast_judge.running.toolchains import find_toolchains
from dicast_judge.sandbox import exchange

ECHO = "print(input())"


def own(role, protocol, code, language="python", files=None, **settings):
    main = f"import os, sys, time\n{code}" if language == "python" else code
    return Program(role=role, name="own", language=language, protocol=protocol, **settings), {"own": main} | (
        files or {}
    )


def checker(*arguments, **settings):
    return own(api.PROGRAM_ROLE_CHECKER, *arguments, **settings)


def interactor(*arguments, **settings):
    return own(api.PROGRAM_ROLE_INTERACTOR, *arguments, **settings)


def verdict(result):
    return Verdict.Name(result.verdict).removeprefix("VERDICT_")


def feedback(name, text):
    return f"open(sys.argv[3] + '{name}.txt', 'w').write('{text}'); "


def says(text, code):
    return f"print({text!r}, file=sys.stderr); sys.exit({code})"


# On a test that is worth 10.
RULINGS = [
    (PROTOCOL_TESTLIB, "sys.exit([open(a).read() for a in sys.argv[1:]] != ['in', 'in\\n', 'answer'])", "ACCEPTED", 10),
    *((PROTOCOL_TESTLIB, says("wrong answer", code), "WRONG_ANSWER", 0) for code in (1, 2, 4, 8)),
    (PROTOCOL_TESTLIB, says("points 2.5 nearly", 7), "ACCEPTED", 2.5),
    (PROTOCOL_TESTLIB, says("points 0", 7), "WRONG_ANSWER", 0),
    (PROTOCOL_TESTLIB, says("partially correct (3) nearly", 3), "ACCEPTED", 3),
    (PROTOCOL_TESTLIB, says("partially correct (0) not at all", 0), "WRONG_ANSWER", 0),
    (PROTOCOL_TESTLIB, says("wrong answer found:\npartially correct (1)", 1), "WRONG_ANSWER", 0),
    *((PROTOCOL_TESTLIB, says(text, 7), "JUDGE_ERROR", 0) for text in ("points 11", "points -1", "points nan", "")),
    (PROTOCOL_TESTLIB, says("FAIL the jury is wrong", 3), "JUDGE_ERROR", 0),
    (PROTOCOL_TESTLIB, "os.abort()", "JUDGE_ERROR", 0),
    (PROTOCOL_TESTLIB, "raise ValueError", "JUDGE_ERROR", 0),
    (PROTOCOL_TESTLIB, "print('checking', file=sys.stderr); raise ValueError", "JUDGE_ERROR", 0),
    (PROTOCOL_TESTLIB, "raise ValueError('the answer ' * 9999)", "JUDGE_ERROR", 0),
    (
        PROTOCOL_KATTIS,
        "sys.exit(42 + ([*(open(a).read() for a in sys.argv[1:3]), input()] != ['in', 'answer', 'in']))",
        "ACCEPTED",
        10,
    ),
    (PROTOCOL_KATTIS, "sys.exit(43)", "WRONG_ANSWER", 0),
    (PROTOCOL_KATTIS, feedback("score", "4\\n") + "sys.exit(42)", "ACCEPTED", 4),
    (PROTOCOL_KATTIS, feedback("score_multiplier", "0.25") + "sys.exit(42)", "ACCEPTED", 2.5),
    (PROTOCOL_KATTIS, feedback("score", "many") + "sys.exit(42)", "JUDGE_ERROR", 0),
    (PROTOCOL_KATTIS, "sys.exit(0)", "JUDGE_ERROR", 0),
    (PROTOCOL_KATTIS, "while True: pass", "JUDGE_ERROR", 0),
    (PROTOCOL_KATTIS, "time.sleep(9)", "JUDGE_ERROR", 0),
    (PROTOCOL_KATTIS, "kept = b'x' * (99 << 20); sys.exit(42)", "JUDGE_ERROR", 0),
    (PROTOCOL_KATTIS, "does not compile", "JUDGE_ERROR", 0),
]


@pytest.mark.parametrize(("points", "expected"), [(0, "WRONG_ANSWER"), (1, "ACCEPTED")])
def test_no_points_are_wrong_even_on_a_test_that_is_worth_none(judge, points, expected):
    programs = [checker(PROTOCOL_TESTLIB, says(f"points {points}", 7))]
    assert verdict(judge("python", "pass", programs=programs, tests_with=lambda _: {"points": 0})) == expected


@pytest.mark.parametrize(("protocol", "code", "expected", "points"), RULINGS)
def test_what_a_checker_says(judge, protocol, code, expected, points):
    programs = [checker(protocol, code, time_limit_ms=200, memory_limit_mb=64)]
    judging = judge("python", ECHO, [(b"in", b"answer")], programs=programs, tests_with=lambda _: {"points": 10})
    assert (verdict(judging), judging.score, bool(judging.failure)) == (expected, points, expected == "JUDGE_ERROR"), (
        judging
    )


def test_messages_arguments_and_full_marks(judge):
    code = (
        feedback("teammessage", "for you")
        + feedback("score", "50")
        + "print(*sys.argv[4:], file=open(sys.argv[3] + 'judgemessage.txt', 'w')); sys.exit(42)"
    )
    programs = [checker(PROTOCOL_KATTIS, code, arguments=["-c"], full_marks=100)]
    [test] = judge("python", "", programs=programs, tests_with=lambda _: {"checker_arguments": ["a b"]}).tests
    assert (test.message, test.judge_message, test.fraction) == ("for you", "-c a b", 0.5)


@pytest.mark.parametrize(
    ("language", "code", "files"),
    [
        (
            "cpp",
            '#include "own.h"\nint main() { return answer(); }',
            {"own.h": "int answer();", "more.cc": "int answer() { return 42; }"},
        ),
        ("python", "import more; sys.exit(more.answer)", {"more.py": "answer = 42"}),
        (
            "java",
            "class A { public static void main(String[] a) throws Exception { System.exit(More.read(a[1])); } }",
            {
                "More.java": "class More { static int read(String name) throws Exception {"
                " return new java.util.Scanner(new java.io.File(name)).nextInt(); } }"
            },
        ),
    ],
)
def test_a_checker_can_have_several_files(judge, language, code, files):
    judging = judge("python", "", [(b"", b"42")], programs=[checker(PROTOCOL_KATTIS, code, language, files)])
    assert verdict(judging) == "ACCEPTED", judging.failure


def test_a_solution_sees_nothing_of_the_checker_and_no_feedback_is_left_over(judge):
    code = "first = open(sys.argv[1]).read()\nif first: " + feedback("score", "0") + "\nsys.exit(42)"
    look = "import os; print(sorted(os.listdir('/box')), os.listdir('/tmp'), max(map(int, os.listdir('/dev/fd'))) < 9)"
    judging = judge(
        "python", look, [(b"first", b""), (b"", b"")], programs=[checker(PROTOCOL_KATTIS, code, files={"secret.h": ""})]
    )
    assert [(test.fraction, test.output) for test in judging.tests] == [
        (each, "['main.code', 'main.py'] [] True\n") for each in (0, 1)
    ]


def test_a_checker_is_compiled_once_for_all_slots(cgroups, grading, compiled):
    with contextlib.closing(Grader(3, cgroups, find_toolchains(), cache_folder())) as grader:
        jobs = [
            grading("python", f"print({n})", programs=[checker(PROTOCOL_TESTLIB, "int main() {}", "c")])
            for n in range(6)
        ]
        assert {verdict(job.judging()) for job in list(map(grader.grade, jobs))} == {"ACCEPTED"}
    assert compiled.count("c") == 1


def test_included_files_are_beside_the_solution(judge):
    included = [
        (Program(role=api.PROGRAM_ROLE_INCLUDED), {"data.txt": "7"}),
        (
            Program(role=api.PROGRAM_ROLE_INCLUDED, language="c"),
            {"main.c": "int solve(void); int main() { return solve(); }"},
        ),
    ]
    assert verdict(judge("python", "print(open('data.txt').read())", [(b"", b"7")], programs=included)) == "ACCEPTED"
    assert (
        verdict(
            judge(
                "c",
                "int solve(void) { return 0; }",
                programs=[(Program(role=api.PROGRAM_ROLE_INCLUDED, language="c"), included[1][1])],
            )
        )
        == "ACCEPTED"
    )


def asking(protocol, think="pass"):
    """Sends its input, and wants it back."""
    right, wrong = (42, 43) if protocol == PROTOCOL_KATTIS else (0, 1)
    code = f"word = open(sys.argv[1]).read()\n{think}\nprint(word, flush=True)\n"
    return interactor(
        protocol, code + f"sys.exit({right} if sys.stdin.readline().strip() == word else {wrong})", time_limit_ms=1500
    )


ANSWER = "print(input(), flush=True)\n"
WRONG = "print('no', flush=True)\n"
CONVERSATIONS = {
    "answers": (ANSWER, "ACCEPTED"),
    "answers through /dev/stdin and /dev/stdout": (
        "print(open('/dev/stdin').readline(), file=open('/dev/stdout', 'w'))",
        "ACCEPTED",
    ),
    "answers and reads on to the end": (ANSWER + "import sys; sys.stdin.read()", "ACCEPTED"),
    "answers and chatters on": (ANSWER + "print('x' * 1_000_000)", "ACCEPTED"),
    "is wrong": (WRONG, "WRONG_ANSWER"),
    "is wrong and writes on": (f"while True: {WRONG}", "WRONG_ANSWER"),
    "is wrong and would crash at the end of its input": (WRONG + "input(); input()", "WRONG_ANSWER"),
    "is wrong and then spins": (WRONG + "while True: pass", "WRONG_ANSWER"),
    "leaves without a word": ("pass", "WRONG_ANSWER"),
    "crashes first": ("input(); 1 / 0", "RUNTIME_ERROR"),
    "crashes after its answer": (ANSWER + "import time; time.sleep(0.1); 1 / 0", "RUNTIME_ERROR"),
    "spins": ("while True: pass", "TIME_LIMIT_EXCEEDED"),
    "spins after its answer": (ANSWER + "while True: pass", "TIME_LIMIT_EXCEEDED"),
    "does not flush": ("import sys; sys.stdout.write(input() + '\\n'); sys.stdin.readline()", "TIME_LIMIT_EXCEEDED"),
    "takes too much memory": ("kept = b'x' * (99 << 20)\n" + ANSWER, "MEMORY_LIMIT_EXCEEDED"),
}


@pytest.mark.parametrize(
    ("protocol", "sample"), [(PROTOCOL_KATTIS, False), (PROTOCOL_TESTLIB, False), (PROTOCOL_KATTIS, True)]
)
@pytest.mark.parametrize("name", CONVERSATIONS)
def test_who_is_to_blame_when_a_solution(judge, protocol, sample, name):
    """A sample's exchange passes through a recorder, which must change no verdict."""
    source, expected = CONVERSATIONS[name]
    time_ms = 200 if expected == "TIME_LIMIT_EXCEEDED" else 5000
    rules = {"programs": [asking(protocol)], "tests_with": lambda _: {"sample": sample}}
    judging = judge("python", source, [(b"word", b"")], time_ms, **rules)
    assert verdict(judging) == expected, judging


@pytest.mark.parametrize(
    ("think", "expected"),
    [
        ("os.abort()", "JUDGE_ERROR"),
        ("while True: pass", "JUDGE_ERROR"),
        ("while time.process_time() < 1.3: pass", "ACCEPTED"),
    ],
)
def test_an_interactors_fault_or_slowness_is_not_the_solutions(judge, think, expected):
    judging = judge("python", ANSWER, [(b"word", b"")], 100, programs=[asking(PROTOCOL_KATTIS, think)])
    assert verdict(judging) == expected, judging


def test_an_interactor_that_writes_to_a_solution_that_has_gone_carries_on(judge):
    talker = interactor(PROTOCOL_KATTIS, "time.sleep(0.1); print('x' * 1_000_000, flush=True); sys.exit(43)")
    assert verdict(judge("python", "pass", programs=[talker])) == "WRONG_ANSWER"


def test_what_a_testlib_interactor_writes_is_checked(judge):
    def passing(**rules):
        scribe = interactor(PROTOCOL_TESTLIB, "print(input(), file=open(sys.argv[2], 'w'))")
        judging = judge(
            "python", "print(5)", [(b"", b"5"), (b"", b"6")], programs=[scribe, *rules.pop("programs", [])], **rules
        )
        return [test.fraction for test in judging.tests]

    same = checker(PROTOCOL_TESTLIB, "sys.exit(int(open(sys.argv[2]).read()) != int(open(sys.argv[3]).read()))")
    assert (passing(), passing(tokens=TokenRule()), passing(programs=[same])) == ([1, 1], [1, 0], [1, 0])


def test_the_exchange_can_be_recorded(judge):
    judging = judge(
        "python", "print(input() + '?')", [(b"word", b"")] * 2, programs=[asking(PROTOCOL_KATTIS)], task=TASK_RECORD
    )
    assert [(verdict(test), test.exchange) for test in judging.tests] == [("WRONG_ANSWER", "<word\n>word?\n")] * 2


def test_only_samples_are_recorded_and_recording_costs_no_verdict(judge, monkeypatch):
    class SlowList(list):
        def append(self, piece):
            time.sleep(0.02)  # together, longer than the solution's wall-clock limit
            super().append(piece)

    record = exchange.Record
    monkeypatch.setattr(exchange, "Record", lambda: record(SlowList()))
    chatty = interactor(PROTOCOL_KATTIS, "for n in range(100): print(n, flush=True); input()\nsys.exit(42)")
    judging = judge(
        "python",
        "for _ in range(100): print(input() + '?', flush=True)",
        [(b"", b"")] * 2,
        time_ms=200,
        programs=[chatty],
        tests_with=lambda number: {"sample": number == 1},
    )
    assert [(verdict(test), test.exchange[:7]) for test in judging.tests] == [
        ("ACCEPTED", "<0\n>0?\n"),
        ("ACCEPTED", ""),
    ]


@pytest.mark.parametrize("slots", [1, 4])
def test_stopping_early_gives_one_result_however_many_slots_there_are(cgroups, grading, slots):
    groups = [
        Group(name="a", points=10, stop_at_failure=True),
        Group(name="b", points=20, requires=["a"]),
        Group(name="c", points=30),
    ]
    # With several slots, the pauses make later tests end before the first failure does.
    pairs = [(b"0.2 1", b"1"), (b"0.1 1", b"2"), *[(b"0 0", b"1")] * 2, *[(b"0 1", b"1")] * 36]
    source = "import time\npause, word = input().split()\ntime.sleep(float(pause))\nprint(1 // int(word))"
    group_of_test = ["a"] * 4 + ["b"] * 34 + ["c"] * 2
    job = grading(
        "python",
        source,
        pairs,
        groups=groups,
        tests_with=lambda number: {"group": group_of_test[number - 1]},
    )
    with contextlib.closing(Grader(slots, cgroups, find_toolchains(), cache_folder())) as grader:
        judging = grader.grade(job).judging()
    assert (verdict(judging), judging.score, [test.number for test in judging.tests]) == (
        "WRONG_ANSWER",
        30,
        [1, 2, 39, 40],
    )
    assert len(job.tests_done) < 12


@pytest.mark.parametrize("name", ["Main", "Grader"])
def test_a_java_driver_starts_even_if_the_solution_has_a_main(judge, name):
    main = "public static void main(String[] a) { System.out.println(%s); }"
    driver = {f"{name}.java": f"public class {name} {{ {main % 'Answer.get()'} }}"}
    programs = [(Program(role=api.PROGRAM_ROLE_INCLUDED, language="java"), driver)]
    solution = f"public class Answer {{ static int get() {{ return 1; }} {main % 2} }}"
    assert verdict(judge("java", solution, [(b"", b"1")], 5000, 128, programs)) == "ACCEPTED"
