"""Shows judgings, for `judge` and `submit`."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any

from dicast.api import as_json
from dicast.limits import KB, size_in_words
from dicast.v1.judging_pb2 import (
    VERDICT_ACCEPTED,
    VERDICT_JUDGE_ERROR,
    VERDICT_UNSPECIFIED,
    GroupResult,
    Judging,
    TestResult,
    Verdict,
)
from dicast_cli.interaction import show_exchange
from dicast_cli.terminal import Styled, progress_bar, say, say_block, say_json, say_table, styled, width_of
from dicast_rules.wording.words import counted, verdict_in_words

MOST_ROWS = 30


class Verdicts:
    """One solution gets a table of its tests. Of several, each gets a line and its first failure."""

    def __init__(self, paths: tuple[str, ...], as_lines: bool) -> None:
        self._several = len(paths) > 1
        self._as_lines = as_lines
        self._width = max(map(width_of, paths))
        self.exit_status = 0

    def progress(self, path: str, total: int) -> AbstractContextManager[Callable[..., None]]:
        return progress_bar(path, total, hidden=self._as_lines)

    def show(self, path: str, judging: Judging, has_rules: bool = False, **more: Any) -> None:
        self.exit_status = max(self.exit_status, exit_status_of(judging.verdict))
        if self._as_lines:
            return say_json({"file": path, **more, **as_json(judging)})
        failed = [test for test in judging.tests if test.verdict != VERDICT_ACCEPTED]
        say(path + " " * (self._width - width_of(path)), "", result_in_words(judging, 21), "", summary(judging))
        if judging.verdict == VERDICT_JUDGE_ERROR:
            say("  Judging failed, which says nothing about this solution.")
            say_indented(judging.failure)
        elif not judging.tests:
            say_indented(judging.compiler_message)
        elif self._several:
            for test in failed[:1]:
                say(f"  {test.name}:", reason(test) or verdict_in_words(test.verdict))
        else:
            show_table = show_rules if has_rules else show_tests
            show_table(list(judging.tests) if len(judging.tests) <= MOST_ROWS else failed)
            if not_run := judging.test_count - len(judging.tests):
                say(f"  {counted(not_run, 'rule' if has_rules else 'test')} did not need to be run.")
            if judging.groups:
                say_table(["Group", "Verdict", ">Points"], map(group_row, judging.groups), indent="  ")
            for test in judging.tests:
                if test.exchange:
                    show_exchange(test.name, test.exchange)
            say_indented(failed[0].stderr if failed else "")
        if has_rules:
            show_notices(judging.tests)
        return None


def exit_status_of(verdict: Verdict.ValueType) -> int:
    return {VERDICT_UNSPECIFIED: 0, VERDICT_ACCEPTED: 0, VERDICT_JUDGE_ERROR: 2}.get(verdict, 1)


def summary(judging: Judging) -> str:
    parts = [f"{judging.score:g}/{judging.max_score:g} points"] if judging.max_score else []
    if judging.tests and all(test.HasField("time_ms") for test in judging.tests):
        parts.append(f"{max(test.time_ms for test in judging.tests)} ms")
        parts.append(size_in_words(max(test.memory_kb for test in judging.tests) * KB))
    return "  ".join(parts)


def group_row(group: GroupResult) -> list[str]:
    return [
        group.name,
        in_words(group.verdict) if group.verdict else "Skipped",
        f"{group.points:g}/{group.max_points:g}",
    ]


def reason(test: TestResult) -> str:
    message = test.message
    if not message and test.fraction < 1:
        message = test.judge_message
    return message.partition("\n")[0][:200]


def show_rules(results: list[TestResult]) -> None:
    rows = (
        (each.name, in_words(each.verdict), f"{each.points:g}/{each.max_points:g}", with_hint(each)) for each in results
    )
    if results:
        say_table(["Rule", "Verdict", ">Points", "Found"], rows, indent="  ")


def show_notices(results: Iterable[TestResult]) -> None:
    noticed = [result for result in results if result.judge_message]
    for result in noticed[:MOST_ROWS]:
        say(f"  For staff, on {result.name}: {result.judge_message}")
    if len(noticed) > MOST_ROWS:
        say(f"  {len(noticed) - MOST_ROWS} more rules have a notice for staff. --json lists them all.")


def with_hint(result: TestResult) -> str:
    return f"{result.message} Hint: {result.hint}" if result.hint else result.message


def show_tests(tests: list[TestResult]) -> None:
    rows = [
        (
            test.name,
            in_words(test.verdict),
            f"{test.time_ms} ms" if test.HasField("time_ms") else "",
            size_in_words(test.memory_kb * KB) if test.HasField("memory_kb") else "",
            f"{test.points:g}/{test.max_points:g}" if test.max_points else "-",
            reason(test),
        )
        for test in tests[:MOST_ROWS]
    ]
    if rows:
        say_table(["Test", "Verdict", ">Time", ">Memory", ">Points", ""], rows, indent="  ")
    if len(tests) > MOST_ROWS:
        say(f"  {len(tests) - MOST_ROWS} more tests failed. --json lists them all.")


def show_texts(test: TestResult) -> None:
    if test.withheld:
        say("This problem shows only verdicts for its hidden tests.")
        return
    if not test.interactive:
        say_block(f"{test.name}, input:", test.input)
        say_block("Expected output:", test.expected)
        say_block("Output:", test.output)
    if test.exchange:
        show_exchange(test.name, test.exchange)
    if test.recordable:
        say_block(f"{test.name}, the interactor's input:", test.input)
        say_block("The interactor's answer file:", test.expected)
    if test.judge_message:
        say_block("The checker says:", test.judge_message)
    if test.stderr:
        say_block("Standard error:", test.stderr)


def in_words(verdict: Verdict.ValueType, width: int = 0) -> Styled:
    colour = {VERDICT_UNSPECIFIED: None, VERDICT_ACCEPTED: "green", VERDICT_JUDGE_ERROR: "yellow"}.get(verdict, "red")
    return styled(verdict_in_words(verdict).ljust(width), colour)


def result_in_words(judging: Judging, width: int = 0) -> Styled:
    if judging.partial_score:
        return styled("Partial score".ljust(width), "yellow")
    return in_words(judging.verdict, width)


def say_indented(text: str) -> None:
    for line in text.splitlines():
        say(f"  {line}")


def outcome(judging: Judging) -> list[str]:
    """Cells for a verdict and a score."""
    return (
        [result_in_words(judging), f"{judging.score:g}/{judging.max_score:g}"] if judging.verdict else ["Waiting", ""]
    )
