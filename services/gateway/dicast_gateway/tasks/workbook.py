"""An Excel workbook, which is graded by rules."""

from dicast.v1.problem_pb2 import PROBLEM_KIND_SPREADSHEET
from dicast_gateway.tasks.contract import Tab, TaskKind

RULES_TAB = Tab("/rules", "Rules")
WORKBOOK = TaskKind(
    problem_kind=PROBLEM_KIND_SPREADSHEET,
    folder="workbook",
    label="Excel task",
    handed_in="An Excel workbook",
    solve_script="workbook.js",
    test_noun="rule",
    tests_tab=RULES_TAB,
    grading_tab=RULES_TAB,
    students_see_tests=False,
    has_limits=False,
    has_samples=False,
    has_source=False,
)
