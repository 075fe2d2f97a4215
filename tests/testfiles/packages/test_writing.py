import json
import subprocess
import sys

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from dicast.errors import NotReady
from dicast.v1 import program_pb2 as programs
from dicast.v1.version_pb2 import Version
from dicast_rules.digests import digest_of
from dicast_testfiles.packages.reading import completed
from dicast_testfiles.packages.writing import package_files
from tests.running import zip_of
from tests.testfiles.packages.making import LEGACY, PNG, POLYGON

CHECKER, INTERACTOR = programs.PROGRAM_ROLE_CHECKER, programs.PROGRAM_ROLE_INTERACTOR
TESTLIB = programs.PROTOCOL_TESTLIB


def plain(shelf, *points):
    version = Version(title="Sum", statement="Add.", time_limit_ms=1000, memory_limit_mb=256)
    for number, each in enumerate(points):
        version.tests.add(input=shelf.keep(f"{number}\n"), output=shelf.keep("a b\n"), points=each)
    return completed(version)


def add_program(shelf, version, role, name, language, source="", **fields):
    program = version.programs.add(role=role, name=name, language=language, **fields)
    program.files.add(name=name, digest=shelf.keep(source))
    return program


@st.composite
def versions(draw, shelf):
    def pick(choices):
        return draw(st.sampled_from(choices))

    version = plain(shelf)
    version.MergeFrom(
        Version(
            title=pick(["no", "a: b", "Ö  #1"]),
            statement=pick(["", "![a](å.png) {{nextsample}}", "$a$\n"]),
            credit=pick(["", "By A <a@b.example>"]),
            time_limit_ms=pick([100, 2500]),
            stop_at_failure=draw(st.booleans()),
            output_limit_mb=pick([0, 5]),
            languages=pick([[], ["cpp"], ["perl"]]),
            tokens=pick([None, {}, {"ignore_case": True, "absolute_tolerance": 0}]),
            time_rule=pick([None, {"pending": True}]),
        )
    )
    version.images.add(name=pick(["å.png", "problem.en.md"]), digest=shelf.keep(PNG))
    version.attachments.add(name=pick(["a b.txt", "t.py"]), digest=shelf.keep("\r\n"))
    names = pick([[], [], ["big one", "sample", "ö"]])
    for at, name in enumerate(names):
        requires = draw(st.permutations(names[:at]))[: pick(range(at + 1))]
        stop = pick([True, False])
        version.groups.add(
            name=name, points=pick([0, 10, 33.3]), scoring=pick([0, 1, 2]), requires=requires, stop_at_failure=stop
        )
    samples = pick(range(3))
    points = pick([[1], [0, 1, 7]])
    for number in range(samples + pick(range(1, 7))):
        text = f"{number}\n" if number < samples else pick(["", "a\r\n", "\ufeffb", b"\xff\0", f"{number}"])
        test = version.tests.add(sample=number < samples, input=shelf.keep(text), output=shelf.keep("1"))
        test.points, test.group = pick(points), pick([*names, ""])
        test.checker_arguments.extend(pick([[], [], ["x"]]))
        if pick(range(10)) == 9:
            test.time_limit_ms = 5000
            test.validator_arguments.add(validator=pick(["", "v"]), arguments=["n=1"])
        if test.sample:
            version.samples.add(input=text, output="1", exchange=["<1\n>\n", ""][number])
            version.samples[-1].recorded_exchange = ">2\n…\n"
    for number in range(pick(range(4))):
        expected = pick([{"permitted": [1]}, {"required": [2]}, {"required": [2, 3]}, {"partial": True}])
        language = pick(["cpp", "pypy", "perl", "java"])
        add_program(
            shelf,
            version,
            programs.PROGRAM_ROLE_SOLUTION,
            f"{number} s",
            language,
            f"{number}\r\n",
            expectation=expected,
        )
    if role := pick([None, CHECKER, INTERACTOR]):
        protocol = pick([1, 2]) if role == CHECKER else 2
        source, arguments = pick(["", "score.txt quitp"]), pick([[], ["y"]])
        judge = add_program(
            shelf, version, role, "check", pick(["cpp", "python"]), source, protocol=protocol, arguments=arguments
        )
        judge.full_marks = pick([0, 100])
        judge.files.add(name="a.h", digest=shelf.keep("header"))
    if pick([True, False]):
        add_program(
            shelf, version, programs.PROGRAM_ROLE_VALIDATOR, "v", pick(["c", "java"]), "v", protocol=pick([1, 2])
        )
        add_program(shelf, version, programs.PROGRAM_ROLE_INCLUDED, "words.txt", pick(["", "cpp", "perl"]), "words")
    return completed(version)


