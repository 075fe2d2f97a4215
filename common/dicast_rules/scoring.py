"""The scoring rule, for the catalog and `dicast judge` alike. Nothing in it depends on the order that tests ran in."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from dicast.internal.v1.job_pb2 import JobResult, Manifest
from dicast.limits import MB
from dicast.v1.judging_pb2 import (
    JUDGING_STATE_FINISHED,
    VERDICT_ACCEPTED,
    VERDICT_COMPILE_ERROR,
    VERDICT_JUDGE_ERROR,
    VERDICT_UNSPECIFIED,
    GroupResult,
    Judging,
    TestResult,
    Verdict,
)
from dicast.v1.program_pb2 import GROUP_SCORING_SUM, Group
from dicast.v1.test_pb2 import Test

PLACES = 6
MIN_OUTPUT_LIMIT = 16 * MB


def score(manifest: Manifest, numbers: Sequence[int], result: JobResult) -> Judging:
    """Returns the finished judging of the tests with these numbers."""
    judging = tally(manifest, numbers, result)
    judging.state = JUDGING_STATE_FINISHED
    judging.failure = result.failure
    if result.compile_error and not result.failure:
        judging.verdict = VERDICT_COMPILE_ERROR
    elif result.failure or not is_sound(numbers, result) or still_needed(manifest, numbers, result.tests):
        judging.verdict = VERDICT_JUDGE_ERROR
    elif broken := next((test for test in judging.tests if test.verdict == VERDICT_JUDGE_ERROR), None):
        judging.verdict = VERDICT_JUDGE_ERROR
        judging.failure = f"{broken.name}: {broken.judge_message}"
    else:
        judging.verdict = first_failure(judging.tests)
    return judging


def tally(manifest: Manifest, numbers: Sequence[int], result: JobResult) -> Judging:
    """Returns a judging with the points of the tests that have run so far, and no verdict."""
    judging = Judging(test_count=len(numbers), compiler_message=result.compiler_message)
    counted = set(numbers) - skipped(manifest, result.tests)
    worth = worths(manifest)
    outcomes = [outcome for outcome in result.tests if outcome.number in counted]
    judging.tests.extend(sorted(outcomes, key=lambda outcome: outcome.number))
    total = Decimal(0)
    for outcome in judging.tests:
        test = manifest.tests[outcome.number - 1]
        outcome.name = test.name
        outcome.sample = test.sample
        outcome.group = test.group
        if not outcome.time_limit_ms:  # the node's say stands, because a language can have more than the test's
            outcome.time_limit_ms, outcome.memory_limit_mb = limits_of(manifest, test)
        if not test.group:
            total += award(outcome, worth[outcome.number - 1])
    tests = (manifest.tests[number - 1] for number in numbers)
    most = Decimal(sum(test.points for test in tests if not test.group))
    passed: set[str] = set()
    for group in manifest.groups:
        is_open = passed.issuperset(group.requires)
        group_result, earned = tally_group(manifest, group, judging.tests, worth, is_open)
        judging.groups.append(group_result)
        if group_result.verdict == VERDICT_ACCEPTED:
            passed.add(group.name)
        total += earned
        most += Decimal(str(group.points))
    judging.score = float(round(total, PLACES))
    judging.max_score = float(round(most, PLACES))
    return judging


def tally_group(
    manifest: Manifest, group: Group, results: Iterable[TestResult], worth: list[Decimal], is_open: bool
) -> tuple[GroupResult, Decimal]:
    """Returns the group's result, and its exact points. A group is open if all that it requires have passed."""
    own = [each for each in results if each.group == group.name]
    test_count = sum(test.group == group.name for test in manifest.tests)
    is_whole = test_count > 0 and len(own) == test_count
    if group.scoring == GROUP_SCORING_SUM:
        earned = sum((award(each, worth[each.number - 1], is_open) for each in own), Decimal(0))
    else:
        share = min(each.fraction for each in own) if is_whole and is_open else 0
        earned = Decimal(str(share)) * Decimal(str(group.points))
    verdict = first_failure(own)
    if verdict == VERDICT_ACCEPTED and not (is_whole and is_open):
        verdict = VERDICT_UNSPECIFIED
    points = float(round(earned, 2 * PLACES))  # a scoreboard adds these up, and thirds must make a whole
    return GroupResult(name=group.name, verdict=verdict, points=points, max_points=group.points), earned


