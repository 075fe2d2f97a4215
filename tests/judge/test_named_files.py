"""Input and output as files in the working folder."""

import pytest

from dicast.limits import MB
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED, PROTOCOL_KATTIS, Program
from tests.judge.test_checkers import checker, verdict

FILES = {"input_file": "input.txt", "output_file": "output.txt"}
TESTS = [(b"1 2\n", b"3\n"), (b"4 5\n", b"9\n")]
SUM = "sum(map(int, open('input.txt').read().split()))"
SOLUTIONS = {
    "python": f"print('debugging'); print({SUM}, file=open('output.txt', 'a'))",
    "c": """#include <stdio.h>
        int main(void) { int a, b; freopen("input.txt", "r", stdin); freopen("output.txt", "w", stdout);
            scanf("%d %d", &a, &b); printf("%d\\n", a + b); }""",
    "java": """import java.io.*;
        public class Sum { public static void main(String[] _a) throws IOException {
            var in = new java.util.Scanner(new File("input.txt"));
            try (var out = new PrintWriter("output.txt")) { out.println(in.nextInt() + in.nextInt()); } } }""",
}


@pytest.mark.parametrize("language", SOLUTIONS)
def test_each_test_has_its_own_input_and_a_new_output(judge, language):
    judging = judge(language, SOLUTIONS[language], TESTS, 5000, 128, **FILES)
    assert [(verdict(test), test.output) for test in judging.tests] == [("ACCEPTED", "3\n"), ("ACCEPTED", "9\n")]


def test_the_input_can_be_written_and_both_files_are_also_beside_the_source(judge):
    source = "numbers = open('/box/input.txt', 'r+').read().split()\n"
    source += "print(sum(map(int, numbers)), file=open('/box/output.txt', 'w'))"
    assert verdict(judge("python", source, TESTS, **FILES)) == "ACCEPTED"


def test_a_solution_that_reads_standard_input_is_told_of_the_file(judge):
    [test] = judge("python", "input()", TESTS[:1], **FILES).tests
    assert test.message == "It exited with code 1. Does it read input.txt? Standard input is empty."


def test_either_can_be_a_file_alone(judge):
    reads_only_the_file = f"import sys; print({SUM}, sys.stdin.read())"
    assert verdict(judge("python", reads_only_the_file, TESTS, input_file="input.txt")) == "ACCEPTED"
    writes = "print(sum(map(int, input().split())), file=open('output.txt', 'w'))"
    assert verdict(judge("python", writes, TESTS, output_file="output.txt")) == "ACCEPTED"


@pytest.mark.parametrize(
    "then", ["", "os.mkdir('output.txt')", "open('a', 'w').write('3'); os.symlink('a', 'output.txt')"]
)
def test_printing_or_leaving_no_plain_file_is_a_wrong_answer_that_says_so(judge, then):
    [test] = judge("python", f"import os; print(3); {then}", [(b"3\n", b"3\n")], output_file="output.txt").tests
    assert (verdict(test), test.message) == (
        "WRONG_ANSWER",
        "It wrote nothing to output.txt. What it prints does not count.",
    )


def test_the_files_do_not_use_up_the_memory_limit_and_the_output_has_its_limit(judge):
    large = b"x" * (20 * MB)
    copy = "import shutil; shutil.copyfileobj(open('input.txt', 'rb'), open('output.txt', 'wb'))"
    assert verdict(judge("python", copy, [(large, large)], 5000, 16, **FILES)) == "ACCEPTED"
    assert verdict(judge("python", copy, [(large, b"")], 5000, 64, **FILES)) == "OUTPUT_LIMIT_EXCEEDED"


def test_the_input_replaces_an_included_file_of_its_name_and_a_checker_reads_the_output(judge):
    included = (Program(role=PROGRAM_ROLE_INCLUDED), {"input.txt": "0 0", "other.txt": "kept"})
    source = f"print({SUM}, open('other.txt').read(), file=open('output.txt', 'w'))"
    checks = checker(PROTOCOL_KATTIS, "sys.exit(42 if input() == '3 kept' else 43)")
    assert verdict(judge("python", source, TESTS[:1], programs=[included, checks], **FILES)) == "ACCEPTED"
