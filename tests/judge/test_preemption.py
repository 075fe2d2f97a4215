"""A contest's job takes the slots and memory of executions, which then carry on."""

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


def assert_each_case_ran_once(job, count):
    tests = sorted(job.done.result(60).tests, key=lambda test: test.number)
    expected = [(VERDICT_ACCEPTED, b"early %d\n" % number) for number in range(count)]
    assert [(test.verdict, test.captured.stderr + test.captured.stdout) for test in tests] == expected


def gated_echo(gate):
    """It leaves a file and an output before the gate, which a second try must not find or repeat."""
    return f"import os\nopen('left', 'x')\nos.write(2, b'early ')\n{gate.code}print(input())"


@pytest.mark.parametrize(("test_count", "untouched"), [(1, 1), (3, 0)])
def test_a_contest_takes_as_many_slots_as_it_can_use(new_grader, execution, contest_job, test_count, untouched):
    grader = new_grader(2)
    executions_gate = Gate()
    contests_gate = Gate()
    long = grader.grade(execution("python", gated_echo(executions_gate), cases=echoed(5)))
    before = executions_gate.wait_for(2)

    urgent = grader.grade(contest_job(contests_gate.code, test_count))
    contests_gate.wait_for(2 - untouched)
    assert sum(not has_ended(pid) for pid in before) == untouched
    contests_gate.open_until(urgent.done.done)
    assert urgent.judging().verdict == VERDICT_ACCEPTED

    executions_gate.open_until(long.done.done)
    assert_each_case_ran_once(long, 5)


def test_a_contest_takes_the_memory_of_an_execution(new_grader, execution, contest_job, monkeypatch):
    monkeypatch.setattr("dicast_judge.grading.grader.memory_for_programs", lambda: 300 * MB)
    grader = new_grader(2)
    gate = Gate()
    long = grader.grade(execution("python", gated_echo(gate), cases=echoed(1)))
    gate.wait_for()
    assert grader.grade(contest_job("pass", memory_mb=256)).judging().verdict == VERDICT_ACCEPTED
    gate.open_until(long.done.done)
    assert_each_case_ran_once(long, 1)


def test_a_contest_ends_an_executions_compiler_which_then_starts_again(new_grader, execution, contest_job):
    grader = new_grader(1)
    gate = Gate()
    compiler = f"{gate.code}import os, sys\nos.execvp(sys.argv[1], sys.argv[1:])"
    python = grader.toolchains["python"].paths["program"]
    files = [{"name": "gated.py", "text": compiler}]
    arguments = ["-wrapper", f"{python},gated.py"]
    long = grader.grade(execution("c", "int main(void) {}", files=files, compiler_arguments=arguments))
    gate.wait_for()
    assert grader.grade(contest_job("pass")).judging().verdict == VERDICT_ACCEPTED
    gate.open_until(long.done.done)
    assert [test.verdict for test in long.done.result().tests] == [VERDICT_ACCEPTED]


def test_a_preempted_case_that_is_no_longer_needed_does_not_run_again(new_grader, execution, contest_job):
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
    assert [test.verdict for test in long.done.result(60).tests] == [VERDICT_WRONG_ANSWER]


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


def test_many_contest_jobs_at_any_moment_leave_an_execution_whole(new_grader, execution, contest_job):
    grader = new_grader(2)
    long = grader.grade(execution("python", "import os\nos.write(2, b'early ')\nprint(input())", cases=echoed(60)))
    for number in range(20):
        assert grader.grade(contest_job(f"{number}", 1 + number % 2)).judging().verdict == VERDICT_ACCEPTED
    assert_each_case_ran_once(long, 60)


def test_executions_do_not_push_a_problems_program_out_of_the_cache(
    new_grader, execution, contest_job, compiled, monkeypatch
):
    monkeypatch.setattr(programs, "MAX_PROGRAMS", 1)
    grader = new_grader(1)
    for job in (contest_job("1"), execution("python", "2"), execution("python", "3"), contest_job("1")):
        grader.grade(job).done.result(60)
    assert len(compiled) == 3
