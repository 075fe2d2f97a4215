"""The list of the kinds of task."""

from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM, ProblemKind
from dicast_rules.tasks.contract import TaskKind
from dicast_rules.tasks.program import PROGRAM
from dicast_rules.tasks.workbook import WORKBOOK

TASK_KINDS = (PROGRAM, WORKBOOK)
BY_PROBLEM_KIND = {task.problem_kind: task for task in TASK_KINDS}


def specified(kind: ProblemKind.ValueType) -> ProblemKind.ValueType:
    """Returns the kind that a message means. One that names none means a program."""
    return kind or PROBLEM_KIND_PROGRAM


def task_of(kind: ProblemKind.ValueType) -> TaskKind:
    return BY_PROBLEM_KIND[specified(kind)]
