from collections.abc import Callable
from typing import Any

import click

from dicast.api import as_json
from dicast.client import Client
from dicast.client.testsets import Side
from dicast.limits import size_in_words
from dicast.v1.archive_pb2 import ArchiveReport
from dicast.v1.test_pb2 import TestChanges, TestList, TestSettings
from dicast_cli import calls
from dicast_cli.calls import NUMBER, Reply, revision_option, version_option, with_client
from dicast_cli.interaction import show_sample_exchange
from dicast_cli.options import WholeNumber, memory_limit_option, time_limit_option
from dicast_cli.selection import numbered, select
from dicast_cli.tables import show_pairs, show_remarks, show_tests
from dicast_cli.terminal import complain, say, say_block, say_json
from dicast_rules.wording.drafts import outcome_in_words
from dicast_rules.wording.words import counted

Command = Callable[..., Any]
keep_option = click.option("--keep-line-endings", is_flag=True, help="Leave CRLF and byte-order marks as they are.")


def settings_options(command: Command) -> Command:
    points = click.option("--points", type=WholeNumber(0, 1000), metavar="N", help="A new test is worth 1.")
    return points(time_limit_option(memory_limit_option(command)))


def changes_options(command: Command) -> Command:
    for limit in ("memory", "time"):
        help_text = f"Go back to the problem's {limit} limit."
        command = click.option(f"--inherit-{limit}-limit", is_flag=True, default=None, help=help_text)(command)
    return settings_options(click.option("--group", help="Move them into this group. Empty for none.")(command))


def archive_arguments(command: Command) -> Command:
    replace = click.option("--replace", is_flag=True, help="Put these in place of the hidden tests. Samples stay.")
    archive = click.argument("archive", metavar="ZIP", type=click.Path())
    return click.argument("slug")(archive(replace(keep_option(settings_options(command)))))


@click.group()
def tests() -> None:
    """List, import and change a problem's tests. Changes go into the draft."""


@tests.command("list", epilog="Example: dicast tests list sum --version published")
@click.argument("slug")
@version_option
@with_client
def list_tests(client: Client, reply: Reply, slug: str, version: str) -> None:
    """List the tests, with their numbers, sizes, points and limits."""
    listing = client.list_tests(slug, version=version)
    reply.say(listing) if reply.as_lines else show_tests(listing)


@tests.command(epilog="Example: dicast tests check sum tests.zip")
@archive_arguments
@with_client
def check(client: Client, reply: Reply, **arguments: Any) -> int:
    """Show what importing a ZIP would do, and change nothing."""
    report = checked(client, **arguments)
    if reply.as_lines:
        reply.say(report)
    else:
        show_pairs(report)
        show_remarks(report)
    return 1 if report.errors else 0


@tests.command("import", epilog="Example: dicast tests import sum tests.zip --replace --points 10")
@archive_arguments
@revision_option
@with_client
def import_tests(client: Client, reply: Reply, revision: int | None, **arguments: Any) -> int:
    """Add the tests in a ZIP: all of them, or none."""
    report = checked(client, **arguments)
    revision = revision or report.revision
    if not report.errors:
        report.revision = revision
        draft = client.import_tests(arguments["slug"], report)
        report.revision = draft.revision
        report.import_id = ""
    if reply.as_lines:
        reply.say(report)
        for error in report.errors:
            complain(error)
    else:
        show_remarks(report)
        if report.errors:
            if report.tests:  # a long report should end with its outcome
                say("Nothing was imported.", aside=True)
        elif draft.revision == revision:
            say("The problem has these tests already, so nothing changed.")
        else:
            replaced = f" in place of {report.replaced_count}" if report.replaced_count else ""
            done(
                reply,
                revision,
                draft,
                f"Imported {counted(len(report.tests), 'test')} ({size_in_words(report.total_size)}){replaced}.",
            )
    return 1 if report.errors else 0


