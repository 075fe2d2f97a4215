"""Formulas are calculated in the real sandbox, and what cannot be calculated costs the student nothing."""

import openpyxl
import pytest
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table

from dicast_judge.tasks.workbook import launching
from tests.workbooks.making import as_file, met, with_cells, with_parts, with_saved, workbook

INDEX = "xl/workbook.xml"


def test_a_forged_value_earns_nothing_and_neither_does_what_follows_from_it(grade):
    book = with_saved(workbook([1000, 150.5, "=SUM(A1:B1)", "=C1*2"]), C1=1250.5, D1=2501)
    rules = 'cell = "C1", value = 1250.5', 'cell = "D1", value = 2501', 'cell = "D1", value = 2301'
    result = grade(book.content, *rules)
    assert met(result) == [False, False, True]
    assert result.tests[0].message == "C1 has the number 1150.5 when it is calculated, which is not what is expected."
    assert result.tests[0].judge_message == "C1 was saved as 1250.5, which is not what its formula gives."


def test_a_library_s_placeholders_are_not_taken_for_saved_values(grade):
    book = with_cells("<c><v>7</v></c><c><f>A1</f><v>0</v></c><c><f>TODAY()</f><v>0</v></c><c><f>C1*0</f><v>0</v></c>")
    result = grade(book.content, 'cell = "B1", value = 7', 'cell = "D1", value = 0')
    assert met(result) == [True, False]
    assert result.tests[0].judge_message == ""
    assert "no saved value, which dicast cannot calculate" in result.tests[1].message


def test_tables_names_arrays_and_runs_of_sheets_are_calculated_without_saved_values(grade):
    book = openpyxl.Workbook()
    costs = book.create_sheet("Bob's costs")
    costs.append(["Item", "Unit price", "Sum"])
    for item, price in (("a & <b>", 10), ("c", 30)):
        costs.append([item, price, "=Costs[[#This Row],[Unit price]]*Rate"])
    costs.add_table(Table(displayName="Costs", ref="A1:C3"))
    book.create_sheet("Last").append([None, 2, 99])
    book.defined_names["Rate"] = DefinedName("Rate", attr_text="Last!$B$1")
    book.active.defined_names["Rate"] = DefinedName("Rate", attr_text="0.5")
    expected = {
        "=SUM(Costs[Sum])": 80,
        "=SUBTOTAL(109,Costs[Unit price])": 40,
        "=COUNTA(Costs[#All]) * rate": 4.5,
        "=VLOOKUP(\"a & <b>\",'Bob''s costs'!A:C,3,FALSE)": 20,
        '=_xlfn.XLOOKUP("c",Costs[Item],Costs[Sum])': 60,
        "=SUM('Bob''s costs:Last'!C1:C2)": 119,
        "=SUMPRODUCT((Costs[Sum]>20)*Costs[Unit price])": 30,
        "=_xlfn.LET(_xlpm.x,A1,_xlpm.x+1)": 81,
        "=SUM(C1:C2)": 120,
    }
    for formula in expected:
        book.active.append([formula])
    book.active["C1"] = ArrayFormula("C1:C2", "=Costs[Unit price]*3")
    rules = [f'cell = "A{row}", value = {value}' for row, value in enumerate(expected.values(), 1)]
    changed = 'cell = "A1:A2", inputs = { "Last!B1" = 3, "Bob\'s costs!B2" = 0 }, value = [[90], [30]]'
    arrays = 'cell = "A7:A9", inputs = { "Bob\'s costs!B2" = 11 }, value = [[41], [83], [123]]'
    result = grade(as_file(book).content, *rules, changed, arrays, 'cell = "C2", value = 90')
    assert [(each.judge_message, each.fraction) for each in result.tests] == [("", 1)] * 12


def test_a_shared_formula_is_moved_to_each_cell(grade):
    book = with_cells(
        '<c><v>2</v></c><c><f t="shared" si="0" ref="B1:B2">A1*$A$1</f><v>4</v></c>',
        '<c><v>5</v></c><c><f t="shared" si="0"/><v>4</v></c>',
    )
    assert met(grade(book.content, 'cell = "B1:B2", value = [[4], [10]]')) == [True]


def test_a_long_running_total_is_calculated(grade):
    rows = ([1, f"=A{row}*2", f"=SUM($B$1:B{row})"] for row in range(1, 301))
    result = grade(workbook(*rows).content, 'cell = "C299:C300", value = [[598], [600]]')
    assert (met(result), result.tests[0].judge_message) == ([True], "")


