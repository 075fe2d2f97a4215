import subprocess
import sys

import pytest

from dicast.v1 import judging_pb2 as verdicts
from dicast.v1.program_pb2 import (
    GROUP_SCORING_SUM,
    PROGRAM_ROLE_CHECKER,
    PROGRAM_ROLE_INCLUDED,
    PROGRAM_ROLE_VALIDATOR,
    TimeRule,
    TokenRule,
)
from dicast_rules.expectations import EXPECTATIONS
from tests.testfiles.packages.making import CURRENT, LEGACY, PNG, pairs

CUSTOM = {"problem.yaml": "validation: custom\n"}
GROUPED = LEGACY | {"data/secret/1.in": None, "data/secret/1.ans": None}
GROUPED |= pairs("secret/a/1", "secret/a/2", "secret/b/1", "secret/b/2")
GO_ON = "on_reject: continue\n"


def programs(version, role):
    return [program for program in version.programs if program.role == role]


def groups(version):
    return [
        (each.name, each.points, "sum" if each.scoring == GROUP_SCORING_SUM else "min", *each.requires)
        for each in version.groups
    ]


def test_the_formats_defaults_apply(shelf):
    report = shelf.read(LEGACY)
    version = report.version
    assert (report.format, report.left_out, version.title) == ("Kattis legacy", [], "Sum")
    assert (version.time_limit_ms, version.memory_limit_mb, version.stop_at_failure) == (20_000, 2048, True)
    assert version.time_rule == TimeRule(accepted_factor=5, too_slow_factor=2, resolution_ms=1000, pending=True)
    assert version.tokens == TokenRule(ignore_case=True)
    assert [(test.name, test.points) for test in version.tests] == [("Sample 1", 0), ("Test 2", 1)]
    assert [(sample.input, sample.output) for sample in version.samples] == [("1 2\n", "3\n")]


def test_current_metadata_carries_over(shelf):
    metadata = """problem_format_version: 2025-09
name: {sv: Summa, en: 2048}
credits: {authors: [Author <author@judge.example>, {name: Second}]}
source: {name: Contest}
license: cc by
keywords: [easy]
languages: [cpp, cobol]
limits: {time_limit: 2.5, memory: 512, output: 3, time_resolution: 0.5, time_multipliers: {ac_to_time_limit: 3}}
"""
    report = shelf.read(LEGACY | {"problem.yaml": metadata})
    version = report.version
    assert (version.title, version.credit) == ("2048", "By Author, Second · Contest · Licence: CC BY")
    assert (version.time_limit_ms, version.memory_limit_mb, version.output_limit_mb) == (2500, 512, 3)
    assert version.time_rule == TimeRule(accepted_factor=3, too_slow_factor=1.5, resolution_ms=500)
    assert version.languages == ["cpp20", "cpp"]
    assert [line.split('"')[1] for line in report.left_out] == ["keywords", "cobol"]


def test_domjudges_additions_carry_over(shelf):
    files = pairs("secret/1") | {
        "domjudge-problem.ini": "name = 'A; B'\ntimelimit=\"3\"\ncolor = red\n",
        "problem.pdf": "%PDF",
        "submissions/mixed/a.py": "# @EXPECTED_RESULTS@: CORRECT, TIMELIMIT\n",
    }
    version = shelf.version(files)
    assert (version.title, version.time_limit_ms, version.time_rule.pending) == ("A; B", 3000, False)
    assert version.statement == "The statement is in the attachment `problem.pdf`."
    assert version.programs[0].expectation.permitted == [
        verdicts.VERDICT_ACCEPTED,
        verdicts.VERDICT_TIME_LIMIT_EXCEEDED,
    ]
    assert shelf.version(files | {".timelimit": "1.5\r\n"}).time_limit_ms == 1500


