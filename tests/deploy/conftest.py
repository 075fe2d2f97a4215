import contextlib
import os
import subprocess

import pytest

from dicast_cli.stack.children import Children
from dicast_cli.stack.folder import locked_folder
from dicast_judge.running.languages import BUILT_IN, read_file
from tests.deploy.files import DEPLOY, pairs
from tests.deploy.machine import Machine


@pytest.fixture
def secrets(tmp_path):
    subprocess.run([DEPLOY / "make-secrets", tmp_path / "secrets"], check=True, umask=0)
    return pairs((tmp_path / "secrets").read_text())


@pytest.fixture
def machine(tmp_path, secrets, monkeypatch):
    """Its one language is Python, since the others take long to prepare in an empty cache."""
    for name in [each for each in os.environ if each.startswith("DICAST_") and each != "DICAST_CACHE"]:
        monkeypatch.delenv(name)
    off = "".join(f"{name}.enabled = false\n" for name in read_file(BUILT_IN) if name != "python")
    (tmp_path / "languages.toml").write_text(off)
    monkeypatch.setenv("DICAST_LANGUAGES", str(tmp_path / "languages.toml"))
    with locked_folder(tmp_path / "data") as folder, contextlib.closing(Children(folder)) as children:
        yield Machine(folder, children, secrets)
