import re
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicast.v1.program_pb2 import TokenRule
from dicast_judge.checking import tokens
from dicast_judge.checking.tokens import first_token_difference
from tests.strategies import jumbles

NEAR = {"absolute_tolerance": 0.1}


@pytest.mark.parametrize(
    ("expected", "output", "rule", "passes"),
    [
        ("1 2\n3", "\t1\r\n2\x0b\x0c 3 \n\n", {}, True),
        ("1 2", "12", {}, False),
        ("", " \n", {}, True),
        ("Yes", "YES", {}, False),
        ("Yes", "YES", {"ignore_case": True}, True),
        ("é", "É", {"ignore_case": True}, False),
        ("a b\n", "A b\n", {"exact_spaces": True, "ignore_case": True}, True),
        ("a b\n", "a b", {"exact_spaces": True}, False),
        ("1.0", "1.00", {}, False),
        ("1.0", "1.00", {"absolute_tolerance": 0}, True),
        ("0.0314", "3.14000000E-2", {"relative_tolerance": 0}, True),
        ("1.0", "1.1", NEAR, True),
        ("1.0", "1.1000001", NEAR, False),
        ("1000", "1001", {"relative_tolerance": 0.001}, True),
        ("1001", "1000", {"relative_tolerance": 0.000999}, False),
        ("0", "0.05", NEAR | {"relative_tolerance": 1e-9}, True),
        ("0", "-0.0", NEAR, True),
        *(
            ("10", wrong, {"absolute_tolerance": 1e18}, False)
            for wrong in ("nan", "inf", "1_0", "0xA", "1e", "", "1e999", "1e" + "9" * 30)
        ),
        ("nan x", "nan x ", NEAR, True),
        ("1e999", "2e999", NEAR, False),
        ("x 1", "y 1", NEAR, False),
    ],
)
def test_the_rule(expected, output, rule, passes):
    assert (first_token_difference(expected.encode(), output.encode(), TokenRule(**rule)) is None) == passes


@pytest.mark.parametrize(
    ("output", "difference"),
    [
        (b"a\n\nb x", ("Word 3, on line 3, is the first that differs.", 3, 2)),
        (b"a b", ("The output ends too early: word 3 is missing.", 0, 2)),
        (b"a b c\nd", ("Word 4, on line 2, is one more than expected.", 2, 0)),
        (b" ", ("The program printed nothing.", 0, 1)),
    ],
)
def test_the_difference_is_placed_and_holds_no_test_data(output, difference):
    assert first_token_difference(b"a b\nc\n", output, TokenRule()) == difference


WORDS = ["1", "1.05", "1.2", "+1e0", "10", "10.9", "a", "-", "."]
SPACES = jumbles([" ", "\n", " " * 9], min_size=12, max_size=12)


def is_near(wanted, got):
    if not all(re.fullmatch(r"[+]?\d[\d.e]*", each) for each in (wanted, got)):
        return wanted == got
    return abs(Fraction(wanted) - Fraction(got)) <= max(Fraction("0.05"), Fraction(wanted) / 10)


def spaced(words, spaces):
    return "".join(word + space for word, space in zip(words, spaces, strict=False)).encode()


@given(wanted=jumbles(WORDS, max_size=11), other_word=st.sampled_from(WORDS), wanted_spaces=SPACES, got_spaces=SPACES)
def test_it_agrees_with_a_plain_reading_of_the_rule_across_blocks(
    monkeypatch, wanted, other_word, wanted_spaces, got_spaces
):
    monkeypatch.setattr(tokens, "BLOCK_BYTES", 7)
    rule = TokenRule(absolute_tolerance=0.05, relative_tolerance=0.1)
    outputs = [wanted, wanted[:-1]]
    for position in range(len(wanted) + 1):
        outputs.append([*wanted[:position], other_word, *wanted[position + 1 :]])
    for got in outputs:
        difference = first_token_difference(spaced(wanted, wanted_spaces), spaced(got, got_spaces), rule)
        assert (difference is None) == (len(wanted) == len(got) and all(map(is_near, wanted, got, strict=True))), got
