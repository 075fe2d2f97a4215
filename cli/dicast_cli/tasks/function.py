"""Functions and classes, which are judged by tests that use them."""

from dicast.v1.problem_pb2 import PROBLEM_KIND_FUNCTION, Problem
from dicast.v1.version_pb2 import Version
from dicast_cli.tasks.program import ProgramKind


class FunctionKind(ProgramKind):
    problem_kind = PROBLEM_KIND_FUNCTION

    def created_in_words(self, problem: Problem) -> str:
        return f"{super().created_in_words(problem)} A test's input is code, such as: median([3, 1, 2])"

    def grading_in_words(self, version: Version) -> str:
        return f"a function task with {super().grading_in_words(version)}"
