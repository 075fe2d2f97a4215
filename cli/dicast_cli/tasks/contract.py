"""What a kind of task decides on the command line: what is checked before sending, and what is printed."""

import abc
from collections.abc import Sequence
from typing import NamedTuple

from dicast.client import Client
from dicast.v1.files_pb2 import File
from dicast.v1.problem_pb2 import Problem, ProblemKind
from dicast.v1.submission_pb2 import Submission
from dicast.v1.version_pb2 import Version


class DoctorSection(NamedTuple):
    """Where `dicast doctor` reports the self-test of a kind's reader."""

    title: str
    json_key: str


class TaskKind(abc.ABC):
    problem_kind: ProblemKind.ValueType
    doctor_section: DoctorSection | None = None
    has_rules = False
    """Whether its results are of rules, which have no time, memory, input or output to show."""

    @abc.abstractmethod
    def created_in_words(self, problem: Problem) -> str:
        """Returns what `dicast problem create` says."""

    @abc.abstractmethod
    def grading_in_words(self, version: Version) -> str:
        """Returns what `dicast problem show` says after the version's number."""

    @abc.abstractmethod
    def check_solutions(self, client: Client, sources: Sequence[File], language: str) -> None:
        """Refuses the files if one would be refused, so that `dicast submit` sends all of them or none."""

    @abc.abstractmethod
    def show_solution(self, submission: Submission) -> None:
        """Prints the solution, for `dicast submissions show --source`."""