def test_tests_are_in_the_order_of_their_base_names(shelf):
    version = shelf.version(LEGACY | pairs("secret/10", "secret/1-b", "secret/2", "secret/no name"))
    assert [test.label[7:] for test in version.tests[1:]] == ["1", "1-b", "10", "2"]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"problem.yaml": f"{CURRENT}type: multi-pass"}, "several passes needs either a checker"),
        ({"problem.yaml": f"{CURRENT}type: submit-answer"}, "answer-only"),
        ({"problem.yaml": "problem_format_version: 2099-01"}, "problem_format_version"),
        ({"problem.yaml": f"{CURRENT}limits: {{time_limit: 30}}"}, "0.1 to 20 s"),
        ({"problem.yaml": "limits: {memory: 8192}"}, "16 to 4096"),
        ({"problem.yaml": "limits: {code: 1}"}, "1 KB"),
        ({"problem.yaml": f"{CURRENT}languages: [cobol]"}, "languages"),
        ({"problem.yaml": "validator_flags: float_tolerance"}, "float_tolerance"),
        ({"problem.yaml": "type: scoring\ngrading: {objective: min}"}, "minimised"),
        ({"problem.yaml": CURRENT, "data/secret/1.yaml": "args: [x]"}, "command-line arguments"),
        ({"data/secret/1.files/x": ""}, "files of their own"),
        ({"data/secret/2.in": ""}, "has no answer"),
        ({"data/secret/2.ans": ""}, "has no input"),
        ({"data/testdata.yaml": "grading: custom"}, "custom graders"),
        ({"static_validator/a.py": ""}, "static validators"),
        ({"domjudge-problem.ini": "special_compare = float"}, "special_compare"),
        ({"include/ruby/main.rb": ""}, "main.rb"),
        (CUSTOM, "has none"),
        (CUSTOM | {"output_validators/a.py": "", "output_validators/b.py": ""}, "several output validators"),
        (CUSTOM | {"output_validators/a.py": "#!/usr/bin/python2\n"}, "Python 2"),
        (CUSTOM | {"output_validators/a.hs": ""}, "language"),
        (CUSTOM | {"output_validators/a/a.cpp": "", "output_validators/a/build": "make"}, "scripts"),
    ],
)
def test_what_would_change_a_verdict_is_refused_by_name(shelf, files, words):
    assert words in shelf.refusal(LEGACY | files)


@pytest.mark.parametrize(
    ("settings", "passes"),
    [
        (f"{CURRENT}type: [interactive, multi-pass]", 2),
        (f"{CURRENT}type: multi-pass\nlimits: {{validation_passes: 5}}", 5),
        ("validation: custom multi-pass", 2),
        (f"{CURRENT}allow_file_writing: true", 0),
    ],
)
def test_passes_carry_over(shelf, settings, passes):
    assert shelf.version(LEGACY | {"problem.yaml": settings, "output_validators/a.py": ""}).max_passes == passes


@pytest.mark.parametrize("settings", ["name: Sum", "type: scoring", f"{CURRENT}type: scoring"])
def test_a_package_with_only_samples_imports_and_says_so(shelf, settings):
    report = shelf.read(LEGACY | {"problem.yaml": settings, "data/secret/1.in": None, "data/secret/1.ans": None})
    assert [(test.sample, test.points) for test in report.version.tests] == [(True, 0)]
    assert "it has only samples" in str(report.converted)


def test_a_solution_in_compile_error_is_expected_not_to_compile(shelf):
    version = shelf.version(LEGACY | {"submissions/compile_error/a.py": "("})
    assert version.programs[-1].expectation == EXPECTATIONS["compile-error"]


def test_flags_of_the_default_validator_become_the_token_rule(shelf):
    flags = {
        "problem.yaml": "validator_flags: case_sensitive",
        "data/testdata.yaml": "output_validator_flags: float_tolerance 1e-6",
    }
    assert shelf.version(LEGACY | flags).tokens == TokenRule(absolute_tolerance=1e-6, relative_tolerance=1e-6)


def test_flags_that_differ_between_tests_get_a_checker(shelf):
    files = {"problem.yaml": CURRENT, "data/secret/1.yaml": "output_validator_args: [float_tolerance, 0.1]"}
    version = shelf.version(LEGACY | files)
    top = shelf.write({"c.py": shelf.content(programs(version, PROGRAM_ROLE_CHECKER)[0].files[0].digest), "a": "Yes 4"})
    command = [sys.executable, top / "c.py", "", top / "a", ""]
    runs = [subprocess.run([*command, *test.checker_arguments], input=b"YES\n4.2") for test in version.tests]
    assert [run.returncode for run in runs] == [43, 42]


