"""What the runs of a version's reference solutions and validators amount to, for the catalog and `dicast judge`."""

import math
from collections.abc import Iterable, Mapping

from dicast.errors import NotReady
from dicast.internal.v1.job_pb2 import JobResult
from dicast.limits import MAX_TIME_LIMIT_MS, MIN_TIME_LIMIT_MS
from dicast.v1 import judging_pb2 as verdicts
from dicast.v1 import verification_pb2 as api
from dicast.v1.judging_pb2 import (
    JUDGING_STATE_FINISHED,
    VERDICT_ACCEPTED,
    VERDICT_TIME_LIMIT_EXCEEDED,
    Judging,
    TestResult,
)
from dicast.v1.program_pb2 import PROGRAM_ROLE_SOLUTION, PROGRAM_ROLE_VALIDATOR, Expectation, Program
from dicast.v1.submission_pb2 import RUN_KIND_VALIDATION, RUN_KIND_VERIFICATION, RunKind
from dicast.v1.test_pb2 import TestList
from dicast.v1.verification_pb2 import Verification
from dicast.v1.version_pb2 import Version
from dicast_rules.manifests import manifest_of, too_slow_factor, with_role
from dicast_rules.scoring import PLACES, score
from dicast_rules.versions.program_checks import JUDGES
from dicast_rules.wording.words import counted, expectation_in_words, seconds, verdict_in_words

ACCEPTED_FACTOR = 2
RESOLUTION_MS = 100
RUNS: dict[int, RunKind.ValueType] = {
    PROGRAM_ROLE_SOLUTION: RUN_KIND_VERIFICATION,
    PROGRAM_ROLE_VALIDATOR: RUN_KIND_VALIDATION,
}
Judgings = Mapping[tuple[int, str], Judging]
"""Each program's judging, by its role and name. A program whose language is missing has none."""


def to_verify(version: Version) -> list[Program]:
    return [each for each in version.programs if each.role in RUNS]


def to_time(version: Version) -> list[Program]:
    """Returns the solutions that bound the time limit from below."""
    return [
        each
        for each in with_role(version.programs, PROGRAM_ROLE_SOLUTION)
        if each.expectation.permitted
        and VERDICT_TIME_LIMIT_EXCEEDED not in each.expectation.permitted
        and not each.expectation.ignore_time
    ]


def full_score(version: Version | TestList) -> float:
    points = [group.points for group in version.groups]
    points += [test.points for test in version.tests if not test.group]
    return round(math.fsum(points), PLACES)


def should_be_perfect(expected: Expectation, most: float) -> bool:
    """Returns whether a solution must earn all of `most` points, as an accepted one must unless it has own scores."""
    if list(expected.permitted) != [VERDICT_ACCEPTED] or expected.partial:
        return False
    has_own_score = expected.HasField("min_score") or expected.HasField("max_score")
    return not has_own_score or expected.min_score >= most


def stops_at_failure(version: Version, program: Program) -> bool:
    """A solution that may be too slow would use up the limit on test after test, which no submission gets to do."""
    expected = program.expectation
    may_be_slow = all(
        not each or VERDICT_TIME_LIMIT_EXCEEDED in each for each in (expected.permitted, expected.required)
    )
    return version.stop_at_failure and program.role == PROGRAM_ROLE_SOLUTION and may_be_slow


def verification_of(version: Version, judgings: Judgings) -> Verification:
    found = Verification(time_limit_ms=version.time_limit_ms, tests=(test.label or test.name for test in version.tests))
    found.test_groups.extend(test.group for test in version.tests)
    for program in to_verify(version):
        judging = judgings.get((program.role, program.name))
        if judging is None:
            found.remarks.append(f"{program.name} was not run, because the language {program.language} is missing.")
        elif program.role == PROGRAM_ROLE_SOLUTION:
            check = check_solution(version, program, judging)
            found.solutions.append(check)
            if check.fault:
                found.faults.append(f"{program.name}: {check.fault}")
        else:
            add_validation(found, program, judging)
    add_duplicates(found, version)
    if any(each.state != JUDGING_STATE_FINISHED for each in judgings.values()):
        found.state = api.VERIFICATION_STATE_RUNNING
        return found
    if to_verify(version) and not judgings:
        found.faults.append("Nothing could be run.")
    found.suggested_time_limit_ms = suggested_limit(version, judgings)
    if found.solutions and not any(test.output.size for test in version.tests) and not has_judges(version):
        found.remarks.append("Every expected output is empty, so a solution that prints nothing may pass.")
    found.remarks.extend(remarks_on_scores(found.solutions))
    found.remarks.extend(remarks_on_time(version, judgings, found.suggested_time_limit_ms))
    found.state = api.VERIFICATION_STATE_FAILED if found.faults else api.VERIFICATION_STATE_PASSED
    return found


def has_judges(version: Version) -> bool:
    return any(program.role in JUDGES for program in version.programs)


def check_solution(version: Version, program: Program, run: Judging) -> api.SolutionCheck:
    check = api.SolutionCheck(name=program.name, expectation=program.expectation, judging=run)
    if run.state == JUDGING_STATE_FINISHED:
        if run.tests and not run.failure:
            as_submitted = score(manifest_of(version), range(1, len(version.tests) + 1), JobResult(tests=run.tests))
            check.judging.verdict = as_submitted.verdict
            check.judging.score = as_submitted.score
            check.judging.ClearField("groups")
            check.judging.groups.extend(as_submitted.groups)
        is_meant = run.verdict == verdicts.VERDICT_COMPILE_ERROR and run.verdict in program.expectation.required
        if not is_meant:
            check.fault = trouble_in(run) or unmet_expectation(program.expectation, check.judging)
    for test in check.judging.tests:
        test.output = ""
        test.stderr = ""
    return check


