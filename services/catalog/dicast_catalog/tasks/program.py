"""A program, which is judged by tests."""

from dicast.errors import NotReady, Reason, quoted
from dicast.limits import check_source
from dicast.v1.files_pb2 import File
from dicast.v1.problem_pb2 import Problem
from dicast.v1.submission_pb2 import RunKind
from dicast_catalog.tasks.contract import Feature, TaskKind
from dicast_rules.tasks.program import PROGRAM


class ProgramKind(TaskKind):
    shared = PROGRAM
    features = frozenset({Feature.TESTS, Feature.GROUPS, Feature.PACKAGE})

    def check_solution(self, source: File, language: str, run: RunKind.ValueType) -> None:
        check_source(source.filename, source.content)

    def refusal_of(self, problem: Problem, feature: Feature) -> NotReady:
        if feature == Feature.RULES:
            message = f"{quoted(problem.slug)} is a programming problem: tests grade it, and not rules."
            return NotReady(message, reason=Reason.NOT_AN_EXCEL_TASK)
        return super().refusal_of(problem, feature)
