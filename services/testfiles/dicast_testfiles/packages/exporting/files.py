"""A package before it is written: each path has its content, or the digest of a stored file."""

import posixpath
import re
from collections.abc import Callable, Container
from typing import Any

import yaml

from dicast.v1.files_pb2 import Digest
from dicast.v1.program_pb2 import Program
from dicast_rules.source_languages import CODES, LANGUAGES, is_source
from dicast_testfiles.packages.kattis.names import is_legal

Files = dict[str, bytes | Digest]
Read = Callable[[Digest], bytes]


def as_yaml(values: dict[str, Any]) -> bytes:
    return yaml.safe_dump(values, allow_unicode=True, sort_keys=False, width=10_000).encode()


def legal_name(name: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_.-]+", "_", name)[-100:].lstrip(".-") or "unnamed"


def free_path(folder: str, name: str, taken: Container[str]) -> str:
    path = f"{folder}/{name}"
    number = 1
    while path in taken:
        number += 1
        path = f"{folder}/{number}-{name}"
    return path


def files_of(program: Program) -> Files | None:
    """Returns the program's files by name, or None if Kattis tools could not build it.

    The entry comes first, with its language's suffix.
    """
    if not (code := CODES.get(program.language)):
        return None
    entry, *others = program.files
    name = legal_name(entry.name)
    if not is_source(name, code) or name.endswith((".pp", ".dpr")):
        name = posixpath.splitext(name)[0] + LANGUAGES[code].suffixes[0]
    if not all(is_legal(file.name) and file.name not in (name, "build", "run") for file in others):
        return None
    return {name: entry.digest, **{file.name: file.digest for file in others}}


def place_program(layout: Files, folder: str, name: str, files: Files, entry_name: str = "") -> None:
    """Adds a program to the layout: as its only file, or as a folder in which an interpreter starts `main`.

    `entry_name` is what a driver needs the program's first file to be called.
    """
    taken = {"/".join(path.split("/")[: folder.count("/") + 2]) for path in layout if path.startswith(folder)}
    entry, *others = files
    if not others and not entry_name and f"{folder}/{entry}" not in taken:
        layout[f"{folder}/{entry}"] = files[entry]
        return
    top = free_path(folder, legal_name(posixpath.splitext(posixpath.basename(name))[0]), taken)
    suffix = posixpath.splitext(entry)[1]
    if not entry_name and suffix in (".py", ".js", ".rb", ".rs", ".pas") and others and f"main{suffix}" not in files:
        entry_name = f"main{suffix}"
    layout |= {f"{top}/{each}": files[each] for each in others}
    layout[f"{top}/{entry_name or entry}"] = files[entry]
