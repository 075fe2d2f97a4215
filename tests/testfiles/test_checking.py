import io
import struct
import warnings
import zipfile

import pytest
from hypothesis import given, settings

from dicast.limits import MB, size_limits
from dicast_rules.digests import digest_of
from dicast_testfiles.checking import check_archive
from tests.running import zip_of
from tests.strategies import damaged

PAIR = {"1.in": "1 2\n", "1.out": "3\n"}
REPACK = "Pack the files again as a ZIP with standard settings."


def check(data, keep_line_endings=False):
    return check_archive(zip_of(data) if isinstance(data, dict) else data, keep_line_endings, size_limits(), digest_of)


def patched(data, signature, offset, layout, value):
    """With a field of the first record of this kind changed."""
    changed = bytearray(data)
    struct.pack_into(layout, changed, data.index(signature) + offset, value)
    return bytes(changed)


def test_a_report_has_the_pairs_and_everything_left_out():
    files = {"t/": "", "t/2.in": "ab", "t/2.out": "c", "t/10.in": "", "t/10.out": "", "t/g/01": "d", "t/g/01.a": "e"}
    report = check(files | {"t/read.me": "", "t/3.in": "", "t/3.out": "", "t/3.ans": "", "__MACOSX/t/._2.in": "\0"})
    assert [(test.name, test.input.path, test.input.size) for test in report.tests] == [
        ("2", "2.in", 2),
        ("10", "10.in", 0),
        ("g/01", "g/01", 1),
    ]
    assert (report.schemes, report.total_size, report.errors) == (["NAME.in / NAME.out", "NAME / NAME.a"], 5, [])
    assert (report.unpaired, report.ambiguous) == (["read.me"], ["3.ans", "3.in", "3.out"])
    assert report.skipped == ["__MACOSX/t/._2.in"]


@pytest.mark.parametrize(
    ("keep", "stored", "notes"),
    [
        (False, b"a\nb\rc\n", ["CRLF converted", "Byte-order mark removed"]),
        (True, b"\xef\xbb\xbfa\r\nb\rc\n", ["CRLF kept", "Byte-order mark kept"]),
    ],
)
def test_line_endings_are_converted_unless_kept(keep, stored, notes):
    [test] = check(PAIR | {"1.in": b"\xef\xbb\xbfa\r\nb\rc\n"}, keep).tests
    assert (test.input.hash, test.input.size) == (digest_of(stored).hash, len(stored))
    assert (test.input.notes, test.output.notes) == (notes, [])


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        *(
            (text.encode(name), "is UTF-16. Save it as UTF-8")
            for text, name in [("1 2", "utf-16"), ("1 2", "utf-16-le"), ("1 2", "utf-16-be")]
        ),
        (b"a\nb\ncaf\xe9\n", "is not UTF-8 on line 3"),
        (b"a\nb\0\nc", "has a NUL byte on line 2"),
        (b"\xed\xa0\x80", "is not UTF-8 on line 1"),
    ],
)
def test_every_bad_file_is_marked_at_once(content, reason):
    report = check(PAIR | {"1.out": content, "2.in": content, "2.out": "", "unpaired.bin": content})
    assert [error.partition(reason)[:2] for error in report.errors] == [('"1.out" ', reason), ('"2.in" ', reason)]
    assert [report.tests[0].output.error, report.tests[1].input.error] == report.errors


@pytest.mark.parametrize("files", [{}, {"a.txt": "", "b.txt": ""}])
def test_no_pairs_is_an_error_that_shows_names_which_work(files):
    [error] = check(files).errors
    assert "1.in and 1.out" in error


def test_backslashes_separate_folders():
    assert [test.name for test in check({"t\\": "", "t\\a\\1.in": "", "t\\a\\1.out": ""}).tests] == ["a/1"]


def test_a_leading_dot_slash_is_not_a_hidden_folder():
    assert [test.name for test in check({"./1.in": "", "./1.out": ""}).tests] == ["1"]


@pytest.mark.parametrize(("name", "encoding"), [("тест", "utf-8"), ("café", "cp437")])
def test_names_without_the_utf8_flag_import(name, encoding):
    raw = name.encode(encoding)
    data = zip_of({f"{'x' * len(raw)}.{end}": "" for end in ("in", "out")}).replace(b"x" * len(raw), raw)
    assert [test.name for test in check(data).tests] == [name]


def test_two_entries_with_one_name_are_ambiguous():
    buffer = io.BytesIO(zip_of(PAIR))
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr("1.in", "other")
    assert check(buffer.getvalue()).ambiguous == ["1.in", "1.out"]