@tests.command(epilog="Example: dicast tests export sum tests.zip")
@click.argument("slug")
@click.argument("file", metavar="ZIP", type=click.Path(allow_dash=True))
@version_option
@with_client
def export(client: Client, reply: Reply, slug: str, file: str, version: str) -> None:
    """Save all the hidden tests as a ZIP. It imports back unchanged, if it is within the limits for a ZIP."""
    client.export_tests(slug, calls.target(file, reply), version=version)
    calls.saved(file, reply)


@tests.command(epilog="Example: dicast tests show sum 3 --full")
@click.argument("slug")
@click.argument("number", type=NUMBER)
@click.option("--full", is_flag=True, help="All of each file, if it is at most 256 KB.")
@version_option
@with_client
def show(client: Client, reply: Reply, slug: str, number: int, full: bool, version: str) -> None:
    """Show the first KB of a test's input and expected output."""
    test = numbered(client.list_tests(slug, version=version).tests, number)
    preview = client.preview_test(slug, test.id, version=version)
    sides: dict[Side, str] = {"input": f"{test.name}, input", "output": "Expected output"}
    if preview.interactive:
        sides = {"input": f"{test.name}, the interactor's input", "output": "The interactor's answer file"}
        if test.sample and not reply.as_lines:
            show_sample_exchange(test.name, preview.exchange)
    for side, label in sides.items():
        if not preview.HasField(side):
            continue
        text = getattr(preview, side)
        if full and text.showable and not text.complete:
            text.CopyFrom(client.show_test_file(slug, test.id, side, version=version))
        if not reply.as_lines:
            say_block(f"{label} ({size_in_words(getattr(test, side).size)}):", text.text)
            if not text.complete:
                say(
                    "… --full shows the rest."
                    if text.showable
                    else "… It is too large to show: use `dicast tests download`."
                )
    if reply.as_lines:
        say_json(as_json(preview))


@tests.command(epilog="Example: dicast tests download sum 3 input 3.in")
@click.argument("slug")
@click.argument("number", type=NUMBER)
@click.argument("side", type=click.Choice(["input", "output"]))
@click.argument("file", type=click.Path(allow_dash=True))
@version_option
@with_client
def download(client: Client, reply: Reply, slug: str, number: int, side: Side, file: str, version: str) -> None:
    """Save a test's input or expected output."""
    test = numbered(client.list_tests(slug, version=version).tests, number)
    client.download_test_file(slug, test.id, side, calls.target(file, reply), version=version)
    calls.saved(file, reply)


@tests.command(epilog="Example: dicast tests add sum 9.in 9.out --points 5")
@click.argument("slug")
@click.argument("test_input", metavar="INPUT", type=click.Path())
@click.argument("output", type=click.Path())
@keep_option
@settings_options
@revision_option
@with_client
def add(
    client: Client,
    reply: Reply,
    slug: str,
    test_input: str,
    output: str,
    keep_line_endings: bool,
    revision: int | None,
    **settings: Any,
) -> None:
    """Add a hidden test, last, from two files."""
    revision = revision or client.get_problem(slug).revision
    draft = client.add_test(
        slug,
        test_input,
        output,
        revision=revision,
        settings=TestSettings(**settings),
        keep_line_endings=keep_line_endings,
    )
    done(reply, revision, draft, f"Added {draft.tests[-1].name}.")


@tests.command(epilog="Example: dicast tests edit sum 3 --output 3.out")
@click.argument("slug")
@click.argument("number", type=NUMBER)
@click.option("--input", "test_input", type=click.Path(), metavar="FILE")
@click.option("--output", type=click.Path(), metavar="FILE")
@keep_option
@revision_option
@with_client
def edit(
    client: Client, reply: Reply, slug: str, number: int, keep_line_endings: bool, revision: int | None, **files: Any
) -> None:
    """Replace a hidden test's input or expected output. The other is kept."""
    calls.check_something_given(files)
    listing = client.list_tests(slug)
    test = numbered(listing.tests, number)
    revision = revision or listing.revision
    draft = client.update_test(slug, test.id, revision=revision, keep_line_endings=keep_line_endings, **files)
    done(reply, revision, draft, f"Changed {test.name}.")


