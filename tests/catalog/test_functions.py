"""Function tasks and the setting for prompts, through the stack, packages and the command line."""

import json
from pathlib import Path

import pytest

from dicast.errors import Invalid, NotReady
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_RUNTIME_ERROR, VERDICT_WRONG_ANSWER
from dicast.v1.problem_pb2 import (
    FEEDBACK_VERDICTS,
    PROBLEM_KIND_FUNCTION,
    PROBLEM_KIND_PROGRAM,
    PROBLEM_KIND_SPREADSHEET,
)
from dicast.v1.program_pb2 import PROGRAM_ROLE_INTERACTOR, PROGRAM_ROLE_SOLUTION, PROTOCOL_KATTIS, Program
from tests.running import at, dicast, json_lines, python, zip_of

EXAMPLES = Path(__file__).parents[2] / "examples"
MEDIAN = EXAMPLES / "median"
RIGHT = MEDIAN / "solutions/right.py"
WRONG = MEDIAN / "solutions/wrong.py"
FAILURE = "median([3, 1, 2]) gave 3, expected 2"
TESTS = [("median([3, 1, 2])\n", "2\n")]
CPP = File(filename="median.cpp", content=b"int main() {}")


def printed(command, *arguments, status=0):
    done = command(*arguments)
    assert done.returncode == status, done
    return done.stdout + done.stderr


@pytest.fixture
def median(teacher, slug):
    samples = [("median([7, 8, 9])\n", "8\n")]
    teacher.put_problem(slug, TESTS, kind=PROBLEM_KIND_FUNCTION, samples=samples, public=True)
    return slug


def test_a_teacher_sets_a_function_task_from_calls_and_a_reference_solution(stack, slug, tmp_path):
    (tmp_path / "tests.zip").write_bytes(zip_of({"1.in": TESTS[0][0], "1.out": ""}))
    printed(stack.run, "problem", "create", slug, "--kind", "function")
    printed(stack.run, "tests", "import", slug, tmp_path / "tests.zip")
    printed(stack.run, "programs", "add", slug, "solution", RIGHT)
    printed(stack.run, "programs", "add", slug, "solution", WRONG, "--expect", "wrong-answer")
    (tmp_path / "validate.c").write_text("int main(void) { return 42; }")
    printed(stack.run, "programs", "add", slug, "validator", tmp_path / "validate.c", "--protocol", "kattis")
    assert "Every expected output is empty" in printed(stack.run, "problem", "verify", slug, status=1)
    printed(stack.run, "tests", "fill", slug)
    assert "Its verification passed." in printed(stack.run, "problem", "verify", slug)
    printed(stack.run, "problem", "publish", slug)
    assert "Accepted" in printed(stack.run, "submit", slug, RIGHT)
    assert FAILURE in printed(stack.run, "submit", slug, WRONG, status=1)

    printed(stack.run, "problem", "export", slug, tmp_path / "package.zip")
    assert "Its verification passed." in printed(dicast, "judge", tmp_path / "package.zip")
    printed(stack.run, "problem", "import", tmp_path / "package.zip", "--slug", f"{slug}-copy")
    assert "a function task with 1 test" in printed(stack.run, "problem", "show", f"{slug}-copy")


def test_a_student_tries_code_of_their_own(student, median):
    run = student.run(median, RIGHT, own_input=b"median([1, 5])\n")
    assert student.wait(run.id).judging.tests[0].output == "3.0\n"
    run = student.run(median, RIGHT, own_input=b"median([1, 5]\n")
    [result] = student.wait(run.id).judging.tests
    assert result.verdict == VERDICT_RUNTIME_ERROR
    assert result.message.startswith("The test is not valid Python")


