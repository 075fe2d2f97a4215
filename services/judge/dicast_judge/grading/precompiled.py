"""Headers that are compiled once per machine. They are built from the language table alone, never from a solution."""

import hashlib
import logging
import os
import re
import shutil
import tempfile
import threading
from pathlib import Path

from dicast.limits import MB
from dicast_judge.grading.toolchains import Toolchain
from dicast_judge.sandbox.box import Box, Limits

MOUNT_POINT = "/precompiled"
BUILD_LIMITS = Limits(cpu_seconds=120, wall_seconds=240, memory_bytes=2048 * MB, output_bytes=MB)
log = logging.getLogger(__name__)


class PrecompiledHeaders:
    def __init__(self, cache: Path) -> None:
        self.folder = cache / "precompiled"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o755)
        self._building = threading.Lock()
        self._failed: set[Path] = set()

    def arguments_for(self, source: bytes, toolchain: Toolchain, box: Box) -> list[str]:
        """What to add to the compile command: nothing, unless the source would include the header anyway."""
        if not toolchain.precompiled or not re.match(str(toolchain.precompiled["when"]).encode(), source):
            return []
        if not (built := self.ensure(toolchain, box)):
            return []
        return [each.format(precompiled=f"{MOUNT_POINT}/{built.name}") for each in toolchain.precompiled["use"]]

    def ensure(self, toolchain: Toolchain, box: Box) -> Path | None:
        """None if it cannot be built, which only makes compiling slower."""
        family = f"{toolchain.id}-{short_hash(toolchain.path, toolchain.flags, toolchain.precompiled)}"
        program = os.stat(toolchain.path)
        target = self.folder / f"{family}-{short_hash(program.st_size, program.st_mtime_ns)}"
        with self._building:
            if not target.exists() and target not in self._failed:
                for outdated in self.folder.glob(f"{family}-*"):
                    if outdated != target:
                        shutil.rmtree(outdated, ignore_errors=True)
                try:
                    self._build(toolchain, box, target)
                except OSError as error:
                    if not target.exists():  # or another process built it first
                        self._failed.add(target)
                        log.warning("%s compiles without its precompiled header: %s", toolchain.name, error)
        return target if target.exists() else None

    def _build(self, toolchain: Toolchain, box: Box, target: Path) -> None:
        header = {"all.h": str(toolchain.precompiled["header"]).encode()}
        outcome = box.run(toolchain.command(toolchain.precompiled["build"]), header, b"", BUILD_LIMITS)
        if outcome.exceeded or outcome.exit_code:
            raise OSError(outcome.exceeded or outcome.stdout[:500].decode(errors="replace"))
        with tempfile.TemporaryDirectory(dir=self.folder, prefix=".") as scratch:
            (folder := Path(scratch, "built")).mkdir()
            folder.chmod(0o755)
            for name, content in box.files().items():
                with open(folder / name, "wb") as file:
                    file.write(content)
                    file.flush()
                    os.fchmod(file.fileno(), 0o644)
                    os.fsync(file.fileno())
            folder.rename(target)


def short_hash(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:12]
