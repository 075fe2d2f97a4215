"""Compares a problem's tests with those that the person saw.

The revision alone does not tell. It also moves when a colleague saves the statement or a program. And after a conflict
the list is loaded again behind the open dialog, where nobody reads it.
"""

from collections.abc import Sequence
from urllib.parse import quote, unquote

from dicast.limits import MAX_PACKAGE_TESTS
from dicast.v1.test_pb2 import Test, TestList
from dicast_gateway.pages.forms import number_of
from dicast_gateway.pages.visit import Visit
from dicast_rules.digests import digest_of
from dicast_rules.wording.words import change_in_words

FIELDS = ("input", "output", "points", "time_limit_ms", "memory_limit_mb", "group")
HASH_LENGTH = 8
MAX_NAMED_TESTS = 8


def list_mark(listing: TestList) -> str:
    """Returns a word that changes with the tests and with a publish. The page sends it in the field `seen_list`."""
    compared = TestList(tests=listing.tests, published_version=listing.published_version)
    return digest_of(compared.SerializeToString(deterministic=True)).hash


def revision_to_change(visit: Visit, listing: TestList) -> int:
    """Returns the present revision if the tests are as the person saw them, or else the page's stale one.

    The catalog must get the call either way: if it is a repeat after a lost reply, it gives the lost answer.
    """
    if visit.form.text("seen_list") == list_mark(listing):
        return listing.revision
    return visit.revision


def mark_of(test: Test) -> str:
    """Returns one word with a row's id and FIELDS. A dialog sends the words of its rows back in the field `rows`."""
    hashes = f"{test.input.hash[:HASH_LENGTH]}:{test.output.hash[:HASH_LENGTH]}"
    group = quote(test.group, safe="") if test.group else ""
    return f"{test.id}:{hashes}:{test.points}:{test.time_limit_ms}:{test.memory_limit_mb}:{group}"


def confirm_unseen_changes(visit: Visit, tests: Sequence[Test], fields: Sequence[str], question: str) -> None:
    """Asks the question if one of these fields of these tests is not as the person saw it."""
    rows = (word.split(":", len(FIELDS)) for word in visit.form.text("rows").split(maxsplit=MAX_PACKAGE_TESTS))
    seen = {row[0]: row[1:] for row in rows if len(row) == len(FIELDS) + 1}
    lines = []
    for test in tests:
        if changes := changes_since(seen.get(str(test.id)), test, fields):
            lines.append(f"{test.name}: {', '.join(changes)}")
    if len(lines) > MAX_NAMED_TESTS:
        lines[MAX_NAMED_TESTS:] = [f"And {len(lines) - MAX_NAMED_TESTS} more"]
    if lines:
        visit.confirm("\n".join(["Since you opened this, a colleague has changed these:", *lines, question]))


def changes_since(seen: Sequence[str] | None, test: Test, fields: Sequence[str]) -> list[str]:
    if seen is None:
        return ["added"]
    old = dict(zip(FIELDS, seen, strict=True))
    new = dict(zip(FIELDS, mark_of(test).split(":")[1:], strict=True))
    before = Test(
        number=test.number,
        points=number_of(old["points"], "rows"),
        time_limit_ms=number_of(old["time_limit_ms"], "rows"),
        memory_limit_mb=number_of(old["memory_limit_mb"], "rows"),
        group=unquote(old["group"]),
    )
    return [change_in_words(before, test, field) for field in fields if old[field] != new[field]]
