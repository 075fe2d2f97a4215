"""The kinds of task. This is the one place that finds out which kind a problem or a submission has."""

from dicast.v1.problem_pb2 import Problem
from dicast.v1.submission_pb2 import Submission
from dicast.workbook_files import WORKBOOK_LANGUAGE
from dicast_gateway.tasks.kind import TaskKind
from dicast_gateway.tasks.program import PROGRAM
from dicast_gateway.tasks.workbook import WORKBOOK

TASK_KINDS = (PROGRAM, WORKBOOK)
"""The dialog for a new problem offers them in this order, and starts with the first."""
BY_PROBLEM_KIND = {task.problem_kind: task for task in TASK_KINDS}


def task_of_problem(problem: Problem) -> TaskKind:
    return BY_PROBLEM_KIND[problem.kind]


def task_of_submission(submission: Submission) -> TaskKind:
    """Goes by the language, because a submission does not name its problem's kind."""
    if submission.language == WORKBOOK_LANGUAGE:
        return WORKBOOK
    return PROGRAM
