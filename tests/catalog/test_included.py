"""Included files and drivers, through the stack, packages and the command line."""

import contextlib
import io
import sqlite3
import zipfile

import pytest

from dicast.errors import Invalid
from dicast.v1 import judging_pb2 as verdicts
from dicast.v1.files_pb2 import File
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED, Program
from tests.running import at, dicast, python, zip_of
from tests.testfiles.packages.making import LEGACY, Shelf

ADD = "def add(a, b):\n    return a + b\n"
DRIVER = "from {} import add\nprint(add(*map(int, input().split())))\n"


def include(admin, slug, name, text, language=""):
    program = Program(role=PROGRAM_ROLE_INCLUDED, language=language)
    return admin.put_program(slug, program, File(filename=name, content=text.encode()), **at(admin, slug))


def judged(admin, slug, code):
    return admin.wait(admin.submit(slug, python(code)).id).judging


def test_included_files_add_up_and_what_is_replaced_is_named(stack, admin, problem, tmp_path):
    def add(role, name, text, *options):
        (tmp_path / name).write_text(text)
        return stack.run("programs", "add", problem, role, tmp_path / name, *options).stdout

    assert "replaces" not in add("included", "data.csv", "1") + add("included", "other.csv", "2")
    assert "Replaced the earlier data.csv for all languages." in add("included", "data.csv", "3")
    assert [each.name for each in admin.get_version(problem).programs[0].files] == ["data.csv", "other.csv"]
    stack.run("programs", "remove", problem, "included", "--file", "data.csv")
    assert [each.name for each in admin.get_version(problem).programs[0].files] == ["other.csv"]
    add("checker", "first.py", "", "--protocol", "kattis")
    assert "Replaced the earlier checker first.py." in add("checker", "second.py", "", "--protocol", "kattis")


@pytest.mark.parametrize(("name", "module"), [("main.py", "solution"), ("driver.py", "main")])
def test_a_python_driver_starts_in_place_of_the_solution(admin, problem, name, module):
    include(admin, problem, "data.csv", "for all languages")
    include(admin, problem, name, "open('data.csv')\n" + DRIVER.format(module), "python")
    admin.publish(problem, **at(admin, problem))
    assert judged(admin, problem, f"{ADD}if __name__ == '__main__':\n    print(0)").verdict == verdicts.VERDICT_ACCEPTED
    assert judged(admin, problem, ADD.replace("+", "-")).verdict == verdicts.VERDICT_WRONG_ANSWER
    assert judged(admin, problem, "def add(").verdict == verdicts.VERDICT_COMPILE_ERROR


def test_a_python_driver_that_does_not_compile_is_not_the_solutions_fault(admin, problem):
    include(admin, problem, "main.py", "print(")
    admin.publish(problem, **at(admin, problem))
    judging = judged(admin, problem, ADD)
    assert (judging.verdict, "main.py does not compile" in judging.failure) == (verdicts.VERDICT_JUDGE_ERROR, True)


def test_a_driver_that_would_never_run_is_refused(admin, problem):
    with pytest.raises(Invalid, match=r"would never run\. A solution in go is built and started alone"):
        include(admin, problem, "main.go", "package main")


def test_a_second_python_driver_is_refused_and_not_saved(admin, problem):
    include(admin, problem, "grader.py", DRIVER.format("solution"))
    with pytest.raises(Invalid, match=r'"mended\.py" would never run: "grader\.py" is the driver'):
        include(admin, problem, "mended.py", DRIVER.format("solution"))
    assert [each.name for each in admin.get_version(problem).programs[0].files] == ["grader.py"]


def test_a_packages_python_driver_runs_and_is_exported_as_kattis_tools_need_it(admin, slug, tmp_path):
    package = LEGACY | {"include/python3/__main__.py": DRIVER.format("adder"), "submissions/accepted/sum.py": ADD}
    assert dicast("judge", Shelf(tmp_path).write(package)).returncode == 0
    admin.import_package(admin.check_package(io.BytesIO(zip_of(package))), slug)
    assert not admin.verify(slug).faults
    exported = io.BytesIO()
    admin.export_package(slug, exported)
    paths = {name.partition("/")[2] for name in zipfile.ZipFile(exported).namelist()}
    assert {"include/python3/main.py", "submissions/accepted/sum/adder.py"} <= paths
    revision = admin.get_problem(slug).revision
    again = admin.import_package(admin.check_package(io.BytesIO(exported.getvalue())), slug, revision=revision)
    assert again.revision == revision


def test_a_solution_can_change_an_included_database(stack, admin, problem, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE terms (n INTEGER)")
    stack.run("programs", "add", problem, "included", tmp_path / "shop.db")
    admin.publish(problem, **at(admin, problem))
    code = """import sqlite3
with sqlite3.connect('shop.db') as database:
    database.executemany('INSERT INTO terms VALUES (?)', zip(input().split()))
print(*database.execute('SELECT sum(n) FROM terms').fetchone())"""
    assert judged(admin, problem, code).verdict == verdicts.VERDICT_ACCEPTED