def trouble_in(run: Judging) -> str:
    if run.verdict == verdicts.VERDICT_COMPILE_ERROR:
        return f"It does not compile.\n{run.compiler_message[:1000]}".strip()
    return f"Judge error. {run.failure}" if run.verdict == verdicts.VERDICT_JUDGE_ERROR else ""


def unmet_expectation(expected: Expectation, judging: Judging) -> str:
    """Returns how the judging differs from what was expected, or "" if it does not."""
    wanted = f"Expected: {expectation_in_words(expected)}."
    for test in judging.tests:
        if expected.permitted and test.verdict not in expected.permitted:
            return f"{wanted} {test.name} gives {verdict_in_words(test.verdict)}. {test.message}".strip()
    if expected.required and not any(test.verdict in expected.required for test in judging.tests):
        return f"{wanted} It gets {verdict_in_words(judging.verdict)}."
    scored = f"It scores {judging.score:.13g} of {judging.max_score:.13g}."
    if should_be_perfect(expected, judging.max_score) and judging.score < judging.max_score:
        short = next((f" {test.name} earns only part of its points." for test in judging.tests if is_partial(test)), "")
        return f"Expected: accepted, with full points. {scored}{short}"
    if (
        (expected.partial and not 0 < judging.score < judging.max_score)
        or (expected.HasField("min_score") and judging.score < expected.min_score)
        or (expected.HasField("max_score") and judging.score > expected.max_score)
    ):
        return f"{wanted} {scored}"
    return ""


def is_partial(test: TestResult) -> bool:
    return test.verdict == VERDICT_ACCEPTED and test.fraction < 1


def remarks_on_scores(checks: Iterable[api.SolutionCheck]) -> list[str]:
    """A solution that fails only tests without points fares as expected, and a student would get full marks for it."""
    return [
        f"{each.name} earns full points, since the tests that it fails are worth none."
        for each in checks
        if each.expectation.required
        and not each.fault
        and 0 < each.judging.max_score <= each.judging.score
        and each.judging.verdict != VERDICT_ACCEPTED
    ]


def add_validation(found: Verification, validator: Program, run: Judging) -> None:
    refused = [test for test in run.tests if test.verdict != VERDICT_ACCEPTED]
    for test in refused:
        found.invalid_inputs.add(number=test.number, validator=validator.name, message=test.judge_message)
    fault = trouble_in(run)
    if refused and not fault:
        fault = f"It refuses {counted(len(refused), 'input')}."
    if fault:
        found.faults.append(f"{validator.name}: {fault}")


def add_duplicates(found: Verification, version: Version) -> None:
    """A test may be repeated in another group, which is how subtasks share it."""
    numbers: dict[tuple[str, ...], list[int]] = {}
    for test in version.tests:
        answer = test.output.hash if version.interactive else ""
        identity = (test.input.hash, answer, test.group, *test.checker_arguments)
        numbers.setdefault(identity, []).append(test.number)
    found.duplicates.extend(api.Duplicates(numbers=same) for same in numbers.values() if len(same) > 1)


def suggested_limit(version: Version, judgings: Judgings) -> int:
    """Returns the time limit that the solutions' times call for, in milliseconds, or 0 if none was timed."""
    times = []
    for solution in to_time(version):
        run = judgings.get((solution.role, solution.name), Judging())
        times += [plain_time(version, test) for test in run.tests if has_usual_limit(version, test)]
    if not times:
        return 0
    factor = version.time_rule.accepted_factor or ACCEPTED_FACTOR
    step = version.time_rule.resolution_ms or RESOLUTION_MS
    limit = math.ceil(max(times) * factor / step) * step
    return min(max(limit, step, MIN_TIME_LIMIT_MS), MAX_TIME_LIMIT_MS)


def settled_limit(version: Version, judgings: Judgings) -> int:
    """Returns the time limit for a package that gives none.

    A solution that ran out of time is wrong, and so perhaps slow for ever. It has no say.
    """
    in_time = {}
    for program, run in judgings.items():
        if all(test.verdict != VERDICT_TIME_LIMIT_EXCEEDED for test in run.tests):
            in_time[program] = run
    if limit := suggested_limit(version, in_time):
        return limit
    troubles = (trouble_in(run) for run in judgings.values())
    why = next((trouble for trouble in troubles if trouble), "")
    raise NotReady(f"No solution could be run to measure a time limit, so set one by hand. {why}".strip())


def remarks_on_time(version: Version, judgings: Judgings, suggested: int) -> list[str]:
    remarks = []
    factor = too_slow_factor(version.time_rule)
    if suggested > version.time_limit_ms:
        remarks.append(f"The time limit leaves too little margin. {seconds(suggested)} would leave enough.")
    for each in with_role(version.programs, PROGRAM_ROLE_SOLUTION):
        if list(each.expectation.required) == [VERDICT_TIME_LIMIT_EXCEEDED] and not each.expectation.ignore_time:
            run = judgings.get((each.role, each.name), Judging())
            slow = [test for test in run.tests if test.verdict == VERDICT_TIME_LIMIT_EXCEEDED]
            if slow and all(test.time_limit_ms < test.time_ms < test.time_limit_ms * factor for test in slow):
                remarks.append(f"{each.name} is too slow by less than a factor of {factor:g}, where it was run.")
    return remarks


def has_usual_limit(version: Version, result: TestResult) -> bool:
    return not version.tests[result.number - 1].time_limit_ms


def plain_time(version: Version, result: TestResult) -> float:
    """Returns the test's time without its language's time factor."""
    return result.time_ms * version.time_limit_ms / result.time_limit_ms
