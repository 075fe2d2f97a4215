"""What a language builds once per machine, such as a precompiled header. It comes from the table, never a solution."""

import fcntl
import hashlib
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from dicast.limits import MB
from dicast_judge.running.languages import Prepared
from dicast_judge.running.toolchains import Toolchain
from dicast_judge.sandbox.box import Box
from dicast_judge.sandbox.cgroups import Cgroups
from dicast_judge.sandbox.launches import Launch, Limits

MOUNT_POINT = "/prepared"
BUILD_LIMITS = Limits(cpu_seconds=900, wall_seconds=1800, memory_bytes=3072 * MB, output_bytes=MB)


class BrokenToolchain(Exception):
    """A language cannot be used on this machine. No solution in it can be blamed for anything."""

    def __init__(self, message: str, language: str = "") -> None:
        super().__init__(message)
        self.language = language


class Preparations:
    def __init__(self, cache: Path, cgroups: Cgroups | None, mounts: Mapping[str, str]) -> None:
        self.folder = cache / "prepared"
        self._remade = 0
        self._built: dict[str, Path] = {}
        self.identity()
        self.box = Box(cgroups, mounts, for_compilers=True, room_bytes=2048 * MB)
        self._failures: dict[Path, str] = {}

    def identity(self) -> tuple[int, int]:
        """Returns a value that changes if someone clears the cache. A box then still shows the folder that is gone."""
        try:
            found = self.folder.stat()
        except FileNotFoundError:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.folder.chmod(0o755)
            self._remade += 1
            found = self.folder.stat()
        return found.st_ino, self._remade

    def discard(self, language: str) -> None:
        """Removes what was built for a language, because that may be what is broken."""
        self._failures.clear()
        if target := self._built.pop(language, None):
            shutil.rmtree(target, ignore_errors=True)

    def built_at(self, language: str) -> float:
        try:
            return self._built[language].stat().st_ctime
        except KeyError, OSError:
            return time.time()

    def ensure(self, toolchain: Toolchain, recipe: Prepared) -> str:
        """Returns the folder, as programs see it. It is built again when the table or the compiler has changed."""
        inputs = {Path(path).name: Path(path).read_bytes() for path in recipe.inputs}
        argv = toolchain.command(recipe.build, {})
        environment = toolchain.environment(toolchain.memory_values(1024))
        family = f"{toolchain.entry.id}-{short_hash(toolchain.paths, argv, environment, inputs)}"
        stamps = [(each.st_size, each.st_mtime_ns) for each in map(os.stat, toolchain.paths.values()) if is_file(each)]
        target = self.folder / f"{family}-{short_hash(stamps)}"
        self._built[toolchain.entry.id] = target
        if not target.exists():
            with open(self.folder / ".lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)  # against other slots, and other nodes on this machine
                if not target.exists() and target not in self._failures:
                    for outdated in self.folder.glob(f"{family}-*"):
                        shutil.rmtree(outdated)
                    self._build(Launch(argv, inputs, BUILD_LIMITS, environment), target)
        if target in self._failures:
            raise BrokenToolchain(" ".join(self._failures[target].split()))
        return f"{MOUNT_POINT}/{target.name}"

    def _build(self, launch: Launch, target: Path) -> None:
        with self.box:
            outcome = self.box.run(launch, b"")
            if outcome.exceeded or outcome.exit_code:
                self._failures[target] = outcome.exceeded or outcome.stdout[-300:].decode(errors="replace")
            else:
                self._save(self.box.files(), target)

    def _save(self, files: dict[str, bytes], target: Path) -> None:
        with tempfile.TemporaryDirectory(dir=self.folder, prefix=".") as scratch:
            folder = Path(scratch, "built")
            folder.mkdir()
            folder.chmod(0o755)
            for name, content in files.items():
                with open(folder / name, "wb") as file:
                    file.write(content)
                    file.flush()
                    os.fchmod(file.fileno(), 0o644)
                    os.fsync(file.fileno())
            folder.rename(target)


def is_file(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode)


def short_hash(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:12]
