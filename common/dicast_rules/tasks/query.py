"""SQL, which is judged by tests that build tables."""

from dataclasses import replace
from functools import partial

from dicast.v1.problem_pb2 import PROBLEM_KIND_SQL
from dicast_rules.tasks.program import PROGRAM, check_has_one_plain_run

QUERY = replace(
    PROGRAM,
    problem_kind=PROBLEM_KIND_SQL,
    name="query",
    takes=lambda language: language.only_for_sql_tasks,
    check_version=partial(check_has_one_plain_run, "An SQL task"),
)