def test_the_call_of_a_hidden_test_stays_hidden_where_only_verdicts_are_shown(teacher, student, median):
    teacher.create_contest(median, CONTEST_RULE_ICPC, 60, problems=[median])
    teacher.add_participants(median, [student.name])
    source = python("def median(xs): return xs[1] if xs[0] == 7 else 0")
    in_contest = student.wait(student.submit(f"{median}.A", source).id)
    teacher.put_problem(f"{median}-2", TESTS, kind=PROBLEM_KIND_FUNCTION, public=True, feedback=FEEDBACK_VERDICTS)
    in_library = student.wait(student.submit(f"{median}-2", source).id)
    for submission in (in_contest, in_library):
        assert submission.judging.verdict == VERDICT_WRONG_ANSWER
        assert "median([3" not in str(submission)
        assert "median([3, 1, 2]) gave 0" in str(teacher.get_submission(submission.id))


def test_a_rejudge_calls_the_solution_on_the_new_tests(stack, teacher, student, median):
    submission = student.wait(student.submit(median, RIGHT).id)
    assert submission.judging.verdict == VERDICT_ACCEPTED
    teacher.put_problem(median, [("median([1])", "2")])
    rejudge = json.loads(stack.run("rejudge", "start", median, "--json").stdout)
    printed(stack.run, "rejudge", "apply", rejudge["id"])
    assert student.get_submission(submission.id).judging.tests[1].message == "median([1]) gave 1, expected 2"


def test_what_a_function_task_cannot_use_is_refused(teacher, median):
    with pytest.raises(Invalid, match=r"C\+\+17 cannot be used for this kind of task. Choose one of python"):
        teacher.submit(median, CPP)
    with pytest.raises(Invalid, match="cannot be used for this kind"):
        teacher.put_program(median, Program(role=PROGRAM_ROLE_SOLUTION), CPP, **at(teacher, median))
    interactor = Program(role=PROGRAM_ROLE_INTERACTOR, protocol=PROTOCOL_KATTIS)
    with pytest.raises(Invalid, match="cannot have an interactor"):
        teacher.put_program(median, interactor, CPP, **at(teacher, median))
    teacher.update_draft(median, languages=["cpp"], **at(teacher, median))
    with pytest.raises(NotReady, match=r"it allows only cpp\. Choose from python"):
        teacher.publish(median, **at(teacher, median))


def test_a_problem_keeps_its_kind(stack, teacher, median, tmp_path):
    problem = teacher.create_problem(f"{median}-program").slug
    assert not teacher.put_problem(median, TESTS).changed
    with pytest.raises(NotReady, match="of the kind function, and not program"):
        teacher.put_problem(median, TESTS, kind=PROBLEM_KIND_PROGRAM)
    with pytest.raises(NotReady, match="is an Excel task"):
        teacher.put_problem(f"{median}-2", TESTS, kind=PROBLEM_KIND_SPREADSHEET)
    printed(stack.run, "problem", "export", median, tmp_path / "package.zip")
    refusal = printed(
        stack.run, "problem", "import", tmp_path / "package.zip", "--slug", problem, "--replace", status=2
    )
    assert "of the kind program, and not function" in refusal


def test_prompts_are_ignored_once_the_problem_says_so_also_in_its_package(stack, admin, slug, tmp_path):
    solution = EXAMPLES / "greeting/solutions/right.py"
    admin.put_problem(slug, [("Ada\n", "Hello, Ada!\n")])
    assert "The only difference is the prompts" in printed(stack.run, "submit", slug, solution, status=1)
    assert admin.put_problem(slug, ignore_prompts=True).changed
    printed(stack.run, "submit", slug, solution)
    printed(stack.run, "problem", "export", slug, tmp_path / "package.zip")
    printed(dicast, "judge", tmp_path / "package.zip", solution)
    printed(stack.run, "problem", "edit", slug, "--count-prompts")
    assert not admin.get_version(slug).ignore_prompts


def test_the_examples_are_judged_without_a_server():
    right, wrong = json_lines(dicast("judge", MEDIAN / "tests", RIGHT, WRONG, "--kind", "function", "--json"))
    assert (right["score"], wrong["tests"][0]["message"]) == (4, FAILURE)
    printed(dicast, "judge", EXAMPLES / "greeting/tests", EXAMPLES / "greeting/solutions/right.py", "--ignore-prompts")
