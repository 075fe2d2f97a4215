import io
import os
import re
import stat
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicast.errors import Invalid
from dicast_testfiles.packages.detecting import is_package
from dicast_testfiles.packages.reading import read_package
from tests.running import zip_of
from tests.strategies import damaged
from tests.testfiles.packages.making import CURRENT, LEGACY, PNG, POLYGON, as_bytes, pairs


def linked(shelf, links, zipped):
    if not zipped:
        top = shelf.write(LEGACY)
        for path, target in links.items():
            (top / path).symlink_to(target)
        return top
    buffer = io.BytesIO(zip_of(LEGACY))
    with zipfile.ZipFile(buffer, "a") as archive:
        for path, target in links.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(entry, target)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("problem.yaml", True),
        ("a/problem.xml", True),
        ("domjudge-problem.ini", True),
        ("a/b/problem.yaml", False),
        ("1.in", False),
    ],
)
def test_a_package_is_known_by_a_file_near_its_top(shelf, path, expected):
    assert is_package(shelf.write({path: ""})) == is_package(shelf.write(zip_of({path: ""}))) == expected


def test_what_cannot_be_read_is_no_package(shelf, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path / "missing", tmp_path / "pipe", shelf.write(zip_of(LEGACY)[:-30])):
        assert not is_package(path)
        assert shelf.refusal(path)


def test_detecting_imports_nothing_heavy():
    code = "import sys, dicast_testfiles.packages.detecting; print({'yaml', 'google.protobuf'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("files", [LEGACY, POLYGON])
