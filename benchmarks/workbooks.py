"""Grading a large workbook, with no server."""

import io
import random
from pathlib import Path

import openpyxl

from benchmarks.timing import in_turn, report_ratio, seconds
from dicast.internal.v1.job_pb2 import Job, JobFile, Manifest
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast.v1.problem_pb2 import PROBLEM_KIND_SPREADSHEET
from dicast.v1.rule_pb2 import Rule
from dicast_judge.grading.grader import open_grader
from dicast_judge.grading.grading import Grading
from dicast_rules.digests import digest_of
from dicast_rules.workbooks.rule_files import rows_of
from tests.workbooks.making import with_cells

ROWS, COLUMNS = 10_000, "ABCDEFGHI"


def measure(scratch: Path) -> None:
    generator = random.Random(1)
    numbers = [[generator.randrange(10**6) / 4 for _ in COLUMNS] for _ in range(ROWS)]
    content = with_cells(*(row_of(number, row) for number, row in enumerate(numbers, 1))).content
    few = [Rule(cell=f"J{row}", value=rows_of(sum(numbers[row - 1]))) for row in range(400, ROWS + 1, 400)]
    few += [Rule(cell=f"J{row - 99}:J{row}", uses="SUM") for row in range(400, ROWS + 1, 400)]
    whole = [Rule(cell=f"A{row - 199}:J{row}", model=True) for row in range(200, ROWS + 1, 200)]

    def library() -> None:
        for data_only in (True, False):  # it gives values or formulas, and this is its quickest way to each
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
            assert sum(map(len, book.active.iter_rows(values_only=True))) == 100_000

    with open_grader(1, scratch, {}) as grader:
        for name, rules in (("50 rules", few), ("50 rules that cover it", whole)):
            manifest = Manifest(tests=[{"rule": rule} for rule in rules], model_workbook=digest_of(content))
            job = Job(kind=PROBLEM_KIND_SPREADSHEET, files=[JobFile(content=content)], tests=range(1, 51))

            def grade(job: Job = job, manifest: Manifest = manifest) -> None:
                result = grader.grade(Grading(job, manifest, lambda _: content)).done.result()
                assert [test.verdict for test in result.tests] == [VERDICT_ACCEPTED] * 50

            times = in_turn(lambda: seconds(grade), lambda: seconds(library), rounds=7)
            report_ratio(f"100,000 cells, {name} / openpyxl reading them", times, 1.5)


def row_of(number: int, values: list[float]) -> str:
    cells = (f'<c r="{column}{number}"><v>{value}</v></c>' for column, value in zip(COLUMNS, values, strict=True))
    return "".join(cells) + f'<c r="J{number}"><f>SUM(A{number}:I{number})</f><v>{sum(values)}</v></c>'
