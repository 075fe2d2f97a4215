import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicast_gateway.pages.line_edits import edits_between, merged_passages
from tests.strategies import jumbles


def merge(original, mine, theirs):
    """Takes a letter for each line, and gives a clash as [mine|theirs]."""
    original, mine, theirs = ("\n".join(text) for text in (original, mine, theirs))
    passages = merged_passages(original, edits_between(original, mine), edits_between(original, theirs))
    return "".join(map(written, passages))


def written(passage):
    mine = "".join(passage.mine)
    return f"[{mine}|{''.join(passage.theirs)}]" if passage.clashes else mine


@pytest.mark.parametrize(
    ("mine", "theirs", "merged"),
    [
        ("AbcdE", "abCde", "AbCdE"),
        ("aBcde", "abCde", "aBCde"),
        ("aBcde", "aBcde", "aBcde"),
        ("acde", "abcdex", "acdex"),
        ("axbcde", "aBcde", "axBcde"),
        ("abxcde", "aBcde", "aBxcde"),
        ("aXcde", "aYcdE", "a[X|Y]cdE"),
        ("abcdex", "abcdey", "abcde[x|y]"),
        ("acde", "aBcde", "a[|B]cde"),
        ("ae", "abxcde", "a[|bxcd]e"),
        ("XYcde", "aZWde", "[XYc|aZW]de"),
    ],
)
def test_changes_to_other_lines_merge_and_changes_to_the_same_lines_clash(mine, theirs, merged):
    assert merge("abcde", mine, theirs) == merged


@st.composite
def edited(draw, text, new_letters):
    """Generates the text after a few edits, each of which removes up to two letters and may add a new one."""
    letters = list(text)
    for letter in new_letters[: draw(st.integers(0, len(new_letters)))]:
        start = draw(st.integers(0, len(letters)))
        removed = draw(st.integers(0, 2))
        letters[start : start + removed] = draw(st.sampled_from(["", letter]))
    return "".join(letters) or new_letters[0]


@settings(max_examples=250)
@given(original=jumbles("abc ", min_size=1, max_size=12).map("".join), data=st.data())
def test_a_merge_loses_no_new_line_and_takes_a_lone_change_as_it_is(original, data):
    mine = data.draw(edited(original, "MNO"))
    theirs = data.draw(edited(original, "XYZ"))
    merged = merge(original, mine, theirs)
    assert sorted(filter(str.isupper, merged)) == sorted(filter(str.isupper, mine + theirs))
    assert merge(original, mine, original) == mine
    assert merge(original, original, theirs) == theirs
    assert merge(original, mine, mine) == mine
