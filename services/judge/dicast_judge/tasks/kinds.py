"""The one place in the judge that knows which kinds of task there are."""

from collections.abc import Mapping

from dicast.internal.v1.job_pb2 import TASK_VALIDATE, Job
from dicast.v1.program_pb2 import PROGRAM_ROLE_INTERACTOR
from dicast_judge.running.slot import BoxMounts
from dicast_judge.tasks import batch, execution, interactive, validation
from dicast_judge.tasks.building import examiners_of
from dicast_judge.tasks.contract import JobInputs, Machine, PreparedTask, TaskKind
from dicast_judge.tasks.function import FUNCTION_KIND
from dicast_judge.tasks.workbook.task import WORKBOOK_KIND
from dicast_rules.tasks.kinds import specified
from dicast_rules.tasks.program import PROGRAM


def prepare_program(inputs: JobInputs, machine: Machine) -> PreparedTask:
    """Prepares a program in one of the four ways in which it can be run."""
    if inputs.execution is not None:
        return execution.prepare(inputs, inputs.execution, machine)
    if inputs.manifest.task == TASK_VALIDATE:
        return validation.prepare(inputs, machine)
    if any(program.role == PROGRAM_ROLE_INTERACTOR for program in examiners_of(inputs)):
        return interactive.prepare(inputs, machine)
    return batch.prepare(inputs, machine)


TASK_KINDS = (TaskKind(PROGRAM, prepare_program), FUNCTION_KIND, WORKBOOK_KIND)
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
