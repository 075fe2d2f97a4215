"""`install.py REQUIREMENT` installs into .venv at the locked versions; `programs FOLDER`, what the tests run."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).parent.parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / "bin" / "python")
# By the program's name: its Debian package and its conda-forge package.
TEST_PROGRAMS = {
    "gcc": ("gcc libc6-dev", "gcc 14.*"),
    "g++": ("g++", "gxx 14.*"),
    "curl": ("curl", "curl"),
    "zip": ("zip", "zip"),
    "7za": ("p7zip-full", "p7zip"),
    "jar": ("default-jdk-headless", "openjdk"),
}


def install_project(requirement: str) -> None:
    print(f"Installing dicast and its libraries in {VENV.name}", file=sys.stderr)
    if not (VENV / "bin" / "pip").exists():
        create_environment()
    locked = ["--constraint", "requirements.lock", "--editable", requirement]
    subprocess.run([PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check", *locked], cwd=ROOT, check=True)


def create_environment() -> None:
    has_pip = importlib.util.find_spec("ensurepip") is not None
    venv.create(VENV, with_pip=has_pip, symlinks=True)
    if not has_pip:  # Debian and Ubuntu keep it in a package that is not installed by default
        sys.path.insert(0, str(ROOT / "cli"))
        from dicast_cli.stack.debian import unpack_package

        with tempfile.TemporaryDirectory() as scratch:
            unpack_package("python3-pip-whl", Path(scratch))
            wheel = str(next(Path(scratch).rglob("pip-*.whl")))
            subprocess.run([PYTHON, f"{wheel}/pip", "install", "-q", "--no-index", wheel], check=True)


def install_test_programs(folder: Path) -> None:
    missing = [packages for program, packages in TEST_PROGRAMS.items() if not shutil.which(program)]
    if not missing:
        return
    if os.geteuid() == 0 and shutil.which("apt-get"):
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "-qq", "update"], check=False)
        install = [
            "apt-get",
            "-qq",
            "install",
            "--no-install-recommends",
            *" ".join(debian for debian, _ in missing).split(),
        ]
        subprocess.run(install, env=quiet, check=True)
    else:
        print(f"Installing {', '.join(debian for debian, _ in missing)} in {folder}", file=sys.stderr)
        private = [conda for program, (_, conda) in TEST_PROGRAMS.items() if not shutil.which(program, path=os.defpath)]
        subprocess.run([PYTHON, "-m", "dicast_cli.stack.conda", str(folder), *private], check=True)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("dicast needs Python 3.11 or later. Name one with: make PYTHON=python3.11")
    try:
        install_test_programs(Path(sys.argv[2])) if sys.argv[1] == "programs" else install_project(sys.argv[1])
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(f"Installing failed ({error}). Check the network and the messages above, and run make again.")
