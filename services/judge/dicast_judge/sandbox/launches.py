"""What a box is asked to run, and what comes of it."""

from collections.abc import Mapping
from typing import NamedTuple

FIRST_INPUT = 100
"""The descriptor of the first of a launch's `inputs`."""


class Limits(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    memory_bytes: int
    output_bytes: int


class Launch(NamedTuple):
    argv: list[str]
    files: Mapping[str, bytes]
    """What is in its folder. Passing the same mapping again costs nothing."""
    limits: Limits
    environment: dict[str, str] = {}  # noqa: RUF012
    in_folder: bool = False
    """Whether it starts in its folder, rather than in /tmp."""
    inputs: tuple[bytes, ...] = ()
    """More files to read, each at its `input_path`."""
    keep: tuple[str, ...] = ()
    """The names of files to fetch from /tmp afterwards."""
    data: frozenset[str] | None = None
    """If given, it finds its files in /tmp too, and can change those of these names."""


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


def input_path(index: int) -> str:
    return f"/dev/fd/{FIRST_INPUT + index}"
