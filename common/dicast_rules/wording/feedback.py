"""What a problem's feedback setting lets students see, in words."""

from dicast.v1.problem_pb2 import PROBLEM_KIND_SPREADSHEET, Problem


def students_version(problem: Problem) -> str:
    """Returns the name of the version that students solve, or will solve."""
    return "published" if problem.published_version else "latest"


def full_feedback_in_words(problem: Problem, is_interactive: bool) -> str:
    if problem.kind == PROBLEM_KIND_SPREADSHEET:
        return "what each rule found"
    if is_interactive:
        return "the interactor's message and their own standard error on each hidden test"
    return "the first KB of each hidden test"
