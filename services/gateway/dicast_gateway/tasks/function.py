"""Functions and classes, which are judged by tests that use them. Its pages are a program's, in other words."""

from dataclasses import replace

from dicast.v1.problem_pb2 import PROBLEM_KIND_FUNCTION
from dicast_gateway.tasks.program import PROGRAM

FUNCTION = replace(
    PROGRAM,
    problem_kind=PROBLEM_KIND_FUNCTION,
    label="Function task",
    handed_in="Functions or classes, in Python or JavaScript",
    input_noun="test code",
    settings_left_out=("input_file", "output_file", "max_passes"),
    about_tests="A test is code that uses your functions. It shows what it prints, and each value that it gets.",
)