def test_a_package_reads_the_same_however_it_was_saved(shelf, files):
    windows = {f"sum\\{path}".replace("/", "\\"): "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()}
    mac = {f"sum/{path}": text for path, text in files.items()}
    mac |= {"__MACOSX/sum/._problem.yaml": b"\0", "sum/data/secret/._1.in": b"\0", "sum/.DS_Store": b"\0"}
    assert shelf.version(zip_of(windows)) == shelf.version(zip_of(mac)) == shelf.version(mac) == shelf.version(files)


def test_zip64_is_read(shelf, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 3)
        data = zip_of(LEGACY, zipfile.ZIP_STORED)
    assert b"PK\6\6" in data
    assert shelf.version(data) == shelf.version(LEGACY)


def test_a_test_that_is_not_text_keeps_its_bytes(shelf):
    version = shelf.version(LEGACY | {"data/secret/1.in": b"\xff\r\n\0"})
    assert shelf.content(version.tests[1].input) == b"\xff\r\n\0"


@pytest.mark.parametrize("zipped", [False, True])
def test_links_to_files_and_folders_are_followed(shelf, zipped):
    links = {"data/secret/2.in": "../sample/1.in", "data/secret/2.ans": "again/1.ans", "data/secret/again": "../sample"}
    tests = shelf.version(linked(shelf, links, zipped)).tests
    assert [test.label for test in tests] == ["sample/1", "secret/1", "secret/2", "secret/again/1"]
    assert tests[0].input == tests[2].input == tests[3].input


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("target", ["../../../outside", "{outside}", "more", "..", "missing"])
def test_a_link_that_leaves_the_package_or_loops_is_refused(shelf, tmp_path, zipped, target):
    (tmp_path / "outside").write_text("private")
    links = {"data/secret/more": target.format(outside=tmp_path / "outside")}
    assert '"data/secret/more" is a link' in shelf.refusal(linked(shelf, links, zipped))
    assert b"private" not in shelf.blobs.values()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a/problem.yaml": "", "b/problem.yaml": ""}, "2 packages"),
        (LEGACY | {"../x": ""}, "leaves the package"),
        (LEGACY | {"x/" * 30 + "y": ""}, "folders deep"),
        (LEGACY | {"data/secret/1.in": "version https://git-lfs.github.com/spec/v1\n"}, "git lfs pull"),
        (LEGACY | {"data/secret/1.in": "../sample/1.in"}, "core.symlinks"),
        (LEGACY | {"problem.yaml": "a: " + "[" * 100 + "]" * 100}, "nested too deeply"),
        (
            LEGACY
            | {"problem.yaml": "k0: &k0 x\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(40))},
            "aliases",
        ),
        (LEGACY | {"problem.yaml": "#" * 300_000}, "the limit for such a file"),
        (LEGACY | {"problem.yaml": "name: a\n  b: [\n"}, "not valid YAML on line 2"),
        (LEGACY | {f"data/secret/{n}.in": "" for n in range(5001)}, "The limit is 5,000"),
        (POLYGON | {"problem.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}, "DOCTYPE"),
        (POLYGON | {"problem.xml": "<a>" * 100}, "nested too deeply"),
    ],
)
def test_a_faulty_package_is_refused_with_the_cause(shelf, files, words):
    assert words in shelf.refusal(zip_of(files))


@pytest.mark.parametrize(("claim", "words"), [(2, "damaged"), (300 << 20, "256 MB"), (3 << 30, "2048 MB")])
def test_claimed_sizes_are_checked(shelf, claim, words):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in LEGACY.items():
            archive.writestr(path, text)
        archive.getinfo("data/secret/1.in").file_size = claim
    assert words in shelf.refusal(buffer.getvalue())


def test_an_error_of_the_store_is_not_blamed_on_the_package(shelf):
    def refuse(_):
        raise Invalid("full")

    with pytest.raises(Invalid, match="full"):
        read_package(shelf.write(LEGACY), refuse)


RICH = (
    LEGACY
    | pairs("secret/a/1", "secret/b/1")
    | {
        "problem.yaml": f"{CURRENT}type: scoring\nconstants: {{n: 5}}\n"
        "limits: {time_limit: 2, memory: 64}\ncredits: {authors: [A]}\n",
        "data/secret/1.in": None,
        "data/secret/1.ans": None,
        "data/secret/a/test_group.yaml": "max_score: 30\ninput_validator_args: {v: [x]}\n",
        "data/secret/b/test_group.yaml": "max_score: 70\nscore_aggregation: sum\nrequire_pass: secret/a\n",
        "input_validators/v.ctd": "INT(1, {{n}}) NEWLINE\n",
        "output_validator/build": "g++ -o run v.cpp\n",
        "output_validator/v.cpp": "int main() {}\n",
        "problem_statement/a.png": PNG,
        "submissions/submissions.yaml": "'{a,b}*': {permitted: [AC], score: [1, 100]}\n",
    }
)
GRADED = (
    LEGACY
    | pairs("secret/a/1", "secret/a/2")
    | {
        "problem.yaml": "type: scoring\nvalidation: custom score\ngrading: {objective: max}\n",
        "domjudge-problem.ini": "timelimit = '2'\n",
        "data/testdata.yaml": "on_reject: continue\ngrader_flags: ignore_sample\nrange: 0 10\n",
        "data/secret/testdata.yaml": "grader_flags: always_accept\naccept_score: 2\n",
        "data/secret/a/testdata.yaml": "grader_flags: min\nrange: 0 8\n",
        "output_validators/v.py": "",
    }
)
JUNK = [
    *"[]{}:-&*\"'<>/\n\0\\%",
    "nan",
    "inf",
    "-1",
    "1e999",
    "9" * 5000,
    "0",
    "[a]",
    "{a: b}",
    "null",
    '"\\ud800"',
    "²",
]


@st.composite
def mutated(draw, content):
    """Generates the content with a few of its words or signs replaced."""
    pieces = re.split(rb"(\W)", content)
    replacements = st.sampled_from([b"", b"\xff", *map(as_bytes, JUNK)]) | st.sampled_from(tuple(pieces))
    for _ in range(draw(st.integers(1, 3))):
        position = draw(st.sampled_from(range(len(pieces))))
        pieces[position] = draw(replacements)
    return b"".join(pieces)


@st.composite
def damaged_packages(draw, whole):
    """Generates a ZIP in which one file is damaged, and sometimes a path or the ZIP's directory too."""
    sometimes = st.sampled_from([False, False, False, False, True])
    any_path = st.sampled_from(list(whole))
    settings_path = st.sampled_from([path for path in whole if path.endswith((".yaml", ".xml", ".json", ".ini"))])
    files = dict(whole)
    path = draw(any_path if draw(sometimes) else settings_path)
    files[path] = draw(mutated(files[path]))
    if draw(sometimes):
        moved = draw(any_path)
        new_path = draw(st.sampled_from([f"{moved}/x", moved.rpartition("/")[0] or "x"]))
        files[new_path] = files.pop(moved)
    archive = zip_of(files, zipfile.ZIP_STORED)
    if draw(sometimes):
        return archive[:-600] + draw(damaged(archive[-600:], max_changes=1))
    return archive


@pytest.mark.parametrize("kind", ["rich", "graded", "polygon", "exported"])
def test_a_damaged_package_never_raises(shelf, kind):
    packages = {"rich": RICH, "graded": GRADED, "polygon": POLYGON, "exported": shelf.export(shelf.version(POLYGON))}
    whole = {path: as_bytes(content) for path, content in packages[kind].items() if content is not None}
    shelf.version(whole)

    @settings(max_examples=45)
    @given(damaged_packages(whole))
    def read(archive):
        shelf.read(archive)

    read()
