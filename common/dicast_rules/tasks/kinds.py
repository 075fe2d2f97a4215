"""The list of the kinds of task."""

from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM, ProblemKind
from dicast.v1.submission_pb2 import RUN_KIND_VALIDATION, RunKind
from dicast_rules.tasks.contract import TaskKind
from dicast_rules.tasks.function import FUNCTION
from dicast_rules.tasks.program import PROGRAM
from dicast_rules.tasks.query import QUERY
from dicast_rules.tasks.workbook import WORKBOOK

TASK_KINDS = (PROGRAM, FUNCTION, QUERY, WORKBOOK)
BY_PROBLEM_KIND = {task.problem_kind: task for task in TASK_KINDS}


def specified(kind: ProblemKind.ValueType) -> ProblemKind.ValueType:
    """Returns the kind that a message means. One that names none means a program."""
    return kind or PROBLEM_KIND_PROGRAM


def task_of(kind: ProblemKind.ValueType) -> TaskKind:
    return BY_PROBLEM_KIND[specified(kind)]


def kind_of_jobs(problem_kind: ProblemKind.ValueType, run: RunKind.ValueType) -> ProblemKind.ValueType:
    """Returns the kind that judges this run. A validator is a program, whatever the problem takes as a solution."""
    return PROBLEM_KIND_PROGRAM if run == RUN_KIND_VALIDATION else problem_kind


def kind_in_words(kind: ProblemKind.ValueType) -> str:
    """Returns what `--kind` and a package call it."""
    return ProblemKind.Name(specified(kind)).removeprefix("PROBLEM_KIND_").lower()


KINDS_WITH_TESTS = {kind_in_words(task.problem_kind): task.problem_kind for task in (PROGRAM, FUNCTION, QUERY)}
"""By name, the kinds that a package can hold and that `dicast judge` can judge."""