@tests.command("set", epilog="Example: dicast tests set sum 3-7 9 --points 5 --inherit-time-limit")
@click.argument("slug")
@click.argument("which", metavar="TESTS...", nargs=-1, required=True)
@changes_options
@revision_option
@with_client
def set_settings(
    client: Client, reply: Reply, slug: str, which: tuple[str, ...], revision: int | None, **changes: Any
) -> None:
    """Change points and limits. TESTS are numbers, ranges, `hidden` or `samples`."""
    calls.check_something_given(changes)
    listing = client.list_tests(slug)
    ids = [test.id for test in select(listing.tests, which)]
    revision = revision or listing.revision
    draft = client.update_tests(slug, ids, TestChanges(**changes), revision=revision)
    done(reply, revision, draft, f"Changed {counted(len(ids), 'test')}.")


@tests.command(epilog="Example: dicast tests move sum 7 3")
@click.argument("slug")
@click.argument("number", type=NUMBER)
@click.argument("to", type=NUMBER)
@revision_option
@with_client
def move(client: Client, reply: Reply, slug: str, number: int, to: int, revision: int | None) -> None:
    """Make hidden test NUMBER the test number TO."""
    listing = client.list_tests(slug)
    revision = revision or listing.revision
    draft = client.move_test(slug, numbered(listing.tests, number).id, to - number, revision=revision)
    done(reply, revision, draft, f"Test {number} is now Test {to}.")


@tests.command(epilog="Example: dicast tests delete sum 3-7 9")
@click.argument("slug")
@click.argument("which", metavar="TESTS...", nargs=-1, required=True)
@revision_option
@with_client
def delete(client: Client, reply: Reply, slug: str, which: tuple[str, ...], revision: int | None) -> None:
    """Remove hidden tests, and renumber the rest. TESTS are numbers, ranges or `hidden`."""
    listing = client.list_tests(slug)
    ids = [test.id for test in select(listing.tests, which)]
    revision = revision or listing.revision
    draft = client.delete_tests(slug, ids, revision=revision)
    done(reply, revision, draft, f"Removed {counted(len(ids), 'test')}.")


def checked(
    client: Client, slug: str, archive: str, replace: bool, keep_line_endings: bool, **settings: Any
) -> ArchiveReport:
    options = TestSettings(**settings)
    return client.check_archive(slug, archive, replace=replace, keep_line_endings=keep_line_endings, settings=options)


def done(reply: Reply, revision: int, draft: TestList, what: str) -> None:
    """Says what came of the change that was sent with this revision."""
    state = f"The draft has {counted(len(draft.tests), 'test')}; students get them once it is published."
    reply.say(draft, outcome_in_words(what, revision, draft, state))


@tests.command(epilog="Example: dicast tests fill sum hidden --solution right.cpp")
@click.argument("slug")
@click.argument("which", metavar="[TESTS]...", nargs=-1)
@click.option("--solution", default="", metavar="NAME", help="By default, the first that should be accepted.")
@revision_option
@with_client
def fill(client: Client, reply: Reply, slug: str, which: tuple[str, ...], solution: str, revision: int | None) -> None:
    """Make what a reference solution prints the expected output: by default, where that is empty."""
    listing = client.list_tests(slug)
    ids = [test.id for test in select(listing.tests, which)]
    revision = revision or listing.revision
    draft = client.fill_outputs(slug, ids, revision=revision, solution=solution)
    changed = sum(old.output != new.output for old, new in zip(listing.tests, draft.tests, strict=True))
    done(reply, revision, draft, f"Changed {counted(changed, 'expected output')}.")
