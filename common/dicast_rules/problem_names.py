"""Reads and writes a problem's name in a contest, such as `finals.A`."""

from typing import NamedTuple, Self

SEPARATOR = "."
"""No slug and no label contains it."""


class NameInContest(NamedTuple):
    contest: str
    """The contest's slug."""
    problem: str
    """The problem's label in the contest, or its slug."""

    @classmethod
    def parse(cls, name: str) -> Self | None:
        """Returns the parts of the name, or None if it is a slug in the library."""
        contest, separator, problem = name.partition(SEPARATOR)
        return cls(contest, problem) if separator else None

    def __str__(self) -> str:
        return f"{self.contest}{SEPARATOR}{self.problem}"
