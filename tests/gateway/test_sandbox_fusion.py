"""SandboxFusion's API, with its own client and with requests of the shape that verl sends."""

import asyncio
import base64

import pytest
import sandbox_fusion
from sandbox_fusion import RunCodeRequest

from dicast.errors import Invalid
from dicast_gateway.adapters.sandbox_fusion.results import failed_compile
from dicast_judge.running.slot import compiler_exceeded
from dicast_judge.sandbox import spawner
from dicast_judge.sandbox.launches import Limits

pytestmark = pytest.mark.filterwarnings("ignore:The `dict` method is deprecated")  # which that client calls
VERL = {
    "compile_timeout": 10,
    "run_timeout": 10,
    "stdin": None,
    "memory_limit_MB": 1024,
    "files": {},
    "fetch_files": [],
}


@pytest.fixture
def endpoint(stack, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    return stack.url.replace("://", f"://dicast:{stack.token}@") + "/sandbox-fusion"


@pytest.fixture
def run(endpoint):
    def run_code(code, language="python", **fields):
        return sandbox_fusion.run_code(RunCodeRequest(code=code, language=language, **fields), endpoint, max_attempts=1)

    return run_code


def as_verl(http, code, **fields):
    return http.post("/sandbox-fusion/run_code", json=VERL | {"code": code, "language": "python"} | fields)


def encoded(content):
    return base64.b64encode(content).decode()


def test_its_client_sends_input_and_files_and_fetches_files(run):
    code = "import helper; open('out.bin', 'wb').write(open('data/in.bin', 'rb').read() * helper.TIMES); print(input())"
    files = {"data/in.bin": encoded(b"\xff\0"), "./helper.py": encoded(b"TIMES = 2"), "skipped": None}
    response = run(code, stdin="é\n", files=files, fetch_files=["./out.bin", "helper.py", "skipped"])
    assert (response.status, response.compile_result) == ("Success", None)
    result = response.run_result
    assert (result.status, result.return_code, result.stdout, result.stderr) == ("Finished", 0, "é\n", "")
    assert response.files == {"./out.bin": encoded(b"\xff\0\xff\0"), "helper.py": encoded(b"TIMES = 2")}


def test_its_asynchronous_client_works_too(endpoint):
    request = RunCodeRequest(code="print(42)", language="python")
    response = asyncio.run(sandbox_fusion.run_code_async(request, endpoint, max_attempts=1))
    assert response.run_result.stdout == "42\n"


@pytest.mark.parametrize(
    ("code", "status", "return_code", "said"),
    [
        ("import sys; sys.stderr.write('note')", "Success", 0, "note"),
        ("exit(3)", "Failed", 3, ""),
        ("import os; os.abort()", "Failed", -6, ""),
        ("(", "Failed", 1, '  File "/tmp/__script__.py", line 1'),
        (
            "import unittest\nclass T(unittest.TestCase):\n def test(self): self.fail()\nunittest.main()",
            "Failed",
            1,
            "F",
        ),
    ],
)
def test_the_status_follows_the_exit_code(run, code, status, return_code, said):
    response = run(code)
    assert (response.status, response.compile_result, response.run_result.return_code) == (status, None, return_code)
    assert response.run_result.stderr.startswith(said)


def test_the_time_limit_is_on_the_clock(run):
    response = run("import signal; print('early', flush=True); signal.pause()", run_timeout=0.3)
    result = response.run_result
    assert (response.status, result.status, result.return_code) == ("Failed", "TimeLimitExceeded", None)
    assert result.stdout == "early\n"


def test_a_compile_error_has_no_run(run):
    response = run("int main() { return missing; }", "cpp")
    assert (response.status, response.run_result, response.compile_result.return_code) == ("Failed", None, 1)
    assert "missing" in response.compile_result.stderr


def test_cpp_includes_files_from_folders_and_links_none(run):
    files = {"a/b.h": encoded(b'#include "c.cpp"'), "a/c.cpp": encoded(b"int code = 7;"), "d.cpp": encoded(b"not C++")}
    response = run('#include "a/b.h"\nint main() { return code; }', "cpp", files=files)
    assert (response.compile_result.stderr, response.run_result.return_code) == ("", 7)


@pytest.mark.parametrize("limit", [spawner.TIME, spawner.WALL_TIME])
def test_a_compiler_that_a_node_stopped_has_timed_out_unless_it_was_promised_longer(limit):
    said = compiler_exceeded(limit, Limits(15, 30, memory_bytes=1, output_bytes=1))
    assert failed_compile(said, compile_timeout=10).status == "TimeLimitExceeded"
    with pytest.raises(Invalid, match="cannot honour a longer compile_timeout"):
        failed_compile(said, compile_timeout=60)


def test_a_python_script_has_the_usual_builtins_and_ends_in_the_usual_way(run):
    code = "import random; left_open = open('out', 'w'); left_open.write(f'{random.OWN} {callable(help)}')"
    response = run(code, files={"random.py": encoded(b"OWN = 1")}, fetch_files=["out"], compile_timeout=1)
    assert response.files == {"out": encoded(b"1 True")}


def test_an_input_can_be_as_large_as_an_executions(run):
    assert run("print(len(input()))", stdin="x" * 7_000_000).run_result.stdout == "7000000\n"


def test_java_starts_main_with_assertions_on(run):
    response = run("class Main { public static void main(String[] arguments) { assert 1 > 2; } }", "java")
    assert (response.status, response.compile_result.return_code, response.run_result.return_code) == ("Failed", 0, 1)
    assert "AssertionError" in response.run_result.stderr


def test_verls_request_is_held_to_its_memory_limit(http):
    code = "print(len(b'x' * 100_000_000))"
    assert as_verl(http, code).json()["run_result"]["stdout"] == "100000000\n"
    response = as_verl(http, code, memory_limit_MB=50).json()
    assert (response["status"], response["run_result"]["status"]) == ("Failed", "Finished")
    assert response["run_result"]["return_code"] != 0
    assert "50 MB" in response["message"]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"language": "lean"}, 'does not run "lean". It has: c, cpp'),
        ({"run_timeout": 600}, "run_timeout must be from 0.1 to 60"),
        ({"language": "cpp", "compile_timeout": 1}, "cannot stop a compiler early"),
        ({"run_timeout": 0}, "run_timeout"),
        ({"memory_limit_MB": 100_000}, "memory_limit_MB can be at most"),
        ({"files": {"a.txt": "plain text!"}}, "not base64"),
        ({"fetch_files": ["/etc/passwd"]}, "cannot be a file's name"),
    ],
)
def test_what_cannot_be_honoured_is_refused(http, fields, said):
    response = as_verl(http, "", **fields)
    assert response.status_code == 422
    assert said in response.json()["detail"]


def test_datasets_are_refused_with_the_way_out(endpoint):
    request = sandbox_fusion.GetPromptsRequest(dataset="mbpp", config=sandbox_fusion.TestConfig())
    with pytest.raises(Exception, match=r"404.*no datasets.*/run_code"):
        sandbox_fusion.get_prompts(request, endpoint)


def test_only_the_ping_needs_no_token(http):
    assert http.get("/sandbox-fusion/v1/ping", headers={"Authorization": ""}).json() == "pong"
    body = {"code": "", "language": "python"}
    for credentials in ("", f"Basic {encoded(b'dicast:wrong')}", f"Basic {encoded(bytes([255, 10]))}", "Basic ="):
        response = http.post("/sandbox-fusion/run_code", json=body, headers={"Authorization": credentials})
        assert response.status_code == 401
        assert "Put it in the address" in response.json()["detail"]
