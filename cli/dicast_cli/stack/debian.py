"""Unpacks a Debian or Ubuntu package into a folder, without root. It uses only the standard library, for set-up."""

import subprocess
import tempfile
from pathlib import Path


def unpack_package(name: str, target: Path) -> None:
    """Raises OSError where apt is missing or cannot get the package."""
    with tempfile.TemporaryDirectory() as scratch:

        def run(*command: str) -> str | None:
            done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, timeout=600)
            return (done.stderr.strip().splitlines() or ["failed"])[-1] if done.returncode else None

        if run("apt-get", "download", name):
            # The system's package lists are empty or stale, and may not be ours to update.
            Path(scratch, "lists", "partial").mkdir(parents=True)
            private = ["-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}"]
            run("apt-get", *private, "update")
            if problem := run("apt-get", *private, "download", name):
                raise OSError(problem)
        if problem := run("dpkg", "-x", str(next(Path(scratch).glob("*.deb"))), str(target)):
            raise OSError(problem)
