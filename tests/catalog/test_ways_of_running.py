"""Named files, several passes and SQL, through the stack, packages and the command line."""

import pytest

from dicast.errors import Invalid
from dicast.v1.files_pb2 import File
from dicast.v1.problem_pb2 import PROBLEM_KIND_FUNCTION, PROBLEM_KIND_SQL
from dicast.v1.program_pb2 import PROGRAM_ROLE_INTERACTOR, PROTOCOL_KATTIS, Program, TokenRule
from tests.catalog.test_functions import EXAMPLES, printed
from tests.running import at, dicast

NAMES = ("--input-file", "input.txt", "--output-file", "output.txt")
READS_FILES = EXAMPLES / "files/solutions/right.py"


def test_named_files_are_shown_judged_and_exported(stack, problem, tmp_path):
    printed(stack.run, "problem", "edit", problem, *NAMES)
    printed(stack.run, "problem", "publish", problem)
    assert "Solutions read input.txt. Solutions write output.txt." in printed(stack.run, "problem", "show", problem)
    printed(stack.run, "submit", problem, READS_FILES)
    printed(stack.run, "problem", "export", problem, tmp_path / "package.zip")
    printed(dicast, "judge", tmp_path / "package.zip", READS_FILES)
    printed(dicast, "judge", EXAMPLES / "files/tests", READS_FILES, *NAMES)
    assert "no folder" in printed(
        dicast, "judge", EXAMPLES / "files/tests", READS_FILES, "--input-file", "../a", status=2
    )


def test_a_multi_pass_package_is_verified_and_exported(stack, admin, slug, tmp_path):
    printed(stack.run, "problem", "import", EXAMPLES / "message", "--slug", slug)
    (tmp_path / "broken.py").write_text("print(")
    printed(stack.run, "programs", "add", slug, "solution", tmp_path / "broken.py", "--expect", "compile-error")
    assert "Its verification passed." in printed(stack.run, "problem", "verify", slug)
    printed(stack.run, "problem", "publish", slug)
    wrong = EXAMPLES / "message/submissions/wrong_answer/remembering.py"
    assert "It failed in pass 2." in printed(stack.run, "submit", slug, wrong, status=1)
    printed(stack.run, "problem", "export", slug, tmp_path / "package.zip")
    assert admin.check_package(tmp_path / "package.zip").version.max_passes == 2
    assert "Its verification passed." in printed(dicast, "judge", tmp_path / "package.zip")


def test_a_solution_that_should_not_compile_fails_its_verification_if_it_does(stack, problem):
    printed(stack.run, "programs", "add", problem, "solution", READS_FILES, "--expect", "compile-error")
    assert "Expected: compile error." in printed(stack.run, "problem", "verify", problem, status=1)


@pytest.mark.parametrize("name", ["../input.txt", "a/b", " a", "main.py", "main", "main.code", ".originals", "a\nb"])
def test_a_file_name_that_cannot_work_is_refused(admin, problem, name):
    with pytest.raises(Invalid) as refusal:
        admin.update_draft(problem, output_file=name, **at(admin, problem))
    assert refusal.value.field == "output_file"


def test_settings_that_contradict_each_other_are_not_published(admin, problem):
    def refusal(**settings):
        admin.update_draft(problem, **settings, **at(admin, problem))
        with pytest.raises(Invalid) as refused:
            admin.publish(problem, **at(admin, problem))
        return str(refused.value)

    assert "needs either a checker or an interactor" in refusal(max_passes=2)
    assert "need different names" in refusal(max_passes=0, input_file="a.txt", output_file="a.txt")
    assert "compared line by line" in refusal(input_file="", any_order=True, comparison=TokenRule())
    interactor = Program(role=PROGRAM_ROLE_INTERACTOR, protocol=PROTOCOL_KATTIS)
    admin.put_program(problem, interactor, File(filename="i.py", content=b"pass"), **at(admin, problem))
    assert "uses standard input and output" in refusal(any_order=False)


def test_an_sql_task_is_filled_verified_and_exported_and_sql_serves_nothing_else(stack, admin, problem, tmp_path):
    slug = f"{problem}-sql"
    right = EXAMPLES / "library/solutions/right.sql"
    tables = (EXAMPLES / "library/tests/2.in").read_text()
    admin.put_problem(slug, [(tables, "")], kind=PROBLEM_KIND_SQL, any_order=True)
    printed(stack.run, "programs", "add", slug, "solution", right)
    printed(stack.run, "tests", "fill", slug)
    printed(stack.run, "problem", "verify", slug)
    printed(stack.run, "problem", "publish", slug)
    (tmp_path / "reversed.sql").write_text("SELECT reader, count(*) FROM loans GROUP BY 1 ORDER BY 1 DESC")
    printed(stack.run, "submit", slug, tmp_path / "reversed.sql")
    printed(stack.run, "problem", "export", slug, tmp_path / "package.zip")
    assert "Its verification passed." in printed(dicast, "judge", tmp_path / "package.zip")
    printed(dicast, "judge", EXAMPLES / "library/tests", right, "--kind", "sql", "--any-order")

    assert "Choose one of sql" in printed(stack.run, "submit", slug, READS_FILES, status=2)
    assert "serves only SQL tasks" in printed(stack.run, "submit", problem, right, status=2)
    assert "serves only SQL tasks" in printed(stack.run, "exec", right, status=2)


def test_a_function_task_has_neither(admin, slug):
    admin.create_problem(slug, kind=PROBLEM_KIND_FUNCTION)
    for setting in ({"input_file": "a.txt"}, {"max_passes": 2}):
        with pytest.raises(Invalid, match="A function task has"):
            admin.update_draft(slug, **setting, **at(admin, slug))
