"""An Excel workbook, which is graded by rules."""

from dicast.errors import Invalid, NotReady, Reason, quoted
from dicast.v1.files_pb2 import File
from dicast.v1.problem_pb2 import Problem
from dicast.v1.submission_pb2 import RUN_KIND_OWN_INPUT, RUN_KIND_SAMPLES, RunKind
from dicast.workbook_files import check_workbook
from dicast_catalog.tasks.contract import Feature, TaskKind
from dicast_rules.tasks.workbook import WORKBOOK


class WorkbookKind(TaskKind):
    shared = WORKBOOK
    features = frozenset({Feature.RULES})

    def check_solution(self, source: File, language: str, run: RunKind.ValueType) -> None:
        if run in (RUN_KIND_SAMPLES, RUN_KIND_OWN_INPUT):
            raise NotReady("An Excel task has no samples or input to run on. Submit the workbook instead.")
        if language.lower() not in ("", WORKBOOK.name):
            raise Invalid("An Excel task takes an .xlsx workbook, which has no language. Leave that out.", "language")
        check_workbook(source)

    def refusal_of(self, problem: Problem, feature: Feature) -> NotReady:
        if feature == Feature.TESTS:
            return NotReady(f"{quoted(problem.slug)} is an Excel task: rules grade it, and it cannot have tests.")
        if feature == Feature.GROUPS:
            return NotReady("An Excel task has no groups. For all or nothing, give one rule a range or several checks.")
        if feature == Feature.PACKAGE:
            message = "A package cannot hold an Excel task. Download its rules instead."
            return NotReady(message, reason=Reason.NOT_A_PROGRAMMING_PROBLEM)
        return super().refusal_of(problem, feature)

    def nothing_to_publish(self, slug: str) -> NotReady:
        return NotReady(f"{quoted(slug)} has no rules yet: set some, then publish it.")

    def nothing_to_run(self, slug: str, run: RunKind.ValueType) -> NotReady:
        return NotReady(f"{quoted(slug)} has no rules yet. Set some first.")

    def no_node(self) -> NotReady:
        message = "No judge node reads workbooks just now. Try again in a moment, or tell the admin."
        return NotReady(message, reason=Reason.NO_WORKBOOK_READER)
