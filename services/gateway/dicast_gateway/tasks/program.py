"""A program, which is judged by tests."""

from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM
from dicast_gateway.tasks.contract import Tab, TaskKind

PROGRAM = TaskKind(
    problem_kind=PROBLEM_KIND_PROGRAM,
    folder="program",
    label="Program",
    handed_in="A program",
    solve_script="solve.js",
    test_noun="test",
    tests_tab=Tab("/tests", "Tests"),
    grading_tab=Tab("/grading", "Grading"),
    students_see_tests=True,
    has_limits=True,
    has_samples=True,
    has_source=True,
)
