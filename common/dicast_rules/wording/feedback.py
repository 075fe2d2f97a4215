"""What a problem's feedback setting lets students see, in words."""

from dicast.v1.problem_pb2 import Problem
from dicast_rules.tasks.kinds import task_of


def students_version(problem: Problem) -> str:
    """Returns the name of the version that students solve, or will solve."""
    return "published" if problem.published_version else "latest"


def full_feedback_in_words(problem: Problem, is_interactive: bool) -> str:
    if is_interactive:
        return "the interactor's message and their own standard error on each hidden test"
    return task_of(problem.kind).full_feedback


def limited_feedback_in_words(problem: Problem) -> str:
    return task_of(problem.kind).limited_feedback
