"""The one place in the catalog that knows which kinds of task there are."""

from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM, Problem, ProblemKind
from dicast.v1.submission_pb2 import RUN_KIND_VALIDATION, RunKind
from dicast_catalog.tasks.contract import Feature, TaskKind
from dicast_catalog.tasks.program import ProgramKind
from dicast_catalog.tasks.workbook import WorkbookKind
from dicast_rules.tasks.kinds import specified

TASK_KINDS = (ProgramKind(), WorkbookKind())
BY_PROBLEM_KIND = {task.shared.problem_kind: task for task in TASK_KINDS}


def task_of(kind: ProblemKind.ValueType) -> TaskKind:
    return BY_PROBLEM_KIND[specified(kind)]


def kind_of_jobs(problem_kind: ProblemKind.ValueType, run: RunKind.ValueType) -> ProblemKind.ValueType:
    """Returns the kind that judges this run. A validator is a program, whatever the problem takes as a solution."""
    return PROBLEM_KIND_PROGRAM if run == RUN_KIND_VALIDATION else problem_kind


def check_has(problem: Problem, feature: Feature) -> None:
    task = task_of(problem.kind)
    if feature not in task.features:
        raise task.refusal_of(problem, feature)
