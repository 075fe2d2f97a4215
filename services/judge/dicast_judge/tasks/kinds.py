"""The one place in the judge that knows which kinds of task there are."""

from collections.abc import Mapping

from dicast.internal.v1.job_pb2 import Job
from dicast_judge.running.slot import BoxMounts
from dicast_judge.tasks.contract import TaskKind
from dicast_judge.tasks.function import FUNCTION_KIND
from dicast_judge.tasks.program_kind import PROGRAM_KIND
from dicast_judge.tasks.query import QUERY_KIND
from dicast_judge.tasks.workbook.task import WORKBOOK_KIND
from dicast_rules.tasks.kinds import specified

TASK_KINDS = (PROGRAM_KIND, FUNCTION_KIND, QUERY_KIND, WORKBOOK_KIND)
BY_PROBLEM_KIND = {task.shared.problem_kind: task for task in TASK_KINDS}
BY_NAME = {task.shared.name: task for task in TASK_KINDS if task.shared.name}


def task_of(job: Job) -> TaskKind:
    return BY_PROBLEM_KIND[specified(job.kind)]


def task_box_mounts() -> BoxMounts:
    """Returns the boxes that kinds need in every slot, besides those for programs."""
    mounts: dict[str, Mapping[str, str]] = {}
    for task in TASK_KINDS:
        if task.reader:
            mounts.update(task.reader.box_mounts())
    return mounts
