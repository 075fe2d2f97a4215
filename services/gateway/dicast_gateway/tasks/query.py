"""SQL, which is judged by tests that build tables. Its pages are a program's, in other words."""

from dataclasses import replace

from dicast.v1.problem_pb2 import PROBLEM_KIND_SQL
from dicast_gateway.tasks.program import PROGRAM

QUERY = replace(
    PROGRAM,
    problem_kind=PROBLEM_KIND_SQL,
    label="SQL task",
    handed_in="SQL, for SQLite",
    input_noun="tables",
    settings_left_out=("ignore_prompts", "input_file", "output_file", "max_passes"),
    about_tests="A test builds the tables. The output is the rows that you select, with | between the columns.",
)
