import random
from fractions import Fraction

import pytest

from dicast.internal.v1.job_pb2 import JobResult, Manifest
from dicast.v1 import judging_pb2 as v
from dicast.v1.program_pb2 import GROUP_SCORING_MIN, GROUP_SCORING_SUM, Group
from dicast.v1.test_pb2 import Test
from dicast_rules.scoring import score, still_needed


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
    judging = score(manifest, [1, 2, 3], JobResult(tests=map(result, (1, 2, 3), fractions)))
    assert (judging.score, judging.max_score, round(judging.groups[0].points, 6)) == (points, 100, points)


def random_problem(chance):
    groups = []
    for name in "abcd"[: chance.randrange(5)]:
        requires = [each.name for each in groups if chance.random() < 0.3]
        scoring = chance.choice([GROUP_SCORING_MIN, GROUP_SCORING_SUM])
        groups.append(
            Group(
                name=name,
                points=chance.randrange(50),
                scoring=scoring,
                requires=requires,
                stop_at_failure=chance.random() < 0.5,
            )
        )
    names = [each.name for each in groups] + chance.choices(
        ["", *(each.name for each in groups)], k=chance.randint(1, 9)
    )
    chance.shuffle(names) if chance.random() < 0.5 else names.sort()
    tests = [Test(group=name, points=chance.randint(1, 3)) for name in names]
    return Manifest(tests=tests, groups=groups, stop_at_failure=chance.random() < 0.2)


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


def test_any_order_of_running_gives_what_one_slot_would():
    chance = random.Random(11)
    for _ in range(1500):
        manifest = random_problem(chance)
        numbers = range(1, len(manifest.tests) + 1)
        failures = [v.VERDICT_WRONG_ANSWER, v.VERDICT_RUNTIME_ERROR]
        truth = {each: result(each, chance.choice([1, 1, 1, 1, 0.5, 0]), chance.choice(failures)) for each in numbers}
        results = []
        while needed := still_needed(manifest, numbers, results):
            results += [truth[each] for each in chance.sample(needed, chance.randint(1, len(needed)))]
        judging, (ran, points) = score(manifest, numbers, JobResult(tests=results)), in_order(manifest, truth)
        assert ([test.number for test in judging.tests], judging.score) == (ran, pytest.approx(points, abs=1e-6)), (
            manifest
        )
        assert judging.verdict == next(
            (truth[each].verdict for each in ran if not truth[each].fraction), v.VERDICT_ACCEPTED
        )
        assert judging == score(manifest, numbers, JobResult(tests=truth.values()))
