"""What the services and the command line must agree on about a kind of task."""

from collections.abc import Callable
from dataclasses import dataclass

from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import ProblemKind
from dicast.v1.version_pb2 import Version


@dataclass(frozen=True, kw_only=True)
class TaskKind:
    problem_kind: ProblemKind.ValueType
    name: str
    """It stands in the route of each job, so that only a node that can judge the kind takes the job.

    It is lower-case letters, and no language's id. Only the program has none: every node can judge that.
    """
    has_languages: bool
    """Whether a solution is in a programming language. If not, it has `name` in place of one."""
    takes: Callable[[Language], bool] = lambda _: True
    """Whether a solution can be in this language."""
    check_version: Callable[[Version], None] = lambda _: None
    """It refuses programs and settings that the kind cannot use. It may be given only the fields that change."""
    suffix: str = ""
    """What a solution's file name ends in when it is saved, if no language decides that."""
    full_feedback: str
    """It completes "Students' results show" for a problem with full feedback."""
    limited_feedback: str
    """It does so for a problem that shows only verdicts."""
