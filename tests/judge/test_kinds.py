"""Every kind of task is driven in the same way, so a workbook's rules are tests like any other."""

import pytest

from dicast.internal.v1.job_pb2 import Job, JobFile, Manifest
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER
from dicast.v1.problem_pb2 import PROBLEM_KIND_SPREADSHEET
from dicast.v1.rule_pb2 import Rule
from dicast_judge.grading.grader import open_grader
from dicast_judge.grading.grading import Grading
from dicast_rules.scoring import score
from tests.workbooks.making import BUDGET


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with open_grader(2, tmp_path_factory.mktemp("private"), {}) as running:
        yield running


@pytest.mark.parametrize(
    ("stop_at_failure", "verdicts"),
    [
        (False, [VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER, VERDICT_ACCEPTED]),
        (True, [VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER]),
    ],
)
def test_a_workbooks_rules_are_run_one_by_one(grader, stop_at_failure, verdicts):
    tests = [{"rule": Rule(sheet=name), "points": 1} for name in ("Totals", "Missing", "Totals")]
    manifest = Manifest(tests=tests, stop_at_failure=stop_at_failure)
    job = Job(kind=PROBLEM_KIND_SPREADSHEET, files=[JobFile(content=BUDGET.read_bytes())], tests=[1, 2, 3])
    grading = grader.grade(Grading(job, manifest, read_blob=None))

    judging = score(manifest, job.tests, grading.done.result(50))
    assert [test.verdict for test in judging.tests] == verdicts
    assert judging.score == verdicts.count(VERDICT_ACCEPTED)
    assert {test.number for test in grading.tests_done} >= {1, 2}