def test_a_checker_gets_its_headers_and_what_its_build_script_defines(shelf):
    files = {
        "problem.yaml": "validation: custom\nvalidator_flags: a b\nlimits: {validation_time: 20}",
        "output_validators/check/a.cpp": '#include "testlib.h"\nint main() {}\n',
        "output_validators/check/build": "#!/bin/sh\ng++ -O2 -DJUDGE a.cpp -o run\nchmod +x run\n",
        "output_validators/testlib.h": "",
    }
    [checker] = programs(shelf.version(LEGACY | files), PROGRAM_ROLE_CHECKER)
    assert ([file.name for file in checker.files], checker.arguments) == (["a.cpp", "testlib.h"], ["a", "b"])
    assert (checker.language, checker.time_limit_ms) == ("cpp20", 20_000)
    assert shelf.content(checker.files[0].digest).startswith(b"#define JUDGE 1\n")


def test_an_interactive_problem_shows_its_exchange_and_never_its_files(shelf):
    files = {
        "problem.yaml": f"{CURRENT}type: interactive",
        "output_validator/a.py": "",
        "data/sample/1.interaction": "<1\r\n\r\n>2",
        "data/sample/2.interaction": "<7\n>8\n",
    }
    version = shelf.version(LEGACY | files)
    assert [(sample.input, sample.exchange) for sample in version.samples] == [("1 2\n", "<1\n>2\n")]
    assert [(test.sample, test.points) for test in version.tests] == [(True, 0), (False, 1)]
    assert "```\n<7\n>8\n```" in version.statement
    assert "1 2" not in version.statement


@pytest.mark.parametrize(
    ("files", "shown"),
    [({"data/sample/1.out": "three\n"}, "```\nthree\n```"), ({"data/sample/1.in": "9" * 70_000}, "rest is not shown")],
)
def test_a_sample_that_is_not_shown_as_it_runs_goes_into_the_statement(shelf, files, shown):
    version = shelf.version(LEGACY | files)
    assert (version.samples, version.tests[0].points) == ([], 0)
    assert shown in version.statement


def test_constants_are_filled_in_everywhere_but_in_tests(shelf):
    files = {
        "problem.yaml": f"{CURRENT}constants: {{n: {{value: 1000, tex: 10^3}}}}",
        "statement/problem.en.md": "{{n}} ${{n.tex}}$ {{other}}{{nextsample}}",
        "submissions/accepted/sum.py": "{{n}}",
        "data/sample/1.in": "{{n}}",
    }
    version = shelf.version(LEGACY | files | {"problem_statement/problem.en.tex": None})
    assert (version.statement, version.samples[0].input) == ("1000 $10^3$ {{other}}", "{{n}}")
    assert shelf.content(version.programs[0].files[0].digest) == b"1000"


def test_figures_come_only_from_the_statements_folder(shelf):
    text = "\\includegraphics{img/a b} \\includegraphics{c} \\input{../data/secret/1.ans}"
    files = {"problem_statement/img/a b.png": PNG, "problem_statement/c.pdf": "%PDF", "attachments/tool.py": ""}
    version = shelf.version(LEGACY | files | {"problem_statement/problem.en.tex": text})
    assert version.statement == "![](a-b.png) (See the attachment `c.pdf`.)\n"
    assert [file.name for file in (*version.images, *version.attachments)] == ["a-b.png", "tool.py", "c.pdf"]


def test_a_checktestdata_script_becomes_a_program(shelf):
    files = {
        "input_validators/v.ctd": "INT(1, 5) NEWLINE",
        "data/testdata.yaml": "input_validator_flags: {name: v, flags: x}",
    }
    version = shelf.version(LEGACY | files)
    assert version.tests[0].validator_arguments[0].validator == "v.ctd"
    source = shelf.content(programs(version, PROGRAM_ROLE_VALIDATOR)[0].files[0].digest)
    command = [sys.executable, "-I", "-S", shelf.write(source), "x"]
    assert [subprocess.run(command, input=text).returncode for text in (b"5\n", b"6\n")] == [42, 43]


def test_included_files_are_for_each_language_of_their_kind(shelf):
    version = shelf.version(LEGACY | {"include/cpp/main.cpp": "", "include/default/words.txt": ""})
    assert [(each.language, each.files[0].name) for each in programs(version, PROGRAM_ROLE_INCLUDED)] == [
        ("cpp20", "main.cpp"),
        ("cpp", "main.cpp"),
        ("", "words.txt"),
    ]


