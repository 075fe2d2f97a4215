"""Packages, through the stack and the command line."""

import io

import pytest

from dicast.errors import AlreadyExists, Invalid, NotFound, NotReady
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast.v1.problem_pb2 import FEEDBACK_VERDICTS
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER
from tests.running import at, dicast, json_lines, python, zip_of
from tests.testfiles.packages.making import LEGACY, Shelf

PACKAGE = LEGACY | {"submissions/wrong_answer/three.py": "print(3)\n"}


def test_a_package_gets_its_time_limit_and_its_own_comparison(stack, admin, slug, tmp_path):
    folder = Shelf(tmp_path).write(PACKAGE)
    assert "Nothing was imported" in stack.run("problem", "import", folder, "--check").stdout
    assert "time limit of 1 s" in stack.run("problem", "import", folder, "--slug", slug).stdout
    assert stack.run("problem", "verify", slug).returncode == 0
    assert stack.run("problem", "publish", slug).returncode == 0
    assert admin.get_problem(slug).feedback == FEEDBACK_VERDICTS
    spaced = python("print('  ', sum(map(int, input().split())))")
    assert admin.wait(admin.submit(slug, spaced).id).judging.verdict == VERDICT_ACCEPTED

    assert stack.run("problem", "export", slug, tmp_path / "out.zip").returncode == 0
    assert "--replace" in stack.run("problem", "import", tmp_path / "out.zip", "--slug", slug).stderr
    assert stack.run("problem", "import", tmp_path / "out.zip", "--slug", f"{slug}-2").returncode == 0
    first, second = admin.get_version(slug), admin.get_version(f"{slug}-2")
    for field in ("title", "statement", "time_limit_ms", "tests", "programs", "tokens", "samples"):
        assert getattr(first, field) == getattr(second, field), field


def test_an_import_is_all_or_nothing(admin, teacher, problem, slug):
    refused = admin.check_package(io.BytesIO(zip_of(PACKAGE | {"problem.yaml": "type: submit-answer\n"})))
    assert (refused.import_id, "answer-only" in refused.errors[0]) == ("", True)
    report = admin.check_package(io.BytesIO(zip_of(PACKAGE)))
    with pytest.raises(NotFound, match="not yours"):
        teacher.import_package(report, f"{slug}-2")
    with pytest.raises(AlreadyExists):
        admin.import_package(report, problem)
    assert admin.import_package(report, problem, **at(admin, problem)).has_draft
    with pytest.raises(NotReady, match="time limit"):
        admin.publish(problem, unverified=True, **at(admin, problem))


def test_an_editor_can_save_all_that_a_package_can_bring(stack, admin, slug):
    flags = " ".join(["x" * 300] * 60)
    settings = f"""
        name: Sum
        source: {"c" * 1000}
        validation: custom
        validator_flags: {flags}
        limits: {{output: 2048, time_multiplier: 500, validation_memory: 8}}
    """
    names = ["main.py", f"{'n' * 70}.txt", *(f"{number}.txt" for number in range(198))]
    checker_files = {f"output_validators/check/{name}": "exit(42)" for name in names}
    archive = zip_of(PACKAGE | checker_files | {"problem.yaml": settings})
    report = admin.check_package(io.BytesIO(archive))
    assert not report.errors
    admin.import_package(report, slug)
    imported = admin.get_version(slug)
    assert (imported.output_limit_mb, len(imported.credit), imported.time_rule.accepted_factor) == (2048, 1000, 500)

    same_values = {field: getattr(imported, field) for field in ("credit", "output_limit_mb", "time_rule")}
    assert admin.update_draft(slug, **same_values, **at(admin, slug)).revision == imported.revision
    [checker] = [program for program in imported.programs if program.role == PROGRAM_ROLE_CHECKER]
    files = [File(filename=file.name, content=b"exit(42)") for file in checker.files]
    assert (len(files), len(checker.arguments), checker.memory_limit_mb) == (200, 60, 8)
    assert checker in admin.put_program(slug, checker, *files, **at(admin, slug)).programs
    assert stack.run("problem", "edit", slug, "--output-limit", "2047").returncode == 0

    with pytest.raises(Invalid, match="from 0 to 2048 MB") as refusal:
        admin.update_draft(slug, output_limit_mb=2049, **at(admin, slug))
    too_much = zip_of(PACKAGE | {"problem.yaml": "name: Sum\nlimits: {output: 2049}"})
    assert str(refusal.value) in admin.check_package(io.BytesIO(too_much)).errors[0]


def test_a_package_is_verified_with_no_server(tmp_path):
    shelf = Shelf(tmp_path)
    done = dicast("judge", shelf.write(PACKAGE), "--json")
    assert (done.returncode, json_lines(done)[0]["state"]) == (0, "VERIFICATION_STATE_PASSED")
    done = dicast("judge", shelf.write(zip_of(PACKAGE | {"submissions/accepted/three.py": "print(3)\n"})))
    assert (done.returncode, "accepted/three.py: Expected" in done.stdout) == (1, True)
