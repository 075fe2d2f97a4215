"""Tests, ZIP reports and comparisons, in words."""

from dicast.limits import size_in_words
from dicast.v1.archive_pb2 import ArchiveReport, ArchiveTest
from dicast.v1.test_pb2 import Test, TestList
from dicast.v1.version_pb2 import Comparison
from dicast_cli.terminal import complain, say, say_table, styled
from dicast_rules.differences import changed_lines
from dicast_rules.verification import full_score
from dicast_rules.wording.words import changes_in_words, counted, limits_in_words, value_in_words, version_in_words


def show_tests(listing: TestList) -> None:
    version = version_in_words(listing.version, listing.draft)
    head = styled(f"{version}: {counted(len(listing.tests), 'test')}.", bold=True)
    if listing.version == listing.published_version:
        say(head)
    elif listing.published_version:
        say(head, f"Students are solving version {listing.published_version}.")
    else:
        say(head, "Nothing is published.")
    say(f"They are worth {counted(full_score(listing), 'point')} in all.")
    limits = limits_in_words(listing.time_limit_ms, listing.memory_limit_mb)
    say(f"Problem limits: {limits}, for tests without their own.")
    header = [">#", "Name", ">Input", ">Expected", ">Points", ">Time", ">Memory"]
    if listing.groups:
        header.append("Group")
    if listing.tests:
        say_table(header, [row_of(test, with_group=bool(listing.groups)) for test in listing.tests])


def row_of(test: Test, with_group: bool) -> list[object]:
    row: list[object] = [
        test.number,
        test.name,
        size_in_words(test.input.size),
        size_in_words(test.output.size),
        test.points,
        value_in_words(test, "time_limit_ms"),
        value_in_words(test, "memory_limit_mb"),
    ]
    if with_group:
        row.append(test.group)
    return row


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
    before = comparison.before
    after = comparison.after
    other = version_in_words(before.number, before.draft).lower() if before.number else "nothing"
    say(styled(f"{version_in_words(after.number, after.draft)}, against {other}:", bold=True))
    for line in changes_in_words(comparison) or ["Nothing differs."]:
        say(line)
    for line in changed_lines(comparison.before.statement, comparison.after.statement):
        say(" ", styled(line, {"+": "green", "-": "red"}.get(line[:1])))