def with_zip64_end_record(data):
    end = data.rindex(b"PK\5\6")
    count, size, offset = struct.unpack_from("<HLL", data, end + 10)
    record = struct.pack("<4sQ2H2L4Q", b"PK\6\6", 44, 45, 45, 0, 0, count, count, size, offset)
    return data[:end] + record + struct.pack("<4sLQL", b"PK\6\7", 0, end, 1) + data[end:]


GOOD = zip_of(PAIR | {"1.in": "1 2 3 4 5 6 7 8 9\n" * 50})
REFUSED = {
    "is encrypted": [patched(GOOD, b"PK\1\2", 8, "<H", 1)],
    "ZIP64": [with_zip64_end_record(GOOD), patched(GOOD, b"PK\1\2", 24, "<L", 0xFFFFFFFF)],
    "split ZIP": [patched(GOOD, b"PK\5\6", 4, "<H", 2), b"PK\7\x08" + GOOD[:60]],
    "compressed with bzip2": [zip_of(PAIR, zipfile.ZIP_BZIP2)],
    "compressed with LZMA": [zip_of(PAIR, zipfile.ZIP_LZMA)],
    "compressed with Deflate64": [patched(GOOD, b"PK\1\2", 10, "<H", 9)],
    "is damaged": [
        GOOD[:-30],
        GOOD[:-5],
        GOOD[:40] + b"\0\0\0" + GOOD[43:],
        patched(GOOD, b"PK\1\2", 16, "<L", 1),
        patched(GOOD, b"PK\1\2", 24, "<L", 10),
        patched(GOOD, b"PK\1\2", 24, "<L", 5000),
    ],
    "not a ZIP": [b"", b"1 2\n", b"Rar!\x1a\x07\0" * 20],
}


@pytest.mark.parametrize(("reason", "index"), [(key, index) for key in REFUSED for index in range(len(REFUSED[key]))])
def test_each_refusal_has_its_own_message(reason, index):
    report = check(REFUSED[reason][index])
    [error] = report.errors
    assert (reason in error, error.endswith(REPACK), report.tests) == (True, True, []), error


def test_a_file_may_be_8_mb_and_no_more():
    assert check(PAIR | {"1.in": b"a" * (8 * MB)}).errors == []
    assert check(PAIR | {"1.in": b"a" * (8 * MB + 1)}).errors == [
        '"1.in" is 8 MB (8,388,609 bytes), and the limit for a test file is 8 MB.'
    ]


def test_a_zip_may_unpack_to_64_mb_and_no_more():
    files = {f"{number}.{end}": b"a" * (8 * MB) for number in range(4) for end in ("in", "out")}
    assert check(files).errors == []
    [error] = check(files | {"4.in": "a", "4.out": ""}).errors
    assert "(67,108,865 bytes), and the limit for a ZIP's files is 64 MB" in error


def test_a_header_that_understates_a_size_inflates_no_further():
    kept = []
    bomb = patched(zip_of({"1.in": b"a" * (100 * MB), "1.out": ""}), b"PK\1\2", 24, "<L", 100)
    [error] = check_archive(bomb, False, size_limits(), kept.append).errors
    assert ("does not unpack to the 100 B that its header claims" in error, kept) == (True, [])


def test_a_zip_may_have_1000_files_and_5000_entries_and_no_more():
    files = {f"{number}.{end}": "" for number in range(500) for end in ("in", "out")}
    others = {name: "" for number in range(2000) for name in (f"folder{number}/", f".hidden{number}")}
    assert check(files | others).errors == []
    assert "has 1001 files, and the limit is 1000" in check(files | {"one more": ""}).errors[0]
    assert "has 5001 entries, and the limit is 5000" in check(files | others | {"one more/": ""}).errors[0]


def test_damage_anywhere_gives_a_report_and_never_other_content():
    [right] = check(GOOD).tests

    @settings(max_examples=600)
    @given(damaged(GOOD, max_changes=3))
    def check_damaged(archive):
        report = check(archive)
        if not report.errors:
            [test] = report.tests
            assert (test.input.hash, test.output.hash) == (right.input.hash, right.output.hash)

    check_damaged()


@pytest.mark.parametrize(
    ("content", "stored"),
    [(b"a\rb\r", b"a\nb\n"), (b"a\rb\rc", b"a\nb\nc"), (b"a\rb", b"a\rb"), (b"a\rb\r\n", b"a\rb\n")],
)
def test_cr_is_converted_only_where_it_ends_every_line(content, stored):
    assert check(PAIR | {"1.out": content}).tests[0].output.hash == digest_of(stored).hash
