"""Functions and classes, which are judged by tests that use them."""

from dataclasses import replace
from functools import partial

from dicast.v1.problem_pb2 import PROBLEM_KIND_FUNCTION
from dicast_rules.tasks.program import PROGRAM, check_has_one_plain_run

FUNCTION = replace(
    PROGRAM,
    problem_kind=PROBLEM_KIND_FUNCTION,
    name="function",
    takes=lambda language: language.takes_function_tasks,
    check_version=partial(check_has_one_plain_run, "A function task"),
)
