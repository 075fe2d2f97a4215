"""Which results of an old judging still hold on another version."""

from collections.abc import Hashable, Iterable

from dicast.internal.v1.job_pb2 import Manifest
from dicast.v1.judging_pb2 import VERDICT_JUDGE_ERROR, TestResult
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INTERACTOR
from dicast_rules.scoring import limits_of, output_limit_of, worths


def conditions_of(manifest: Manifest) -> list[Hashable]:
    """For each test, all that its result depends on but the solution."""
    shared = Manifest(programs=manifest.programs, tokens=manifest.tokens if manifest.HasField("tokens") else None)
    common = shared.SerializeToString(deterministic=True), output_limit_of(manifest)
    # Such a program gives points out of the test's worth.
    weighs = any(
        each.role in (PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INTERACTOR) and not each.full_marks
        for each in manifest.programs
    )
    # Only a sample's result has an exchange, so it cannot stand for a hidden test's, nor the other way round.
    is_interactive = any(each.role == PROGRAM_ROLE_INTERACTOR for each in manifest.programs)
    return [
        (
            common,
            is_interactive and test.sample,
            test.input.hash,
            test.output.hash,
            limits_of(manifest, test),
            *test.checker_arguments,
            weighs and worth,
            test.rule.SerializeToString(deterministic=True),
            test.rule.model and manifest.model_workbook.hash,
        )
        for test, worth in zip(manifest.tests, worths(manifest), strict=True)
    ]


def sources_of(old: Manifest, new: Manifest) -> list[int]:
    """For each new test, the number of an old one that is the same, or 0."""
    before = conditions_of(old)
    numbers = {conditions: number for number, conditions in reversed(list(enumerate(before, 1)))}
    return [
        number if before[number - 1 : number] == [conditions] else numbers.get(conditions, 0)
        for number, conditions in enumerate(conditions_of(new), 1)
    ]


def kept_results(results: Iterable[TestResult], sources: list[int]) -> list[TestResult]:
    """Under their new numbers, and not yet scored."""
    old = {each.number: each for each in results if each.verdict != VERDICT_JUDGE_ERROR}
    kept = []
    for number, source in enumerate(sources, 1):
        if source in old:
            kept.append(result := TestResult())
            result.CopyFrom(old[source])
            result.number = number
            result.points = 0
            result.max_points = 0
    return kept
