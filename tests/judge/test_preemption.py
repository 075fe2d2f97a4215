"""A contest's job takes the slots and memory of executions, which hand back the cases that are left."""

import pytest

from dicast.limits import MB
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER
from dicast_judge.running import programs
from dicast_judge.running.memory import Priority
from tests.holding import GATED_TIME_LIMIT_MS, Gate, has_ended
from tests.running import eventually


@pytest.fixture
def contest_job(grading):
    def make(source, test_count=1, **limits):
        made = grading("python", source, [(b"", b"")] * test_count, time_ms=GATED_TIME_LIMIT_MS, **limits)
        made.priority = Priority.CONTEST
        return made

    return make


def echoed(count):
    return [{"stdin": str(number), "expected_output": str(number)} for number in range(count)]


def assert_gave_way(job):
    result = job.done.result(60)
    assert (result.preempted, bool(result.declined), result.failure, result.tests) == (True, True, "", [])


@pytest.mark.parametrize(("test_count", "untouched"), [(1, 1), (3, 0)])
def test_a_contest_takes_as_many_slots_as_it_can_use(new_grader, execution, contest_job, test_count, untouched):
    grader = new_grader(2)
    executions_gate = Gate()
    contests_gate = Gate()
    long = grader.grade(execution("python", f"{executions_gate.code}print(input())", cases=echoed(5)))
    before = executions_gate.wait_for(2)

    urgent = grader.grade(contest_job(contests_gate.code, test_count))
    contests_gate.wait_for(2 - untouched)
    assert sum(not has_ended(pid) for pid in before) == untouched
    contests_gate.open_until(urgent.done.done)
    assert urgent.judging().verdict == VERDICT_ACCEPTED

    executions_gate.open_until(long.done.done)
    result = long.done.result()
    assert [test.verdict for test in result.tests] == [VERDICT_ACCEPTED] * untouched
    assert result.tests_per_job if untouched else result.preempted


def test_a_contest_takes_the_memory_of_an_execution(new_grader, execution, contest_job, monkeypatch):
    monkeypatch.setattr("dicast_judge.grading.grader.memory_for_programs", lambda: 300 * MB)
    grader = new_grader(2)
    gate = Gate()
    long = grader.grade(execution("python", gate.code))
    gate.wait_for()
    assert grader.grade(contest_job("pass", memory_mb=256)).judging().verdict == VERDICT_ACCEPTED
    assert_gave_way(long)


def test_a_contest_ends_an_executions_compiler_and_hands_back_those_that_wait(new_grader, execution, contest_job):
    grader = new_grader(1)
    gate = Gate()
    arguments = ["-wrapper", f"{grader.toolchains['python'].paths['program']},gated.py"]
    files = [{"name": "gated.py", "text": gate.code}]
    compiling = grader.grade(execution("c", "int main(void) {}", files=files, compiler_arguments=arguments))
    waiting = grader.grade(execution("python", "pass"))
    gate.wait_for()
    assert grader.grade(contest_job("pass")).judging().verdict == VERDICT_ACCEPTED
    assert_gave_way(compiling)
    assert_gave_way(waiting)
    assert not grader.grade(execution("c", "int main(void) {}")).done.result(60).tests[0].captured.exit_code


def test_a_preempted_case_that_is_no_longer_needed_is_not_handed_back(new_grader, execution, contest_job):
    grader = new_grader(2)
    first = Gate()
    second = Gate()
    cases = [{"stdin": first.code, "expected_output": "other"}, {"stdin": second.code}]
    long = grader.grade(execution("python", "exec(open(0).read())", cases=cases, stop_at_failure=True))
    second.wait_for()
    first.let_one_through()
    eventually(lambda: long.tests_done)

    gate = Gate()
    urgent = grader.grade(contest_job(gate.code, 2))
    gate.wait_for(2)
    gate.open_until(urgent.done.done)
    result = long.done.result(60)
    assert ([test.verdict for test in result.tests], result.tests_per_job) == ([VERDICT_WRONG_ANSWER], 0)


def test_a_contest_interrupts_no_other_submission_and_goes_before_those_that_wait(new_grader, grading, contest_job):
    grader = new_grader(1)
    gate = Gate()
    ordinary = [grader.grade(grading("python", gate.code, time_ms=GATED_TIME_LIMIT_MS)) for _ in range(2)]
    running = gate.wait_for()
    urgent = grader.grade(contest_job("pass"))
    assert (gate.waiting(), grader.slots[0].is_preempted) == (running, False)
    gate.let_one_through()
    assert urgent.judging().verdict == VERDICT_ACCEPTED
    assert [each.done.done() for each in ordinary] == [True, False]


def test_executions_do_not_push_a_problems_program_out_of_the_cache(
    new_grader, execution, contest_job, compiled, monkeypatch
):
    monkeypatch.setattr(programs, "MAX_PROGRAMS", 1)
    grader = new_grader(1)
    executions = [execution("python", source, cases=[{}, {}]) for source in "23"]
    for job in (contest_job("1"), *executions, contest_job("1")):
        grader.grade(job).done.result(60)
    assert len(compiled) == 3
