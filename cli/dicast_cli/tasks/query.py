"""SQL, which is judged by tests that build tables."""

from dicast.v1.problem_pb2 import PROBLEM_KIND_SQL, Problem
from dicast.v1.version_pb2 import Version
from dicast_cli.tasks.program import ProgramKind


class QueryKind(ProgramKind):
    problem_kind = PROBLEM_KIND_SQL

    def created_in_words(self, problem: Problem) -> str:
        return f"{super().created_in_words(problem)} A test's input is the SQL that builds its tables."

    def grading_in_words(self, version: Version) -> str:
        return f"an SQL task with {super().grading_in_words(version)}"
