"""A program, which is judged by tests."""

from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM
from dicast_rules.tasks.contract import TaskKind

PROGRAM = TaskKind(
    problem_kind=PROBLEM_KIND_PROGRAM,
    name="",
    has_languages=True,
    full_feedback="the first KB of each hidden test",
    limited_feedback="only verdicts on hidden tests",
)
