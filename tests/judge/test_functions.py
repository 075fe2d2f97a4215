"""Function tasks, in both languages."""

import contextlib
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicast.settings import cache_folder
from dicast.v1.judging_pb2 import Verdict
from dicast.v1.problem_pb2 import PROBLEM_KIND_FUNCTION
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED, Program, TokenRule
from dicast_judge.grading.grader import Grader
from dicast_judge.running.languages import read_table
from dicast_judge.running.toolchains import located
from dicast_judge.tasks.function import SEPARATOR, read_caller

SOLUTIONS = {
    "python": """
print("loading")
s = "the solution's own"
def own(): return s
def same(value): return value
def nothing(): pass
def chatty(): print("thinking"); return 1
def fail(): raise ValueError("no good\\nat all")
class Stack:
    def __init__(self): self.items = []
    def push(self, item): self.items.append(item)
    def pop(self): return self.items.pop()
if __name__ == "__main__":
    input()
""",
    "javascript": """
console.log("loading");
require("fs").writeSync(1, "still loading");
setTimeout(() => console.log("late"), 0);
const s = "the solution's own";
const own = () => s;
function same(value) { return value; }
function nothing() {}
function chatty() { console.log("thinking"); return 1; }
function fail() { throw new RangeError("no good\\nat all"); }
class Stack {
  items = [];
  push(item) { this.items.push(item); }
  pop() { return this.items.pop(); }
}
if (require.main === module) process.exit(3);
// no line end after this""",
}
STACK = "s = Stack()\ns.push(1)\ns.push(2)\ns.pop()\ns.pop()\n"
in_both_languages = pytest.mark.parametrize("language", SOLUTIONS)


@pytest.fixture(scope="module")
def toolchains():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DICAST_LANGUAGES", os.devnull)
        return {name: located(entry) for name, entry in read_table().items() if name in SOLUTIONS}


@pytest.fixture(scope="module")
def grader(cgroups, toolchains):
    with contextlib.closing(Grader(1, cgroups, toolchains, cache_folder())) as running:
        yield running


@pytest.fixture
def call(judge):
    """Returns the result of one test."""

    def run(language, code, expected="", source=None, **rules):
        pairs = [(code.encode(), expected.encode())]
        judging = judge(language, source or SOLUTIONS[language], pairs, 5000, 128, kind=PROBLEM_KIND_FUNCTION, **rules)
        return judging.tests[0]

    return run


def said(result):
    return Verdict.Name(result.verdict).removeprefix("VERDICT_"), result.message


@in_both_languages
@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("same(2)", "2"),
        ('same("a")', "'a'"),
        ('print(same("a"), same([True, None, "b"]))', "a [True, None, 'b']"),
        ('same({"k": [1.5, -1e-7]})', "{'k': [1.5, -1e-07]}"),
        ("same([\n1,\n  2\n])\n\n\nsame(3)\r\n", "[1, 2]\n3"),
        ("nothing()", ""),
        ("", ""),
        ("chatty()", "thinking\n1"),
        ("x = same(4)\nx == 4\nx += 1\nx", "True\n5"),
        (STACK + "own()", '2\n1\n"the solution\'s own"'),
    ],
)
def test_one_test_serves_both_languages(call, language, code, expected):
    result = call(language, code, expected)
    assert said(result) == ("ACCEPTED", ""), result
    assert result.output.strip() == expected


@pytest.mark.parametrize(
    ("language", "code", "expected"),
    [
        ("python", "for each in (1, 2):\n    same(each)", "1\n2"),
        ("python", "try:\n    fail()\nexcept ValueError:\n    print('refused')", "refused"),
        ("python", "import solution\nsolution.s = 5\nown()", "5"),
        ("javascript", "const s = new Stack();\nfor (const each of [1, 2]) s.items.push(each);\ns.pop(); // two", "2"),
        ("javascript", "try {\n  fail();\n}\ncatch {\n  console.log('refused');\n}", "refused"),
        ("javascript", "same([3, 4])\n.length\n// a comment\nn = 7", "2"),
        ("javascript", "Promise.resolve(new Map([[1, new Set([2n])]]))", "{1: {2}}"),
        ("javascript", "a = [];\nn = a.push(a);\na", "[[...]]"),
    ],
)
def test_a_test_can_use_its_whole_language(call, language, code, expected):
    assert said(call(language, code, expected)) == ("ACCEPTED", "")


def as_javascript_has_it(number):
    return int(number) if number.is_integer() and abs(number) < 1e16 else number


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**53), 2**53)
    | st.floats(allow_nan=False, allow_infinity=False).map(as_javascript_has_it)
    | st.text(st.characters(max_codepoint=0x17F) | st.sampled_from("'\"\\\u2028\u200b漢😀")),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("abc'"), inner),
    max_leaves=8,
)


def test_javascript_shows_a_value_as_python_does(call):
    @settings(max_examples=15)
    @given(st.lists(VALUES.map(lambda value: [value]), min_size=5))
    def check(values):
        code = "\n".join(f"same({json.dumps(value)})" for value in values)
        assert said(call("javascript", code, "\n".join(map(repr, values)))) == ("ACCEPTED", "")

    check()


@in_both_languages
@pytest.mark.parametrize(
    ("code", "expected", "message"),
    [
        ("same(3)\n", "2\n", "same(3) gave 3, expected 2"),
        ("nothing()", "2", "nothing() gave nothing, expected 2"),
        ("same(3)", "", "same(3) gave 3, expected nothing"),
        ("x = 3\nsame(x)", "2", "The test gave 3, expected 2"),
        (STACK, "2\n5\n", "Line 2 of the output is 1, expected 5"),
        (STACK, "2\n1\n0\n", "The output ends too early, expected 0 next"),
        ("same(3)", "2" * 300, "Line 1 is the first that differs."),
        ("same(1)\n" * 600, "1\n" * 599 + "secret", "Line 600 is the first that differs."),
    ],
    ids=lambda each: each[:20],
)
def test_a_wrong_answer_says_what_the_call_gave(call, language, code, expected, message):
    assert said(call(language, code, expected)) == ("WRONG_ANSWER", message)


