"""Where each language's programs are on this machine, and the commands that follow from that."""

import glob
import importlib.resources
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from dicast.v1.language_pb2 import Language
from dicast_judge.running.languages import Entry, read_table
from dicast_judge.sandbox.box import SYSTEM_FOLDERS
from dicast_judge.sandbox.launches import WarmCommand
from dicast_judge.sandbox.warm import FORK, NO_FORK

# Never a whole prefix, which may be /usr/local or somebody's home.
PARTS_OF_A_PREFIX = ("bin", "lib", "lib64", "libexec", "include", "*-linux-gnu")
ARGUMENTS = "{arguments}"
"""Where a compile command takes an execution's `compiler_arguments`."""
PLACEHOLDER = re.compile(r"\{(\w+)\}")
IMPORT_BEYOND_SYS = re.compile(rb"import (?<!from sys import )(?!sys\r?\n)")
MIN_HEAP_MB = 8
MAX_STACK_MB = 1024
# From the tzdata library, since a host may have none, and nodes must not differ.
TIME_ZONES = {"/usr/share/zoneinfo": str(importlib.resources.files("tzdata") / "zoneinfo")}


class Toolchain(NamedTuple):
    entry: Entry
    paths: dict[str, str]
    """What `{program}`, `{prefix}` and the entry's `needs` stand for."""
    missing: str = ""
    """What is not installed, if anything."""

    def command(self, template: Iterable[str], values: Mapping[str, object]) -> list[str]:
        lists = {"{flags}": self.entry.flags, "{run_flags}": self.entry.run_flags}
        values = {"fork": NO_FORK, **self.paths, **values}
        return [filled(each, values) for part in template for each in lists.get(part, [part])]

    def forks(self, template: list[str]) -> bool:
        """Tells whether the language is kept warm, and the command ends with a script that says where to fork."""
        return self.entry.warm and bool(template) and "{fork}" in template[-1]

    def warm_command(self, template: list[str], preload: Iterable[str] = ()) -> WarmCommand | None:
        if not self.forks(template):
            return None
        return WarmCommand(tuple(self.command(template, {"fork": FORK})), tuple(preload))

    def preload_for(self, sources: Iterable[bytes]) -> list[str]:
        """Returns the modules to have loaded. Each one slows every fork, so they go only to programs that import."""
        text = b"\n".join(sources)
        if not IMPORT_BEYOND_SYS.search(text):
            return []
        named = [name for name in self.entry.preload_if_named if name.partition(".")[0].encode() in text]
        return self.entry.preload + named

    def environment(self, values: Mapping[str, object]) -> dict[str, str]:
        return dict(zip(self.entry.environment, self.command(self.entry.environment.values(), values), strict=True))

    def memory_values(self, megabytes: int) -> dict[str, int]:
        """Returns the sizes to tell a runtime, which would else keep garbage past the limit or give up before it."""
        heap = max(megabytes - self.entry.runtime_mb, MIN_HEAP_MB)
        stack = min(megabytes, MAX_STACK_MB)
        return {"heap_mb": heap, "stack_kb": stack << 10, "stack_bytes": stack << 20}

    def how_to_install(self) -> str:
        fix = f": sudo apt install {self.entry.package}" if self.entry.package else "."
        return f"{self.entry.name} is off because {self.missing} is not installed{fix}"


def language_of(entry: Entry) -> Language:
    return Language(
        id=entry.id,
        name=entry.name,
        suffixes=entry.suffixes,
        usual_suffix=entry.suffixes[0] if entry.suffixes else os.path.splitext(entry.source)[1],
        flags=entry.flags,
        run_flags=entry.run_flags,
        time_factor=entry.time_factor,
        extra_memory_mb=entry.extra_memory_mb,
        takes_compiler_arguments=ARGUMENTS in entry.compile,
        takes_function_tasks=bool(entry.caller),
        only_for_sql_tasks=entry.only_for_sql_tasks,
    )


def filled(template: str, values: Mapping[str, object]) -> str:
    """Puts the values in place of their `{names}`. Other braces stay, since commands hold scripts."""
    if "{" not in template:
        return template
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), template)


def find_toolchains() -> dict[str, Toolchain]:
    return {name: located(entry) for name, entry in read_table().items()}


def located(entry: Entry) -> Toolchain:
    if not (program := find_program(entry.program, entry.locate)):
        return Toolchain(entry, {}, entry.program)
    folder = os.path.dirname(program)
    paths = {"program": program, "prefix": os.path.dirname(folder)}
    for name, places in entry.needs.items():
        candidates = (path for place in places for path in matches(place, paths))
        if not (path := next(filter(None, candidates), "")):
            return Toolchain(entry, {}, f"its {name}")
        paths[name] = path
    faster = [flag for tool, flags in entry.faster_with.items() if shutil.which(tool, path=folder) for flag in flags]
    return Toolchain(msgspec.structs.replace(entry, compile=entry.compile + faster), paths)


def matches(place: str, paths: dict[str, str]) -> list[str]:
    """Returns the paths that fit a pattern, or for a name alone the program of that name."""
    if "/" not in place and "{" not in place:
        return [find_program(place, [])]
    pattern = filled(place, {name: glob.escape(path) for name, path in paths.items()})
    return sorted(glob.glob(os.path.normpath(pattern)), reverse=True)


def find_program(name: str, locate: list[str]) -> str:
    # The system's comes first, so that an active virtual environment or version manager does not change verdicts.
    path = shutil.which(name, path="/usr/bin") or shutil.which(name)
    if path and locate and os.path.dirname(path) != "/usr/bin":
        try:
            path = subprocess.run([path, *locate], capture_output=True, text=True, timeout=30).stdout.strip()
        except OSError, subprocess.TimeoutExpired:
            return ""
        path = shutil.which(os.path.join(path, "bin", os.path.basename(name)) if os.path.isdir(path) else path)
    return os.path.realpath(path) if path else ""


def mounts_for(toolchains: Iterable[Toolchain]) -> dict[str, str]:
    """Returns what these languages need to see beyond the system's folders, and what its links lead to."""
    found: set[str] = set()
    for toolchain in toolchains:
        if not toolchain.missing:
            for place in places_to_mount(toolchain):
                found.update(matches(place, toolchain.paths))
    mounts: dict[str, str] = {}
    for path in sorted(found | set(map(os.path.realpath, found))):
        if not any(Path(path).is_relative_to(folder) for folder in (*SYSTEM_FOLDERS, *mounts)):
            mounts[path] = path
    return mounts | TIME_ZONES


def places_to_mount(toolchain: Toolchain) -> list[str]:
    """Returns patterns for the entry's own mounts, and for the parts of each prefix that its programs are in."""
    places = list(toolchain.entry.mounts)
    prefixes = {Path(path).parents[1] for path in toolchain.paths.values() if Path(path).parent.name == "bin"}
    for prefix in prefixes - {Path("/usr")}:
        places.extend(f"{glob.escape(str(prefix))}/{part}" for part in PARTS_OF_A_PREFIX)
    return places
