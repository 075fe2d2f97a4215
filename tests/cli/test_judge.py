import pytest

from tests.running import RIGHT, dicast, json_lines, zip_of

TESTS = {
    "1.in": "1 2\r\n",
    "1.out": "\ufeff3\r\n",
    "g/10.in": "5 5\n",
    "g/10.ans": "10\n",
    "g/9.in": "0 0\n",
    "g/9.ans": "0\n",
}
SOLUTIONS = {
    "right.cc": "#include <bits/stdc++.h>\nint main() { int a, b; std::cin >> a >> b; std::cout << a + b; }",
    "wrong.py": "print(3)",
    "slow.c": "int main(void) { for (;;); }",
    "broken.py": "print(",
}


@pytest.fixture
def here(tmp_path, monkeypatch):
    for name, text in ({f"tests/{name}": text for name, text in TESTS.items()} | SOLUTIONS).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    (tmp_path / "tests.zip").write_bytes(zip_of(TESTS))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("tests", ["tests", "tests.zip"])
def test_each_file_gets_a_line_in_the_order_given(here, tests):
    done = dicast("judge", tests, *SOLUTIONS, "--time-limit", "0.2", "--json")
    lines = json_lines(done)
    assert [(line["file"], line["verdict"], line["score"], line["max_score"]) for line in lines] == [
        ("right.cc", "VERDICT_ACCEPTED", 3, 3),
        ("wrong.py", "VERDICT_WRONG_ANSWER", 1, 3),
        ("slow.c", "VERDICT_TIME_LIMIT_EXCEEDED", 0, 3),
        ("broken.py", "VERDICT_COMPILE_ERROR", 0, 3),
    ]
    assert [test["output"] for test in lines[0]["tests"]] == ["3", "0", "10"]
    assert all(test["time_ms"] > 0 and test["memory_kb"] > 0 for test in lines[0]["tests"])
    assert (done.returncode, done.stderr) == (1, "")


def test_an_accepted_solution_exits_with_0_and_shows_its_tests(here):
    (here / "answer.txt").write_bytes(RIGHT.content)
    done = dicast("judge", "tests", "answer.txt", "--language", "python")
    assert (done.returncode, done.stdout.count("Accepted"), "3/3 points" in done.stdout) == (0, 4, True)


def test_a_test_that_is_named_like_a_rule_is_shown_as_a_test(here):
    (here / "rules.zip").write_bytes(zip_of({"Rule 1.in": "1 2", "Rule 1.out": "3"}))
    done = dicast("judge", "rules.zip", "wrong.py")
    assert done.stdout.splitlines()[1].split() == ["Test", "Verdict", "Time", "Memory", "Points"]


def test_a_programs_text_does_not_reach_the_terminal_as_control_characters(here):
    (here / "rude.py").write_text(r"import sys; sys.exit('\x1b]0;title\x07')")
    assert r"\x1b]0;title\x07" in dicast("judge", "tests", "rude.py").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere", "wrong.py"], 'Cannot read "nowhere": no such file'),
        (["wrong.py", "wrong.py"], "not a ZIP"),
        (["tests", "missing.py"], 'Cannot read "missing.py"'),
        (["tests", "tests"], "is a directory"),
        (["tests", "tests.zip"], "No language here goes with"),
        (["tests", "wrong.py", "--language", "cobol"], 'no language "cobol"'),
        (["tests", "wrong.py", "--time-limit", "21"], "from 0.1 to 20 s"),
        (["tests", "wrong.py", "--time-limit", "nan"], "number of seconds"),
        (["tests", "wrong.py", "--memory-limit", "1"], "from 16 to 4096 MB"),
    ],
)
def test_a_mistake_gets_one_sentence(here, arguments, words):
    done = dicast("judge", *arguments, "--json")
    assert (done.returncode, done.stdout, done.stderr.count("\n"), words in done.stderr) == (2, "", 1, True), done


def test_it_imports_no_network_library(here):
    imports = dicast("judge", "tests", "wrong.py", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "dicast_rules.scoring" in imports
    assert not [name for name in ("grpc", "nats", "minio", "asyncio") if f" {name}\n" in imports]
