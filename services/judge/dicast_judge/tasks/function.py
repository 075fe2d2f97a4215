"""Function tasks: a test's input is code that uses the solution, and what that code prints is checked.

The language's caller starts in place of the solution, whose files are then named `solution.*`. It reads the test from
standard input, loads the solution and runs the test. Its output has three parts, with SEPARATOR between them:

1. What the solution printed while it loaded, which is dropped.
2. What the test printed.
3. A line with `finished`, or else with `raised`, `asserted` or `invalid` and a message.

The solution shares the caller's process, and so can write any of this. That earns it nothing, since the expected output
stays outside. But `invalid` blames the problem, so it counts only if the caller says it again without the solution.
"""

import functools
import os
from pathlib import Path
from typing import NamedTuple

from dicast.limits import PREVIEW_BYTES
from dicast.v1 import judging_pb2 as verdicts
from dicast.v1.judging_pb2 import TestResult
from dicast.v1.test_pb2 import Test
from dicast_judge.running.slot import Built, Slot, Sources
from dicast_judge.tasks.batch import BatchTask, Run
from dicast_judge.tasks.building import compile_examiners, compile_own_program, compile_with_included
from dicast_judge.tasks.contract import BrokenProblem, JobInputs, Machine, PreparedTask, TaskKind
from dicast_rules.previews import preview
from dicast_rules.tasks.function import FUNCTION

SEPARATOR = b"\0dicast\0"
ONLY_COMPILE = "--only-compile"
"""With this argument a caller checks the test's syntax, and loads no solution."""
LONGEST_QUOTE = 200


class Report(NamedTuple):
    output: bytes
    status: str
    """It is empty if the program ended before the caller could say."""
    message: str


def prepare(inputs: JobInputs, machine: Machine) -> PreparedTask:
    solution = compile_with_included(inputs, machine)
    called = with_caller(solution.built, machine)
    examiners = compile_examiners(inputs, machine)
    return FunctionTask(inputs, solution._replace(built=called), examiners)


def with_caller(solution: Built, machine: Machine) -> Built:
    entry = solution.toolchain.entry
    if not entry.caller:
        raise BrokenProblem(f"A function task cannot be solved in {entry.name}.")
    sources = Sources(read_caller(entry.caller), is_problems_own=True)
    caller = compile_own_program(machine, entry.caller, entry.id, sources)
    files = dict(solution.files)
    for name, content in caller.files.items():
        _, suffix = os.path.splitext(name)
        files[f"solution{suffix}"] = files[name]
        files[name] = content
    return solution.with_files(files)


@functools.cache
def read_caller(path: str) -> bytes:
    return Path(path).read_bytes()


class FunctionTask(BatchTask):
    shows_values = True

    def run_solution(self, slot: Slot, test: Test, test_input: bytes) -> Run:
        limits = self.limits_for(test)
        outcome = slot.run(slot.solutions, self.solution_launch(limits), test_input)
        report = report_in(outcome.stdout)
        run = self.run_of(test, outcome._replace(stdout=report.output), limits)
        result = run.result
        if result.verdict == verdicts.VERDICT_ACCEPTED and report.status != "finished":
            result.verdict = verdicts.VERDICT_RUNTIME_ERROR
            result.message = "It exited before the test was over."
        elif result.verdict == verdicts.VERDICT_RUNTIME_ERROR and report.message:
            result.message = report.message
            if report.status == "asserted":
                result.verdict = verdicts.VERDICT_WRONG_ANSWER
            elif report.status == "invalid" and test.HasField("output"):  # one's own input has none
                result.MergeFrom(self._ruling_on_test(slot, test, test_input))
        return run

    def check_output(self, slot: Slot, test: Test, test_input: bytes, expected: bytes, output: bytes) -> TestResult:
        ruling = super().check_output(slot, test, test_input, expected, output)
        if ruling.verdict == verdicts.VERDICT_WRONG_ANSWER and not self.checker and not self.manifest.any_order:
            ruling.message = mismatch_in_words(test_input, expected, output, ruling) or ruling.message
        return ruling

    def _ruling_on_test(self, slot: Slot, test: Test, test_input: bytes) -> TestResult:
        """Returns a Judge error if the test is not valid code, and otherwise nothing to merge."""
        launch = self.solution.launch(self.limits_for(test))
        outcome = slot.run(slot.solutions, launch._replace(argv=[*launch.argv, ONLY_COMPILE]), test_input)
        report = report_in(outcome.stdout)
        if report.status != "invalid":
            return TestResult()
        language = self.solution.toolchain.entry.name
        message = f"This test is not valid code in {language}. Use another language, or tell the teacher."
        return TestResult(verdict=verdicts.VERDICT_JUDGE_ERROR, message=message, judge_message=report.message)


def report_in(stdout: bytes) -> Report:
    _, _, after_loading = stdout.partition(SEPARATOR)
    output, _, ending = after_loading.partition(SEPARATOR)
    status, _, message = preview(ending).partition("\n")[0].partition(" ")
    return Report(output, status, message)


def mismatch_in_words(code: bytes, expected: bytes, output: bytes, ruling: TestResult) -> str:
    """Returns "f(1) gave 3, expected 2" or the like, or nothing if the lines that differ are too long or too far on."""
    wanted = quoted_line(expected, ruling.expected_line)
    got = quoted_line(output, ruling.output_line)
    if not wanted or not got:
        return ""
    if not is_one_line(expected) or not is_one_line(output):
        if not ruling.output_line:
            return f"The output ends too early, expected {wanted} next"
        return f"Line {ruling.output_line} of the output is {got}, expected {wanted}"
    call = code.strip()
    subject = preview(call) if is_one_line(call) and len(call) <= LONGEST_QUOTE else "The test"
    return f"{subject} gave {got}, expected {wanted}"


def quoted_line(text: bytes, number: int) -> str:
    """Returns the line if it is short, and lies within what a result shows of the text anyway."""
    if not number:
        return "nothing"
    lines = preview(text).split("\n")
    if len(text) > PREVIEW_BYTES:
        lines.pop()  # it may be cut
    if number > len(lines) or len(lines[number - 1]) > LONGEST_QUOTE:
        return ""
    return lines[number - 1].rstrip(" \t\r")


def is_one_line(text: bytes) -> bool:
    return b"\n" not in text.strip()


FUNCTION_KIND = TaskKind(FUNCTION, prepare)
