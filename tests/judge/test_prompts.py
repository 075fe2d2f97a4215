"""The prompts of Python's `input()`."""

import pytest

from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED, PROTOCOL_KATTIS, Program
from dicast_judge.tasks.prompts import ONLY_PROMPTS_DIFFER
from tests.judge.test_checkers import asking

DOUBLE = 'print(2 * int(input("Enter a number: ")))'
TESTS = [(b"2\n", b"4\n"), (b"3\n", b"7\n")]


def test_the_setting_leaves_prompts_out_and_does_not_outlast_its_job(judge):
    right, wrong = judge("python", DOUBLE, TESTS, ignore_prompts=True).tests
    assert (right.verdict, right.output) == (VERDICT_ACCEPTED, "4\n")
    assert (wrong.verdict, wrong.message) == (VERDICT_WRONG_ANSWER, "Line 1 is the first that differs.")
    assert judge("python", DOUBLE, [(b"2\n", b"Enter a number: 4\n")]).verdict == VERDICT_ACCEPTED


def test_without_the_setting_a_result_says_when_only_prompts_differ(judge):
    prompted, wrong = judge("python", DOUBLE, TESTS).tests
    assert (prompted.verdict, prompted.fraction) == (VERDICT_WRONG_ANSWER, 0)
    assert (prompted.message, prompted.output) == (ONLY_PROMPTS_DIFFER, "Enter a number: 4\n")
    assert wrong.message == "Line 1 is the first that differs."


@pytest.mark.parametrize(
    "source",
    [
        "print(2 * int(input()))",
        "input = lambda prompt: 2\n" + DOUBLE,
        "n = input(1)\ntry:\n    input('more? ')\nexcept EOFError:\n    print(2 * int(n))",
        "import os\nprint(2 * int(input('? ')), *os.listdir())",
    ],
)
def test_input_is_otherwise_as_usual(judge, source):
    assert judge("python", source, TESTS[:1], ignore_prompts=True).verdict == VERDICT_ACCEPTED


def test_the_setting_holds_under_a_driver_and_beside_an_interactor(judge):
    driver = (Program(role=PROGRAM_ROLE_INCLUDED), {"main.py": "import solution"})
    assert judge("python", DOUBLE, TESTS[:1], programs=[driver], ignore_prompts=True).verdict == VERDICT_ACCEPTED
    echo = "print(input('Word: '), flush=True)"
    judging = judge("python", echo, [(b"word", b"")], programs=[asking(PROTOCOL_KATTIS)], ignore_prompts=True)
    assert judging.verdict == VERDICT_ACCEPTED
