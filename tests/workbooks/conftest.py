import pytest

from dicast.internal.v1.job_pb2 import Job, JobFile, Manifest
from dicast.v1.problem_pb2 import PROBLEM_KIND_SPREADSHEET
from dicast_judge.grading.grader import open_grader
from dicast_judge.grading.grading import Grading
from dicast_rules.digests import digest_of
from dicast_rules.workbooks.rule_files import read_rules
from tests.workbooks.making import BUDGET


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with open_grader(1, tmp_path_factory.mktemp("private"), {}) as running:
        yield running


@pytest.fixture
def grade(grader):
    def run(content, *rules, model=BUDGET.read_bytes()):  # noqa: B008
        listed, _ = read_rules(f"rule = [{', '.join(f'{{{each}}}' for each in rules)}]".encode())
        manifest = Manifest(tests=[{"rule": rule} for rule in listed], model_workbook=digest_of(model))
        job = Job(kind=PROBLEM_KIND_SPREADSHEET, files=[JobFile(content=content)], tests=range(1, len(rules) + 1))
        return grader.grade(Grading(job, manifest, lambda _: model)).done.result(50)

    return run
