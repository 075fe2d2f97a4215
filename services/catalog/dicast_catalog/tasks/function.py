"""Functions and classes, which are judged by tests that use them."""

from dicast_catalog.tasks.program import ProgramKind
from dicast_rules.tasks.function import FUNCTION


class FunctionKind(ProgramKind):
    shared = FUNCTION
