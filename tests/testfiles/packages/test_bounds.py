"""Packages that would take much time or memory to read."""

import io

import pytest
from hypothesis import given, settings

from dicast.limits import MB
from dicast_rules.digests import digest_of
from dicast_testfiles.packages.large_files import converted
from dicast_testfiles.packages.package import with_plain_line_ends
from tests.running import stored, zip_of
from tests.strategies import jumbles
from tests.testfiles.packages.making import LEGACY, POLYGON, XML


@pytest.mark.parametrize(
    ("files", "limit"),
    [
        (LEGACY | {"dicast.json": "[" + "{}," * 300_000}, "400,000 keys"),
        (POLYGON | {"problem.xml": XML.replace("<assets>", "<a/>" * 60_000 + "<assets>")}, "50,000 tags"),
        (POLYGON | {"problem.xml": "<a" + " b=''" * 70_000 + "/>"}, "60,000 attributes"),
    ],
    ids=["json", "tags", "attributes"],
)
def test_a_file_of_very_many_parts_is_refused_with_the_limit(shelf, files, limit):
    assert limit in shelf.refusal(files)


def test_too_many_patterns_for_solutions_are_left_out_with_the_limit(shelf):
    settings = "".join(f"'{number}{{a,b,c,d}}': {{}}\n" for number in range(300))
    assert "the limit is 1,000" in shelf.read(LEGACY | {"submissions/submissions.yaml": settings}).left_out[0]


def test_a_long_statement_in_latex_is_converted_whole(shelf):
    version = shelf.version(LEGACY | {"problem_statement/problem.en.tex": "a " * 120_000})
    assert version.statement.count("a") == 120_000


TEXT_PIECES = [b"a", b"\r", b"\r", b"\n", b"\r\n", "é".encode(), b"\xef\xbb\xbf", b"\0", b"\xff"]


@settings(max_examples=400)
@given(alphabet=jumbles(TEXT_PIECES, min_size=3, max_size=3), indexes=jumbles(range(3), min_size=1, max_size=12))
def test_a_file_is_converted_in_pieces_as_it_is_whole(alphabet, indexes):
    content = b"".join(alphabet[index] for index in indexes)
    for piece_bytes in range(3, 7):
        pieces = converted(io.BytesIO(content), piece_bytes)
        assert (b"".join(pieces) if pieces else content) == with_plain_line_ends(content)


def test_a_large_test_is_stored_in_parts(admin, slug):
    files = {"data/secret/1.in": b"12\r\n" * (3 * MB), "data/secret/1.ans": b"\0" * (9 * MB)}
    admin.import_package(admin.check_package(io.BytesIO(zip_of(LEGACY | files))), slug)
    test = admin.list_tests(slug).tests[1]
    assert (test.input, test.output) == (digest_of(b"12\n" * (3 * MB)), digest_of(files["data/secret/1.ans"]))
    assert digest_of(stored(admin, slug, test.id, "input")) == test.input
