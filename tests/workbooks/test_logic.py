"""Formulas, formats, values and rule files, with no sandbox."""

import codecs
import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, to_excel

from dicast.errors import Invalid
from dicast.v1.files_pb2 import File
from dicast.v1.rule_pb2 import Rule, SetRulesRequest
from dicast.v1.version_pb2 import Version
from dicast_catalog.problems.workbook_rules import checked_rules, set_rules
from dicast_judge.tasks.workbook.checks import result_of
from dicast_judge.tasks.workbook.formats import has_format
from dicast_judge.tasks.workbook.reader.formulas import understood
from dicast_judge.tasks.workbook.report import Cell
from dicast_judge.tasks.workbook.values import as_expected, expected_of, is_equal
from dicast_rules.workbooks.areas import area_of
from dicast_rules.workbooks.rule_files import read_rules, rows_of, typed_value, value_of, written_rules, written_value
from tests.strategies import jumbles
from tests.workbooks.making import RULES


def checked(text):
    return checked_rules(SetRulesRequest(file=File(content=text.encode())), has_model=False)


def equal(found, expected, tolerance=None, from_1904=False):
    return is_equal(Cell(found, False, "General", None), from_1904, expected_of(value_of(expected)), tolerance)


@pytest.mark.parametrize(
    ("formula", "functions", "refers"),
    [
        ("SUM(1250.5)", "SUM", False),
        ("1E5+LOG10(2.5E+3)", "LOG10", False),
        ('"SUM(A1)"&"""B2"', "", False),
        ("SUMIF(A:A,1)", "SUMIF", True),
        ("sum ($3:$3)", "SUM", True),
        ("'Q1 (SUM(x))'!B2", "", True),
        ("Q1!#REF!+#N/A", "", False),
        ("A1:INDEX(B1:B9,2)", "INDEX", True),
        ("SUM(Sales[[#This Row],[MAX(net)]])", "SUM", True),
        ("_xlfn._xlws.SORT(_xlfn.ANCHORARRAY(A1))", "SORT", True),
        ("_xlfn.STDEV.S({1,2})", "STDEV.S", False),
        ("_xlfn.LET(_xlpm.x1,2,_xlpm.x1)", "LET", False),
        ('INDIRECT("A1")', "INDIRECT", True),
        ('IFERROR(__xludf.DUMMYFUNCTION("FILTER(A1:A5,B1:B5=""MAX("""&")"),3)', "FILTER", True),
        ('IFERROR(__xludf.DUMMYFUNCTION("""COMPUTED_VALUE"""),3)', "", True),
    ],
)
def test_what_a_formula_calls_and_whether_it_refers_to_a_cell(formula, functions, refers):
    assert understood(formula) == (functions.split(), refers)


CONSTANTS = ["1.5", "2E+3", "TRUE", '"SUM(A1)"', '"it\'s ""MAX(B2)"""', '"[x]"', "#DIV/0!", "{1,2;3,4}"]
REFERENCES = ["B7", "$A$1:C9", "C:C", "2:3", "Data!A1", "'Say \"MIN(\" ''x'''!A1", "Sales[net]"]


@st.composite
def formulas(draw):
    """Generates a formula, with the functions that it calls and whether it refers to a cell."""
    called = set()
    operands = set()

    def expression(depth):
        kind = draw(st.sampled_from(["operand", "call", "operator"])) if depth else "operand"
        if kind == "operand":
            operand = draw(st.sampled_from(CONSTANTS * 3 + REFERENCES))
            operands.add(operand)
            return operand
        parts = [expression(depth - 1) for _ in range(draw(st.integers(1, 3)))]
        if kind == "operator":
            operator = draw(st.sampled_from("+-*&="))
            return f"({operator.join(parts)})"
        name = draw(st.sampled_from(["SUM", "SUMIF", "DSUM", "LOG10", "STDEV.S"]))
        called.add(name)
        spelling = draw(st.sampled_from([name, name.lower(), f"_xlfn.{name}", f"_xlfn.{name.lower()}"]))
        return f"{spelling}({', '.join(parts)})"

    text = expression(depth=3)
    return text, sorted(called), not operands.isdisjoint(REFERENCES)


@settings(max_examples=120)
@given(formulas())
def test_a_made_up_formula_is_understood_as_it_was_made(formula):
    text, functions, refers = formula
    assert understood(text) == (functions, refers)


