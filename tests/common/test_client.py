"""The examples in docs/api.md, run as they are written."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from dicast import AsyncClient, Client
from tests.running import RIGHT, clean_environment, zip_of

GUIDE = (Path(__file__).parents[2] / "docs" / "api.md").read_text()


@pytest.fixture
def run(stack, tmp_path):
    (tmp_path / "tests.zip").write_bytes(zip_of({"1.in": "1 2\n", "1.out": "3\n", "2.in": "2 2\n", "2.out": "4\n"}))
    (tmp_path / "solution.py").write_bytes(RIGHT.content)
    environment = clean_environment(DICAST_URL=stack.url, DICAST_TOKEN=stack.token, NO_PROXY="*")

    def run_one(*command):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run_one


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def test_the_python_examples_run_and_are_well_typed(run, tmp_path):
    blocking, asynchronous, settling, following = examples("python")
    assert run(sys.executable, "-c", blocking) == "VERDICT_ACCEPTED 2.0 of 2.0\n"
    assert run(sys.executable, "-c", asynchronous).endswith("2 of 2 tests have run\n")
    assert run(sys.executable, "-c", settling) == "True\n"
    assert run(sys.executable, "-c", following) == "admin 2.0\nadmin 1.0\n"
    revealed = run(sys.executable, "-m", "mypy", "-c", f"{blocking}\n{asynchronous}\nreveal_type(judging)")
    assert "judging_pb2.Judging" in revealed


def test_the_curl_example_runs(run, tmp_path):
    assert '"verdict": "VERDICT_ACCEPTED", "score": 20.0' in run(
        "bash", "-e", "-o", "pipefail", "-c", examples("sh")[0]
    )
    assert (tmp_path / "1.in").read_text() == "1 2\n"


def test_both_clients_have_the_same_methods():
    def methods(kind):
        return {name for name in dir(kind) if not name.startswith("_")}

    assert methods(Client) == methods(AsyncClient)