def test_submissions_yaml_narrows_what_a_folder_expects(shelf):
    settings = "rejected/{a,b}*: {permitted: [AC, RTE], score: [10, 20], entrypoint: z.py, use_for_time_limit: false}"
    files = {"submissions/rejected/b/a.py": "", "submissions/rejected/b/z.py": "", "submissions/accepted/x.hs": ""}
    report = shelf.read(LEGACY | files | {"problem.yaml": CURRENT, "submissions/submissions.yaml": settings})
    solution = report.version.programs[1]
    expected = solution.expectation
    assert (solution.name, solution.files[0].name) == ("rejected/b", "z.py")
    assert verdicts.VERDICT_MEMORY_LIMIT_EXCEEDED in expected.required
    assert verdicts.VERDICT_WRONG_ANSWER not in expected.permitted
    assert (expected.min_score, expected.max_score, expected.ignore_time) == (10, 20, True)
    assert "x.hs" in report.left_out[0]


def graded(secret, a, b, top=f"{GO_ON}grader_flags: ignore_sample", validation="default"):
    settings = {"data": top, "data/secret": secret, "data/secret/a": a, "data/secret/b": b}
    files = {f"{folder}/testdata.yaml": text for folder, text in settings.items()}
    return GROUPED | files | {"problem.yaml": f"type: scoring\nvalidation: {validation}", "output_validators/v.py": ""}


ANY, MIN, SUM = "grader_flags: accept_if_any_accepted\n", "grader_flags: min\naccept_score: 30\n", "accept_score: 35\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (graded(ANY, MIN, SUM), [("a", 30, "min"), ("b", 70, "sum")]),
        (graded(ANY, MIN, f"{SUM}grader_flags: sum"), [("a", 30, "min"), ("b", 70, "min")]),
        (graded(f"{ANY}on_reject: break", MIN, MIN), [("a", 30, "min"), ("b", 30, "min", "a")]),
        (graded("grader_flags: avg always_accept", MIN, MIN), [("a", 15, "min"), ("b", 15, "min")]),
        (graded("grader_flags: sum", MIN, MIN), [("secret", 60, "min")]),
        (
            graded(ANY + GO_ON, MIN, MIN, "accept_score: 0"),
            [("sample", 0, "min"), ("a", 30, "min", "sample"), ("b", 30, "min", "sample")],
        ),
        (
            graded(ANY, "grader_flags: min\nrange: 0 40", "range: 0 60", validation="custom score"),
            [("a", 40, "min"), ("b", 60, "sum")],
        ),
        (graded("grader_flags: max always_accept", MIN, MIN), "scores would change"),
        (graded(ANY, MIN, "reject_score: 1"), "reject_score"),
        (graded(ANY, "", "", validation="custom score"), "unbounded"),
        (graded(ANY, "range: 0 9\ngrader_flags: sum", "range: 0 9", validation="custom score"), "scores would change"),
    ],
)
def test_the_default_grader_becomes_groups_with_the_same_scores(shelf, files, expected):
    assert expected in shelf.refusal(files) if isinstance(expected, str) else groups(shelf.version(files)) == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [("secret", 100, "sum")]),
        (
            {"a/": "max_score: 30", "b/": "max_score: 70\nscore_aggregation: sum\nrequire_pass: [sample, secret/a]"},
            [("sample", 0, "min"), ("a", 30, "min"), ("b", 70, "sum", "sample", "a")],
        ),
        (
            {"a/": "scoring: {score: 30}", "b/": "scoring: {score: 70, aggregation: min}"},
            [("a", 30, "min"), ("b", 70, "min")],
        ),
        ({"": "score_aggregation: pass-fail", "a/": "", "b/": ""}, [("secret", 100, "min")]),
        ({"a/": "max_score: 30", "b/": ""}, "unbounded"),
        ({"a/": "max_score: 30"}, "both groups and other tests"),
        ({"a/": "max_score: 30\nrequire_pass: secret/b", "b/": "max_score: 70"}, "earlier groups"),
    ],
)
def test_current_scoring_becomes_groups(shelf, settings, expected):
    files = GROUPED | {f"data/secret/{folder}test_group.yaml": text for folder, text in settings.items()}
    files["problem.yaml"] = f"{CURRENT}type: scoring"
    assert expected in shelf.refusal(files) if isinstance(expected, str) else groups(shelf.version(files)) == expected