@settings(max_examples=50)
@given(data=st.data())
def test_any_version_imports_back_equal(shelf, data):
    version = data.draw(versions(shelf))
    assert shelf.version(zip_of(shelf.export(version))) == version


@pytest.mark.parametrize("files", [LEGACY, POLYGON])
def test_an_imported_package_imports_back_equal_even_from_a_windows_checkout(shelf, files):
    version = shelf.version(files)
    exported = shelf.export(version)
    assert shelf.version(exported) == version
    assert shelf.version({path: file.replace(b"\n", b"\r\n") for path, file in exported.items()}) == version


def test_exchanges_are_exported_and_an_edited_one_changes_nothing_else(shelf):
    version = plain(shelf, 3, 5, 7)
    add_program(shelf, version, INTERACTOR, "a.py", "python", protocol=programs.PROTOCOL_KATTIS)
    version.samples.add(input="0\n", output="a b\n", exchange="<0\n>1\n")
    version.samples.add(input="1\n", output="a b\n", recorded_exchange="<1\n…\n")
    for test in version.tests[:2]:
        test.sample = True
    files = shelf.export(completed(version))
    shown = {path: content for path, content in files.items() if path.endswith(".interaction")}
    assert shown == {"data/sample/0001.interaction": b"<0\n>1\n", "data/sample/0002.interaction": b"<1\n"}
    version.samples[1].exchange = ">new\n"
    assert shelf.version(files | {"data/sample/0002.interaction": ">new"}) == version


def test_many_different_points_import_back_equal(shelf):
    version = plain(shelf, *range(120))
    assert shelf.version(zip_of(shelf.export(version))) == version


def test_what_problemtools_cannot_typeset_is_put_another_way(shelf):
    version, wide = plain(shelf, 1), "x" * 80
    version.statement = f"![a](å.png) ![b](//b.example/b.png)\n| A | B |\n| - | - |\n| 1 | {wide} |\n"
    version.images.add(name="å.png", digest=shelf.keep(PNG))
    files = shelf.export(version)
    assert files["statement/problem.en.md"].decode() == f"![a](_.png) [b](//b.example/b.png)\n\n- A: 1; B: {wide}\n"
    assert shelf.version(files) == version


def test_scores_are_in_the_package_itself(shelf):
    version = plain(shelf, 1, 1, 1, 1)
    version.groups.add(name="a", points=30)
    version.groups.add(name="b", points=70, scoring=programs.GROUP_SCORING_SUM, requires=["a"])
    for test, name in zip(version.tests, "aabb", strict=True):
        test.group = name
    groups = shelf.version(shelf.export(version) | {"dicast.json": None}).groups
    assert [(group.points, group.scoring, len(group.requires)) for group in groups] == [
        (30, 1, 0),
        (0, 1, 0),
        (70, 2, 1),
    ]


def test_an_edit_to_the_package_wins_over_the_sidecar(shelf):
    version = plain(shelf, 1, 1)
    version.tests[0].time_limit_ms = 3000
    files = shelf.export(version)
    metadata = yaml.safe_load(files["problem.yaml"])
    metadata["limits"]["time_limit"] = 7
    report = shelf.read(files | {"problem.yaml": yaml.safe_dump(metadata), "statement/problem.en.md": "New."})
    assert (report.version.statement, report.version.time_limit_ms) == ("New.", 7000)
    assert not report.version.tests[0].HasField("time_limit_ms")
    assert not report.version.programs
    assert "has been edited" in report.left_out[0]
    assert shelf.version(files | {"data/secret/0001.in": "new"}).tests[0].input == digest_of(b"new")
    assert shelf.version(files | {"output_validator/lines.py": "exit(42)"}).programs[0].role == CHECKER


