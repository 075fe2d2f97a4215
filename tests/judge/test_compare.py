import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicast_judge.checking.compare import first_difference, first_unexpected_line
from tests.strategies import jumbles


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        (b"1 2\n", b"1 2"),
        (b"1 2\n", b"1 2 \t\r\n\n"),
        (b"1 2\n", b"\n \n1 2\n"),
        (b"a\n\nb\n", b"a\nb\n"),
        (b"a \r\nb", b"a\nb\n"),
        (b"", b""),
        (b"", b"\n \t\r\n\n"),
    ],
)
def test_line_ends_and_blank_lines_do_not_count(expected, output):
    assert first_difference(expected, output) is None


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        *((b"1 2\n", output) for output in (b" 1 2\n", b"1  2\n", b"1\n2\n")),
        (b"Yes\n", b"yes\n"),
        (b"1.0\n", b"1.00\n"),
        *((b"a\n", b"a" + end) for end in (b"\f", b"\v", "\xa0".encode(), b"\0", b"\r", b"\r \n", b"\r\r\n", b"\xff")),
        (b"a\nb\n", b"a\rb\n"),
        (b"", b"a"),
    ],
)
def test_everything_else_counts(expected, output):
    assert first_difference(expected, output)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (b"a\nx\nc\n", "Line 2 is the first that differs."),
        (b"\n\na\n \nbb\nc\n", "Line 5 is the first that differs."),
        (b"a\nb\n", "The output ends too early: line 3 is missing."),
        (b"a\nb\nc\n\nd\n", "Line 5 is one more than expected."),
        (b" \n", "The program printed nothing."),
    ],
)
def test_a_wrong_answer_names_the_line_of_the_programs_own_output(output, message):
    assert first_difference(b"a\nb\nc\n", output).message == message


def lines_by_the_rule(text):
    lines = (line.rstrip(b" \t") for line in re.split(rb"\r?\n", text))
    return [(number, line) for number, line in enumerate(lines, 1) if line]


@pytest.mark.parametrize("word", [b"b", b"b" * 200], ids=["short", "long"])
@settings(max_examples=250)
@given(data=st.data())
def test_it_agrees_with_the_rule_read_literally(word, data):
    pieces = [b"a", word, b" ", b"\t", b"\r", b"\n", b"\r\n", b"\v"]
    chosen = data.draw(jumbles([*pieces, b" ", b"\n"], max_size=9))
    expected = b"".join(chosen)
    inserted = b"".join(data.draw(jumbles(pieces, min_size=1, max_size=3)))
    wanted = lines_by_the_rule(expected)
    for position, insertion in itertools.product(range(len(chosen) + 1), [inserted, *pieces]):
        output = b"".join([*chosen[:position], insertion, *chosen[position:]])
        got = lines_by_the_rule(output)
        difference = first_difference(expected, output)
        assert (difference is None) == ([line for _, line in wanted] == [line for _, line in got]), output
        for (expected_number, expected_line), (number, line) in zip(wanted, got, strict=False):
            if line != expected_line:
                assert difference == (f"Line {number} is the first that differs.", number, expected_number), output
                break


def test_a_difference_is_found_deep_in_a_large_output():
    lines = [b"%d" % number for number in range(300_000)]
    expected = b"\n".join(lines)
    lines[270_000] = b"x"
    assert first_difference(expected, b"  \r\n".join(lines)).message == "Line 270001 is the first that differs."


def test_a_huge_run_of_spaces_is_no_trouble():
    spaces = b" " * (8 << 20)
    assert first_difference(b"a\n", b"a" + spaces) is None
    assert first_difference(b"a\n", spaces + b"\n" + spaces + b"a").message == "Line 2 is the first that differs."


LINES = st.lists(st.sampled_from([b"", b" ", b"a", b"a \t", b"a\r", b" a", b"b"]), max_size=5)


@given(LINES, LINES)
def test_lines_in_any_order_pass_just_when_they_are_the_same_lines(expected, output):
    def counted(lines):
        return sorted(line.rstrip() for line in lines if line.strip())

    difference = first_unexpected_line(b"\n".join([*expected, b""]), b"\n".join([*output, b""]))
    assert (difference is None) == (counted(expected) == counted(output))
    if difference and difference.output_line:
        line = output[difference.output_line - 1].rstrip()
        assert counted(output).count(line) > counted(expected).count(line)