@pytest.mark.parametrize(
    ("code", "fitting", "others"),
    [
        (r"yyyy\-mm\-dd;@", ["YYYY-MM-DD", "date"], ["time", "dd-mm-yyyy"]),
        (r"[$-409]h:mm\ AM/PM", ["time", "h:mm AM/PM"], ["date", "currency"]),
        ("[$$-409]#,##0.00;[RED]-[$$-409]#,##0.00", ['"$"#,##0.00_)', "currency"], ["date", "#,##0.00"]),
        ('0.0 "days %"', [r"0.0\ \d\a\y\s\ \%"], ["date", "time", "percent", '0.0 "days "%']),
        ("0.00%", ["percent"], ["0.0%", "0.00"]),
        ("General", ["general"], ["date", "0"]),
    ],
)
def test_a_format_is_known_however_it_is_spelled(code, fitting, others):
    assert [each for each in fitting + others if has_format(code, each)] == fitting


def test_values_of_different_kinds_differ():
    values = [1.0, True, "1", "TRUE", 0.0, False, ""]
    assert [(a, b) for a in values for b in values if equal(a, b)] == [(each, each) for each in values]
    assert equal(" Cafe\u0301 ", "Café")
    assert equal(None, "")
    assert not equal(None, 0)


@given(cents=st.lists(st.integers(0, 10**10), min_size=1, max_size=40))
def test_float_noise_passes_and_a_cent_does_not(cents):
    found = float(f"{sum(each / 100 for each in cents):.15g}")
    total = sum(cents)
    assert equal(found, total / 100)
    assert not equal(found, (total + 1) / 100)
    assert equal(found, (total + 1) / 100, tolerance=0.01)


@settings(max_examples=100)
@given(st.datetimes(datetime.datetime(1904, 1, 2), datetime.datetime(2062, 1, 1)))
def test_a_date_is_the_same_in_both_systems(moment):
    moment = moment.replace(microsecond=0)
    for epoch in (WINDOWS_EPOCH, MAC_EPOCH):
        found = float(f"{to_excel(moment, epoch):.15g}")
        assert equal(found, moment, from_1904=epoch == MAC_EPOCH)
        assert not equal(found, moment + datetime.timedelta(seconds=1), from_1904=epoch == MAC_EPOCH)


@pytest.mark.parametrize("found", [None, 7.5, "seven", True])
def test_a_failure_reads_the_same_whatever_was_expected(found):
    expected = [10.236, "secret", False, datetime.date(2024, 1, 2), datetime.time(3)]
    cells = [Cell(found, False, "0.0", None)]
    assert len({result_of(Rule(cell="A1", value=rows_of(each)), cells, False).message for each in expected}) == 1


@settings(max_examples=100)
@given(
    rows=st.sets(st.integers(1, 10**6), min_size=2, max_size=2),
    columns=st.sets(st.integers(1, 16_384), min_size=2, max_size=2),
)
def test_every_cell_of_a_range_has_its_name(rows, columns):
    first = f"{get_column_letter(min(columns))}{min(rows)}"
    last = f"{get_column_letter(max(columns))}{max(rows)}"
    area = area_of(f"'It''s mine!'!{last.lower()}:${first}")
    assert [area.cell_name(0), area.cell_name(area.size - 1)] == [f"It's mine!!{first}", f"It's mine!!{last}"]


VALUES = [0, -2.5, 1e300, 10.0, True, "", 'a "b" \\ \n\x7f😀', "1.0", datetime.date(2024, 2, 29), datetime.time(1, 2)]


@settings(max_examples=100)
@given(width=st.integers(1, 3), tolerance=st.sampled_from([0, None, 1e-7]), data=st.data())
def test_rules_that_are_written_read_back(width, tolerance, data):
    rows = data.draw(st.lists(jumbles(VALUES, min_size=width, max_size=width), min_size=1, max_size=3))
    rules = [Rule(cell="A1", value=rows_of(rows), tolerance=tolerance, points=0, hint="é")]
    assert read_rules(written_rules(rules * 2).encode())[0] == rules * 2
    assert typed_value(written_value(rules[0])) == list(rules[0].value)


def test_a_byte_order_mark_and_crlf_change_nothing():
    assert read_rules(codecs.BOM_UTF8 + RULES.replace(b"\n", b"\r\n")) == read_rules(RULES)


@pytest.mark.parametrize("typed", ["1,5", "25%", "31/03/2024", "$12", "[1, 2", ".5"])
def test_a_typed_value_that_may_be_a_number_is_not_taken_for_text(typed):
    with pytest.raises(Invalid, match="unclear"):
        typed_value(typed)