def test_a_sidecar_cannot_name_a_file_that_the_package_lacks(shelf):
    files, foreign = shelf.export(plain(shelf, 1)), shelf.keep("another problem's answer")
    sidecar = json.loads(files["dicast.json"])
    sidecar["corrections"][0]["version"]["tests"][0]["output"] = {"hash": foreign.hash, "size": foreign.size}
    assert shelf.version(files | {"dicast.json": json.dumps(sidecar)}).tests[0].output != foreign


def test_hidden_tests_are_read_only_as_they_are_written(shelf):
    asked = []
    files = package_files("sum", plain(shelf, 1, 2), asked.append)
    assert (next(files)[0], asked) == ("sum/problem.yaml", [])


def test_what_cannot_be_exported_is_said_at_once(shelf):
    version = plain(shelf, 1)
    add_program(shelf, version, CHECKER, "Check.java", "java", protocol=TESTLIB)
    for each, words in ((plain(shelf), "no hidden tests"), (version, "Check.java")):
        with pytest.raises(NotReady, match=words):
            package_files("sum", each, shelf.contents)


def validator_of(shelf, version):
    """A function from an output to the exit code and score, as Kattis tools would run it on the first test."""
    top = shelf.write(shelf.export(version))
    if sources := list(top.glob("output_validator/*/*.c*")):
        command = [top / "validator"]
        subprocess.run(["g++" if sources[0].suffix == ".cpp" else "gcc", "-o", *command, *sources], check=True)
    else:
        command = [sys.executable, *top.glob("output_validator/lines.py"), *top.glob("output_validator/*/main.py")]
    flags = yaml.safe_load((top / "data/secret/testdata.yaml").read_text()).get("output_validator_flags", "").split()

    def judge(output):
        feedback = shelf.write({"empty": ""})
        files = [top / "data/secret/0001.in", top / "data/secret/0001.ans", f"{feedback}/"]
        code = subprocess.run([*command, *files, *flags], input=output).returncode
        return code, *(float(path.read_text()) for path in feedback.glob("score.txt"))

    return judge


def test_the_line_rule_is_exported_as_a_validator(shelf):
    judge = validator_of(shelf, plain(shelf, 1))
    assert [judge(text) for text in (b"\na b \r\n\n", b"a  b\n", b"A b\n")] == [(42,), (43,), (43,)]


EXITS_AS_TOLD = {
    "python": "import sys\nprint('points 25 so-so', file=sys.stderr)\nsys.exit(int(open(sys.argv[2]).read()))",
    "c": """#include <stdio.h>
        int main(int n, char **v) { fputs("points 25", stderr); return n == 4 ? fgetc(fopen(v[2], "r")) - '0' : 3; }""",
}
PASSES_ON = {
    "python": "import sys\nopen(sys.argv[2], 'w').write(input())",
    "c": '#include <stdio.h>\nint main(int n, char **v) { fputc(getchar(), fopen(v[2], "w")); }',
}


@pytest.mark.parametrize(
    ("interactor", "checker"), [("", "c"), ("", "python"), ("python", "python"), ("c", "python"), ("cpp", "cpp")]
)
def test_testlib_programs_are_adapted_to_kattis(shelf, interactor, checker):
    version = plain(shelf, 8)
    source = EXITS_AS_TOLD[checker.removesuffix("pp")]
    add_program(shelf, version, CHECKER, "check", checker, source, protocol=TESTLIB, full_marks=100)
    if interactor:
        add_program(
            shelf, version, INTERACTOR, "talk", interactor, PASSES_ON[interactor.removesuffix("pp")], protocol=TESTLIB
        )
    judge = validator_of(shelf, completed(version))
    assert [judge(code) for code in (b"0", b"2", b"7", b"3")] == [(42, 8), (43,), (42, 2), (1,)]
    assert shelf.version(shelf.export(version)) == version


def test_a_score_multiplier_is_adapted_to_a_score(shelf):
    version = plain(shelf, 8)
    source = "import sys\nopen(sys.argv[3] + 'score_multiplier.txt', 'w').write(input())\nsys.exit(42)"
    add_program(shelf, version, CHECKER, "check.py", "python", source, protocol=programs.PROTOCOL_KATTIS)
    assert validator_of(shelf, version)(b"0.5") == (42, 4)
