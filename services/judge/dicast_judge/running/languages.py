"""The language table: languages.toml, with the operator's own file laid over it. docs/languages.md has the keys."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from dicast.errors import Invalid, quoted
from dicast.settings import setting
from dicast_rules.tasks.kinds import TASK_KINDS

BUILT_IN = Path(__file__).parent.parent / "languages.toml"
NOT_INHERITED = {"suffixes": [], "enabled": True, "time_factor": 1, "extra_memory_mb": 0}
SANDBOX_FOLDERS = ("/tmp", "/box", "/prepared", "/proc", "/dev")
Command = Annotated[list[str], Meta(min_length=1)]
Megabytes = Annotated[int, Meta(ge=0, le=4096)]


class Retry(Struct, frozen=True, forbid_unknown_fields=True):
    when: str
    compile: Command


class Shortcut(Struct, frozen=True, forbid_unknown_fields=True):
    unless: str
    use: list[str]


class Prepared(Struct, frozen=True, forbid_unknown_fields=True):
    build: Command
    inputs: list[str] = []
    when: str = ""
    use: list[str] = []
    shortcut: Shortcut | None = None


class Entry(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    id: Annotated[str, Meta(pattern=r"\A[a-z][a-z0-9_]{0,31}\Z")]
    name: Annotated[str, Meta(min_length=1, max_length=60)]
    program: str
    source: Annotated[str, Meta(pattern=r"\A\w[\w.-]*\Z")]
    run: Command
    self_test: str
    self_test_input: str = "40 2\n"
    compile: list[str] = []
    like: str = ""
    enabled: bool = True
    suffixes: list[Annotated[str, Meta(pattern=r"\A\.[^./\s]+\Z")]] = []
    more_sources: list[str] = []
    package: str = ""
    locate: list[str] = []
    needs: dict[str, list[str]] = {}
    mounts: list[str] = []
    version: Command = msgspec.field(default_factory=lambda: ["{program}", "--version"])
    flags: list[str] = []
    run_flags: list[str] = []
    environment: dict[str, str] = {}
    faster_with: dict[str, list[str]] = {}
    retry: Retry | None = None
    prepared: Prepared | None = None
    out_of_memory: str = ""
    prints_marks: bool = False
    caller: str = ""
    only_for_sql_tasks: bool = False
    no_prompts_file: Annotated[str, Meta(pattern=r"\A(\.?\w[\w.-]*)?\Z")] = ""
    warm: bool = False
    compiles_in_run: bool = False
    preload: list[str] = []
    preload_if_named: list[str] = []
    compile_seconds: Annotated[int, Meta(ge=1, le=120)] = 15
    runtime_mb: Megabytes = 0
    time_factor: Annotated[float, Meta(ge=1, le=10)] = 1
    extra_memory_mb: Megabytes = 0

    def __post_init__(self) -> None:
        if any(self.id == task.name for task in TASK_KINDS):  # its jobs would share that kind's route
            raise ValueError("a kind of task has that name, so choose another")
        if self.caller and not os.path.isfile(self.caller):
            raise ValueError(f"its caller {self.caller} is not a file")
        for mount in self.mounts:
            check_mount(mount)
        patterns = [self.out_of_memory, *(part.when for part in (self.retry, self.prepared) if part)]
        if self.prepared and self.prepared.shortcut:
            patterns.append(self.prepared.shortcut.unless)
        for pattern in patterns:
            try:
                re.compile(pattern.encode())
            except re.error as error:
                raise ValueError(f"{quoted(pattern)} is not a regular expression: {error}") from None


def check_mount(pattern: str) -> None:
    """Refuses a mount that programs would never see. One that starts with a placeholder follows its program."""
    if pattern.startswith("{") or "/" not in pattern:
        return
    if not pattern.startswith("/"):
        raise ValueError(f"the mount {quoted(pattern)} must start with /")
    path = Path("/", os.path.normpath(pattern).lstrip("/"))
    for folder in SANDBOX_FOLDERS:
        if path.is_relative_to(folder) or path == path.parent:
            cause = f"the mount {quoted(pattern)} cannot work, since a sandbox has its own {folder}"
            raise ValueError(f"{cause}. Move the files elsewhere, such as under /opt")


def read_table() -> dict[str, Entry]:
    """Returns the languages that are enabled, with the operator's additions first, so that their suffixes win."""
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "dicast/languages.toml")
    own = setting("LANGUAGES", str(usual) if os.path.exists(usual) else "")
    built_in = read_file(BUILT_IN)
    changes = read_file(Path(own)) if own else {}
    names = [*(name for name in changes if name not in built_in), *built_in]
    table = {name: built_in.get(name, {}) | changes.get(name, {}) for name in names}
    entries = []
    for name in table:
        try:
            entries.append(msgspec.convert(inherited(table, name) | {"id": name}, Entry))
        except (msgspec.ValidationError, ValueError) as error:
            raise Invalid(f"In {own}, the language {quoted(name)} is wrong: {error}. See docs/languages.md.") from None
    return {entry.id: entry for entry in entries if entry.enabled}


def inherited(table: dict[str, dict[str, Any]], name: str, heirs: tuple[str, ...] = ()) -> dict[str, Any]:
    if not (like := str(table[name].get("like", ""))):
        return table[name]
    if like not in table or like in heirs:
        raise ValueError(f"`like` must name another language, and {quoted(like)} does not")
    return inherited(table, like, (*heirs, name)) | NOT_INHERITED | table[name]


def read_file(path: Path) -> dict[str, dict[str, Any]]:
    try:
        table = msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), dict[str, dict[str, Any]])
        for entry in table.values():
            if caller := msgspec.convert(entry.get("caller", ""), str):
                entry["caller"] = str(path.parent / caller)
            if isinstance(prepared := entry.get("prepared"), dict):
                inputs = msgspec.convert(prepared.get("inputs", []), list[str])
                prepared["inputs"] = [str(path.parent / each) for each in inputs]
    except (OSError, ValueError, msgspec.ValidationError) as error:
        advice = "It must be TOML in UTF-8, with a [table] for each language."
        raise Invalid(f"The language file {path} cannot be read ({error}). {advice}") from None
    return table
