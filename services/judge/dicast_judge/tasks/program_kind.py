"""Chooses among the ways in which a program can be run."""

from dicast.internal.v1.job_pb2 import TASK_VALIDATE
from dicast.v1.program_pb2 import PROGRAM_ROLE_INTERACTOR
from dicast_judge.tasks import execution, validation
from dicast_judge.tasks.batch import BatchTask
from dicast_judge.tasks.building import compile_examiners, compile_solution
from dicast_judge.tasks.contract import JobInputs, Machine, PreparedTask, TaskKind
from dicast_judge.tasks.interactive import InteractiveTask
from dicast_judge.tasks.named_files import NamedFilesTask
from dicast_judge.tasks.passes import MultiPassTask
from dicast_judge.tasks.prompts import PromptingTask, may_prompt, without_prompts
from dicast_rules.tasks.program import PROGRAM


def prepare(inputs: JobInputs, machine: Machine) -> PreparedTask:
    manifest = inputs.manifest
    if inputs.execution is not None:
        return execution.prepare(inputs, inputs.execution, machine)
    if manifest.task == TASK_VALIDATE:
        return validation.prepare(inputs, machine)
    solution = compile_solution(inputs, machine)
    examiners = compile_examiners(inputs, machine)
    has_passes = manifest.max_passes > 1 and bool(examiners)
    if PROGRAM_ROLE_INTERACTOR in examiners:
        interactive = InteractiveTask(inputs, solution, examiners)
        return MultiPassTask(interactive, interactive.run_pass) if has_passes else interactive

    batch_type = NamedFilesTask if manifest.input_file or manifest.output_file else BatchTask
    batch = batch_type(inputs, solution, examiners)
    if has_passes:
        return MultiPassTask(batch, batch.run_pass)
    if may_prompt(solution.built):
        quiet_solution = solution._replace(built=without_prompts(solution.built))
        return PromptingTask(batch, batch_type(inputs, quiet_solution, examiners))
    return batch


PROGRAM_KIND = TaskKind(PROGRAM, prepare)
