from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicast.internal.v1.job_pb2 import JobResult, Manifest
from dicast.v1 import judging_pb2 as v
from dicast.v1.program_pb2 import GROUP_SCORING_MIN, GROUP_SCORING_SUM, Group
from dicast.v1.test_pb2 import Test
from dicast_rules.scoring import score, still_needed
from tests.strategies import jumbles


def result(number, fraction, failure=v.VERDICT_WRONG_ANSWER):
    return v.TestResult(number=number, fraction=fraction, verdict=v.VERDICT_ACCEPTED if fraction else failure)


@pytest.mark.parametrize(
    ("scoring", "weights", "fractions", "points"),
    [
        (GROUP_SCORING_MIN, (1, 1, 1), (1, 1, 1), 100),
        (GROUP_SCORING_MIN, (1, 1, 1), (1, 0, 1), 0),
        (GROUP_SCORING_MIN, (1, 1, 1), (1, 0.3, 0.7), 30),
        (GROUP_SCORING_SUM, (1, 1, 1), (1, 1, 1), 100),
        (GROUP_SCORING_SUM, (1, 1, 1), (1, 0, 0), 33.333333),
        (GROUP_SCORING_SUM, (0, 0, 0), (1, 0.5, 0), 50),
        (GROUP_SCORING_SUM, (3, 1, 0), (1, 0, 0), 75),
    ],
)
def test_a_groups_points(scoring, weights, fractions, points):
    manifest = Manifest(
        tests=[Test(group="g", points=each) for each in weights], groups=[Group(name="g", points=100, scoring=scoring)]
    )
    judging = score(manifest, [1, 2, 3], JobResult(tests=map(result, (1, 2, 3), fractions, strict=True)))
    assert (judging.score, judging.max_score, round(judging.groups[0].points, 6)) == (points, 100, points)


@st.composite
def manifests(draw):
    groups = []
    for name in "abcd"[: draw(st.integers(0, 4))]:
        group = Group(
            name=name,
            points=draw(st.integers(0, 49)),
            scoring=draw(st.sampled_from([GROUP_SCORING_MIN, GROUP_SCORING_SUM])),
            requires=[earlier.name for earlier in groups if draw(st.booleans())],
            stop_at_failure=draw(st.booleans()),
        )
        groups.append(group)
    names = [group.name for group in groups]
    group_of_each_test = names + draw(jumbles(["", *names], min_size=1, max_size=9))
    if draw(st.booleans()):
        group_of_each_test = draw(st.permutations(group_of_each_test))
    else:
        group_of_each_test.sort()
    weights = draw(jumbles([1, 2, 3], min_size=len(group_of_each_test), max_size=len(group_of_each_test)))
    tests = [Test(group=name, points=weight) for name, weight in zip(group_of_each_test, weights, strict=True)]
    return Manifest(tests=tests, groups=groups, stop_at_failure=draw(st.sampled_from([False, False, False, True])))


def in_order(manifest, truth):
    """One slot, by the book. Gives the numbers that are run, and the score."""
    groups, ran, lost = {each.name: each for each in manifest.groups}, {}, set()

    def needs(name):
        return {each for required in groups[name].requires for each in (required, *needs(required))}

    for number, test in enumerate(manifest.tests, 1):
        group = groups.get(test.group)
        if not (group and (needs(group.name) & lost or (group.stop_at_failure and group.name in lost))):
            ran[number] = Fraction(truth[number].fraction)
        if not ran.get(number):
            lost.add(test.group)
        if ran.get(number) == 0 and manifest.stop_at_failure:
            lost.update(each.group for each in manifest.tests[number:])
            break
    total = sum(ran.get(number, 0) * test.points for number, test in enumerate(manifest.tests, 1) if not test.group)
    for name, group in groups.items():
        own = [(ran.get(number, 0), test.points) for number, test in enumerate(manifest.tests, 1) if test.group == name]
        mean = Fraction(sum(share * weight for share, weight in own)) / sum(weight for _, weight in own)
        total += (
            (mean if group.scoring == GROUP_SCORING_SUM else min(own)[0]) * int(group.points) * (not needs(name) & lost)
        )
    return list(ran), float(total)


OUTCOMES = [
    *[(1, v.VERDICT_ACCEPTED)] * 6,
    (0.5, v.VERDICT_ACCEPTED),
    (0, v.VERDICT_WRONG_ANSWER),
    (0, v.VERDICT_RUNTIME_ERROR),
]


@settings(max_examples=300)
@given(manifests(), jumbles(OUTCOMES, min_size=13, max_size=13), st.randoms(use_true_random=True))
def test_any_order_of_running_gives_what_one_slot_would(manifest, outcomes, scheduler):
    numbers = range(1, len(manifest.tests) + 1)
    truth = {number: result(number, *outcomes[number - 1]) for number in numbers}
    results = []
    while needed := still_needed(manifest, numbers, results):
        finished = scheduler.sample(needed, scheduler.randint(1, len(needed)))
        results += [truth[number] for number in finished]
    judging = score(manifest, numbers, JobResult(tests=results))
    ran, points = in_order(manifest, truth)
    assert [test.number for test in judging.tests] == ran
    assert judging.score == pytest.approx(points, abs=1e-6)
    failures = (truth[number].verdict for number in ran if not truth[number].fraction)
    assert judging.verdict == next(failures, v.VERDICT_ACCEPTED)
    assert judging == score(manifest, numbers, JobResult(tests=truth.values()))
