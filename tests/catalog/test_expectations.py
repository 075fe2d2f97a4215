"""What a verification asks of a solution's score, and where an export files each solution."""

import io
import zipfile

from dicast.v1 import program_pb2 as programs
from dicast.v1 import test_pb2
from dicast.v1.files_pb2 import File
from dicast.v1.program_pb2 import Expectation, Program
from dicast.v1.verification_pb2 import VERIFICATION_STATE_PASSED
from dicast_rules.expectations import EXPECTATIONS
from tests.running import at, published, python

TESTS = [("1\n", "1\n"), ("2\n", "2\n")]
HALF_FOR_HALF = """import sys
said = input()
if said == "half":
    open(sys.argv[3] + "score_multiplier.txt", "w").write("0.5")
sys.exit(42 if said in ("half", open(sys.argv[2]).read().strip()) else 43)
"""


def scored_problem(admin, slug):
    published(admin, slug, TESTS)
    ids = [test.id for test in admin.list_tests(slug).tests]
    admin.update_tests(slug, ids, test_pb2.TestChanges(points=50), **at(admin, slug))
    checker = Program(role=programs.PROGRAM_ROLE_CHECKER, protocol=programs.PROTOCOL_KATTIS)
    admin.put_program(slug, checker, python(HALF_FOR_HALF), **at(admin, slug))


def add_solution(admin, slug, name, code, expected):
    solution = Program(role=programs.PROGRAM_ROLE_SOLUTION, expectation=expected)
    admin.put_program(slug, solution, File(filename=name, content=code.encode()), **at(admin, slug))


def folders(admin, slug):
    package = io.BytesIO()
    admin.export_package(slug, package)
    paths = [name.split("/") for name in zipfile.ZipFile(package).namelist()]
    return {path[3]: path[2] for path in paths if path[1] == "submissions"}


def test_a_solution_that_should_be_accepted_must_earn_full_points(stack, admin, slug):
    scored_problem(admin, slug)
    add_solution(admin, slug, "half.py", "print('half')", EXPECTATIONS["accepted"])
    done = stack.run("problem", "verify", slug)
    assert done.returncode == 1
    assert "with full points. It scores 50 of 100. Test 1 earns only part of its points." in done.stdout
    assert " P " in done.stdout

    stated = Expectation(permitted=EXPECTATIONS["accepted"].permitted, min_score=50, max_score=50)
    add_solution(admin, slug, "half.py", "print('half')", stated)
    assert admin.get_verification(slug).state == VERIFICATION_STATE_PASSED
    add_solution(admin, slug, "right.py", "print(input())", EXPECTATIONS["accepted"])
    tests = admin.list_tests(slug).tests
    assert admin.fill_outputs(slug, [test.id for test in tests], **at(admin, slug)).tests == tests


def test_an_export_files_each_solution_by_how_it_fared(admin, slug):
    scored_problem(admin, slug)
    add_solution(admin, slug, "right.py", "print(input())", EXPECTATIONS["accepted"])
    add_solution(admin, slug, "half.py", "print('half')", EXPECTATIONS["partial"])
    add_solution(admin, slug, "one.py", "print(1)", EXPECTATIONS["wrong-answer"])
    add_solution(admin, slug, "none.py", "print(0)", EXPECTATIONS["wrong-answer"])
    add_solution(admin, slug, "crash.py", "1 / 0", EXPECTATIONS["runtime-error"])
    add_solution(admin, slug, "both.py", "print(9 // (int(input()) - 1))", EXPECTATIONS["rejected"])
    certain = {"right.py": "accepted", "half.py": "partially_accepted"}
    assert folders(admin, slug) == certain
    assert admin.verify(slug).state == VERIFICATION_STATE_PASSED
    measured = {"one.py": "partially_accepted", "none.py": "wrong_answer", "crash.py": "run_time_error"}
    assert folders(admin, slug) == certain | measured
