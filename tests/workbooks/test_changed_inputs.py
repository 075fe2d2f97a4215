"""Rules that change cells before the workbook is calculated."""

import openpyxl
import pytest
from openpyxl.utils.datetime import MAC_EPOCH
from openpyxl.worksheet.formula import ArrayFormula

from dicast.errors import Invalid
from dicast.v1.files_pb2 import File
from dicast.v1.rule_pb2 import SetRulesRequest
from dicast_catalog.problems.workbook_rules import checked_rules
from dicast_judge.tasks.workbook.questions import request_for
from dicast_rules.workbooks.rule_files import typed_inputs, written_inputs, written_rules
from dicast_rules.workbooks.words import checks_in_words, untested_formulas
from tests.workbooks.making import as_file, met, with_cells, with_saved, workbook

MODEL = workbook([1000, 250.5, "=SUM(A1:B1)"]).content
BY_VALUE = 'cell = "C1", inputs = { A1 = 777 }, value = 1027.5'
BY_MODEL = 'cell = "C1", inputs = { A1 = 777, B1 = "" }, model = true'
UNCHANGED = 'cell = "C1", value = 1250.5, uses = "SUM"'


def checked(*rules):
    text = f"rule = [{', '.join(f'{{{each}}}' for each in rules)}]"
    return checked_rules(SetRulesRequest(file=File(content=text.encode())), has_model=True)


def test_only_a_formula_that_works_meets_them(grade):
    right = grade(workbook([1000, 250.5, "=SUM(B1,A1)"]).content, BY_VALUE, BY_MODEL, UNCHANGED, model=MODEL)
    sham = grade(workbook([1000, 250.5, "=1250.5+0*SUM(A1)"]).content, BY_VALUE, BY_MODEL, UNCHANGED, model=MODEL)
    assert (met(right), met(sham)) == ([True, True, True], [False, False, True])
    assert [each.message for each in (*right.tests[:2], *sham.tests[:2])] == [
        "C1 has the expected value when A1 is changed.",
        "C1 has the expected value when A1 and B1 are changed.",
        "C1 does not have the expected value when A1 is changed.",
        "C1 does not have the expected value when A1 and B1 are changed.",
    ]
    assert sham.tests[0].judge_message == "With the changed inputs, C1 has the number 1250.5."


def test_the_reader_is_told_the_inputs_and_not_the_expected_value():
    request = request_for(checked(BY_VALUE))
    assert b"777" in request
    assert b"1027" not in request


@pytest.mark.parametrize(("saved", "meets_the_model"), [(1250.5, True), (9, False)])
def test_a_result_that_is_unknown_costs_nothing_unless_the_model_shows_it_wrong(grade, saved, meets_the_model):
    book = with_saved(workbook([1000, 250.5, "=SUM(OFFSET(A1,0,0,1,2))"]), C1=saved)
    result = grade(book.content, BY_VALUE, BY_MODEL, model=MODEL)
    assert met(result) == [True, meets_the_model]
    notice = "C1 was not checked with the changed inputs, because Totals!C1 calls OFFSET."
    assert [each.judge_message for each in result.tests] == [notice, notice]


def test_a_formula_with_no_value_or_an_unknown_name_meets_no_rule_for_being_unknown(grade):
    unsaved = workbook([1000, 250.5, "=SUM(OFFSET(A1,0,0,1,2))"])
    misspelt = with_cells('<c><v>1000</v></c><c><v>250.5</v></c><c t="e"><f>SUMM(A1:B1)</f><v>#NAME?</v></c>')
    assert [met(grade(book.content, BY_VALUE)) for book in (unsaved, misspelt)] == [[False], [False]]


@pytest.mark.parametrize("inputs", ["D1 = 5", "A1 = 1000"])
def test_staff_are_told_if_the_inputs_make_no_difference(grade, inputs):
    [result] = grade(MODEL, f'cell = "C1", inputs = {{ {inputs} }}, model = true', model=MODEL).tests
    assert result.judge_message == "The changed inputs make no difference to C1, so a typed value passes too."


def test_a_saved_value_that_the_change_does_not_reach_is_used_and_one_that_it_overwrites_is_no_doubt(grade):
    book = with_saved(workbook(["=TODAY()", 1, "=A1+B1"]), A1=45000, C1=45001)
    rules = [f'cell = "C1", inputs = {{ B1 = 5 }}, value = {value}' for value in (45005, 45001)]
    result = grade(book.content, *rules, 'cell = "C1", inputs = { A1 = 2024-03-31 }, value = 2024-04-01')
    assert met(result) == [True, False, True]
    assert "calls TODAY" in result.tests[0].judge_message
    assert result.tests[2].judge_message == ""


