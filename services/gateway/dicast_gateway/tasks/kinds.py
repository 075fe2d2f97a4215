"""The one place in the gateway that knows which kinds of task there are."""

from dicast.v1.problem_pb2 import ProblemKind
from dicast_gateway.tasks.contract import TaskKind
from dicast_gateway.tasks.function import FUNCTION
from dicast_gateway.tasks.program import PROGRAM
from dicast_gateway.tasks.query import QUERY
from dicast_gateway.tasks.workbook import WORKBOOK
from dicast_rules.tasks.kinds import specified

TASK_KINDS = (PROGRAM, FUNCTION, QUERY, WORKBOOK)
"""The dialog for a new problem offers them in this order, and starts with the first."""
BY_PROBLEM_KIND = {task.problem_kind: task for task in TASK_KINDS}


def task_of(kind: ProblemKind.ValueType) -> TaskKind:
    return BY_PROBLEM_KIND[specified(kind)]
