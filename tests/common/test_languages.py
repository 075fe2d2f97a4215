import pytest

from dicast.errors import Invalid, NotReady
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM, PROBLEM_KIND_SPREADSHEET
from dicast_rules.languages import choose_language, suffix_for

LANGUAGES = [Language(id="c", suffixes=[".c"]), Language(id="cpp", suffixes=[".cpp", ".C"]), Language(id="cpp20")]


@pytest.mark.parametrize(
    ("wanted", "filename", "chosen"),
    [("", "a.c", "c"), ("", "a.C", "cpp"), ("", "A.CPP", "cpp"), ("", "a.c.cpp", "cpp"), ("CPP20", "a.c", "cpp20")],
)
def test_the_id_wins_over_the_suffix(wanted, filename, chosen):
    assert choose_language(LANGUAGES, wanted, filename).id == chosen


@pytest.mark.parametrize(("wanted", "filename"), [("cobol", "a.c"), ("", "a.txt"), ("", "")])
def test_an_unknown_language_lists_the_known_ones(wanted, filename):
    with pytest.raises(Invalid, match=r"choose one of c \(\.c\), cpp \(\.cpp\), cpp20\."):
        choose_language(LANGUAGES, wanted, filename)


def test_no_languages_at_all_blames_the_nodes():
    with pytest.raises(NotReady, match="No judge node"):
        choose_language([], "", "a.c")


@pytest.mark.parametrize(
    ("language", "filename", "suffix"),
    [
        ("python", "", ".py"),
        ("pypy", "a.txt", ".py"),
        ("cpp20", "a.cc", ".cc"),
        ("csharp", "a.cpp", ".cs"),
        ("cpp23", "", ".cpp"),
        ("removed", "a.pl", ".pl"),
        ("removed", "a./b", ".txt"),
    ],
)
def test_a_source_is_saved_with_a_suffix_of_its_language(language, filename, suffix):
    assert suffix_for(PROBLEM_KIND_SPREADSHEET, [], "xlsx", filename) == ".xlsx"
    assert suffix_for(PROBLEM_KIND_PROGRAM, [Language(id="cpp23", usual_suffix=".cpp")], language, filename) == suffix
