"""What a kind of task decides in the catalog: what its editors may set, publish and export, and what it takes in."""

import abc
import enum

from dicast.errors import NotReady, quoted
from dicast.v1.files_pb2 import File
from dicast.v1.problem_pb2 import Problem
from dicast.v1.submission_pb2 import RUN_KIND_SAMPLES, RunKind
from dicast_rules.tasks.contract import TaskKind as SharedKind


class Feature(enum.Enum):
    """Something that only some kinds have. Its value names it in a refusal."""

    TESTS = "tests"
    """Inputs and expected outputs, which results show, with samples and the problem's own programs.

    Publishing verifies them with the reference solutions.
    """
    GROUPS = "groups"
    RULES = "rules"
    """Rules on the cells of a workbook. Publishing tries them on the model workbook."""
    PACKAGE = "package to export"


class TaskKind(abc.ABC):
    """A kind's methods are rules, with no I/O. Those that return a refusal leave it to the caller to raise."""

    shared: SharedKind
    """It gives the route of a job, and says whether a solution has a language."""
    features: frozenset[Feature]

    @abc.abstractmethod
    def check_solution(self, source: File, language: str, run: RunKind.ValueType) -> None:
        """Refuses what cannot be submitted, or tried in this kind of run. `language` is as the request has it."""

    def refusal_of(self, problem: Problem, feature: Feature) -> NotReady:
        """Returns the refusal for an editor who asks for a feature that this kind lacks."""
        return NotReady(f"{quoted(problem.slug)} is a kind of task that has no {feature.value}.")

    def nothing_to_publish(self, slug: str) -> NotReady:
        """Returns the refusal to publish a draft that has nothing to give points for."""
        return NotReady(f"{quoted(slug)} has no tests yet: add or import some, then publish it.")

    def nothing_to_run(self, slug: str, run: RunKind.ValueType) -> NotReady:
        """Returns the refusal of a run that would have no tests."""
        missing = "samples" if run == RUN_KIND_SAMPLES else "tests"
        return NotReady(f"{quoted(slug)} has no {missing} to run. Try it on your own input.")

    def no_node(self) -> NotReady:
        """Returns the refusal of a solution while no node announces this kind."""
        return NotReady("No judge node takes this kind of task just now. Try again in a moment, or tell the admin.")
