"""Programs that judges have got wrong. Each one that forks or takes memory stops by itself at a fixed amount."""

import re
import subprocess

import pytest

from dicast.limits import MB
from dicast.v1.judging_pb2 import Verdict
from dicast_judge.running import slot
from dicast_judge.running.slot import Sources
from dicast_judge.running.toolchains import find_toolchains

HEADERS = "#define _GNU_SOURCE\n" + "".join(
    f"#include <{name}.h>\n"
    for name in ("pthread", "signal", "stdio", "stdlib", "string", "sys/mman", "sys/wait", "time", "unistd")
)
SPIN = "static void *spin(void *ms) { struct timespec t; do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t); "
SPIN += "while (t.tv_sec * 1000 + t.tv_nsec / 1000000 < (long) ms); return 0; }\n"
FILL = "static void *fill(void *mb) { long n = (long) mb << 20; volatile char *p = malloc(n); "
FILL += "for (long i = 0; i < n; i += 4096) p[i] = 1; return 0; }\n"


def c(body, before=""):
    return "c", f"{HEADERS}{SPIN}{FILL}{before}\nint main(void) {{ {body} }}\n"


def verdict(judging):
    return Verdict.Name(judging.verdict).removeprefix("VERDICT_")


# With limits of 0.3 s and 64 MB, no input, and no output expected.
PROGRAMS = {
    "fills a global array larger than the limit": (
        c("for (long i = 0; i < sizeof a; i += 4096) a[i] = 1;", "volatile char a[100 << 20];"),
        "MEMORY_LIMIT_EXCEEDED",
    ),
    "declares a huge array and touches little": (c("a[5] = 1;", "volatile char a[1000 << 20];"), "ACCEPTED"),
    "declares arrays of over 2 GB and touches little": (
        (
            "cpp",
            "#include <bits/stdc++.h>\nchar a[3][1 << 30], b[99];\n"
            "int main(int n, char **) { std::cout << std::flush; return a[2][n] + b[n]; }",
        ),
        "ACCEPTED",
    ),
    "fills a local array larger than the limit": (
        c("volatile char a[200 << 20]; for (long i = 0; i < sizeof a; i += 4096) a[i] = 1;"),
        "MEMORY_LIMIT_EXCEEDED",
    ),
    "stays just under the memory limit": (c("fill((void *) 60);"), "ACCEPTED"),
    "goes just over the memory limit": (c("fill((void *) 66);"), "MEMORY_LIMIT_EXCEEDED"),
    "splits its memory over children": (
        c(
            "for (int i = 0; i < 3; i++) if (!fork()) { fill((void *) 30); usleep(400000); return 0; }"
            " while (wait(0) > 0);"
        ),
        "MEMORY_LIMIT_EXCEEDED",
    ),
    "forks after taking memory": (
        c("fill((void *) 40); int parent = fork(); usleep(100000); if (parent) wait(0);"),
        "ACCEPTED",
    ),
    "takes memory behind an exited main thread": (
        c("pthread_t t; pthread_create(&t, 0, fill, (void *) 100); pthread_exit(0);"),
        "MEMORY_LIMIT_EXCEEDED",
    ),
    "keeps memory in /tmp": (
        c(
            'FILE *f = fopen("/tmp/f", "w"); for (int i = 0; i < 50; i++) fwrite(a, 1, sizeof a, f);'
            " fill((void *) 30); usleep(50000);",
            "char a[1 << 20];",
        ),
        "MEMORY_LIMIT_EXCEEDED",
    ),
    "asks for more than any machine has": (
        ("cpp", "#include <vector>\nint main(int n, char **) { return std::vector<char>((1LL << 50) * n)[n]; }"),
        "MEMORY_LIMIT_EXCEEDED",
    ),
    "gets a MemoryError": (("python", "x = [0] * 10**15"), "MEMORY_LIMIT_EXCEEDED"),
    "recurses a million deep": (
        c(
            "return down(1000000) != 1000000;",
            "int down(int n) { volatile int r = n ? down(n - 1) : -1; return r + 1; }",
        ),
        "ACCEPTED",
    ),
    "recurses past its memory": (
        c("return down(20000000) < 0;", "int down(int n) { volatile int r = n ? down(n - 1) : -1; return r + 1; }"),
        "MEMORY_LIMIT_EXCEEDED",
    ),
    "raises its own stack limit": (
        ("python", "import resource as r\nr.setrlimit(r.RLIMIT_STACK, (r.RLIM_INFINITY, r.RLIM_INFINITY))"),
        "ACCEPTED",
    ),
    "waits for ever": (c("pause();"), "TIME_LIMIT_EXCEEDED"),
    "stops itself": (c("raise(SIGSTOP);"), "TIME_LIMIT_EXCEEDED"),
    "uses 70% of its time": (c("spin((void *) 210);"), "ACCEPTED"),
    "uses 110% of its time": (c("spin((void *) 330);"), "TIME_LIMIT_EXCEEDED"),
    "splits its time over threads": (
        c("pthread_t t; pthread_create(&t, 0, spin, (void *) 200); spin((void *) 200); pthread_join(t, 0);"),
        "TIME_LIMIT_EXCEEDED",
    ),
    "splits its time over children that nobody waits for": (
        c(
            "signal(SIGCHLD, SIG_IGN);"
            " for (int i = 0, ends[2]; i < 4; i++) { pipe(ends); if (!fork()) { spin((void *) 100); return 0; }"
            " close(ends[1]); read(ends[0], ends + 1, 1); usleep(50000); }"
        ),
        "TIME_LIMIT_EXCEEDED",
    ),
    "prints for ever": (c("for (;;) fwrite(a, 1, sizeof a, stdout);", "char a[4096];"), "OUTPUT_LIMIT_EXCEEDED"),
    "prints much to standard error": (
        c("for (int i = 0; i < 300; i++) write(2, a, sizeof a);", "char a[65536];"),
        "ACCEPTED",
    ),
    "closes its output early": (c("close(1); close(2); usleep(20000);"), "ACCEPTED"),
    "leaves a child running": (c("if (!fork()) pause();"), "ACCEPTED"),
    "handles an alarm": (c("signal(SIGALRM, ring); ualarm(10000, 0); pause();", "void ring(int n) {}"), "ACCEPTED"),
    "prints invalid UTF-8 and NUL": (c(r'write(1, "\xff\0", 2);'), "WRONG_ANSWER"),
    "calls exit()": (("python", "exit(code=0)\nprint(1)"), "ACCEPTED"),
    "uses a thread for its stack": (
        ("python", "import threading as t\nt.stack_size(1 << 27)\nt.Thread(target=lambda: 0).start()"),
        "ACCEPTED",
    ),
    "has a Python syntax error": (("python", "print(1"), "COMPILE_ERROR"),
    "has a C++ syntax error": (("cpp", "int main() { oops }"), "COMPILE_ERROR"),
    "compiles to over 256 MB": (
        ("c", "char a[300 << 20] = {1}; int main(int n, char **v) { return a[n]; }"),
        "COMPILE_ERROR",
    ),
    "has no main": (("c", "int f(void) { return 0; }"), "COMPILE_ERROR"),
    "needs C++20": (("cpp20", "#include <bits/stdc++.h>\nint main() { return std::popcount(0u); }"), "ACCEPTED"),
    "is C with a byte-order mark and CRLF": (("c", "\ufeffint main(void) {\r\n}\r\n"), "ACCEPTED"),
    "is Python with a byte-order mark and CRLF": (("python", "\ufeffif 1:\r\n    x = 'é'\r\n"), "ACCEPTED"),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_that(judge, name):
    program, expected = PROGRAMS[name]
    judging = judge(*program, time_ms=300)
    assert verdict(judging) == expected, judging


@pytest.mark.parametrize(
    "body",
    [
        'freopen("/dev/stdin", "r", stdin); freopen("/dev/stdout", "w", stdout); putchar(getchar());',
        "lseek(0, 2, SEEK_SET); putchar(getchar());",
        "putchar(*(char *) mmap(0, 3, PROT_READ, MAP_SHARED, 0, 0));",
        "putchar('a');",
    ],
)
def test_input_and_output_behave_as_files_do(judge, body):
    assert verdict(judge(*c(body), [(b"a a" + b" " * MB, b"a")])) == "ACCEPTED"


def test_copying_8_mb_fits_in_16_mb(judge):
    text = b"1234567\n" * MB
    judging = judge(
        *c("for (int n; (n = read(0, a, sizeof a)) > 0;) write(1, a, n);", "char a[65536];"),
        [(text, text)],
        memory_mb=16,
    )
    assert verdict(judging) == "ACCEPTED"
    assert judging.tests[0].memory_kb < 4096
    assert len(judging.tests[0].output) == 1024


def test_the_output_limit_is_twice_the_largest_answer_at_least(judge):
    pairs = [(b"18", b" " * (9 * MB)), (b"19", b"")]
    program = c(
        'int mb; scanf("%d", &mb); memset(a, 32, sizeof a); while (mb--) write(1, a, sizeof a);', "char a[1 << 20];"
    )
    assert [verdict(test) for test in judge(*program, pairs).tests] == ["ACCEPTED", "OUTPUT_LIMIT_EXCEEDED"]


def test_time_and_memory_are_the_programs_own_on_every_test(judge):
    program = c('long mb, ms; scanf("%ld %ld", &mb, &ms); fill((void *) mb); spin((void *) ms);')
    big, small = judge(*program, [(b"40 200", b""), (b"0 0", b"")]).tests
    assert 40 * 1024 <= big.memory_kb <= 43 * 1024
    assert 200 <= big.time_ms <= 260
    assert 0 < small.memory_kb <= 2048
    assert 0 < small.time_ms <= 30


@pytest.mark.parametrize(
    ("body", "message"),
    [("return 1;", "It exited with code 1."), ("raise(SIGSEGV);", "It was killed by signal 11 (Segmentation fault).")],
)
def test_the_right_answer_and_a_crash_is_a_runtime_error(judge, body, message):
    judging = judge(*c(f'puts("1"); fflush(0); {body}'), [(b"", b"1\n")])
    assert (verdict(judging), judging.tests[0].message, judging.score) == ("RUNTIME_ERROR", message, 0)


def test_python_reads_and_prints_utf8_and_shows_the_failing_line(judge):
    judging = judge("python", "print(input().upper())\n1 / 0", [("žluť\n".encode(), b"")])
    assert judging.tests[0].output == "ŽLUŤ\n"
    assert "1 / 0" in judging.tests[0].stderr


@pytest.mark.parametrize(
    ("limit", "words"),
    [({"cpu_seconds": 0.1}, "Compiling took more"), ({"memory_bytes": 32 * MB}, "Compiling needed more")],
)
def test_a_compiler_that_loops_or_swells_is_a_compile_error(judge, monkeypatch, limit, words):
    usual = slot.compile_limits
    monkeypatch.setattr(slot, "compile_limits", lambda *given: usual(*given)._replace(**limit))
    monkeypatch.setattr(slot.Slot, "prove", lambda *_: None)
    judging = judge("cpp", '#include <regex>\nint main() { return std::regex_match("a", std::regex("b")); }')
    assert verdict(judging) == "COMPILE_ERROR"
    assert judging.compiler_message.startswith(words)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "// mine\n/* ** */ #include<bits/stdc++.h>\n#include <bits/stdc++.h>\nint main() { std::set<int> s; }",
            "ACCEPTED",
        ),
        ("int main() { std::set<int> s; }", "COMPILE_ERROR"),
        ("/* \n#include <bits/stdc++.h>\n*/ int main() { std::set<int> s; }", "COMPILE_ERROR"),
        ("// \\\n#include <bits/stdc++.h>\nint main() { std::set<int> s; }", "COMPILE_ERROR"),
        (
            "#define _GLIBCXX_DEBUG\n#include <bits/stdc++.h>\nint main() { std::vector<int>(1)[1] = 0; }",
            "RUNTIME_ERROR",
        ),
    ],
)
def test_the_precompiled_header_changes_nothing_but_speed(judge, source, expected):
    assert verdict(judge("cpp", source)) == expected


