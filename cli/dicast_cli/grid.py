"""Shows a verification: a grid of solutions by tests, and what is wrong."""

import shutil

from dicast.api import as_json
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, TestResult
from dicast.v1.verification_pb2 import VERIFICATION_STATE_PASSED, SolutionCheck, Verification
from dicast_cli.terminal import Styled, say, say_json, say_table, styled
from dicast_cli.verdicts import in_words, say_indented
from dicast_rules.verification import is_partial
from dicast_rules.wording.words import seconds, verdict_letter, verification_in_words

MOST_INVALID = 20
CELL_WIDTH = 9
PARTIAL = "P"


def show_verification(found: Verification, as_lines: bool) -> int:
    """Returns the exit status."""
    passed = found.state == VERIFICATION_STATE_PASSED
    if as_lines:
        say_json(as_json(found))
        return int(not passed)
    if found.solutions:
        show_grid(found)
        show_groups(found)
    for each in found.invalid_inputs[:MOST_INVALID]:
        say(
            styled(f"{each.validator} refuses {found.tests[each.number - 1]}:", "red"), each.message.rpartition("\n")[2]
        )
    for same in found.duplicates:
        say(styled("The same input:", "yellow"), ", ".join(found.tests[number - 1] for number in same.numbers))
    for remark in found.remarks:
        say(styled("Note:", "yellow"), remark)
    for fault in found.faults:
        first, _, rest = fault.partition("\n")
        say(styled("Fault:", "red"), first)
        say_indented(rest)
    suggestion = ""
    if found.suggested_time_limit_ms:
        suggestion = f" The solutions call for {seconds(found.suggested_time_limit_ms)}."
    say(f"The time limit is {seconds(found.time_limit_ms)}.{suggestion}")
    say(styled(verification_in_words(found), "green" if passed else "red", bold=True))
    return int(not passed)


def show_grid(found: Verification) -> None:
    """Each test's milliseconds where they fit the terminal, and else a letter for each."""
    room = shutil.get_terminal_size((120, 0)).columns - max(len(each.name) for each in found.solutions) - 49
    with_times = len(found.tests) * CELL_WIDTH <= room
    header = [f">{number}" for number in range(1, len(found.tests) + 1)] if with_times else ["Tests"]
    rows = [
        [*summary(each), *(map(cell, each.judging.tests) if with_times else [letters(each, max(room, 20))])]
        for each in found.solutions
    ]
    header = ["", "Solution", "Verdict", ">Score", ">Slowest", *header]
    say_table(header, [row + [""] * (len(header) - len(row)) for row in rows])
    say()


def show_groups(found: Verification) -> None:
    scored = [each for each in found.solutions if each.judging.groups]
    if not scored:
        return
    header = ["Solution", *(f">{group.name}" for group in scored[0].judging.groups)]
    rows = [
        [each.name, *(f"{group.points:g}/{group.max_points:g}" for group in each.judging.groups)] for each in scored
    ]
    say_table(header, rows)
    say()


def summary(check: SolutionCheck) -> list[str]:
    judging = check.judging
    mark = styled("✗", "red") if check.fault else styled("✓", "green")
    slowest = f"{max(test.time_ms for test in judging.tests)} ms" if judging.tests else ""
    return [mark, check.name, in_words(judging.verdict), f"{judging.score:g}/{judging.max_score:g}", slowest]


def cell(test: TestResult) -> Styled:
    if is_partial(test):
        return styled(f"{PARTIAL} {test.time_ms}", "yellow")
    if test.verdict == VERDICT_ACCEPTED:
        return styled(str(test.time_ms), "yellow" if 2 * test.time_ms > test.time_limit_ms else None)
    return styled(f"{verdict_letter(test.verdict)} {test.time_ms}", "red")


def letters(check: SolutionCheck, room: int) -> str:
    text = "".join(PARTIAL if is_partial(test) else verdict_letter(test.verdict) for test in check.judging.tests)
    step = -(-len(text) // room) or 1  # where one letter stands for several tests, a failure shows
    return "".join((text[at : at + step].strip("·") or "·")[0] for at in range(0, len(text), step))
