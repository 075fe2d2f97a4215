"""The one place that knows which kinds of task there are, and which of them a job is."""

from collections.abc import Callable

from dicast.internal.v1.job_pb2 import TASK_VALIDATE
from dicast.v1.language_pb2 import Language
from dicast.v1.program_pb2 import PROGRAM_ROLE_INTERACTOR
from dicast.workbook_files import WORKBOOK_LANGUAGE
from dicast_judge.running.slot import BoxMounts, Slot
from dicast_judge.tasks import batch, interactive, validation
from dicast_judge.tasks.building import examiners_of
from dicast_judge.tasks.contract import JobInputs, Prepare
from dicast_judge.tasks.workbook import reading
from dicast_judge.tasks.workbook import task as workbook

READER_SELF_TESTS: dict[str, Callable[[Slot], Language]] = {WORKBOOK_LANGUAGE: reading.prove_reader}
"""For kinds whose solutions are read and not run, by the language that a node announces for each."""


def kind_of(inputs: JobInputs) -> Prepare:
    """Returns the `prepare` function of the job's kind."""
    if inputs.job.language == WORKBOOK_LANGUAGE:
        return workbook.prepare
    if inputs.manifest.task == TASK_VALIDATE:
        return validation.prepare
    if any(program.role == PROGRAM_ROLE_INTERACTOR for program in examiners_of(inputs)):
        return interactive.prepare
    return batch.prepare


def task_box_mounts() -> BoxMounts:
    """Returns the boxes that kinds need in every slot, besides those for programs."""
    return reading.box_mounts()
