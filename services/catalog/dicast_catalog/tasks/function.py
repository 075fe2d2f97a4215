"""Functions and classes, which are judged by tests that use them."""

from dicast.errors import Invalid
from dicast.v1.program_pb2 import PROGRAM_ROLE_INTERACTOR, Program
from dicast_catalog.tasks.program import ProgramKind
from dicast_rules.tasks.function import FUNCTION


class FunctionKind(ProgramKind):
    shared = FUNCTION

    def check_program(self, program: Program) -> None:
        if program.role == PROGRAM_ROLE_INTERACTOR:
            raise Invalid(
                "A function task cannot have an interactor. Its tests can call the solution in turns.", "role"
            )
