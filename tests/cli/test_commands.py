import socket

import pytest

from dicast.limits import MAX_SOURCE_BYTES, MB
from tests.running import RIGHT, dicast, json_lines, zip_of


@pytest.fixture
def here(tmp_path, monkeypatch):
    files = {
        "tests.zip": zip_of({"1.in": "1 2\n", "1.out": "3\n", "2.in": "2 2\n", "2.out": "4\n", "notes.txt": ""}),
        "broken.zip": zip_of({"1.in": "1 2\n", "1.out": "3\n"})[:-30],
        "right.py": RIGHT.content,
        "wrong.py": b"print(3)",
        "empty.py": b"",
        "huge.py": b"#" * (MAX_SOURCE_BYTES + 1),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_from_a_zip_to_verdicts_in_json(stack, here, slug):
    [created] = json_lines(stack.run("problem", "create", slug, "--time-limit", "2.5", "--public", "--json"))
    assert (created["time_limit_ms"], created["public"], created["published_version"]) == (2500, True, 0)
    [imported] = json_lines(stack.run("tests", "import", slug, "tests.zip", "--json"))
    assert ([test["name"] for test in imported["tests"]], imported["unpaired"]) == (["1", "2"], ["notes.txt"])
    [listing] = json_lines(stack.run("tests", "list", slug, "--json"))
    assert [(test["name"], test["input"]["size"], test["points"]) for test in listing["tests"]] == [
        ("Test 1", 4, 1),
        ("Test 2", 4, 1),
    ]
    assert json_lines(stack.run("problem", "publish", slug, "--json"))[0]["published_version"] == 1
    done = stack.run("submit", slug, "wrong.py", "right.py", "--json")
    assert [(line["verdict"], line["score"], line["max_score"]) for line in json_lines(done)] == [
        ("VERDICT_WRONG_ANSWER", 1, 2),
        ("VERDICT_ACCEPTED", 2, 2),
    ]
    assert (done.returncode, stack.run("submit", slug, "right.py").returncode) == (1, 0)


def test_from_a_zip_to_verdicts_in_words(stack, here, slug):
    assert "limits of 1 s and 256 MB" in stack.run("problem", "create", slug).stdout
    assert "Imported 2 tests" in stack.run("tests", "import", slug, "tests.zip").stdout
    assert "in place of 2" in stack.run("tests", "import", slug, "tests.zip", "--replace", "--time-limit", "3").stdout
    assert "Draft of version 1: 2 tests. Nothing is published." in stack.run("tests", "list", slug).stdout
    assert "for its editors only" in stack.run("problem", "publish", slug, "--yes").stdout
    assert "Line 1 is the first that differs." in stack.run("submit", slug, "wrong.py").stdout


@pytest.mark.parametrize(
    ("arguments", "environment", "status", "words"),
    [
        ("submit nope right.py", {}, 2, 'no problem "nope"'),
        ("submit {problem} right.py --language cobol", {}, 2, 'no language "cobol"'),
        ("submit {problem}-draft right.py", {}, 2, "is not published yet"),
        ("submit {problem} right.py empty.py", {}, 2, '"empty.py" is empty'),
        ("submit {problem} right.py huge.py", {}, 2, "the limit for a solution is 256 KB"),
        ("submit {problem} right.py tests.zip", {}, 2, "No language here goes with"),
        ("submit {problem} right.py", {"DICAST_TOKEN": ""}, 2, "No token was sent"),
        ("submit {problem} right.py", {"DICAST_TOKEN": "guess"}, 2, "The token is wrong"),
        ("tests import {problem} broken.zip", {}, 1, "The ZIP is damaged"),
        ("tests import {problem} missing.zip", {}, 2, "Cannot read"),
        ("problem create {problem}", {}, 2, "exists already"),
    ],
)
def test_a_mistake_gets_one_sentence_and_saves_nothing(
    stack, admin, sql, here, problem, arguments, environment, status, words
):
    admin.create_problem(f"{problem}-draft")
    before = sql("SELECT count(*) FROM submissions"), admin.get_problem(problem)
    done = stack.run(*arguments.format(problem=problem).split(), **environment)
    assert (done.returncode, done.stdout, done.stderr.count("\n"), words in done.stderr) == (status, "", 1, True), done
    assert (sql("SELECT count(*) FROM submissions"), admin.get_problem(problem)) == before


def test_a_huge_upload_is_refused_by_its_size(stack, here, problem):
    with open("huge.zip", "wb") as file:
        file.truncate(3000 * MB)
    [report] = json_lines(stack.run("tests", "check", problem, "huge.zip", "--json"))
    assert '"huge.zip" is 3000 MB (3,145,728,000 bytes), and the limit for one upload is 9 MB.' in report["errors"][0]


def test_a_stack_that_is_not_running_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        for environment in ({}, {"DICAST_URL": f"http://{address}"}, {"DICAST_GRPC": address}):
            done = dicast("tests", "list", "sum", **environment)
            assert (done.returncode, done.stderr.count("\n"), "`dicast up`" in done.stderr) == (2, 1, True), done


def test_the_url_and_the_token_are_enough(stack, problem):
    assert dicast("tests", "list", problem, DICAST_URL=stack.url, DICAST_TOKEN=stack.token).returncode == 0


def test_without_variables_the_default_folders_file_is_read(stack, problem, tmp_path):
    (tmp_path / "dicast").symlink_to(stack.data)
    assert dicast("tests", "list", problem, XDG_DATA_HOME=str(tmp_path)).returncode == 0
    assert "No token" in dicast("tests", "list", problem, XDG_DATA_HOME=str(tmp_path), DICAST_URL=stack.url).stderr


@pytest.mark.parametrize("name", ["catalog", "testfiles", "judge"])
def test_a_service_names_the_setting_that_it_lacks(name):
    done = dicast("serve", name)
    assert (done.returncode, done.stderr.count("\n"), "is not set" in done.stderr) == (2, 1, True), done


def test_an_https_address_never_sends_the_token_in_the_clear(stack, problem):
    done = stack.run("tests", "list", problem, DICAST_URL=stack.url.replace("http:", "https:"))
    assert (done.returncode, "not answering" in done.stderr) == (2, True)
