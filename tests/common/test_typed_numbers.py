import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicast.errors import Invalid
from dicast.v1.files_pb2 import File
from dicast_cli.options import SECONDS
from dicast_gateway.pages.forms import Form
from dicast_rules.typed_numbers import typed_number
from dicast_rules.workbooks.rule_files import typed_value
from tests.running import dicast


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1000", 1000),
        (" 1,5 ", 1.5),
        ("1.50", 1.5),
        ("0,125", 0.125),
        ("0.100", 0.1),
        ("33.333", 33.333),
        ("1000,000", 1000),
        ("1,0001", 1.0001),
        ("1e-6", 1e-6),
    ],
)
def test_a_number_may_have_a_decimal_point_or_comma(text, number):
    assert typed_number(text) == number


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,000", "its comma may separate thousands or decimals. Write 1000 or 1."),
        ("10.000", "its point may separate thousands or decimals. Write 10000 or 10."),
        ("1.500", "Write 1500 or 1.5."),
        ("-1,125", "Write -1125 or -1.125."),
        *((each, "separators between its thousands") for each in ("1,000,000", "1.000,5", "1 000", "1'000")),
        *((each, "not a number") for each in ("nan", "inf", "1e999", "1,2,3", "one")),
    ],
)
def test_an_unclear_number_is_refused_with_its_cause(text, words):
    with pytest.raises(Invalid) as refusal:
        typed_number(text, "points")
    assert words in str(refusal.value)
    assert refusal.value.field == "points"


@given(milliseconds=st.integers(100, 20_000))
def test_a_number_that_a_page_filled_in_is_read_back(milliseconds):
    seconds = milliseconds / 1000
    assert typed_number(f"{seconds:g}") == seconds


@pytest.mark.parametrize("text", ["1,000", "1.000"])
def test_every_number_of_a_form_is_checked(text):
    form = Form({"n": [File(content=text.encode())]})
    for read in (form.decimal, form.number, form.numbers, lambda name: form.required(name, 1000)):
        with pytest.raises(Invalid, match="ambiguous"):
            read("n")
    with pytest.raises(Invalid, match="ambiguous"):
        typed_value(text)


@pytest.mark.parametrize(
    "command",
    [
        "problem create a --time-limit 1,000",
        "problem create a --memory-limit 1,024",
        "groups set a b --points 1,000",
        "contest create a --minutes 1.000",
    ],
)
def test_every_number_of_a_command_is_checked(command):
    done = dicast(*command.split())
    assert done.returncode == 2
    assert "is ambiguous" in done.stderr


def test_a_point_in_an_option_is_a_decimal_point():
    assert SECONDS.convert("1.500", None, None) == 1.5
