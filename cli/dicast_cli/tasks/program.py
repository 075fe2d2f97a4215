"""A program, which is judged by tests."""

from collections.abc import Sequence

from dicast.client import Client
from dicast.v1.files_pb2 import File
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM, Problem
from dicast.v1.submission_pb2 import Submission
from dicast.v1.version_pb2 import Version
from dicast_cli.tasks.contract import TaskKind
from dicast_cli.terminal import say_block
from dicast_rules.languages import choose_solutions_language
from dicast_rules.previews import preview
from dicast_rules.wording.words import counted, limits_in_words


class ProgramKind(TaskKind):
    problem_kind = PROBLEM_KIND_PROGRAM

    def created_in_words(self, problem: Problem) -> str:
        limits = limits_in_words(problem.time_limit_ms, problem.memory_limit_mb)
        return f"Created {problem.slug}, with limits of {limits}."

    def grading_in_words(self, version: Version) -> str:
        limits = limits_in_words(version.time_limit_ms, version.memory_limit_mb)
        return f"{counted(version.test_count, 'test')}, {limits}"

    def check_solutions(self, client: Client, sources: Sequence[File], language: str) -> None:
        languages = client.list_languages()
        for source in sources:
            choose_solutions_language(self.problem_kind, languages, language, source.filename)

    def show_solution(self, submission: Submission) -> None:
        text = preview(submission.source.content, submission.source.size)
        say_block("Source:", text.replace("\r\n", "\n"))