def test_true_is_a_boolean_in_any_letter_case_unless_it_is_in_a_text():
    for typed, meant in [("True", True), ("FALSE", False), ('[[TRUE, "TRUE"]]', [[True, "TRUE"]]), ("True ish",) * 2]:
        assert typed_value(typed) == list(rows_of(meant))
    text = '''[[rule]] # it's True\nvalue = True\nformula = TRUE\nhint = """Is "True"\n or \\" False"""'''
    expected = Rule(value=rows_of(True), formula=True, hint='Is "True"\n or " False')
    assert read_rules(text.encode())[0] == [expected]


def test_a_formula_is_not_taken_for_a_value():
    with pytest.raises(Invalid, match=r"is a formula\. Give the formula's result"):
        typed_value("=SUM(B2:B6)")
    with pytest.raises(Invalid, match="at line 3 is a formula"):
        read_rules(b'[[rule]]\ncell = "B7"\nvalue = =SUM(B2:B6)')
    assert typed_value('"=SUM(B2:B6)"') == list(rows_of("=SUM(B2:B6)"))


def test_a_rule_never_gets_the_id_of_another_that_was_in_its_place():
    draft = Version(tests=[{"id": number, "rule": Rule(cell=f"A{number}", formula=True)} for number in (1, 2)])
    set_rules(draft, [Rule(cell="A2", formula=True, hint="Changed"), Rule(cell="A3", formula=True)])
    assert [test.id for test in draft.tests] == [2, 0]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ('cell = "B0"; value = 1', "not a cell or a range"),
        ('cell = "XFE1"; value = 1', "outside a sheet"),
        ('cell = "a/b!A1"; value = 1', "No sheet can be named"),
        ('cell = "A1"; vaule = 1', '"vaule" is not a key'),
        ('cell = "A1"', "checks nothing"),
        ("value = 1", "needs a cell"),
        ('cell = "A1:B2"; value = [[1, 2]]', "2 rows, each with 2 values"),
        ('cell = "A1:B1"; value = [1, 2]', "a list of rows"),
        ('cell = "A1"; value = nan', "finite number"),
        ('cell = "A1"; value = 2024-01-01T10:00:00Z', "time zones"),
        ('cell = "A1"; value = 1; points = 1.5', "whole number"),
        ('cell = "A1"; value = 1; points = 99999999999', "out of range"),
        ('cell = "A1"; value = 1; tolerance = -1', "from 0 up"),
        ('cell = "A1"; formula = true; tolerance = 1', "goes with a value"),
        ('cell = "A1"; uses = "SUM()"', "one function"),
        ('cell = "A1"; format = "percentage"', "not a number format"),
        ('cell = "A1"; model = true', "the task has none"),
        ('cell = "A1:Z9999"; formula = true', "the limit is 100,000"),
        ('sheet = "Totals"; cell = "A1"', "only asks that a sheet exists"),
    ],
)
def test_a_mistake_is_reported_with_its_position(lines, words):
    with pytest.raises(Invalid, match=r"^Rule 2, at line 4: ") as refusal:
        checked('[[rule]]\nsheet = "Totals"\n\n[[rule]]\n' + lines.replace("; ", "\n"))
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[[rule]]\ncell = B7", "line 2, column 8"),
        ("[[rules]]", "must start with a line"),
        ("# nothing", "To remove all the rules"),
        ("[rule]", "must start with a line"),
        ("[[rule]]\n" * 501, "the limit is 500"),
        ('[[rule]]\ncell = "A1:J10000"\nformula = true\n' * 3, "the limit is 250,000"),
        ("#" * (512 * 1024 + 1), "512 KB"),
    ],
    ids=range(7),
)
def test_a_file_that_is_wrong_as_a_whole_is_refused(text, words):
    with pytest.raises(Invalid, match=words):
        checked(text)


def test_the_usual_tolerance_suits_tiny_and_long_numbers():
    assert [equal(each, 6.626e-34) for each in (6.6260000001e-34, 0.0, 1.6e-19)] == [True, False, False]
    assert not equal(123456789012346.0, 123456789012340)
    noise, tiny = (Cell(each, False, "General", None) for each in (5.55111512312578e-17, 1.6e-19))
    assert [as_expected(each, False) for each in (noise, tiny)] == [0, 1.6e-19]


def test_a_currency_can_be_written_in_letters_and_a_quoted_percent_sign_is_text():
    for code in (r'#,##0.00\ "kr"', r'#,##0.00\ "zł"', r'"CHF"\ #,##0.00', r"0\ \K\č"):
        assert has_format(code, "currency"), code
    assert not any(has_format(code, "currency") for code in ('0 "kg"', "General", "[Red]0", "h:mm:ss", '0 "hours"'))
    assert not has_format('0"%"', "0%")