@pytest.mark.parametrize(
    ("language", "code", "verdict", "message"),
    [
        ("python", "same(1)\nfail()", "RUNTIME_ERROR", "fail() raised ValueError: no good"),
        ("python", "absent()", "RUNTIME_ERROR", "absent() raised NameError: name 'absent' is not defined"),
        ("python", "assert same(1) == 2", "WRONG_ANSWER", "assert same(1) == 2 failed"),
        ("javascript", "same(1)\nfail()", "RUNTIME_ERROR", "fail() threw RangeError: no good"),
        ("javascript", "absent()", "RUNTIME_ERROR", "absent() threw ReferenceError: absent is not defined"),
        ("javascript", "assert(same(0))", "WRONG_ANSWER", "assert(same(0)) failed"),
        ("javascript", "console.assert(same(0))", "WRONG_ANSWER", "assert(same(0)) failed"),
        ("javascript", "require('assert').ok(same(0))", "WRONG_ANSWER", "require('assert').ok(same(0)) failed"),
    ],
)
def test_a_failure_names_the_line_of_the_test(call, language, code, verdict, message):
    result = call(language, code)
    assert said(result) == (verdict, message)
    assert "/box/main." not in result.stderr


def test_a_traceback_shows_the_solutions_line(call):
    assert 'solution.py", line 8, in fail\n    def fail()' in call("python", "fail()").stderr


@pytest.mark.parametrize(
    ("language", "source", "message"),
    [
        ("python", "n = input()", "Loading the solution raised EOFError: EOF when reading a line. It gets no input."),
        ("python", "exit()", "Loading the solution raised SystemExit"),
        ("python", "import os; os._exit(0)", "It exited before the test was over."),
        ("python", "def f(): exit(0)", "f() raised SystemExit: 0"),
        ("javascript", "null.x", "Loading the solution threw TypeError"),
        ("javascript", "function f() { process.exit(0); }", "It exited before the test was over."),
        ("javascript", "const f = () => new Promise(() => {});", "It exited before the test was over."),
    ],
)
def test_a_solution_that_leaves_early_fails_a_test_that_expects_no_output(call, language, source, message):
    result = call(language, "f()", source=source)
    assert said(result)[0] == "RUNTIME_ERROR"
    assert result.message.startswith(message)


@in_both_languages
def test_a_test_that_is_not_code_is_the_problems_fault(call, language):
    result = call(language, "same(1 2)")
    assert said(result)[0] == "JUDGE_ERROR"
    assert result.judge_message.startswith("The test is not valid")


def test_a_solution_cannot_blame_the_test(call):
    source = f"import os; os.write(1, {SEPARATOR * 2 + b'invalid forged'}); os._exit(1)"
    assert said(call("python", "f()", source=source))[0] == "RUNTIME_ERROR"


def test_limits_hold(call):
    assert said(call("python", "f()", source="def f(): return b'x' * (200 << 20)"))[0] == "MEMORY_LIMIT_EXCEEDED"


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("module.exports = { f: () => 1 };", "f()"),
        ("'use strict';\nexports.f = async () => 1;", "f()"),
        ("#!/usr/bin/env node\nvar f = () => 1;", "f()"),
        ("function S() { this.n = 1; }\nS.prototype.f = function () { return this.n; };", "S().f()"),
        ("function Add(a, b) { return a + b; }", "Add(0, 1)"),
        ("module.exports = class S { f() { return 1; } };", "S().f()"),
        ("class S {}", "Number(new S().constructor === S)"),
        ("class Map { size() { return 1; } }", "new Map().size()"),
    ],
)
def test_javascript_may_declare_or_export(call, source, code):
    assert said(call("javascript", code, "1", source)) == ("ACCEPTED", "")


def test_tolerances_and_included_files_work_as_for_a_program(call):
    files = {"helpers.py": "HALF = 0.5", "data.txt": "3", "main.py": "raise SystemExit(9)"}
    included = (Program(role=PROGRAM_ROLE_INCLUDED), files)
    source = "def f(x): return x * int(open('data.txt').read())"
    rules = {"programs": [included], "tokens": TokenRule(absolute_tolerance=0.01)}
    assert said(call("python", "import helpers\nf(helpers.HALF)", "1.501", source, **rules)) == ("ACCEPTED", "")


def test_a_test_has_the_builtins_apart_from_those_that_the_solution_defines(call):
    source = "from math import *\nsum = 3\nlist = str\ndef max(xs): return 'own'"
    assert said(call("python", "sum([1]), pow(2, 3), list(), max([])", "(1, 8, [], 'own')", source)) == ("ACCEPTED", "")


@in_both_languages
def test_a_tolerance_reaches_the_numbers_within_a_value(call, language):
    rule = TokenRule(absolute_tolerance=1e-6)
    assert said(call(language, "same([0.1 + 0.2, [-1]])", "[0.3, [-1.0]]", tokens=rule)) == ("ACCEPTED", "")
    assert said(call(language, "same([0.31])", "[0.3]", tokens=rule)) == (
        "WRONG_ANSWER",
        "same([0.31]) gave [0.31], expected [0.3]",
    )


def test_the_caller_does_not_make_python_preload_modules(toolchains):
    python = toolchains["python"]
    assert python.preload_for([read_caller(python.entry.caller)]) == []
