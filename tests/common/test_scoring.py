import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicast.internal.v1.job_pb2 import JobResult, Manifest
from dicast.v1 import judging_pb2 as v
from dicast.v1 import test_pb2
from dicast_rules.scoring import score
from tests.strategies import jumbles

AC, WA, TLE = v.VERDICT_ACCEPTED, v.VERDICT_WRONG_ANSWER, v.VERDICT_TIME_LIMIT_EXCEEDED


def manifest(*points):
    tests = [test_pb2.Test(number=number, points=each) for number, each in enumerate(points, 1)]
    return Manifest(time_limit_ms=1000, memory_limit_mb=256, tests=tests)


def outcomes(*verdicts):
    return [v.TestResult(number=n, verdict=each, fraction=each == AC) for n, each in enumerate(verdicts, 1)]


def test_failing_a_zero_point_sample_keeps_the_full_score():
    judging = score(manifest(0, 3, 4), [1, 2, 3], JobResult(tests=outcomes(WA, AC, AC)))
    assert (judging.verdict, judging.score, judging.max_score) == (WA, 7, 7)


def test_a_compile_error_scores_nothing_and_keeps_the_message():
    judging = score(manifest(2, 3), [1, 2], JobResult(compile_error=True, compiler_message="no"))
    assert (judging.verdict, judging.score, judging.max_score) == (v.VERDICT_COMPILE_ERROR, 0, 5)
    assert judging.compiler_message == "no"


@pytest.mark.parametrize(
    "result",
    [
        JobResult(tests=outcomes(WA, v.VERDICT_JUDGE_ERROR)),
        JobResult(tests=outcomes(AC)),
        JobResult(tests=outcomes(AC, AC, AC)),
        JobResult(tests=outcomes(AC) * 2),
        JobResult(tests=outcomes(AC, v.VERDICT_UNSPECIFIED)),
        JobResult(tests=[*outcomes(AC), v.TestResult(number=2, verdict=AC, fraction=2)]),
        JobResult(failure="the disk is full", compile_error=True),
    ],
)
def test_anything_but_one_sound_result_per_test_is_a_judge_error(result):
    assert score(manifest(1, 1), [1, 2], result).verdict == v.VERDICT_JUDGE_ERROR


def test_fractions_add_up_as_decimals():
    tests = [v.TestResult(number=n, verdict=AC, fraction=each) for n, each in ((1, 0.1), (2, 0.2))]
    assert score(manifest(1, 1), [1, 2], JobResult(tests=tests)).score == 0.3


def test_a_result_shows_the_limits_that_applied():
    version = manifest(1, 1)
    version.tests[1].time_limit_ms = 2500
    tests = score(version, [1, 2], JobResult(tests=outcomes(AC, AC))).tests
    assert [(test.time_limit_ms, test.memory_limit_mb) for test in tests] == [(1000, 256), (2500, 256)]


@settings(max_examples=100)
@given(st.lists(st.integers(0, 1000), min_size=1, max_size=12), st.data())
def test_the_order_in_which_tests_finish_changes_nothing(points, data):
    verdicts = data.draw(jumbles([AC, AC, AC, AC, WA, TLE], min_size=len(points), max_size=len(points)))
    finished = data.draw(st.permutations(outcomes(*verdicts)))
    judging = score(manifest(*points), range(1, len(points) + 1), JobResult(tests=finished))
    assert judging.verdict == next((each for each in verdicts if each != AC), AC)
    assert judging.score == sum(each for each, verdict in zip(points, verdicts, strict=True) if verdict == AC)
    assert [test.verdict for test in judging.tests] == verdicts
