"""An Excel workbook, which is graded by rules."""

from collections.abc import Sequence

from dicast.client import Client
from dicast.v1.files_pb2 import File
from dicast.v1.problem_pb2 import PROBLEM_KIND_SPREADSHEET, Problem
from dicast.v1.submission_pb2 import Submission
from dicast.v1.version_pb2 import Version
from dicast.workbook_files import check_workbook
from dicast_cli.tasks.contract import DoctorSection, TaskKind
from dicast_cli.terminal import say
from dicast_rules.wording.words import counted


class WorkbookKind(TaskKind):
    problem_kind = PROBLEM_KIND_SPREADSHEET
    doctor_section = DoctorSection("Excel tasks", "reads_workbooks")
    has_rules = True

    def created_in_words(self, problem: Problem) -> str:
        return f"Created the Excel task {problem.slug}. Give it rules with: dicast rules set {problem.slug} FILE"

    def grading_in_words(self, version: Version) -> str:
        return f"an Excel task with {counted(version.test_count, 'rule')}"

    def check_solutions(self, client: Client, sources: Sequence[File], language: str) -> None:
        for source in sources:
            check_workbook(source)

    def show_solution(self, submission: Submission) -> None:
        say(f"A workbook cannot be shown here. Save it with: dicast submissions save {submission.id} FILE.xlsx")