def award(outcome: TestResult, worth: Decimal, is_open: bool = True) -> Decimal:
    """Writes a test's rounded points into its result, and returns the exact ones."""
    if not is_open:
        earned = Decimal(0)
    elif outcome.fraction == 1:
        earned = worth
    else:
        earned = Decimal(str(outcome.fraction)) * worth
    outcome.points = round(float(earned), PLACES)
    outcome.max_points = round(float(worth), PLACES)
    return earned


def worths(manifest: Manifest) -> list[Decimal]:
    """Returns the worth of a perfect answer to each test: its points, a share of its group's, or all of those."""
    found = [Decimal(test.points) for test in manifest.tests]
    for group in manifest.groups:
        own = [at for at, test in enumerate(manifest.tests) if test.group == group.name]
        points = Decimal(str(group.points))
        weight = sum(found[at] for at in own)
        for at in own:
            share = found[at] / weight if weight else Decimal(1) / len(own)
            found[at] = points * share if group.scoring == GROUP_SCORING_SUM else points
    return found


def skipped(manifest: Manifest, results: Iterable[TestResult]) -> set[int]:
    """Returns the tests that do not count after these results. More results only ever add to them."""
    failures = {each.number: each.verdict for each in results if each.verdict != VERDICT_ACCEPTED}
    if not failures:
        return set()
    stoppers = stopping_groups(manifest.groups)
    left_out = set[int]()
    failed_groups = set[str]()
    for number in range(min(failures), len(manifest.tests) + 1):
        name = manifest.tests[number - 1].group
        if not failed_groups.isdisjoint(stoppers.get(name, ())):
            left_out.add(number)
            failed_groups.add(name)
        elif number in failures:
            failed_groups.add(name)
            # A checker that hangs would otherwise do so on every test. With groups, this failure may itself not count.
            if manifest.stop_at_failure or (failures[number] == VERDICT_JUDGE_ERROR and not manifest.groups):
                return left_out.union(range(number + 1, len(manifest.tests) + 1))
    return left_out


def stopping_groups(groups: Iterable[Group]) -> dict[str, set[str]]:
    """Returns, for each group, the groups in which a failure stops its later tests from running."""
    required: dict[str, set[str]] = {}
    stoppers: dict[str, set[str]] = {}
    for group in groups:
        needs = set(group.requires)
        for name in group.requires:
            needs |= required[name]
        required[group.name] = needs
        stoppers[group.name] = needs | {group.name} if group.stop_at_failure else needs
    return stoppers


def still_needed(manifest: Manifest, numbers: Iterable[int], results: Sequence[TestResult]) -> list[int]:
    done = {each.number for each in results}
    left = [number for number in numbers if number not in done]
    left_out = skipped(manifest, results) if left else set()
    return [number for number in left if number not in left_out]


def is_sound(numbers: Iterable[int], result: JobResult) -> bool:
    ran = {test.number for test in result.tests}
    sensible = all(test.verdict and 0 <= test.fraction <= 1 for test in result.tests)
    return sensible and len(ran) == len(result.tests) and ran.issubset(numbers)


def first_failure(results: Iterable[TestResult]) -> Verdict.ValueType:
    return next((each.verdict for each in results if each.verdict != VERDICT_ACCEPTED), VERDICT_ACCEPTED)


def limits_of(manifest: Manifest, test: Test) -> tuple[int, int]:
    """Returns the test's time limit in milliseconds, and its memory limit in megabytes."""
    return test.time_limit_ms or manifest.time_limit_ms, test.memory_limit_mb or manifest.memory_limit_mb


def output_limit_of(manifest: Manifest) -> int:
    """Returns how many bytes a solution may print."""
    if manifest.output_limit_mb:
        return manifest.output_limit_mb * MB
    largest_answer = max((test.output.size for test in manifest.tests), default=0)
    return max(MIN_OUTPUT_LIMIT, 2 * largest_answer)
