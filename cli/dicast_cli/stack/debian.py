"""Unpacks a Debian or Ubuntu package into a folder, without root. It uses only the standard library, for set-up."""

import contextlib
import re
import subprocess
import tempfile
from pathlib import Path


def unpack_package(name: str, target: Path, with_dependencies: bool = False) -> None:
    """Raises OSError where apt is missing or cannot get the package."""
    with tempfile.TemporaryDirectory() as scratch:

        def run(*command: str) -> str:
            done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, timeout=900)
            if done.returncode:
                raise OSError((done.stderr.strip().splitlines() or ["failed"])[-1])
            return done.stdout

        def download(*apt: str) -> None:
            plan = run(*apt, "--simulate", "--no-install-recommends", "install", name) if with_dependencies else ""
            run(*apt, "download", *(re.findall(r"^Inst (\S+)", plan, re.MULTILINE) or [name]))

        try:
            download("apt-get")
        except OSError:
            # The system's package lists are empty or stale, and may not be ours to update.
            Path(scratch, "lists", "partial").mkdir(parents=True)
            private = ["apt-get", "-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}"]
            with contextlib.suppress(OSError):  # one broken source need not matter
                run(*private, "update")
            download(*private)
        target.mkdir(parents=True, exist_ok=True)
        for package in Path(scratch).glob("*.deb"):
            run("dpkg", "-x", str(package), str(target))
