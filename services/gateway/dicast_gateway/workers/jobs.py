"""What the gateway and a worker say to each other. Each message is its length, and then so many bytes."""

import struct
from typing import Literal, NamedTuple

LENGTH = struct.Struct("!I")
EditKind = Literal["edits", "paragraph edits"]


class Job(NamedTuple):
    """It is sent as JSON. The answer is HTML, or JSON for edits, or TOO_COSTLY."""

    kind: Literal["statement", "source", "changes"] | EditKind
    text: str
    detail: str
    """The address of a statement's images, the language of a source, or the text after the changes."""


class Bounds(NamedTuple):
    """What one job may use."""

    cpu_ms: int
    memory_bytes: int
    output_bytes: int


TOO_COSTLY = b"\xff"
"""No UTF-8 text has this byte."""


def framed(message: bytes) -> bytes:
    return LENGTH.pack(len(message)) + message
