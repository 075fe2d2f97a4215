"""The language table, and which of its languages this machine has."""

import os
import shutil
import subprocess
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from importlib import resources
from pathlib import Path

from dicast.v1.language_pb2 import Language


@dataclass(frozen=True)
class Toolchain:
    """An entry of languages.toml, which explains the fields, and where its program really is."""

    id: str
    name: str
    suffixes: list[str]
    program: str
    package: str
    source: str
    compile: list[str]
    run: list[str]
    self_test: str
    like: str = ""
    flags: list[str] = field(default_factory=list)
    locate: list[str] = field(default_factory=list)
    faster_with: dict[str, list[str]] = field(default_factory=dict)
    retry: dict[str, str | list[str]] = field(default_factory=dict)
    out_of_memory: str = ""
    precompiled: dict[str, str | list[str]] = field(default_factory=dict)
    path: str = ""
    """Empty if the program is not installed."""

    def command(self, template: Iterable[str]) -> list[str]:
        values = {"{program}": [self.path], "{flags}": self.flags}
        return [value for argument in template for value in values.get(argument, [argument])]

    def language(self) -> Language:
        return Language(id=self.id, name=self.name, suffixes=self.suffixes)

    def how_to_install(self) -> str:
        return f"{self.name} is off because {self.program} is not installed: sudo apt install {self.package}"


def find_toolchains() -> dict[str, Toolchain]:
    table = tomllib.loads(resources.files("dicast_judge").joinpath("languages.toml").read_text(encoding="utf-8"))
    entries = {name: table.get(entry.get("like"), {}) | entry for name, entry in table.items()}
    return {name: located(Toolchain(id=name, **entry)) for name, entry in entries.items()}


def located(toolchain: Toolchain) -> Toolchain:
    # The system's comes first, so that an active virtual environment or version manager does not change verdicts.
    path = shutil.which(toolchain.program, path="/usr/bin")
    if not path and (path := shutil.which(toolchain.program)) and toolchain.locate:
        path = subprocess.run([path, *toolchain.locate], capture_output=True, text=True, timeout=30).stdout.strip()
    if not path:
        return toolchain
    path = os.path.realpath(path)
    beside = [tool for tool in toolchain.faster_with if shutil.which(tool, path=os.path.dirname(path))]
    return replace(
        toolchain,
        path=path,
        compile=toolchain.compile + [flag for tool in beside for flag in toolchain.faster_with[tool]],
    )


def mounts_for(toolchains: Iterable[Toolchain]) -> dict[str, str]:
    """The folders of toolchains outside /usr. Never a whole prefix, which may be /usr/local or somebody's home."""
    prefixes = {Path(toolchain.path).parents[1] for toolchain in toolchains if toolchain.path} - {Path("/usr")}
    parts = ("bin", "lib", "lib64", "libexec", "include", "*-linux-gnu")
    return {str(folder): str(folder) for prefix in prefixes for part in parts for folder in prefix.glob(part)}