@pytest.mark.parametrize("language", ["cpp", "cpp20"])
def test_the_shortcut_leaves_out_only_names_that_switch_it_off(language):
    """The compiler tells which names a source could use with all of bits/stdc++.h, and which with the shortcut."""
    toolchain = find_toolchains()[language]
    recipe = toolchain.entry.prepared
    preprocess = [toolchain.paths["program"], *toolchain.entry.flags, "-xc++", "-E", "-dD", "-"]

    def files_and_macros(*options):
        text = subprocess.check_output([*preprocess, *options], input=b"#include <bits/stdc++.h>")
        return set(re.findall(rb'(?m)^# \d+ "/[^"]*/([^"/]+)"', text)), set(re.findall(rb"(?m)^#define (\w+)", text))

    files, macros = files_and_macros()
    fewer_files, fewer_macros = files_and_macros("-include", recipe.inputs[-1])
    assert files - fewer_files <= {b"atomic_futex.h", b"fs_dir.h", b"fs_fwd.h", b"fs_ops.h", b"fs_path.h"}
    assert macros - fewer_macros
    assert all(re.search(recipe.shortcut.unless.encode(), name) for name in macros - fewer_macros)


@pytest.mark.parametrize("grader", ["this machine's cgroups"], indirect=True)
@pytest.mark.parametrize(
    ("code", "header", "compiles"),
    [
        ("int future; int main() { return future; }", "", False),
        ("int main() { return Path().empty() - 1; }", "using Path = filesystem::path;", True),
        ("#define JOIN(a, b) a##b\nint main() { JOIN(pro, mise)<int> *none; }", "", True),
        ("int main() { pro\\\nmise<int> *none; }", "", True),
    ],
)
def test_a_source_that_could_tell_gets_all_of_the_standard_header(grader, code, header, compiles):
    source = f'#include <bits/stdc++.h>\nusing namespace std;\n#include "own.h"\n{code}'
    sources = Sources(source.encode(), {"own.h": header.encode()})
    built, message = grader.slots[0].compile(grader.toolchains["cpp"], sources)
    assert bool(built) == compiles, message
