"""A contest on nodes that executions keep busy."""

import pytest

from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from tests.contests.playing import solve
from tests.holding import Gate


@pytest.mark.parametrize(("executions", "cases"), [(1, 3), (4, 1)])
def test_a_submission_is_judged_while_executions_hold_every_slot(set_up, teacher, executions, cases):
    contest = set_up()
    gate = Gate()
    inputs = [f"{number}\n" for number in range(cases)]
    options = {"language": "python", "inputs": inputs, "time_limit_ms": 60_000, "wait": False}
    ids = [teacher.execute(f"{gate.code}print(input())", **options).id for _ in range(executions)]
    gate.wait_for(2)

    assert solve(contest.one, contest.slug, "A").judging.verdict == VERDICT_ACCEPTED
    assert not any(teacher.get_execution(each).results for each in ids)

    gate.open_until(lambda: all(teacher.get_execution(each).verdict for each in ids))
    for each in map(teacher.get_execution, ids):
        assert (each.verdict, [result.stdout for result in each.results]) == (VERDICT_ACCEPTED, inputs)
