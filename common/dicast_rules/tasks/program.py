"""A program, which is judged by tests."""

from dicast.errors import Invalid
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM
from dicast.v1.program_pb2 import PROGRAM_ROLE_INTERACTOR
from dicast.v1.version_pb2 import Version
from dicast_rules.tasks.contract import TaskKind

PROGRAM = TaskKind(
    problem_kind=PROBLEM_KIND_PROGRAM,
    name="",
    has_languages=True,
    takes=lambda language: not language.only_for_sql_tasks,
    full_feedback="the first KB of each hidden test",
    limited_feedback="only verdicts on hidden tests",
)


def check_has_one_plain_run(task: str, version: Version) -> None:
    """Refuses what only a program can have. `task` names the kind that is asked for it."""
    if any(program.role == PROGRAM_ROLE_INTERACTOR for program in version.programs):
        raise Invalid(f"{task} cannot have an interactor. Only a problem for programs can.", "role")
    if version.input_file or version.output_file:
        field = "input_file" if version.input_file else "output_file"
        raise Invalid(f"{task} has no input or output file. Only a problem for programs has.", field)
    if version.max_passes > 1:
        raise Invalid(f"{task} has one pass. Only a problem for programs has more.", "max_passes")
