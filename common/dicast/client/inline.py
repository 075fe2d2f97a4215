"""Makes the messages that carry files inside a request from plain Python values."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Required, TypedDict

from dicast.errors import Invalid, quoted
from dicast.limits import MAX_EXECUTION_BYTES
from dicast.localfiles import read_small
from dicast.v1.execution_pb2 import Checker, ExecutionFile, InlineFile
from dicast.v1.problem_pb2 import InlineTest
from dicast.v1.program_pb2 import PROTOCOL_KATTIS, PROTOCOL_TESTLIB, TokenRule

PROTOCOLS = {"testlib": PROTOCOL_TESTLIB, "kattis": PROTOCOL_KATTIS}
NOT_LISTS = (str, bytes, Mapping, os.PathLike)

Content = str | bytes
"""Text, or bytes. A `str` is never a path here."""
Files = Mapping[str, Content | os.PathLike[str] | ExecutionFile]
"""Each file by its name: its content, a `Path` to read it from, or what `put_execution_file` returned."""


class TokenFields(TypedDict, total=False):
    ignore_case: bool
    exact_spaces: bool
    absolute_tolerance: float
    relative_tolerance: float


class CheckerFields(TypedDict, total=False):
    files: Required[Files]
    """The first is the one that starts."""
    language: str
    protocol: Literal["testlib", "kattis"]
    arguments: Sequence[str]


class TestFields(TypedDict, total=False):
    input: Content
    output: Required[Content]
    points: int
    time_limit_ms: int
    memory_limit_mb: int
    group: str


TestLike = tuple[Content, Content] | TestFields | InlineTest
ComparisonLike = Literal["lines", "tokens"] | TokenFields | TokenRule
CheckerLike = CheckerFields | Checker


def text_or_data(field: str, content: object, data_field: str = "") -> dict[str, Any]:
    """Returns the content under the name of the field that takes its type."""
    if isinstance(content, str):
        check_is_unicode(field, content)
        return {field: content}
    if isinstance(content, bytes):
        return {data_field or f"{field}_data": content}
    raise TypeError(f"`{field}` must be str or bytes, not {type(content).__name__}.")


def check_is_unicode(field: str, text: str) -> None:
    """Refuses half of a surrogate pair, which a str can get from JSON, and which UTF-8 cannot hold."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        cause = f"`{field}` has half of a surrogate pair at index {error.start}"
        raise Invalid(f'{cause}. Pass text.encode(errors="replace") in its place.', field) from None


def check_is_list(name: str, value: object) -> None:
    """A str can be iterated over too, and each of its characters would pass for an item."""
    if isinstance(value, NOT_LISTS):
        raise TypeError(f"`{name}` takes a list, not one {type(value).__name__}. Write {name}=[...], even for one.")


def check_keys(what: str, given: Iterable[str], known: Iterable[str]) -> None:
    if unknown := set(given).difference(known):
        raise TypeError(f"{what} has no {min(unknown)!r}. Choose from {', '.join(sorted(known))}.")


def inline_files(files: Files) -> list[InlineFile]:
    if not isinstance(files, Mapping):
        raise TypeError('`files` maps names to contents, as in {"data.txt": "1 2"} or {"a.h": Path("src/a.h")}.')
    return [inline_file(name, content) for name, content in files.items()]


def inline_file(name: str, content: Content | os.PathLike[str] | ExecutionFile) -> InlineFile:
    if isinstance(content, ExecutionFile):
        return InlineFile(name=name, key=content.key)
    if isinstance(content, os.PathLike):
        content = read_for_execution(content)
    if not isinstance(content, str | bytes):
        raise TypeError(f"The file {quoted(name)} must be str, bytes or a Path, not {type(content).__name__}.")
    return InlineFile(name=name, **text_or_data("text", content, "data"))


def read_for_execution(path: str | os.PathLike[str]) -> bytes:
    return read_small(path, MAX_EXECUTION_BYTES, "an execution").content


def token_rule(comparison: ComparisonLike | None) -> TokenRule | None:
    """Returns None for comparing lines."""
    if comparison is None or isinstance(comparison, TokenRule):
        return comparison
    if isinstance(comparison, Mapping):
        check_keys("A comparison", comparison, TokenFields.__annotations__)
        return TokenRule(**comparison)
    if comparison not in ("lines", "tokens"):
        raise Invalid('A comparison is "lines", "tokens", or a dict such as {"absolute_tolerance": 1e-6}.', "tokens")
    return TokenRule() if comparison == "tokens" else None


def checker_message(checker: CheckerLike | None) -> Checker | None:
    if checker is None or isinstance(checker, Checker):
        return checker
    if not isinstance(checker, Mapping) or "files" not in checker:
        raise TypeError('A checker is a dict with its files, as in {"files": {"check.py": Path("check.py")}}.')
    check_keys("A checker", checker, CheckerFields.__annotations__)
    protocol = checker.get("protocol", "testlib")
    if protocol not in PROTOCOLS:
        raise Invalid('A checker\'s protocol is "testlib" or "kattis".', "checker")
    arguments = checker.get("arguments", ())
    check_is_list("arguments", arguments)
    return Checker(
        language=checker.get("language", ""),
        files=inline_files(checker["files"]),
        protocol=PROTOCOLS[protocol],
        arguments=arguments,
    )


def inline_tests(name: str, tests: Iterable[TestLike]) -> list[InlineTest]:
    check_is_list(name, tests)
    return [inline_test(test) for test in tests]


def inline_test(test: TestLike) -> InlineTest:
    if isinstance(test, InlineTest):
        return test
    if isinstance(test, tuple | list) and len(test) == 2:
        test = TestFields(input=test[0], output=test[1])
    if not isinstance(test, Mapping):
        raise TypeError('A test is a pair such as ("1 2\\n", "3\\n"), or a dict with `input` and `output`.')
    check_keys("A test", test, TestFields.__annotations__)
    fields: dict[str, Any] = dict(test)
    for side in ("input", "output"):
        if side in fields:
            content = fields.pop(side)
            fields |= text_or_data(side, content)
    return InlineTest(**fields)
