"""The same behaviours in every language. Each file in programs/ does what its input says, and takes 600 MB at most."""

from pathlib import Path

import pytest

from dicast.v1.judging_pb2 import Verdict
from dicast_judge.running.languages import read_table

TABLE = {name: entry for name, entry in read_table().items() if not entry.only_for_sql_tasks}
SUFFIXES = {"cpp": ".c", "cpp20": ".c", "pypy": ".py"}
# With a limit of 256 MB.
MODES = {
    "prints non-ASCII text": ("echo 0 kůň😀", "žluť kůň😀", "ACCEPTED"),
    "prints the wrong answer": ("echo 0 a", "žluť b", "WRONG_ANSWER"),
    "crashes": ("crash 0 -", "", "RUNTIME_ERROR"),
    "recurses a million deep": ("recurse 1000000 -", "1000000", "ACCEPTED"),
    "has one array of 70% of its memory": ("array 180 -", "1", "ACCEPTED"),
    "has one array larger than its memory": ("array 600 -", "1", "MEMORY_LIMIT_EXCEEDED"),
    "keeps taking memory": ("hoard 600 -", "", "MEMORY_LIMIT_EXCEEDED"),
    "makes garbage of over twice its memory": ("churn 600 -", "", "ACCEPTED"),
    "prints 5 MB and calls exit": ("print 500000 -", "123456789\n" * 500_000, "ACCEPTED"),
}
every_language = pytest.mark.parametrize("language", TABLE)


def source_in(language):
    suffix = SUFFIXES.get(language) or TABLE[language].suffixes[0]
    return (Path(__file__).parent / "programs" / f"modes{suffix}").read_bytes()


def verdict(judging):
    return Verdict.Name(judging.verdict).removeprefix("VERDICT_")


@every_language
@pytest.mark.parametrize("mode", MODES)
def test_a_program_that(judge, language, mode):
    line, answer, expected = MODES[mode]
    memory_mb = 1024 if language == "pypy" and "recurse" in line else 256  # its frames are that large
    judging = judge(language, source_in(language), [(f"{line}\n".encode(), answer.encode())], 5000, memory_mb)
    assert verdict(judging) == expected, judging


@every_language
def test_a_program_that_never_ends(judge, language):
    assert verdict(judge(language, source_in(language), [(b"spin 0 -\n", b"")], 500, 256)) == "TIME_LIMIT_EXCEEDED"


@every_language
def test_a_source_with_a_byte_order_mark_and_crlf_runs_in_64_mb(judge, language):
    source = b"\xef\xbb\xbf" + source_in(language).replace(b"\n", b"\r\n")
    judging = judge(language, source, [("echo 0 é\n".encode(), "žluť é".encode())], 5000, 64)
    assert verdict(judging) == "ACCEPTED", judging


@every_language
def test_a_syntax_error_is_a_compile_error_that_names_the_source(judge, language):
    judging = judge(language, ") oops (\n" + source_in(language).decode())
    assert (verdict(judging), TABLE[language].source in judging.compiler_message) == ("COMPILE_ERROR", True), judging


MAIN = "public static void main(String... a) { System.out.println(%d); }"
RIGHT = MAIN % 1
WRONG = MAIN % 2


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"// public class Decoy {{\nclass Hidden {{ {RIGHT} }}", "ACCEPTED"),
        (f"class Main {{ {WRONG} }} public class Solution {{ {RIGHT} }}", "ACCEPTED"),
        (f"class Other {{ {WRONG} }} class Main {{ {RIGHT} }}", "ACCEPTED"),
        (f"public class Helper {{ int main; }} class Start {{ {RIGHT} }}", "ACCEPTED"),
        (f"class Outer {{ static class Inner {{ {RIGHT} }} }}", "ACCEPTED"),
        (f"// caf\udce9 in cp1252\npublic enum Compile {{ ; {RIGHT} }}", "ACCEPTED"),
        (
            "class A { public static void main(String[] a) throws Exception {"
            ' java.security.MessageDigest.getInstance("MD5"); new java.security.SecureRandom().nextInt();'
            " System.out.println(1); } }",
            "ACCEPTED",
        ),
        (
            "class A { public static void main(String[] a) {"
            ' new Thread(null, () -> System.out.println(new long[1 << 26].length), "", 1 << 28).start(); } }',
            "MEMORY_LIMIT_EXCEEDED",
        ),
        (
            "class A { static Object[] kept = new Object[1 << 18]; static int down(int n) {"
            " return n == 0 ? 0 : down(n - 1) + 1; } public static void main(String[] a) {"
            " for (int i = 0; i < 20 << 18; i++) kept[i % kept.length] = new long[4];"
            " System.out.println(down(1_000_000) / 1_000_000); } }",
            "ACCEPTED",
        ),
        ("public class Main { static int main(int a) { return a; } }", "COMPILE_ERROR"),
        (f"class Main {{ {RIGHT} int broken() {{ }} }}", "COMPILE_ERROR"),
    ],
)
def test_java_starts_the_class_that_its_author_meant(judge, source, expected):
    judging = judge("java", source.encode(errors="surrogateescape"), [(b"", b"1")], 5000, 128)
    assert verdict(judging) == expected, judging
    assert "Exception" not in judging.compiler_message


HABITS = [
    ("python", b"# caf\xe9 in cp1252\nprint(1); exit()", "ACCEPTED"),
    ("pypy", "for t in range(6): table = [[t] * 3000 for _ in range(3000)]\nprint(1)", "ACCEPTED"),
    ("kotlin", "object Main { @JvmStatic fun main(args: Array<String>) = println(1) }", "ACCEPTED"),
    (
        "kotlin",
        "package a\nclass B { companion object { @JvmStatic fun main(a: Array<String>) = println(1) } }",
        "ACCEPTED",
    ),
    ("kotlin", "fun start() = println(1)", "COMPILE_ERROR"),
    (
        "csharp",
        "using System; class P { static void Main() {"
        " Console.OutputEncoding = Console.InputEncoding = System.Text.Encoding.UTF8; Console.WriteLine(1); } }",
        "ACCEPTED",
    ),
    (
        "ruby",
        "def down(n) = n == 0 ? 1 : [1].sum { down(n - 1) }\nThread.new { puts down(50_000) }.join",
        "ACCEPTED",
    ),
]


@pytest.mark.parametrize(("language", "source", "expected"), [each for each in HABITS if each[0] in TABLE])
def test_a_habit_of_one_language(judge, language, source, expected):
    judging = judge(language, source, [(b"", b"1")], 5000, 256)
    assert verdict(judging) == expected, judging
