"""A solution is files in one language. Submissions and runs store it in the same columns."""

from collections.abc import Sequence
from typing import NamedTuple

import asyncpg

from dicast.v1.files_pb2 import File

SOLUTION_COLUMNS = "language, file_names, file_contents, size"
SOLUTION_VALUES = "$language::text, $file_names::text[], $file_contents::bytea[], $size::integer"
"""What fills SOLUTION_COLUMNS. It takes `Solution.as_parameters()`."""


class Solution(NamedTuple):
    language: str
    files: Sequence[File]
    """The first is the one that starts."""

    @property
    def size(self) -> int:
        return sum(len(file.content) for file in self.files)

    def as_parameters(self) -> dict[str, object]:
        return {
            "language": self.language,
            "file_names": [file.filename for file in self.files],
            "file_contents": [file.content for file in self.files],
            "size": self.size,
        }


def solution_of(row: asyncpg.Record) -> Solution:
    pairs = zip(row["file_names"], row["file_contents"], strict=True)
    return Solution(row["language"], [File(filename=name, content=content) for name, content in pairs])
