"""Workbooks as programs save them, graded in the real sandbox."""

import io
import sys

import openpyxl
import pytest

from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast_judge.tasks.workbook import launching
from dicast_judge.tasks.workbook.reading import SOLUTIONS_BOX
from tests.running import zip_of
from tests.workbooks.making import BUDGET, SAVED, met, with_cells, with_parts, workbook

SHEET = "xl/worksheets/sheet1.xml"
# Each rule, whether the budget meets it, and what is said.
ON_THE_BUDGET = [
    (
        'cell = "totals!a1", value = 1250.5, uses = "sum"',
        True,
        "has the number 1250.5 and has a formula that calls SUM",
    ),
    ('cell = "Totals!A1", value = 1250.49, tolerance = 0.01', True, "1250.5"),
    ('cell = "Totals!A1", value = 1250.49', False, "Totals!A1 has the number 1250.5, which is not what is expected."),
    ('cell = "Totals!A1", format = "#,##0.00 €"', True, "the expected number format"),
    ('cell = "Totals!A1", format = "percent"', False, "has the number format"),
    ('cell = "Totals!A2", uses = "SUM"', False, "refers to no cell"),
    ('cell = "Totals!A2", formula = true', False, "refers to no cell"),
    ('cell = "Totals!A3", uses = "SUM"', False, "does not call SUM. It calls SUMIF."),
    ('cell = "Totals!A4", uses = "SUM"', False, "does not call SUM."),
    ('cell = "Totals!A5", value = 0.3, format = "0.0%"', True, "0.3"),
    ('cell = "Totals!A6", value = "Rent, Café", uses = "TEXTJOIN"', True, 'the text "Rent, Café"'),
    ('cell = "Totals!A7", value = true', True, "is TRUE"),
    ('cell = "Totals!A8", value = 0', False, 'the error "#DIV/0!"'),
    ('cell = "Totals!A9", value = "", formula = true', True, "is empty"),
    ('cell = "Totals!A10", uses = "SUM"', True, "calls SUM"),
    ('cell = "Totals!A11", uses = "SUM"', False, "refers to no cell"),
    ('cell = "A1:C2", value = [["Rent", 1000, 2024-03-31], ["Café", 250.5, 14:30:00]]', True, "Every cell of A1:C2"),
    ('cell = "C1", value = 2024-04-01', False, "has the date 2024-03-31,"),
    ('cell = "C1", format = "yyyy-mm-dd"', True, "format"),
    ("cell = \"'costs 2024'!D1:D2\", formula = true", True, "has a formula"),
    ('cell = "Costs 2024!B1:B2", formula = true', False, "Costs 2024!B1 has the number 1000, and no formula."),
    ('cell = "A1:F3", model = true', True, "the expected value"),
    ('cell = "Totals!A1:A11", model = true', True, "the expected value"),
    ('cell = "Sums!A1", value = 1', False, 'There is no sheet "Sums".'),
    ('sheet = "TOTALS"', True, "There is a sheet"),
    ('sheet = "Total"', False, "There is no sheet"),
]


@pytest.mark.parametrize("name", ["budget.xlsx", "budget-1904.xlsx"])
def test_what_libreoffice_saved_grades_alike_in_both_date_systems(grade, name):
    result = grade((SAVED / name).read_bytes(), *(rule for rule, _, _ in ON_THE_BUDGET))
    for (rule, is_met, words), outcome in zip(ON_THE_BUDGET, result.tests, strict=True):
        assert (outcome.verdict == VERDICT_ACCEPTED, words in outcome.message) == (is_met, True), (rule, outcome)


def test_shared_formulas_inline_text_and_iso_dates(grade):
    book = with_cells(
        '<c r="A1"><f t="shared" si="0" ref="A1:A2">SUM(B1:C1)</f><v>45382</v></c>'
        '<c t="inlineStr"><is><t>a_x000D_\nb</t></is></c><c t="d"><v>2024-03-31T00:00:00</v></c>',
        '<c r="A2"><f t="shared" si="0"/><v>2</v></c><c r="B2"><f>TODAY()</f></c>',
    )
    rules = 'cell = "A1:A2", uses = "SUM"', r'cell = "A1:C1", value = [[45382, "a\nb", 2024-03-31]]'
    result = grade(book.content, *rules, 'cell = "B2", value = ""')
    assert met(result) == [True, True, False]
    assert "no saved value" in result.tests[2].message


def test_an_empty_cell_has_the_format_of_its_row_or_else_its_column(grade):
    sheet = (book := openpyxl.Workbook()).active
    sheet["A1"], sheet["A2"] = 1, 2
    sheet.column_dimensions["B"].number_format, sheet.row_dimensions[2].number_format = "0%", "yyyy-mm-dd"
    book.save(saved := io.BytesIO())
    wanted = {"B1": "percent", "B9": "percent", "B2": "date", "C1": "percent"}
    result = grade(saved.getvalue(), *(f'cell = "{cell}", format = "{kind}"' for cell, kind in wanted.items()))
    assert met(result) == [True, True, True, False]


def test_a_date_format_that_is_built_in_only_in_east_asia(grade):
    book = with_parts(workbook([45382]), {"xl/styles.xml": lambda text: text.replace('numFmtId="0"', 'numFmtId="31"')})
    assert met(grade(book.content, 'cell = "A1", format = "date"')) == [True]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (BUDGET.read_bytes()[:3000], "damaged"),
        (with_parts(workbook([1]), {SHEET: lambda text: text[:-40]}).content, "damaged"),
        (zip_of({"budget.xlsx": BUDGET.read_bytes()}), "ZIP of something else"),
        (zip_of({SHEET: bytes((64 << 20) + 1)}), "over the limit of 64 MB"),
    ],
    ids=["cut short", "broken sheet", "zipped", "too large"],
)
def test_a_file_that_cannot_be_graded_gets_its_cause_and_no_wrong_answer(grade, content, words):
    result = grade(content, 'cell = "A1", value = 1')
    assert (result.compile_error, list(result.tests)) == (True, [])
    assert words in result.compiler_message


def test_a_workbook_that_needs_too_much_memory_is_stopped(grade, monkeypatch):
    monkeypatch.setattr(launching, "READING_MEMORY_BYTES", 64 << 20)
    result = grade(with_cells("<c><v>1</v></c>" * 400_000).content, 'cell = "A1", value = 1')
    assert "It needed more than 64 MB" in result.compiler_message


def test_a_faulty_model_is_not_the_students_fault(grade):
    assert "model has no such sheet" in grade(workbook([1]).content, 'cell = "Sums!A1", model = true').failure
    assert "has nothing there" in grade(workbook([1]).content, 'cell = "X1:Z9", model = true').failure
    assert "damaged" in grade(workbook([1]).content, 'cell = "A1", model = true', model=b"PK\3\4").failure


def test_the_reader_sees_neither_the_installation_nor_anything_secret(grader):
    launch, slot = launching.reader_launch(b"", grader.memory.total), grader.slots[0]
    paths = [f"{sys.prefix}/pyvenv.cfg", __file__, launching.__file__, "/etc/shadow"]
    look = f"import os; print(sorted(os.listdir('/packages')), any(map(os.path.exists, {paths!r})))"
    outcome = slot.run(
        slot.task_boxes[SOLUTIONS_BOX], launch._replace(argv=[launching.PYTHON, "-I", "-S", "-c", look]), b""
    )
    assert outcome.stdout == b"['et_xmlfile', 'formualizer', 'ironcalc', 'openpyxl', 'reader'] False\n"
