import io
import os
import random
import signal
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from dicast.errors import Invalid, NotFound, NotReady, Unavailable
from dicast.limits import MB
from dicast_rules.digests import digest_of
from tests.holding import holding, wait_until_blocked
from tests.running import SUM_TESTS, at, eventually, published, second_catalog, stored, zip_of

PAIR = zip_of({"1.in": "1 1\n", "1.out": "2\n"})
FILES = {
    "2.in": b"1 1\r\n",
    "2.out": b"2\r\n",
    "10.in": b"",
    "10.out": b"",
    "skupina č/1.in": b"7 " * 900,
    "skupina č/1.out": b"1",
}


def files_of(client, slug):
    return [(test.input, test.output) for test in client.list_tests(slug).tests if not test.sample]


def like_explorer(folder):
    """DOS attributes, no entries for folders, and names in the OEM code page without the UTF-8 flag."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in (FILES | {"Thumbs.db": b"\0", "desktop.ini": b"\xff\xfe"}).items():
            entry = zipfile.ZipInfo(f"tests/{name.replace('č', '~')}")
            entry.create_system, entry.external_attr = 0, 0x20
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    (folder / "t.zip").write_bytes(buffer.getvalue().replace(b"skupina ~", "skupina č".encode("cp852")))


def like_finder(folder):
    """Sizes after the data, entries for folders, resource forks, and decomposed UTF-8 without its flag."""

    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    with zipfile.ZipFile(pipe := Pipe(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in ({"": b"", ".DS_Store": b"\0"} | FILES).items():
            archive.writestr(f"tests/{name.replace('č', 'c~~')}", content)
            archive.writestr(f"__MACOSX/tests/._{name.replace('č', 'c~~')}", b"\0\5\26\7")
    (folder / "t.zip").write_bytes(pipe.getvalue().replace(b"a c~~", "a c\u030c".encode()))


def shell(command):
    return lambda folder: subprocess.run(
        command, shell=True, cwd=folder, check=True, env=os.environ | {"LC_ALL": "C.UTF-8"}
    )


@pytest.fixture
def packed(tmp_path):
    for name, content in FILES.items():
        (tmp_path / "tests" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tests" / name).write_bytes(content)
    return lambda pack: (pack(tmp_path), tmp_path / "t.zip")[1]


PACKERS = {
    "Info-ZIP": shell("zip -qr t.zip tests"),
    "Info-ZIP, stored, from inside": shell("cd tests && zip -0qr ../t.zip ."),
    "Info-ZIP through a pipe": shell("zip -qr - tests | cat > t.zip"),
    "7-Zip": shell("7za a -tzip t.zip tests"),
    "jar": shell("jar cf t.zip -C tests ."),
    "Python": lambda folder: zipfile.main(["-c", str(folder / "t.zip"), str(folder / "tests")]),
    "Windows Explorer": like_explorer,
    "macOS Finder": like_finder,
}


@pytest.mark.parametrize("packer", PACKERS)
def test_a_zip_imports_alike_whatever_packed_it(admin, problem, packed, packer):
    report = admin.check_archive(problem, packed(PACKERS[packer]), replace=True)
    assert ([test.name[:9].rstrip("čcƒ") for test in report.tests], report.ambiguous) == (["2", "10", "skupina "], [])
    tests = admin.import_tests(problem, report).tests
    assert [stored(admin, problem, test.id, "input") for test in tests] == [b"1 1\n", b"", b"7 " * 900]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("zip -qr -P secret t.zip tests", "is encrypted"),
        ("7za a -tzip -psecret -mem=AES256 t.zip tests", "is encrypted"),
        ("zip -qr -fz t.zip tests", "ZIP64"),
        ("head -c 150000 /dev/urandom > tests/x && zip -qr -s 64k t.zip tests", "split ZIP"),
        ("head -c 150000 /dev/urandom > tests/x && zip -qr -s 64k s.zip tests && mv s.z01 t.zip", "split ZIP"),
        ("7za a -tzip -mm=Deflate64 t.zip tests", "compressed with Deflate64"),
        ("ln -sf 2.out tests/10.out && zip -qry t.zip tests", '"10.out" is a symbolic link'),
        ("7za a -t7z t.zip tests", "not a ZIP"),
    ],
)
def test_other_settings_of_real_packers_get_their_own_message(admin, problem, packed, command, words):
    report = admin.check_archive(problem, packed(shell(command)))
    assert (words in report.errors[0], report.import_id) == (True, ""), report


def test_a_zip_may_be_9_mb_and_no_more(admin, problem):
    def of_size(size):
        files = {"1.in": b"a" * 8 * MB, "1.out": b""}
        files["1.out"] = b"a" * (size - len(zip_of(files, zipfile.ZIP_STORED)))
        return zip_of(files, zipfile.ZIP_STORED)

    assert admin.check_archive(problem, of_size(9 * MB)).errors == []
    assert (
        "(9,437,185 bytes), and the limit for one upload is 9 MB"
        in admin.check_archive(problem, of_size(9 * MB + 1)).errors[0]
    )


def test_a_bad_file_blocks_the_import_and_strays_do_not(admin, problem):
    blocked = admin.check_archive(problem, zip_of({"1.in": "", "1.out": "", "2.in": b"\xff", "2.out": ""}))
    assert (len(blocked.tests), blocked.import_id) == (2, "")
    with pytest.raises(Invalid, match=r'"2\.in" is not UTF-8'):
        admin.import_tests(problem, blocked)
    strays = admin.check_archive(
        problem, zip_of({"1.in": "", "1.out": "", "2.in": b"\xff", "3": "", "3.a": "", "3.ok": ""})
    )
    assert len(admin.import_tests(problem, strays).tests) == 4


def test_replacing_keeps_the_samples_and_the_limit_counts_them(admin, slug):
    published(admin, slug, SUM_TESTS, samples=[("", "")])
    archives = {
        count: zip_of({f"{n}.{end}": "" for n in range(count) for end in ("in", "out")}) for count in (497, 499, 500)
    }
    assert "501 tests, and the limit is 500" in admin.check_archive(slug, archives[497]).errors[0]
    assert "501 tests" in admin.check_archive(slug, archives[500], replace=True).errors[0]
    report = admin.check_archive(slug, archives[499], replace=True)
    tests = admin.import_tests(slug, report).tests
    assert (report.replaced_count, len(tests), tests[0].name) == (3, 500, "Sample 1")


def test_an_import_id_is_good_for_an_hour_for_one_editor_and_one_problem(admin, teacher, sql, problem):
    other = admin.create_problem(f"{problem}-other")
    admin.add_editor(problem, teacher.name)
    report = admin.check_archive(problem, PAIR)
    with pytest.raises(NotFound, match="Check the ZIP again"):
        teacher.import_tests(problem, report)
    with pytest.raises(NotFound):
        admin.import_tests(other.slug, type(report)(import_id=report.import_id, revision=other.revision))
    late = admin.check_archive(problem, PAIR)
    for each, age in ((late, "61 minutes"), (report, "59 minutes")):
        sql(f"UPDATE imports SET expires_at = expires_at - interval '{age}' WHERE id = $1", each.import_id)
    with pytest.raises(NotFound):
        admin.import_tests(problem, late)
    assert len(admin.import_tests(problem, report).tests) == 4


def test_an_export_imports_back_to_the_same_bytes_in_the_same_order(admin, slug):
    chance = random.Random(7)
    published(admin, slug, [(f"{chance.random()}\n", "é" * number) for number in range(120)], samples=[("s", "s")])
    admin.add_test(slug, b"\xef\xbb\xbfa\r\n", b"\r\r\n", keep_line_endings=True, **at(admin, slug))
    admin.add_test(slug, b"x" * 3 * MB, b"\r\r\n", **at(admin, slug))
    admin.move_test(slug, 100, -90, **at(admin, slug))
    admin.export_tests(slug, exported := io.BytesIO())
    copy = admin.create_problem(f"{slug}-copy").slug
    with pytest.raises(NotReady, match="no hidden tests"):
        admin.export_tests(copy, io.BytesIO())
    admin.import_tests(copy, admin.check_archive(copy, exported.getvalue()))
    assert (len(files_of(admin, copy)), files_of(admin, copy)) == (122, files_of(admin, slug))


@pytest.mark.parametrize("victim", ["the catalog", "testfiles", "the catalog, in its transaction"])
def test_an_interrupted_import_leaves_the_draft_as_it_was_and_can_be_repeated(stack, admin, sql, problem, victim):
    archive = zip_of({f"{n}.{end}": f"{n} {problem} {end}" for n in range(400) for end in ("in", "out")})
    before, report = admin.list_tests(problem), admin.check_archive(problem, archive, replace=True)
    first = digest_of(f"0 {problem} in".encode()).hash

    def s3_is_writing():
        with stack.bucket() as bucket:
            return any(bucket.listing(f"blobs/{first}"))

    with (
        second_catalog(stack) as client_of,
        ThreadPoolExecutor() as threads,
        holding(stack, "SELECT pg_advisory_xact_lock(-1, -1)"),
    ):
        if "transaction" in victim:  # stall the last statement, after the draft has been written
            sql(
                "CREATE OR REPLACE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql"
                " AS 'BEGIN PERFORM pg_advisory_xact_lock(-1, -1); RETURN NEW; END'"
            )
            sql(
                f"CREATE TRIGGER stall BEFORE UPDATE ON problems FOR EACH ROW"
                f" WHEN (OLD.slug = '{problem}') EXECUTE FUNCTION stall()"
            )
        importing = threads.submit(client_of().import_tests, problem, report)
        if "transaction" in victim:
            wait_until_blocked(stack, "advisory")
        else:
            eventually(s3_is_writing)
        os.kill(stack.pid_of(victim) if victim == "testfiles" else client_of.process.pid, signal.SIGKILL)
        with pytest.raises(Unavailable):
            importing.result()
    sql("DROP TRIGGER IF EXISTS stall ON problems")
    assert admin.list_tests(problem) == before
    admin.preview_test(problem, 1)  # which waits until testfiles is back
    admin.publish(problem, revision=admin.import_tests(problem, report).revision)
    assert len(admin.wait(admin.submit(problem, b"int main(){}", language="c").id).judging.tests) == 400
