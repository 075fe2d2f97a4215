"""Which results of an old judging still hold on another version."""

from collections.abc import Hashable, Iterable

from dicast.internal.v1.job_pb2 import Manifest
from dicast.v1.judging_pb2 import VERDICT_JUDGE_ERROR, TestResult
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INTERACTOR
from dicast_rules.scoring import limits_of, output_limit_of, worths

WEIGHED_APART = ("tests", "time_limit_ms", "memory_limit_mb", "output_limit_mb", "groups", "model_workbook")
NO_BEARING = ("stop_at_failure", "overtime_factor", "task")
"""A change to any other field of a manifest, also to one that is added later, makes every test run again."""


def conditions_of(manifest: Manifest) -> list[Hashable]:
    """Returns, for each test, all that its result depends on apart from the solution."""
    ignored = WEIGHED_APART + NO_BEARING
    shared = Manifest(**{field.name: value for field, value in manifest.ListFields() if field.name not in ignored})
    common = (shared.SerializeToString(deterministic=True), output_limit_of(manifest))
    # Such a program gives points out of the test's worth.
    depends_on_worth = any(
        each.role in (PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INTERACTOR) and not each.full_marks
        for each in manifest.programs
    )
    # Only a sample's result has an exchange, so it cannot stand for a hidden test's, nor the other way round.
    has_exchanges = manifest.max_passes > 1 or any(each.role == PROGRAM_ROLE_INTERACTOR for each in manifest.programs)
    return [
        (
            common,
            has_exchanges and test.sample,
            test.input.hash,
            test.output.hash,
            limits_of(manifest, test),
            tuple(test.checker_arguments),
            worth if depends_on_worth else None,
            test.rule.SerializeToString(deterministic=True),
            manifest.model_workbook.hash if test.rule.model else None,
        )
        for test, worth in zip(manifest.tests, worths(manifest), strict=True)
    ]


def sources_of(old: Manifest, new: Manifest) -> list[int]:
    """Returns, for each new test, the number of an old one that is the same, or 0. It prefers the same number."""
    old_conditions = dict(enumerate(conditions_of(old), 1))
    first_with: dict[Hashable, int] = {}
    for number, conditions in old_conditions.items():
        first_with.setdefault(conditions, number)
    sources = []
    for number, conditions in enumerate(conditions_of(new), 1):
        if old_conditions.get(number) == conditions:
            sources.append(number)
        else:
            sources.append(first_with.get(conditions, 0))
    return sources


def kept_results(results: Iterable[TestResult], sources: list[int]) -> list[TestResult]:
    """Returns the results that still hold, under their new numbers and not yet scored."""
    old = {each.number: each for each in results if each.verdict != VERDICT_JUDGE_ERROR}
    kept = []
    for number, source in enumerate(sources, 1):
        if source in old:
            result = TestResult()
            result.CopyFrom(old[source])
            result.number = number
            result.points = 0
            result.max_points = 0
            kept.append(result)
    return kept
