"""The one place in the catalog that knows which kinds of task there are."""

from dicast.errors import NotReady, quoted
from dicast.v1.problem_pb2 import Problem, ProblemKind
from dicast_catalog.tasks.contract import Feature, TaskKind
from dicast_catalog.tasks.function import FunctionKind
from dicast_catalog.tasks.program import ProgramKind
from dicast_catalog.tasks.query import QueryKind
from dicast_catalog.tasks.workbook import WorkbookKind
from dicast_rules.tasks.kinds import kind_in_words, specified

TASK_KINDS = (ProgramKind(), FunctionKind(), QueryKind(), WorkbookKind())
BY_PROBLEM_KIND = {task.shared.problem_kind: task for task in TASK_KINDS}


def task_of(kind: ProblemKind.ValueType) -> TaskKind:
    return BY_PROBLEM_KIND[specified(kind)]


def check_has(problem: Problem, feature: Feature) -> None:
    task = task_of(problem.kind)
    if feature not in task.features:
        raise task.refusal_of(problem, feature)


def check_is_of_kind(problem: Problem, kind: ProblemKind.ValueType) -> None:
    if specified(problem.kind) != specified(kind):
        cause = f"{quoted(problem.slug)} is of the kind {kind_in_words(problem.kind)}, and not {kind_in_words(kind)}"
        raise NotReady(f"{cause}. A problem keeps its kind, so choose another slug.", "kind")
