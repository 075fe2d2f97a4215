"""A contest on nodes that executions keep busy."""

import pytest

from dicast.internal.v1.job_pb2 import JobResult
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast_catalog.judgings.result_rules import MAX_ATTEMPTS
from dicast_server import queue
from tests.contests.playing import solve
from tests.holding import Gate
from tests.running import RIGHT, eventually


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


def test_executions_that_are_interrupted_again_and_again_get_each_case_once(set_up, teacher):
    """Each case leaves a file and prints early, which a second try must not find or repeat."""
    contest = set_up()
    source = "import os\nopen('left', 'x')\nos.write(2, b'early')\nprint(input())"
    inputs = [f"{number}\n" for number in range(200)]
    ids = [teacher.execute(source, language="python", inputs=inputs, wait=False).id for _ in range(2)]
    for _ in range(8):
        assert solve(contest.one, contest.slug, "A").judging.verdict == VERDICT_ACCEPTED

    eventually(lambda: all(teacher.get_execution(each).verdict for each in ids))
    for each in map(teacher.get_execution, ids):
        assert [(result.stdout, result.stderr) for result in each.results] == [(line, "early") for line in inputs]
        assert each.verdict == VERDICT_ACCEPTED


def test_a_teams_run_gets_a_slot_that_an_execution_gave_up(set_up, teacher):
    contest = set_up()
    gate = Gate()
    options = {"language": "python", "time_limit_ms": 60_000, "wait": False}
    ids = [teacher.execute(gate.code, **options).id for _ in range(2)]
    gate.wait_for(2)
    run = contest.two.run(f"{contest.slug}.A", RIGHT)
    solve(contest.one, contest.slug, "A")
    assert contest.two.wait(run.id, timeout=30).judging.verdict == VERDICT_ACCEPTED
    gate.open_until(lambda: all(teacher.get_execution(each).verdict for each in ids))


def test_an_execution_can_give_way_more_often_than_a_job_can_be_declined(stack, teacher):
    gate = Gate()
    execution = teacher.execute(gate.code, language="python", time_limit_ms=60_000, wait=False)
    gate.wait_for()
    [(token,)] = stack.sql(
        """UPDATE jobs SET attempt = $1 FROM executions
           WHERE jobs.judging_id = executions.judging_id AND public_id::text = $2 RETURNING token""",
        MAX_ATTEMPTS,
        execution.id,
    )
    result = JobResult(format=queue.JOB_FORMAT, token=token, attempt=MAX_ATTEMPTS, declined="Gave way.", preempted=True)
    stack.jetstream(lambda stream: stream.publish(queue.RESULTS_SUBJECT, result.SerializeToString()))
    gate.wait_for(2)
    gate.open_until(lambda: teacher.get_execution(execution.id).verdict and not gate.waiting())
    assert teacher.get_execution(execution.id).verdict == VERDICT_ACCEPTED
