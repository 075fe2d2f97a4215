"""A teacher's and a student's work, on the command line alone."""

import csv

import pytest

from dicast.v1.user_pb2 import ROLE_TEACHER
from tests.running import RIGHT, json_lines, zip_of


@pytest.fixture
def as_user(stack, tmp_path, monkeypatch):
    files = {
        "s.in": b"0 1\r\n",
        "s.out": b"1\r\n",
        "x.in": b"7 7\n",
        "x.out": b"14\n",
        "text.md": "\ufeffAdd, é.".encode(),
    }
    archive = zip_of({f"{n}.{end}": text for n in range(4) for end, text in (("in", f"{n} 0"), ("out", str(n)))})
    for name, content in (files | {"t.zip": archive, "right.py": RIGHT.content, "one.py": b"print(1)"}).items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)

    def runner(token):
        def run(line, status=0, **more):
            done = stack.run(*line.split(), DICAST_TOKEN=token, **more)
            assert done.returncode == status, done
            return json_lines(done) if "--json" in line else done.stdout + done.stderr

        return run

    return runner


def test_a_teacher_builds_and_revises_a_problem(as_user, teacher, account, slug, tmp_path):
    run = as_user(teacher.token)

    def tests():
        return [
            (test["id"], test["points"], test.get("time_limit_ms"))
            for test in run(f"tests list {slug} --json")[0]["tests"]
        ]

    run(f"problem create {slug} --feedback verdicts")
    run(f"problem edit {slug} --title Sums --statement text.md")
    run(f"tests import {slug} t.zip")
    for name in "sx":
        run(f"samples add {slug} {name}.in {name}.out")
    run(f"samples move {slug} 2 1")
    run(f"samples edit {slug} 1 --output s.out")
    assert "Wrong answer" in run(f"submit {slug} right.py --draft", 1)
    run(f"samples delete {slug} 1")
    run(f"problem publish {slug} --public")
    assert "Add, é.\n\nSample 1, input:\n  0 1\n" in run(f"problem show {slug}")

    run(f"tests add {slug} x.in x.out --points 7")
    run(f"tests set {slug} 2-3,5 samples --time-limit 2")
    run(f"tests set {slug} 3 --inherit-time-limit --points 0")
    run(f"tests move {slug} 6 2")
    run(f"tests delete {slug} 5")
    assert tests() == [(5, 0, 2000), (7, 7, None), (1, 1, 2000), (2, 0, None), (4, 1, 2000)]
    run(f"tests edit {slug} 2 --input s.in --keep-line-endings")
    run(f"tests download {slug} 2 input got.txt")
    assert ((tmp_path / "got.txt").read_bytes(), "  14\n" in run(f"tests show {slug} 2 --full")) == (b"0 1\r\n", True)
    assert "in the meantime" in run(f"tests delete {slug} hidden --revision 1", 2)
    assert "Test 4: points 1 → 0\n" in run(f"problem diff {slug}")
    run(f"tests export {slug} out.zip")
    assert "4 pairs" in run(f"tests check {slug} out.zip")

    run(f"problem discard {slug}")
    assert "no draft was made" in run(f"problem restore {slug} 1")
    assert "Nothing changed" in run(f"tests set {slug} samples --points 0")
    (tmp_path / "text.md").write_text("![](gone.png)")
    run(f"problem edit {slug} --statement text.md")
    assert '"gone.png"' in run(f"problem publish {slug}", 2)
    run(f"problem publish {slug} --yes")
    run(f"problem restore {slug} 1")
    assert [(each["number"], each["draft"]) for each in run(f"problem versions {slug} --json")] == [
        (3, True),
        (2, False),
        (1, False),
    ]
    colleague = account(ROLE_TEACHER).name
    assert run(f"problem share {slug} {colleague} --json")[0]["editors"] == [colleague]
    run(f"problem set {slug} --archived")
    assert [each["title"] for each in run("problem list sums --archived --json")] == ["Sums"]


def test_a_class_signs_in_and_solves(as_user, stack, admin, problem, tmp_path):
    [made] = as_user(stack.token)(f"user add {problem}-t --role teacher --json")
    teach = as_user(made["token"])
    admin.add_editor(problem, f"{problem}-t")
    (tmp_path / "class.csv").write_text(f"Username;Name\n{problem}-s;=One\n")
    teach("user import class.csv --passwords p.csv")
    assert "Name a new file" in teach("user import class.csv --passwords p.csv", 2)
    [row] = csv.DictReader((tmp_path / "p.csv").read_text("utf-8-sig").splitlines())
    assert (row["name"], (tmp_path / "p.csv").stat().st_mode & 0o777) == ("'=One", 0o600)

    study = as_user(as_user("")(f"login {problem}-s", stdin=row["password"] + "\n").strip())
    study("password", stdin=f"{row['password']}\nmy own words\n")
    assert "Output (up to 64 KB):\n  14\n" in study(f"run {problem} right.py --input x.in")
    [submitted] = study(f"submit {problem} one.py --json", 1)
    assert "input:\n  10 20\nExpected output:\n  30\nOutput:\n  1\n" in study(
        f"submissions show {submitted['id']} --test 2"
    )
    assert "print(1)" in teach(f"submissions show {submitted['id']} --source")
    assert [each["user"] for each in teach(f"submissions list {problem} --verdict wrong-answer --json")] == [
        f"{problem}-s"
    ]
    assert f"{problem}-s,'=One,,0,3,Wrong answer" in teach(f"problem results {problem} -")

    [token] = study("token create laptop --json")
    study(f"token revoke {token['id']}")
    assert "laptop" not in study("token list")
    assert "disabled" in teach(f"user set {problem}-s --disabled") + teach("user list")
    study("user show", 2)
    assert len(teach(f"user reset-password {problem}-s --json")[0]["password"]) == 19
    [reset] = teach(f"user reset-passwords {problem}-s --json")[0]["credentials"]
    assert reset["user"]["name"] == f"{problem}-s"
    teach(f"user reset-passwords --matching {problem}-s", 2)  # a disabled student matches nothing


def test_a_failed_download_leaves_the_file_that_was_there(as_user, student, problem, tmp_path):
    as_user(student.token)(f"tests export {problem} x.in", 2)
    assert ((tmp_path / "x.in").read_bytes(), list(tmp_path.glob(".*"))) == (b"7 7\n", [])
