"""An Excel workbook, which is graded by rules."""

from dicast.v1.problem_pb2 import PROBLEM_KIND_SPREADSHEET
from dicast_rules.tasks.contract import TaskKind

WORKBOOK = TaskKind(
    problem_kind=PROBLEM_KIND_SPREADSHEET,
    name="xlsx",
    has_languages=False,
    suffix=".xlsx",
    full_feedback="what each rule found",
    limited_feedback="only the points of each rule",
)
