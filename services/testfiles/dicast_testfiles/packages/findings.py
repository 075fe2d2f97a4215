"""What stops an import, what it leaves out, and what it converts."""

import contextlib
from collections.abc import Iterable, Iterator

from dicast.errors import quoted

MAX_LISTED = 100
MAX_NAMED = 5


class Refused(Exception):
    """A fault of the package. It is no DicastError, so that those of the blob store are never taken for one."""


def unsupported(path: str, what: str, way_out: str = "") -> Refused:
    return Refused(f"{quoted(path)}: dicast does not support {what}. {way_out}".rstrip())


class Findings:
    def __init__(self) -> None:
        self.errors: list[str] = []
        self.left_out: list[str] = []
        self.conversions: list[str] = []

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """Notes a refusal and goes on, so that one report has all the faults."""
        try:
            yield
        except Refused as refusal:
            self.errors.append(str(refusal))

    @contextlib.contextmanager
    def optional(self) -> Iterator[None]:
        """Notes a refusal as something left out. No verdict may depend on what is read inside."""
        try:
            yield
        except Refused as refusal:
            self.left_out.append(str(refusal))

    def leave_out(self, paths: str | Iterable[str], reason: str) -> None:
        self.left_out += sentences_about(paths, reason)

    def note_conversion(self, paths: str | Iterable[str], how: str) -> None:
        """Notes files that are imported, but not just as the package has them."""
        self.conversions += sentences_about(paths, how)


def sentences_about(paths: str | Iterable[str], remark: str) -> list[str]:
    """Returns one sentence, or none if there are no paths."""
    names = [paths] if isinstance(paths, str) else list(paths)
    return [f"{first_few(names)}: {remark}."] if names else []


def first_few(names: list[str]) -> str:
    """Returns the first few names, and how many more there are."""
    listed = ", ".join(map(quoted, names[:MAX_NAMED]))
    if len(names) <= MAX_NAMED:
        return listed
    return f"{listed} and {len(names) - MAX_NAMED} more"


def shortened(sentences: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(sentences))
    if len(distinct) <= MAX_LISTED:
        return distinct
    return [*distinct[:MAX_LISTED], f"There are {len(distinct) - MAX_LISTED} more."]
