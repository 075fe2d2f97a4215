from collections.abc import Callable
from typing import Any

import click

from dicast.api import as_json
from dicast.client import Client
from dicast.limits import size_in_words
from dicast.v1.archive_pb2 import ArchiveReport
from dicast.v1.test_pb2 import TestList, TestSettings
from dicast_cli.options import json_option, memory_limit_option, time_limit_option
from dicast_cli.terminal import complain, counted, say, say_json, say_table, seconds, styled


@click.group()
def tests() -> None:
    """List a problem's tests, and import them from a ZIP."""


@tests.command("list", epilog="Example: dicast tests list sum --version published")
@click.argument("slug")
@click.option("--version", default="", metavar="V", help="draft, published or a number. By default, the newest.")
@json_option
def list_tests(slug: str, version: str, as_lines: bool) -> None:
    """List the tests, with their sizes, points and limits."""
    with Client() as client:
        listing = client.list_tests(slug, version=version)
    say_json(as_json(listing)) if as_lines else show_tests(listing)


def archive_arguments(command: Callable[..., int]) -> Callable[..., int]:
    decorators = [
        click.argument("slug"),
        click.argument("archive", metavar="ZIP", type=click.Path()),
        click.option("--replace", is_flag=True, help="Remove the hidden tests that exist. Samples stay."),
        click.option("--keep-line-endings", is_flag=True, help="Leave CRLF and byte-order marks as they are."),
        click.option("--points", type=click.IntRange(0, 1000), metavar="N", help="For each test. By default 1."),
        time_limit_option,
        memory_limit_option,
        json_option,
    ]
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def checked(
    client: Client, slug: str, archive: str, replace: bool, keep_line_endings: bool, **settings: Any
) -> ArchiveReport:
    options = TestSettings(**settings)
    return client.check_archive(slug, archive, replace=replace, keep_line_endings=keep_line_endings, settings=options)


@tests.command(epilog="Example: dicast tests check sum tests.zip")
@archive_arguments
def check(as_lines: bool, **arguments: Any) -> int:
    """Show what importing a ZIP would do, and change nothing."""
    with Client() as client:
        report = checked(client, **arguments)
    if as_lines:
        say_json(as_json(report))
    else:
        show_pairs(report)
        show_remarks(report)
    return 1 if report.errors else 0


@tests.command("import", epilog="Example: dicast tests import sum tests.zip --replace --points 10")
@archive_arguments
def import_tests(as_lines: bool, **arguments: Any) -> int:
    """Add the tests in a ZIP to the draft: all of them, or none."""
    with Client() as client:
        report = checked(client, **arguments)
        listing = None if report.errors else client.import_tests(arguments["slug"], report)
    if as_lines:
        say_json(as_json(report) | {"revision": listing.revision if listing else report.revision, "import_id": ""})
        for error in report.errors:
            complain(error)
        return 1 if report.errors else 0
    show_remarks(report)
    if not listing:
        return 1
    replaced = f" in place of {report.replaced_count}" if report.replaced_count else ""
    imported = f"Imported {counted(len(report.tests), 'test')} ({size_in_words(report.total_size)}){replaced}."
    say(imported, f"The draft has {len(listing.tests)}; students get them once it is published.")
    return 0


def show_tests(listing: TestList) -> None:
    which = f"Draft of version {listing.version}, not published" if listing.draft else f"Version {listing.version}"
    say(styled(f"{which}: {counted(len(listing.tests), 'test')}.", bold=True))
    limits = f"{seconds(listing.time_limit_ms)} and {listing.memory_limit_mb} MB"
    say(f"Problem limits: {limits}, for tests without their own.")
    rows = [
        (
            test.number,
            test.name,
            size_in_words(test.input.size),
            size_in_words(test.output.size),
            test.points,
            seconds(test.time_limit_ms) if test.time_limit_ms else "-",
            f"{test.memory_limit_mb} MB" if test.memory_limit_mb else "-",
        )
        for test in listing.tests
    ]
    if rows:
        say_table([">#", "Name", ">Input", ">Expected", ">Points", ">Time", ">Memory"], rows)


def show_pairs(report: ArchiveReport) -> None:
    if not report.tests:
        return
    found = f"{counted(len(report.tests), 'pair')} ({'; '.join(report.schemes)})"
    say(styled(f"{found}, {size_in_words(report.total_size)} in all.", bold=True))
    rows = [
        (
            *(cell for file in (pair.input, pair.output) for cell in (file.path, size_in_words(file.size))),
            styled("Refused", "red")
            if pair.input.error or pair.output.error
            else ", ".join(dict.fromkeys([*pair.input.notes, *pair.output.notes])),
        )
        for pair in report.tests
    ]
    say_table(["Input", ">Size", "Expected output", ">Size", "Notes"], rows)
    if report.replaced_count:
        say(f"Importing removes {counted(report.replaced_count, 'hidden test')}.")


def show_remarks(report: ArchiveReport) -> None:
    for note in report.notes:
        say(note)
    for label, paths in (("Unpaired", report.unpaired), ("Ambiguous", report.ambiguous), ("Skipped", report.skipped)):
        if paths:
            say(styled(f"{label}, left out:", "yellow"), ", ".join(paths))
    for error in report.errors:
        complain(error)
