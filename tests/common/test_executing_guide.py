"""The examples in docs/executing.md, run as they are written, with a service's token."""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from dicast.v1.user_pb2 import ROLE_SERVICE
from tests.running import DICAST, clean_environment

GUIDE = (Path(__file__).parents[2] / "docs" / "executing.md").read_text()


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


@pytest.fixture
def run(stack, account, tmp_path):
    environment = clean_environment(DICAST_URL=stack.url, DICAST_TOKEN=account(ROLE_SERVICE).token, NO_PROXY="*")
    environment["PATH"] = f"{Path(DICAST).parent}:{environment['PATH']}"

    def run_one(*command):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run_one


def test_the_python_examples_print_what_their_comments_say(run):
    whole = [each for each in examples("python") if each.startswith(("import ", "from "))]
    continuing = [textwrap.indent(each, "    ") for each in examples("python") if each not in whole]
    first, bulk = whole
    script = "".join([first, *continuing, bulk])
    assert run(sys.executable, "-c", script).splitlines() == re.findall(r"(?m)^ *print\(.*  # (.*)$", script)


def test_the_shell_examples_run(run):
    _, *as_the_service = examples("sh")
    printed = run("bash", "-e", "-o", "pipefail", "-c", "".join(as_the_service))
    assert set(re.findall(r"VERDICT_[A-Z_]+", printed)) <= {"VERDICT_ACCEPTED", "VERDICT_UNSPECIFIED"}
    assert re.search(r'\n42\n\{"problem".*"changed": ?true', printed)
