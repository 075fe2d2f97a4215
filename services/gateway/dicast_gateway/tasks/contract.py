"""What the pages need to know about a kind of task."""

from dataclasses import dataclass
from typing import NamedTuple

from dicast.v1.problem_pb2 import ProblemKind


class Tab(NamedTuple):
    path: str
    """It follows the problem's address."""
    label: str


@dataclass(frozen=True, kw_only=True)
class TaskKind:
    """A kind has these facts, and these templates in `templates/tasks/FOLDER/`:

    - `facts.html` stands above the statement, and `summary.html` beside it, to say how a solution is graded.
    - `solve.html` is the form for a solution.
    - `result.html` has the macros `headline`, `details` and `solution_link`, which show a submission.
    - `tests.html` fills the Tests tab.
    - `settings.html` has the macros `feedback_choice` and `feedback_on_publishing`, which say what students see.
    """

    problem_kind: ProblemKind.ValueType
    folder: str
    label: str
    """It names the kind where a problem has no limits to show."""
    handed_in: str
    """It completes "Students hand in" in the dialog for a new problem."""
    solve_script: str
    """The file in `static/` that `solve.html` needs."""
    test_noun: str
    """What one of the checks that give points is called."""
    tests_tab: Tab
    """Where those checks are listed."""
    grading_tab: Tab
    """Where editors choose how a solution is graded."""
    students_see_tests: bool
    has_limits: bool
    """Whether editors set a time limit and a memory limit."""
    has_samples: bool
    has_source: bool
    """Whether a solution is text, which its page shows."""
    input_noun: str = "input"
    """What a test's input is called."""
    settings_left_out: tuple[str, ...] = ()
    """The fields of a version that its grading page does not offer."""
    about_tests: str = ""
    """What students are told beside the statement, if the tests are not what they would take them for."""

    def template(self, name: str) -> str:
        return f"tasks/{self.folder}/{name}"
