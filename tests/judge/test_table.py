"""An operator's own language file."""

import pytest

from dicast.errors import Invalid
from dicast_judge.running.languages import read_table
from tests.running import dicast, json_lines

PERL = """
[perl]
name = "Perl"
suffixes = [".pl"]
program = "perl"
source = "main.pl"
compile = ["{program}", "-c", "main.pl"]
run = ["{program}", "/box/main.pl"]
self_test = 'my ($a, $b) = split " ", <STDIN>; print $a + $b;'
"""


@pytest.fixture
def judged(tmp_path):
    def judge(table, filename, source, *options):
        (tmp_path / "tests").mkdir(exist_ok=True)
        for name, text in {"tests/1.in": "", "tests/1.out": "1", "own.toml": table, filename: source}.items():
            (tmp_path / name).write_bytes(text.encode())
        own = str(tmp_path / "own.toml")
        done = dicast("judge", tmp_path / "tests", tmp_path / filename, "--json", *options, DICAST_LANGUAGES=own)
        return json_lines(done)[0] if done.stdout else done.stderr

    return judge


def test_a_file_adds_a_language(judged):
    saved_on_windows = "\ufeff" + PERL.replace("\n", "\r\n")
    assert judged(saved_on_windows, "a.pl", "print 1")["verdict"] == "VERDICT_ACCEPTED"
    assert judged(PERL, "a.pl", "print (")["verdict"] == "VERDICT_COMPILE_ERROR"


def test_a_time_factor_and_extra_memory_apply_and_are_shown(judged):
    source = "import time\nkept = b'x' * (80 << 20)\nwhile time.process_time() < 0.4: pass\nprint(1)"
    limits = ("--time-limit", "0.3", "--memory-limit", "64")
    assert judged("python.time_factor = 2", "a.py", source, *limits)["verdict"] == "VERDICT_MEMORY_LIMIT_EXCEEDED"
    assert judged("python.extra_memory_mb = 64", "a.py", source, *limits)["verdict"] == "VERDICT_TIME_LIMIT_EXCEEDED"
    [test] = judged("[python]\ntime_factor = 2.5\nextra_memory_mb = 64", "a.py", source, *limits)["tests"]
    assert (test["verdict"], test["time_limit_ms"], test["memory_limit_mb"]) == ("VERDICT_ACCEPTED", 750, 128)


def test_an_added_language_takes_over_a_suffix_and_one_can_be_switched_off(judged):
    table = '[mine]\nlike = "c"\nsuffixes = [".c"]\nflags = ["-DANSWER=49"]\n[python]\nenabled = false'
    assert judged(table, "a.c", "int putchar(int); int main() { putchar(ANSWER); }")["verdict"] == "VERDICT_ACCEPTED"
    assert "No language here" in judged(table, "a.py", "print(1)")


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("[c", "line 1|end of document"),
        ("c = 1", "a .table. for each language"),
        ("c.time_facter = 2", "unknown field `time_facter`"),
        ("c.time_factor = '2'", "time_factor"),
        ("c.time_factor = nan", "time_factor"),
        ("c.flags = '-O3'", "flags"),
        ("c.out_of_memory = '('", "not a regular expression"),
        ("c.source = '../main.c'", "source"),
        ("Python.time_factor = 2", '"Python" is wrong'),
        ("'a.b'.like = 'c'", r"\.id"),
        ("xlsx.like = 'c'", "a kind of task has that name"),
        ("python.mounts = ['/tmp/packages']", "a sandbox has its own /tmp. Move the files"),
        ("python.mounts = ['//opt/../box/*']", "its own /box"),
        ("python.mounts = ['/']", "cannot work"),
        ("python.mounts = ['~/packages']", "must start with /"),
        ("python.caller = 'absent.py'", "absent.py is not a file"),
        ("perl.name = 'Perl'", "missing required field `program`"),
        ("a.like = 'b'\nb.like = 'a'", "`like` must name another language"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, monkeypatch, table, words):
    (tmp_path / "own.toml").write_text(table)
    monkeypatch.setenv("DICAST_LANGUAGES", str(tmp_path / "own.toml"))
    with pytest.raises(Invalid, match=f"own.toml.*({words})"):
        read_table()


def test_a_time_factor_is_not_passed_on_to_a_language_that_is_like_it(tmp_path, monkeypatch):
    (tmp_path / "own.toml").write_text("python.time_factor = 3\njava.extra_memory_mb = 64")
    monkeypatch.setenv("DICAST_LANGUAGES", str(tmp_path / "own.toml"))
    assert (read_table()["pypy"].time_factor, read_table()["kotlin"].extra_memory_mb) == (1, 0)
