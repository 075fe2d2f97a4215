"""How a problem's own programs are called, and what their answers mean: testlib's protocol and the Kattis format's."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR, VERDICT_WRONG_ANSWER, TestResult
from dicast.v1.program_pb2 import PROGRAM_ROLE_INTERACTOR, PROTOCOL_KATTIS, Program
from dicast_judge.running.endings import limit_in_words
from dicast_judge.sandbox.launches import STDERR_TAIL, Limits, Outcome, input_path
from dicast_rules.previews import preview

KATTIS_ACCEPTS = 42
KATTIS_REJECTS = 43
FEEDBACK = ("judgemessage.txt", "teammessage.txt", "score.txt", "score_multiplier.txt")
TESTLIB_REJECTS = (1, 2, 4, 8)
TESTLIB_POINTS = 7
TESTLIB_PARTIAL_BASES = (0, 50)
UNCAUGHT = re.compile(
    rb"(?m)^(Traceback \(most recent|Exception in thread |Unhandled Exception:|panic: |\s*(at |from )?/box/\S+:\d)"
)
"""How runtimes report a crash, after which they exit with a code that would reject."""
DIE_BY_SIGNAL = ("c", "cpp", "cpp20")
TESTLIB_OUTPUT = "output"
"""Where a testlib interactor writes what the checker is to read."""


class Call(NamedTuple):
    arguments: list[str]
    stdin: bytes
    inputs: tuple[bytes, ...]
    keep: tuple[str, ...] = ()


def call_of(program: Program, test_input: bytes, answer: bytes, output: bytes, more: Sequence[str]) -> Call:
    """Returns how to call a checker, or an interactor, which has no `output` yet."""
    if program.protocol == PROTOCOL_KATTIS:
        arguments = [input_path(0), input_path(1), "/tmp/", *program.arguments, *more]
        return Call(arguments, stdin=output, inputs=(test_input, answer), keep=FEEDBACK)
    if program.role == PROGRAM_ROLE_INTERACTOR:
        arguments = [input_path(0), f"/tmp/{TESTLIB_OUTPUT}", input_path(1), *program.arguments]
        return Call(arguments, stdin=b"", inputs=(test_input, answer), keep=(TESTLIB_OUTPUT,))
    arguments = [input_path(0), input_path(1), input_path(2), *program.arguments, *more]
    return Call(arguments, stdin=b"", inputs=(test_input, output, answer))


def ruling_of(program: Program, outcome: Outcome, limits: Limits, worth: float) -> TestResult:
    """Returns a checker's or interactor's verdict, fraction and messages, or a judge error if it gave no ruling."""
    try:
        ruling = read_ruling(program, outcome, program.full_marks or worth)
    except ValueError as error:
        return judge_error(program, outcome, str(error))
    if ruling is None:
        return judge_error(program, outcome, limit_in_words(outcome, limits))
    return ruling


def read_ruling(program: Program, outcome: Outcome, full_marks: float) -> TestResult | None:
    """Returns None if the program did not end as its protocol says. Raises ValueError for a score that cannot be."""
    if outcome.exceeded:
        return None
    if program.protocol == PROTOCOL_KATTIS:
        return kattis_ruling(outcome, full_marks)
    if may_have_crashed(program, outcome):
        return None
    return testlib_ruling(outcome, full_marks)


def judge_error(program: Program, outcome: Outcome, reason: str) -> TestResult:
    who = "interactor" if program.role == PROGRAM_ROLE_INTERACTOR else "checker"
    said = preview(outcome.kept.get(FEEDBACK[0], b"") + outcome.stderr)
    return TestResult(verdict=VERDICT_JUDGE_ERROR, judge_message=f"The {who} failed. {reason} {said}".strip())


def may_have_crashed(program: Program, outcome: Outcome) -> bool:
    """Tells whether a rejection may really be a crash, whose report may have been cut off.

    Such a report could quote the answer, and must not reach a student as a checker's message.
    """
    is_in_doubt = outcome.exit_code in TESTLIB_REJECTS and program.language not in DIE_BY_SIGNAL
    return is_in_doubt and (len(outcome.stderr) >= STDERR_TAIL or bool(UNCAUGHT.search(outcome.stderr)))


def kattis_ruling(outcome: Outcome, full_marks: float) -> TestResult | None:
    for_judges, for_team, points, share = (outcome.kept.get(name) for name in FEEDBACK)
    ruling = TestResult(
        message=preview(for_team or b"").strip(), judge_message=preview(for_judges or outcome.stderr).strip()
    )
    if outcome.exit_code == KATTIS_ACCEPTS:
        ruling.verdict = VERDICT_ACCEPTED
        if share is not None:
            ruling.fraction = fraction_of(share, 1)
        elif points is not None:
            ruling.fraction = fraction_of(points, full_marks)
        else:
            ruling.fraction = 1
    elif outcome.exit_code == KATTIS_REJECTS:
        ruling.verdict = VERDICT_WRONG_ANSWER
    return ruling if ruling.verdict else None


def testlib_ruling(outcome: Outcome, full_marks: float) -> TestResult | None:
    code = outcome.exit_code
    said = outcome.stderr
    # A partial score's exit code can be any of the others. Only the very start of the message tells, because the rest
    # can quote the solution.
    partial = re.match(rb"partially correct \((\d{1,3})\)", said) if len(said) < STDERR_TAIL else None
    if partial and code - int(partial[1]) in TESTLIB_PARTIAL_BASES:
        fraction = fraction_of(partial[1], full_marks)
    elif code == TESTLIB_POINTS:
        points = re.search(rb"(?m)^(?:points )?([-+.\d]\S*)", said)
        fraction = fraction_of(points[1] if points else b"", full_marks)
    elif code == 0:
        fraction = 1
    elif code in TESTLIB_REJECTS:
        fraction = 0
    else:
        return None
    verdict = VERDICT_ACCEPTED if fraction else VERDICT_WRONG_ANSWER
    return TestResult(verdict=verdict, fraction=fraction, message="" if fraction == 1 else preview(said).strip())


def fraction_of(text: bytes, full_marks: float) -> float:
    try:
        points = float(text)
    except ValueError:
        raise ValueError("Its score is not a number.") from None
    if not full_marks:  # such as on a sample
        return 1 if points > 0 else 0
    # A share such as 100 / 3 reaches a checker rounded.
    if not 0 <= points <= full_marks * (1 + 1e-4):
        raise ValueError(f"It gave {points:g} points, and full marks are {full_marks:g}.")
    return min(points / full_marks, 1)


def validation_of(program: Program, outcome: Outcome, limits: Limits) -> TestResult:
    """Returns a validator's verdict on a test's input."""
    accepting_code = KATTIS_ACCEPTS if program.protocol == PROTOCOL_KATTIS else 0
    if not outcome.exceeded and outcome.exit_code == accepting_code:
        return TestResult(verdict=VERDICT_ACCEPTED, fraction=1)
    said = preview(outcome.stderr[-1000:] or outcome.stdout).strip()
    return TestResult(verdict=VERDICT_WRONG_ANSWER, judge_message=said or limit_in_words(outcome, limits))
