"""What a box is asked to run, and what comes of it."""

from collections.abc import Mapping
from typing import NamedTuple

FIRST_INPUT = 100
"""The descriptor of the first of a launch's `inputs`."""
EXECUTABLE_STARTS = (b"#!", b"\x7fELF")
STDERR_TAIL = 16 * 1024
MAX_KEPT_BYTES = 64 << 20


class Limits(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    memory_bytes: int
    output_bytes: int


class WorkingFiles(NamedTuple):
    """What a program finds in /tmp, as new for each run."""

    copies: Mapping[str, bytes]
    """It can change these. Its own folder has a link to each, unless it has a file of that name."""
    links: tuple[str, ...] = ()
    """The names of files in its own folder."""
    outputs: tuple[str, ...] = ()
    """The names of files that it is to make. Its own folder has a link to each, as to a copy."""


class WarmCommand(NamedTuple):
    """How to start an interpreter whose forks can stand in for new ones. warm.py has the theory."""

    argv: tuple[str, ...]
    """It ends with the script. What a launch's own `argv` has beyond that are the program's arguments."""
    preload: tuple[str, ...] = ()


class Launch(NamedTuple):
    argv: list[str]
    files: Mapping[str, bytes]
    """What is in its folder, by names that may have folders. Passing the same mapping again costs nothing."""
    limits: Limits
    environment: dict[str, str] = {}  # noqa: RUF012
    in_folder: bool = False
    """Whether it starts in its folder, rather than in /tmp."""
    inputs: tuple[bytes, ...] = ()
    """More files to read, each at its `input_path`."""
    keep: tuple[str, ...] = ()
    """The names of files to fetch from /tmp afterwards."""
    keep_bytes: int = MAX_KEPT_BYTES
    """How much to fetch, of all of them together."""
    stderr_bytes: int = STDERR_TAIL
    """How much to keep of the end of standard error."""
    working_files: WorkingFiles | None = None
    """Passing the same one again costs nothing."""
    warm: WarmCommand | None = None


class Side(NamedTuple):
    """A program's part in an exchange."""

    stdout: int
    ledger: int
    number: int
    """waiting.SOLUTION_SIDE or INTERACTOR_SIDE."""


class Outcome(NamedTuple):
    exceeded: str | None
    """The limit that the program broke: spawner.TIME, WALL_TIME, MEMORY or OUTPUT. Or STOPPED."""
    exit_code: int
    """Negative for a signal."""
    cpu_seconds: float
    memory_bytes: int
    stdout: bytes
    stderr: bytes
    """Its end. Compilers have theirs in `stdout`."""
    kept: dict[str, bytes]
    wall_seconds: float = 0
    stderr_size: int = 0
    """How much it printed there in all."""
    cut_files: tuple[str, ...] = ()
    """Those of `kept` that are only the file's start."""


def input_path(index: int) -> str:
    return f"/dev/fd/{FIRST_INPUT + index}"