KEPT = [
    ("=A1+0*TODAY()", "calls TODAY"),
    ("=IFERROR(MYMACRO(A1),0)", "calls MYMACRO"),
    ("=[1]Prices!A1", "refers to another file"),
    ("=C4+1", "circular reference"),
    ('=INDIRECT("A1")', "calls INDIRECT"),
    ('=SUMIF(A1:A2,">0",A3)', "ranges of different shapes"),
    ('=COUNTIF(A1:A2,">1,5")', "some countries"),
    ("=SUM(A1 A1:A2)", "in a way that dicast does not follow"),
    ("=A1/0", "comes to an error"),
    ("=SUMPRODUCT(--ISNUMBER(A1:A7))*3", "applies ISNUMBER to each cell of a range"),
    ("=SUMPRODUCT(COUNTIF(A1:A7,{3,4}))*3", "applies COUNTIF to each cell of a range"),
    ("=SUM(A1:A20*7)", "outside an array formula"),
    ('=IF("Äpfel"<"Birne",21,0)', "letters with accents"),
    ("=YEAR(A1+10)", "before March 1900"),
    ("=MOD(A1,0.5)", "calls MOD with a fraction"),
    ("=Missing*2", "uses the name Missing"),
]


def test_what_cannot_be_calculated_keeps_its_value_and_staff_are_told_wherever_it_is_used(grade):
    numbers = range(1, len(KEPT) + 1)
    rows = ([3, formula, f"=B{row}*2"] for row, (formula, _) in enumerate(KEPT, 1))
    saved = {f"B{row}": 21 for row in numbers} | {f"C{row}": 42 for row in numbers}
    result = grade(with_saved(workbook(*rows), **saved).content, *(f'cell = "C{row}", value = 42' for row in numbers))
    assert met(result) == [True] * len(KEPT)
    for (formula, reason), outcome in zip(KEPT, result.tests, strict=True):
        assert reason in outcome.judge_message, formula
    assert result.tests[0].judge_message == "C1 rests on a value that was not checked, because Totals!B1 calls TODAY."


def test_no_value_is_made_up_where_the_engines_disagree_and_none_is_saved(grade):
    book = workbook([0, "F", 95, "=VLOOKUP(C1,A1:B20,2,TRUE)", '=D1&"!"'], [90, "A"]).content
    result = grade(book, 'cell = "D1", value = "A"', 'cell = "E1", value = "A!"')
    assert ["no saved value" in each.message for each in result.tests] == [True, True]
    assert "with no saved value" in grade(book, 'cell = "D1", model = true', model=book).failure


def test_a_forged_value_is_found_after_a_cell_that_cannot_be_calculated(grade):
    book = with_saved(workbook(["=TODAY()", "=A1+1"]), A1=45000, B1=7)
    assert met(grade(book.content, 'cell = "B1", value = 7', 'cell = "B1", value = 45001')) == [False, True]


def test_a_saved_value_stands_if_one_engine_or_rounding_arrives_at_it(grade):
    formulas = ['=LEFT("abc","2")', "=IF(0.1+0.2=0.3,1,2)", "=INT(A1*100)", "=0.1+0.2-0.3", "=IF(E1=0,1,2)", "=F1+C1"]
    book = with_saved(workbook([33.12, *formulas]), B1="ab", C1=1, D1=3312, E1=0, F1=1, G1=2)
    result = grade(book.content, 'cell = "B1:G1", value = [["ab", 1, 3312, 0, 1, 2]]')
    assert (met(result), result.tests[0].judge_message) == ([True], "")


@pytest.mark.parametrize(
    ("old", "new", "formula", "reason"),
    [
        ("<workbookPr ", '<workbookPr date1904="1" ', "=YEAR(A1)", "calls YEAR"),
        ("<calcPr", '<calcPr fullPrecision="0"', "=A1*3", "precision as displayed"),
    ],
)
def test_settings_that_the_engines_lack_keep_the_saved_value(grade, old, new, formula, reason):
    book = with_parts(with_saved(workbook([40000, formula]), B1=2013), {INDEX: lambda text: text.replace(old, new)})
    result = grade(book.content, 'cell = "B1", value = 2013')
    assert met(result) == [True]
    assert reason in result.tests[0].judge_message


def test_a_workbook_that_stops_an_engine_is_graded_by_its_saved_values(grade, monkeypatch):
    monkeypatch.setattr(launching, "READING_MEMORY_BYTES", 96 << 20)
    book = with_saved(workbook(["=SUM(_xlfn.SEQUENCE(1000000,B1))", 1]), A1=5)
    result = grade(book.content, 'cell = "A1", value = 5', 'cell = "A1", value = 6')
    assert met(result) == [True, False]
    assert "too large or too complex to calculate" in result.tests[0].judge_message
