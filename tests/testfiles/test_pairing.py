import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicast_testfiles.pairing import is_system_file, pair_by_name, without_top_folder
from tests.strategies import jumbles

INPUTS, OUTPUTS = ["in", "inp", "input"], ["out", "ans", "a", "ok", "sol", "res", "output"]


def pairs(*paths):
    return [(pair.input, pair.output) for pair in pair_by_name(paths).pairs]


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        *((f"t.{one}", f"t.{other}", "t") for one in INPUTS for other in OUTPUTS),
        *(("01", f"01.{other}", "01") for other in OUTPUTS),
        ("1.in.txt", "1.out.txt", "1"),
        ("1.in.txt", "1.out", "1"),
        ("1.in", "1.ans.txt", "1"),
        ("input1.txt", "output1.txt", "1"),
        ("input1", "output1.txt", "1"),
        ("in_01", "out_01", "01"),
        ("input.txt", "output.txt", "input"),
        ("task.in.1", "task.out.1", "task.1"),
        ("task.in.1a", "task.out.1a", "task.1a"),
        ("A.IN", "a.Out", "A"),
        ("Group/INPUT2.TXT", "group/output2.txt", "Group/2"),
        ("g/a.b.in", "g/a.b.out", "g/a.b"),
        ("тест.in", "ТЕСТ.out", "тест"),
        ("input1.in", "input1.out", "input1"),
        ("e\u0301.in", "é.out", "e\u0301"),
    ],
)
def test_two_files_pair(first, second, name):
    pairing = pair_by_name([second, first])
    assert [(pair.input, pair.output, pair.name) for pair in pairing.pairs] == [(first, second, name)]
    assert (pairing.unpaired, pairing.ambiguous, pairing.notes) == ([], [], [])


@pytest.mark.parametrize(
    "paths", [["1.in", "2.out"], ["a/1.in", "b/1.out"], ["01.in", "1.out"], ["1.out", "1.ans"], ["input/1", "out/1"]]
)
def test_two_files_do_not_pair(paths):
    pairing = pair_by_name(paths)
    assert (pairing.pairs, sorted(pairing.unpaired), pairing.ambiguous) == ([], sorted(paths), [])


@pytest.mark.parametrize(
    "disputed",
    [
        ["1.in", "1.out", "1.ans"],
        ["1.in", "1.inp", "1.out"],
        ["1", "1.in", "1.out"],
        ["1.in", "1.in", "1.out"],
        ["1.in", "1.IN", "1.out"],
        ["input1.txt", "in1.txt", "output1.txt"],
        ["notes", "notes"],
    ],
)
def test_a_file_that_fits_twice_makes_all_its_pairs_ambiguous(disputed):
    pairing = pair_by_name([*disputed, "2.in", "2.out"])
    assert [pair.name for pair in pairing.pairs] == ["2"]
    assert (sorted(pairing.ambiguous), pairing.unpaired) == (sorted(set(disputed)), [])


def test_order_is_natural_over_folder_and_name():
    names = ["2", "10", "group2/9", "group2/10", "group10/1", "h" + "9" * 200, "h1" + "0" * 200]
    paths = [f"{name}.{end}" for name in reversed(names) for end in ("in", "out")]
    assert [pair.name for pair in pair_by_name(paths).pairs] == names


@pytest.mark.parametrize(
    "paths",
    [
        ("input/1.txt", "output/1.txt"),
        ("a/In/1", "a/OUT/1"),
        ("input/input00.txt", "output/output00.txt"),
        ("in/1.in", "out/1.out"),
    ],
)
def test_sibling_folders_count_as_one_and_the_report_says_so(paths):
    assert pairs(*paths) == [paths]
    assert "sibling folders" in pair_by_name(paths).notes[0]


def test_sibling_folders_are_only_tried_when_nothing_else_pairs():
    assert pairs("input/1", "output/1", "2.in", "2.out") == [("2.in", "2.out")]


@pytest.mark.parametrize(
    "path", ["__MACOSX/1.in", "a/__MACOSX/._1.in", ".DS_Store", ".git/1.in", "a/Thumbs.db", "DESKTOP.INI", "../1.in"]
)
def test_system_files_are_recognised(path):
    assert is_system_file(path)
    assert not is_system_file("a/1.in")


def test_only_a_top_folder_that_holds_everything_is_left_out():
    assert without_top_folder(["t/a/1.in", "t/2.in"]) == ["a/1.in", "2.in"]
    assert without_top_folder(["t/1.in", "2.in"]) == ["t/1.in", "2.in"]
    assert without_top_folder(["t/1.in", "t"]) == ["t/1.in", "t"]


FOLDERS = ["", "a/", "input/", "output/"]
STEMS = ["1", "2", "in1", "out1", "input", "t"]
ENDINGS = ["", ".in", ".out", ".a", ".txt", ".in.txt", ".out.txt", ".a.txt", ".in.1", ".out.1"]
PATHS = ["".join(parts) for parts in itertools.product(FOLDERS, STEMS, ENDINGS)]


@settings(max_examples=300)
@given(jumbles(PATHS, min_size=20, max_size=40) | jumbles(PATHS, max_size=20), st.randoms(use_true_random=True))
def test_every_file_lands_in_one_place_whatever_the_order(paths, shuffler):
    pairing = pair_by_name(paths)
    placed = [path for pair in pairing.pairs for path in (pair.input, pair.output)]
    assert sorted(placed + pairing.unpaired + pairing.ambiguous) == sorted(set(paths))
    assert all(paths.count(path) == 1 for path in placed)
    assert pair_by_name(shuffler.sample(paths, len(paths))).pairs == pairing.pairs