def test_an_array_that_may_grow_and_a_rounding_error_leave_the_result_unknown(grade):
    book = openpyxl.Workbook()
    book.active.append([1, "=INT(A1*100)", ArrayFormula("C1", "=_xlfn.SEQUENCE(A1)")])
    grown = 'cell = "C2", inputs = { A1 = 2 }, value = 2'
    result = grade(as_file(book).content, grown, 'cell = "B1", inputs = { A1 = 33.12 }, value = 3312')
    assert met(result) == [True, True]
    assert "size may change" in result.tests[0].judge_message
    assert "rounding error" in result.tests[1].judge_message


def test_a_date_is_entered_in_the_workbooks_own_system_and_a_missing_sheet_is_named(grade):
    book = openpyxl.Workbook()
    book.epoch = MAC_EPOCH
    book.active["B1"] = "=A1+1"
    dated = 'cell = "B1", inputs = { A1 = 2024-03-31 }, value = 2024-04-01'
    result = grade(as_file(book).content, dated, 'cell = "B1", inputs = { "Data!A1" = 1 }, value = 1')
    assert met(result) == [True, False]
    assert result.tests[1].message == 'There is no sheet "Data".'


def test_a_model_that_cannot_be_calculated_with_the_inputs_is_not_the_students_fault(grade):
    model = with_saved(workbook([1000, 250.5, "=A1+RAND()"]), C1=1000.5).content
    failure = grade(MODEL, BY_MODEL, model=model).failure
    assert "the model cannot be calculated with the changed inputs, because Totals!C1 calls RAND" in failure


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ('cell = "C1", uses = "SUM", inputs = { A1 = 1 }', "go with the value"),
        ('sheet = "Totals", inputs = { A1 = 1 }', "only asks that a sheet exists"),
        ('cell = "C1", value = 1, inputs = 5', "must give cells their values"),
        ('cell = "C1", value = 1, inputs = { "A1:A2" = 1 }', "is a range"),
        ('cell = "C1", value = 1, inputs = { price = 1 }', "is not a cell"),
        ('cell = "C1", value = 1, inputs = { A1 = [1] }', "A value is"),
        ('cell = "C1", value = 1, inputs = { A1 = "=B1" }', "not to a formula"),
        ('cell = "C1", value = 1, inputs = { A1 = 1, a1 = 2 }', "changed twice"),
        ('cell = "C1", value = 1, inputs = { C1 = 1 }', "the cell that the rule checks"),
        ('cell = "Totals!C1", value = 1, inputs = { A1 = 1 }', "Write it like Totals!A1"),
        (f'cell = "C1", value = 1, inputs = {{ {", ".join(f"A{row} = 1" for row in range(1, 102))} }}', "limit is 100"),
    ],
    ids=range(11),
)
def test_a_mistake_in_the_inputs_is_explained(rule, words):
    with pytest.raises(Invalid, match=words):
        checked(rule)


def test_inputs_survive_a_file_and_a_form():
    inputs = """A1 = 7.5, "'Q1, Q2'!$B$2" = "x, B3 = y", "Costs 2024!C3" = 2024-03-31, D4 = true, E5 = "" """
    [rule] = checked(f'cell = "C1", model = true, inputs = {{ {inputs} }}')
    exported = SetRulesRequest(file=File(content=written_rules([rule]).encode()))
    assert checked_rules(exported, has_model=True) == [rule]
    assert [each.cell for each in typed_inputs(written_inputs(rule))] == [each.cell for each in rule.inputs]
    assert typed_inputs(written_inputs(rule))[1] == rule.inputs[1]
    for unclear in ("A1 = 1,5", "A1 = Paid", "A1", "A1 = 25%"):
        with pytest.raises(Invalid, match="unclear"):
            typed_inputs(unclear)


def test_editors_see_the_inputs_and_which_formulas_go_untested():
    rules = checked(UNCHANGED, BY_VALUE, 'cell = "D1:D9", formula = true')
    assert checks_in_words(rules[1]) == "is 1027.5 when A1 = 777"
    assert untested_formulas(rules) == [3]
