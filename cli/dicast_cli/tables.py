"""Tests, ZIP reports and comparisons, in words."""

import difflib

from dicast.limits import size_in_words
from dicast.v1.archive_pb2 import ArchiveReport, ArchiveTest
from dicast.v1.test_pb2 import Test, TestList
from dicast.v1.version_pb2 import Comparison, TestChange, Version
from dicast_cli.terminal import complain, counted, say, say_table, seconds, styled


def version_in_words(number: int, draft: bool) -> str:
    return f"Draft of version {number}" if draft else f"Version {number}"


def limits_in_words(time_limit_ms: int, memory_limit_mb: int) -> str:
    return f"{seconds(time_limit_ms)} and {memory_limit_mb} MB"


def show_tests(listing: TestList) -> None:
    head = f"{version_in_words(listing.version, listing.draft)}: {counted(len(listing.tests), 'test')}."
    live = (
        f"Students are solving version {listing.published_version}."
        if listing.published_version
        else "Nothing is published."
    )
    say(styled(head, bold=True), *[live] * (listing.version != listing.published_version))
    limits = limits_in_words(listing.time_limit_ms, listing.memory_limit_mb)
    say(f"Problem limits: {limits}, for tests without their own.")
    rows = [
        (
            *(test.number, test.name, size_in_words(test.input.size), size_in_words(test.output.size), test.points),
            *(value_in_words(test, "time_limit_ms"), value_in_words(test, "memory_limit_mb")),
        )
        for test in listing.tests
    ]
    if rows:
        say_table([">#", "Name", ">Input", ">Expected", ">Points", ">Time", ">Memory"], rows)


def value_in_words(subject: Test | Version, field: str, if_inherited: str = "-") -> str:
    value = getattr(subject, field)
    if field.endswith(("_ms", "_mb")):
        return if_inherited if not value else seconds(value) if field == "time_limit_ms" else f"{value} MB"
    return str(value)


def show_pairs(report: ArchiveReport) -> None:
    if not report.tests:
        return
    found = f"{counted(len(report.tests), 'pair')} ({'; '.join(report.schemes)})"
    say(styled(f"{found}, {size_in_words(report.total_size)} in all.", bold=True))
    say_table(["Input", ">Size", "Expected output", ">Size", "Notes"], map(pair_row, report.tests))
    if report.replaced_count:
        say(f"Importing removes {counted(report.replaced_count, 'hidden test')}.")


def pair_row(pair: ArchiveTest) -> list[str]:
    notes = ", ".join(dict.fromkeys([*pair.input.notes, *pair.output.notes]))
    files = [cell for file in (pair.input, pair.output) for cell in (file.path, size_in_words(file.size))]
    return [*files, styled("Refused", "red") if pair.input.error or pair.output.error else notes]


def show_remarks(report: ArchiveReport) -> None:
    for note in report.notes:
        say(note)
    for label, paths in (("Unpaired", report.unpaired), ("Ambiguous", report.ambiguous), ("Skipped", report.skipped)):
        if paths:
            say(styled(f"{label}, left out:", "yellow"), ", ".join(paths))
    for error in report.errors:
        complain(error)


def show_comparison(comparison: Comparison) -> None:
    before, after = comparison.before, comparison.after
    other = version_in_words(before.number, before.draft).lower() if before.number else "nothing"
    say(styled(f"{version_in_words(after.number, after.draft)}, against {other}:", bold=True))
    for field in comparison.fields:
        if field != "statement":
            say("Problem:", change_in_words(before, after, field))
    for change in comparison.tests:
        say(test_change_in_words(change))
    if "statement" in comparison.fields:
        say("Statement:")
        for line in list(difflib.unified_diff(before.statement.split("\n"), after.statement.split("\n"), lineterm=""))[
            2:
        ]:
            say(" ", styled(line, {"+": "green", "-": "red"}.get(line[:1])))
    if not comparison.fields and not comparison.tests:
        say("Nothing differs.")


def test_change_in_words(change: TestChange) -> str:
    if not change.fields:
        return (
            styled(f"Added {change.after.name}", "green")
            if change.after.id
            else styled(f"Removed what was {change.before.name}", "red")
        )
    changes = (change_in_words(change.before, change.after, field) for field in change.fields)
    return f"{change.after.name}: {', '.join(changes)}"


def change_in_words(before: Test | Version, after: Test | Version, field: str) -> str:
    if field == "position":
        return f"moved from number {before.number}"
    if field in ("input", "output"):
        return f"new {'expected ' * (field == 'output')}{field}"
    label = field.removesuffix("_ms").removesuffix("_mb").replace("_", " ")
    old, new = (value_in_words(each, field, "inherited") for each in (before, after))
    return f"{label} {old} → {new}"
