import random

import pytest

from dicast_gateway.pages.line_edits import edits_between, merged_passages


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


def edited(chance, text, new_letters):
    letters = list(text)
    for letter in new_letters[: chance.randint(0, len(new_letters))]:
        start = chance.randint(0, len(letters))
        letters[start : start + chance.randint(0, 2)] = chance.choice(["", letter])
    return "".join(letters) or new_letters[0]


def test_a_merge_loses_no_new_line_and_takes_a_lone_change_as_it_is():
    chance = random.Random(15)
    for _ in range(2000):
        original = "".join(chance.choices("abc ", k=chance.randint(1, 12)))
        mine = edited(chance, original, "MNO")
        theirs = edited(chance, original, "XYZ")
        merged = merge(original, mine, theirs)
        assert sorted(filter(str.isupper, merged)) == sorted(filter(str.isupper, mine + theirs))
        assert merge(original, mine, original) == mine
        assert merge(original, original, theirs) == theirs
        assert merge(original, mine, mine) == mine
