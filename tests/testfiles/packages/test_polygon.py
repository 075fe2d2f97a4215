import json

import pytest

from dicast.v1.judging_pb2 import VERDICT_TIME_LIMIT_EXCEEDED
from dicast.v1.program_pb2 import GROUP_SCORING_MIN, GROUP_SCORING_SUM, PROGRAM_ROLE_INCLUDED, Group
from tests.testfiles.packages.making import POLYGON, XML

TESTS = '<tests><test/><test sample="true"/><test cmd="gen 1"/></tests>'
INTERACTOR = '<assets><interactor><source path="files/val.cpp" type="cpp.g++17"/></interactor>'
EXAMPLE = {"statements/english/example.01": "asked\r\n", "statements/english/example.01.a": "told\r\n"}


def changed(old, new):
    assert old in XML
    return POLYGON | {"problem.xml": XML.replace(old, new)}


def test_named_files_carry_over(shelf):
    version = shelf.version(changed('input-file="" output-file=""', 'input-file="sum.in" output-file="stdout"'))
    assert (version.input_file, version.output_file) == ("sum.in", "")


def test_a_full_package_carries_over(shelf):
    report = shelf.read(POLYGON)
    version = report.version
    assert (report.format, version.title, version.statement) == ("Polygon", "Sum", "Add.\n\n## Input\n\nTwo.\n")
    assert (version.time_limit_ms, version.memory_limit_mb, version.stop_at_failure) == (1500, 256, True)
    assert [(test.label, test.points) for test in version.tests] == [("tests/02", 0), ("tests/01", 1), ("tests/03", 1)]
    assert [(each.language, *(file.name for file in each.files)) for each in version.programs] == [
        ("cpp", "check.cpp", "testlib.h"),
        ("cpp20", "val.cpp", "testlib.h"),
        ("cpp", "sum.cpp"),
        ("pypy", "slow.py"),
    ]
    assert version.programs[3].expectation.required == [VERDICT_TIME_LIMIT_EXCEEDED]
    assert [line.split('"')[1] for line in report.left_out] == ["solutions/old.py", "russian"]


def test_the_statement_is_made_from_its_sections(shelf):
    properties = json.dumps({"legend": "Add \\t{a}.", "notes": "Easy.", "scoring": None, "authorName": "Author"})
    version = shelf.version(POLYGON | {"statements/english/problem-properties.json": properties})
    assert (version.statement, version.credit) == ("Add `a`.\n\n## Note\n\nEasy.\n", "By Author")


def test_an_example_that_differs_from_its_test_goes_into_the_statement(shelf):
    version = shelf.version(POLYGON | EXAMPLE)
    assert not version.samples
    assert version.statement.endswith("Input:\n\n```\nasked\n```\n\nOutput:\n\n```\ntold\n```\n")


@pytest.mark.parametrize(
    ("read", "written", "exchange", "in_statement"),
    [
        ("a\r\nb\r\n\r\nd\r\n", "\r\n\r\nc\r\n\r\ne\r\n", "<a\n<b\n>c\n<d\n>e\n", False),
        ("\nc\nd\n", "a\nb\n\ne\n", ">a\n>b\n<c\n<d\n>e\n", False),
        ("a\nc\n", "b\nd\n", "", True),
        ("2\n", "\nok\n", "", False),  # the interactor's own file
        (None, None, "", False),
    ],
)
def test_an_interactive_example_is_an_exchange_if_its_order_is_known(shelf, read, written, exchange, in_statement):
    example = {"statements/english/example.01": read, "statements/english/example.01.a": written}
    version = shelf.version(changed("<assets>", INTERACTOR) | {"tests/02.a": None} | example)
    assert [(sample.input, sample.exchange) for sample in version.samples] == [("2\n", exchange)]
    assert ("Your program reads:" in version.statement) == in_statement
    assert "2" not in version.statement


def test_groups_follow_those_that_they_depend_on(shelf):
    tests = """<tests><test group="b" points="70"/><test group="a" points="0.5"/><test group="a" points="1"/></tests>
    <groups><group name="a" points-policy="each-test"/><group name="b" points-policy="complete-group">
    <dependencies><dependency group="a"/></dependencies></group></groups>"""
    version = shelf.version(changed(TESTS, tests))
    assert list(version.groups) == [
        Group(name="a", points=1.5, scoring=GROUP_SCORING_SUM),
        Group(name="b", points=70, scoring=GROUP_SCORING_MIN, requires=["a"], stop_at_failure=True),
    ]
    assert [test.points for test in version.tests] == [70, 1, 2]
    assert version.tests[0].validator_arguments[0].arguments[-2:] == ["--group", "b"]


def test_points_as_percent_set_the_checkers_full_marks(shelf):
    files = changed("<judging ", '<judging treat-points-from-checker-as-percent="true" ')
    assert shelf.version(files).programs[0].full_marks == 100


def test_a_grader_is_included(shelf):
    grader = '<resources><file path="files/g.cpp" for-types="cpp.*"><assets><asset name="solution"/></assets></file>'
    programs = shelf.version(changed("<resources>", grader) | {"files/g.cpp": ""}).programs
    assert [each.language for each in programs if each.role == PROGRAM_ROLE_INCLUDED] == ["cpp20", "cpp"]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (changed('input-file=""', 'input-file="../input.txt"'), "no folder"),
        (changed("<judging ", '<judging run-count="2" '), "multi-pass"),
        (changed("<assets>", '<tags><tag value="output-only"/></tags><assets>'), "answer-only"),
        (changed('check.cpp" type="cpp.g++17', 'check.cpp" type="python.2'), "python.2"),
        (changed("tests/%02d<", "tests/%999999999d<"), "input-path-pattern"),
        (POLYGON | {"tests/03": None}, "full package"),
        (POLYGON | {"files/testlib.h": None}, "testlib.h"),
    ],
)
def test_what_would_change_a_verdict_is_refused_by_name(shelf, files, words):
    assert words in shelf.refusal(files)


def test_a_checker_that_asks_for_the_group_is_told(shelf):
    files = changed(TESTS, '<tests><test group="a"/><test/><test group="b"/></tests>')
    assert not any(test.checker_arguments for test in shelf.version(files).tests)
    tests = shelf.version(files | {"files/check.cpp": '#include "testlib.h"\nauto name = checker.group();'}).tests
    assert [" ".join(test.checker_arguments) for test in tests] == [
        "--testset tests --group a",
        "--testset tests",
        "--testset tests --group b",
    ]
