"""The one place in the command line that knows which kinds of task there are."""

from dicast.errors import NotReady
from dicast.v1.problem_pb2 import ProblemKind
from dicast_cli.tasks.contract import TaskKind
from dicast_cli.tasks.function import FunctionKind
from dicast_cli.tasks.program import ProgramKind
from dicast_cli.tasks.query import QueryKind
from dicast_cli.tasks.workbook import WorkbookKind
from dicast_rules.tasks.kinds import specified

TASK_KINDS = (ProgramKind(), FunctionKind(), QueryKind(), WorkbookKind())
BY_PROBLEM_KIND = {task.problem_kind: task for task in TASK_KINDS}


def task_of(kind: ProblemKind.ValueType) -> TaskKind:
    task = BY_PROBLEM_KIND.get(specified(kind))
    if task is None:
        raise NotReady("The problem is a kind of task that this dicast does not know. Install the server's version.")
    return task
