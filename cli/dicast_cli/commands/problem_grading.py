"""The subcommands of `dicast problem` for checking, verifying and packages."""

import os

import click

from dicast.client import Client
from dicast.errors import Invalid, NotFound
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED
from dicast.v1.program_pb2 import TokenRule
from dicast.v1.verification_pb2 import Verification
from dicast_cli import calls
from dicast_cli.calls import Reply, revision_option, version_option, with_client
from dicast_cli.comparisons import chosen_comparison, token_options
from dicast_cli.grid import show_verification
from dicast_cli.terminal import complain, if_interrupted, progress_bar, say, styled
from dicast_rules.images import plain_name
from dicast_rules.wording.drafts import outcome_in_words
from dicast_rules.wording.replacements import upload_in_words
from dicast_rules.wording.words import comparison_in_words, package_in_words, seconds


@click.command(epilog="Example: dicast problem compare sum tokens --tolerance 1e-6")
@click.argument("slug")
@click.argument("how", type=click.Choice(["lines", "tokens"]))
@token_options
@revision_option
@with_client
def compare(client: Client, reply: Reply, slug: str, how: str, token_rule: TokenRule, revision: int | None) -> None:
    """Choose how outputs are compared where there is no checker, in the draft."""
    comparison = chosen_comparison(how, token_rule)
    revision = revision or client.get_problem(slug).revision
    draft = client.update_draft(slug, revision=revision, comparison=comparison)
    reply.say(draft, outcome_in_words(f"It now compares outputs {comparison_in_words(draft)}.", revision, draft))


@click.command(epilog="Example: dicast problem attach sum statement.pdf")
@click.argument("slug")
@click.argument("file")
@click.option("--remove", is_flag=True, help="Remove the attachment of that name.")
@revision_option
@with_client
def attach(client: Client, reply: Reply, slug: str, file: str, remove: bool, revision: int | None) -> None:
    """Add a file for students to download to the draft."""
    before = client.get_version(slug)
    revision = revision or before.revision
    if remove:
        draft = client.delete_attachment(slug, file, revision=revision)
        done = f"Removed {file}."
    else:
        draft = client.upload_attachment(slug, file, revision=revision)
        done = upload_in_words(plain_name(os.path.basename(file)), before, draft)
    reply.say(draft, outcome_in_words(done, revision, draft))


@click.command(epilog="Example: dicast problem verify sum")
@click.argument("slug")
@with_client
def verify(client: Client, reply: Reply, slug: str) -> int:
    """Run the reference solutions and validators on every test of the draft. The exit status is 1 for a fault."""
    return show_verification(verified(client, reply, slug), reply.as_lines)


def verified(client: Client, reply: Reply, slug: str) -> Verification:
    def share_done(found: Verification) -> int:
        finished = sum(each.judging.state == JUDGING_STATE_FINISHED for each in found.solutions)
        return 100 * finished // (len(found.solutions) + 1)

    goes_on = if_interrupted("The verification goes on. The problem's Grading tab shows it.")
    with goes_on, progress_bar("Verifying", 100, reply.as_lines) as advance:
        return client.verify(slug, lambda found: advance(share_done(found)))


@click.command("import", epilog="Example: dicast problem import hello.zip --slug hello")
@click.argument("package", type=click.Path())
@click.option("--slug", help="The problem to make of it.")
@click.option("--check", is_flag=True, help="Only report what it holds.")
@click.option("--replace", is_flag=True, help="If the problem exists, replace its draft.")
@with_client
def import_package(client: Client, reply: Reply, package: str, slug: str | None, check: bool, replace: bool) -> int:
    """Make a draft of a Kattis, DOMjudge or Polygon package, as a ZIP or a folder."""
    if not slug and not check:
        raise Invalid("Name the problem with --slug, or only look at the package with --check.")
    revision = revision_to_replace(client, slug, replace) if slug and not check else 0
    report = client.check_package(package)
    if not reply.as_lines:
        for line in package_in_words(report):
            say(line)
        for line in report.converted:
            say("Converted:", line)
        for line in report.left_out:
            say(styled("Left out:", "yellow"), line)
        for line in report.errors:
            complain(line)
    if report.errors or check or not slug:
        reply.say(report, "Nothing was imported.")
        return int(bool(report.errors))
    made = client.import_package(report, slug, revision=revision)
    if made.revision == revision:
        reply.say(report, f"{slug} has all of this already, so nothing changed.")
        return 0
    if not made.has_draft:
        reply.say(report, f"This is version {made.published_version} of {slug} again, so its draft was discarded.")
        return 0
    if report.version.time_rule.pending:
        say("It is imported. Measuring its solutions for a time limit.", aside=True)
        made.time_limit_ms = client.start_verification(slug).time_limit_ms
    steps = f"Next: dicast problem verify {slug}, and dicast problem publish {slug}"
    reply.say(report, f"{slug} has it as its draft, with a time limit of {seconds(made.time_limit_ms)}. {steps}")
    return 0


def revision_to_replace(client: Client, slug: str, replace: bool) -> int:
    try:
        existing = client.get_problem(slug)
    except NotFound:
        return 0
    if not replace or not existing.editable:
        raise Invalid(f"The problem {slug} exists. Choose another slug or, if you edit it, add --replace.")
    return existing.revision


@click.command("export", epilog="Example: dicast problem export sum sum.zip")
@click.argument("slug")
@click.argument("file")
@version_option
@with_client
def export_package(client: Client, reply: Reply, slug: str, file: str, version: str) -> None:
    """Save a version as a package in the Kattis format."""
    client.export_package(slug, calls.target(file, reply), version=version)
    calls.saved(file, reply)


COMMANDS = (compare, attach, verify, import_package, export_package)
