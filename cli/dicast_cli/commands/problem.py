import sys
from pathlib import Path
from typing import Any

import click

from dicast.api import as_json
from dicast.client import Client
from dicast.errors import NotFound, NotReady
from dicast.limits import MAX_STATEMENT_BYTES
from dicast.v1.problem_pb2 import FEEDBACK_FULL, Feedback, Problem, ProblemKind
from dicast.v1.verification_pb2 import VERIFICATION_STATE_FAILED, VERIFICATION_STATE_PASSED, Verification
from dicast_cli import calls
from dicast_cli.calls import NUMBER, Reply, enum_option, revision_option, version_option, with_client
from dicast_cli.commands.problem_grading import COMMANDS
from dicast_cli.commands.problem_results import results
from dicast_cli.grid import show_verification
from dicast_cli.interaction import show_sample_exchange
from dicast_cli.options import memory_limit_option, time_limit_option
from dicast_cli.tables import show_comparison
from dicast_cli.tasks.kinds import task_of
from dicast_cli.terminal import say, say_block, say_json, styled
from dicast_cli.version_options import setting_options
from dicast_rules.exchanges import shown_exchange
from dicast_rules.images import plain_name, removal_in_words
from dicast_rules.wording.drafts import outcome_in_words
from dicast_rules.wording.feedback import full_feedback_in_words, limited_feedback_in_words, students_version
from dicast_rules.wording.replacements import upload_in_words
from dicast_rules.wording.words import (
    audience,
    counted,
    limits_in_words,
    running_in_words,
    verification_in_words,
    version_in_words,
)

FEEDBACK_HELP = "What students see of hidden tests: the start of each file, or only verdicts."


@click.group()
def problem() -> None:
    """Create, edit and publish problems."""


for command in (*COMMANDS, results):
    problem.add_command(command)


@problem.command(epilog="Example: dicast problem create sum --time-limit 2 --public")
@click.argument("slug")
@click.option("--title", default="", help="By default, the slug.")
@time_limit_option
@memory_limit_option
@click.option("--public", is_flag=True, help="Once published, everyone who is signed in can solve it.")
@enum_option("--feedback", Feedback, default="full", help=FEEDBACK_HELP)
@enum_option("--kind", ProblemKind, default="program", help="What students hand in.")
@with_client
def create(client: Client, reply: Reply, slug: str, **options: Any) -> None:
    """Create a problem. Its limits are 1 s and 256 MB unless given."""
    made = client.create_problem(slug, **options)
    reply.say(made, task_of(made.kind).created_in_words(made))


@problem.command("list", epilog="Example: dicast problem list graph --mine")
@click.argument("words", nargs=-1)
@click.option("--mine", is_flag=True, help="Only those that you can edit.")
@click.option("--archived", is_flag=True, help="The archived ones, instead of the others.")
@click.option("--limit", type=NUMBER, metavar="N", help="At most so many.")
@with_client
def list_problems(
    client: Client, reply: Reply, words: tuple[str, ...], mine: bool, archived: bool, limit: int | None
) -> None:
    """List the problems that you can see, or those whose slug or title has all the WORDS."""

    def row(each: Problem) -> list[object]:
        versions = [str(each.published_version)] if each.published_version else []
        if each.has_draft:
            versions.append("draft")
        version = " + ".join(versions)
        return [each.slug, each.title, version, "public" if each.public else "private", each.owner]

    found = client.list_problems(" ".join(words), editable=mine, archived=archived, limit=limit)
    reply.table(found, ["Slug", "Title", "Version", "Access", "Owner"], row, "No problem was found.")


@problem.command(epilog="Example: dicast problem show sum --version published")
@click.argument("slug")
@version_option
@calls.contest_option
@with_client
def show(client: Client, reply: Reply, slug: str, version: str, contest: str) -> None:
    """Show a problem's settings, statement and samples."""
    slug = calls.in_contest(slug, contest)
    subject = client.get_problem(slug)
    content = client.get_version(slug, version or "latest")
    if reply.as_lines:
        say_json(as_json(subject) | {"version": as_json(content)})
        return
    say(styled(content.title, bold=True))
    graded_by = task_of(subject.kind).grading_in_words(content)
    say(f"{version_in_words(content.number, content.draft)}: {graded_by}.")
    if running := running_in_words(content):
        say(running)
    if subject.editable:
        say(settings_in_words(client, subject))
    if content.attachments:
        say("Attachments:", ", ".join(each.name for each in content.attachments))
    if content.statement:
        say(f"\n{content.statement.rstrip()}")
    for number, sample in enumerate(content.samples, 1):
        if content.interactive:
            show_sample_exchange(f"\nSample {number}", shown_exchange(sample))
        else:
            say_block(f"\nSample {number}, input:", sample.input)
            say_block("Output:", sample.output)


@problem.command(epilog="Example: dicast problem edit sum --statement statement.md --time-limit 2")
@click.argument("slug")
@click.option("--title")
@click.option("--statement", type=click.Path(), metavar="FILE", help="Markdown.")
@time_limit_option
@memory_limit_option
@setting_options
@click.option("--languages", metavar="IDS", help="Allow only these, with commas between. Empty allows all.")
@revision_option
@with_client
def edit(client: Client, reply: Reply, slug: str, statement: str | None, revision: int | None, **values: Any) -> None:
    """Change the title, statement or limits, in the draft."""
    values["statement"] = None if statement is None else calls.read_text(statement, MAX_STATEMENT_BYTES, "a statement")
    values["languages"] = values["languages"] and values["languages"].replace(",", " ").split()
    calls.check_something_given(values)
    revision = revision or client.get_problem(slug).revision
    draft = client.update_draft(slug, revision=revision, **values)
    done = f"Saved in the draft of version {draft.number}." if draft.draft else "Saved."
    reply.say(draft, outcome_in_words(done, revision, draft))


@problem.command(epilog="Example: dicast problem image sum graph.png")
@click.argument("slug")
@click.argument("file")
@click.option("--remove", is_flag=True, help="Remove the image of that name.")
@revision_option
@with_client
def image(client: Client, reply: Reply, slug: str, file: str, remove: bool, revision: int | None) -> None:
    """Add an image for the statement to the draft."""
    before = client.get_version(slug)
    revision = revision or before.revision
    if remove:
        draft = client.delete_image(slug, file, revision=revision)
        reply.say(draft, outcome_in_words(removal_in_words(file, draft), revision, draft))
        return
    draft = client.upload_image(slug, file, revision=revision)
    name = plain_name(Path(file).name)
    done = upload_in_words(name, before, draft)
    reply.say(draft, outcome_in_words(done, revision, draft), f"Show it with: ![description]({name})")


@problem.command("set", epilog="Example: dicast problem set sum --public --feedback verdicts")
@click.argument("slug")
@click.option("--public/--private", default=None, help="Whether everyone who is signed in can solve it.")
@enum_option("--feedback", Feedback, help=FEEDBACK_HELP)
@click.option("--archived/--active", default=None, help="An archived problem is closed, and keeps its submissions.")
@click.option("--owner", metavar="NAME", help="Hand it over. The former owner stays an editor.")
@with_client
def set_settings(client: Client, reply: Reply, slug: str, **values: Any) -> None:
    """Change settings that are not versioned. They take effect at once."""
    calls.check_something_given(values)
    changed = client.update_problem(slug, **values)
    reply.say(changed, settings_in_words(client, changed))


@problem.command(epilog="Example: dicast problem share sum NAME")
@click.argument("slug")
@click.argument("name")
@click.option("--remove", is_flag=True, help="Take it back.")
@with_client
def share(client: Client, reply: Reply, slug: str, name: str, remove: bool) -> None:
    """Make another teacher an editor."""
    changed = client.remove_editor(slug, name) if remove else client.add_editor(slug, name)
    reply.say(changed, settings_in_words(client, changed))


@problem.command(epilog="Example: dicast problem publish sum --public")
@click.argument("slug")
@click.option("--public/--private", default=None, help="Also change who can see the problem.")
@click.option("--yes", is_flag=True, help="Ask nothing, and publish in spite of warnings or its verification.")
@revision_option
@with_client
def publish(client: Client, reply: Reply, slug: str, public: bool | None, yes: bool, revision: int | None) -> None:
    """Make the draft the version that students solve."""
    current = client.get_problem(slug)
    can_ask = current.has_draft and not yes and not reply.as_lines and sys.stdin.isatty()
    found = client.get_verification(slug) if current.has_draft else Verification()
    if unverified := found.state not in (0, VERIFICATION_STATE_PASSED):
        if found.state == VERIFICATION_STATE_FAILED and not reply.as_lines:
            show_verification(found, as_lines=False)
        else:
            say(verification_in_words(found), aside=True)
        if not yes and not (can_ask and click.confirm("Publish it anyway?")):
            raise NotReady(f"Nothing was published. Run `dicast problem verify {slug}`, or add --yes.")
    if public is None and can_ask:
        say(f"Version {current.published_version + 1} of {slug} will be for {audience(current)}.")
        question = "Make it private to its editors?" if current.public else "Open it to everyone who is signed in?"
        public = current.public != click.confirm(question)
    revision = revision or current.revision
    try:
        done = client.publish(slug, revision=revision, public=public, unverified=unverified)
    except NotReady as refusal:
        if refusal.field != "ignore_warnings":
            raise
        say(str(refusal), aside=True)
        if not yes and not (can_ask and click.confirm("Publish it anyway?")):
            raise NotReady("Nothing was published. Put that right, or add --yes.") from None
        done = client.publish(slug, revision=revision, public=public, unverified=unverified, ignore_warnings=True)
    hint = [] if done.public else [f"To open it to students: dicast problem set {slug} --public"]
    version = f"version {done.published_version} of {slug}"
    outcome = f"Nothing has changed since {version}, which is" if done.revision == revision else f"Published {version},"
    reply.say(done, f"{outcome} for {audience(done)}.", *hint)


@problem.command(epilog="Example: dicast problem discard sum")
@click.argument("slug")
@click.option("--yes", is_flag=True, help="Do not ask.")
@revision_option
@with_client
def discard(client: Client, reply: Reply, slug: str, yes: bool, revision: int | None) -> None:
    """Drop the draft, and go back to the published version."""
    current = client.get_problem(slug)
    if current.has_draft and current.published_version and not yes and not reply.as_lines and sys.stdin.isatty():
        show_comparison(client.compare_versions(slug))
        click.confirm("Discard these changes for good?", abort=True)
    published = client.discard_draft(slug, revision=revision or current.revision)
    reply.say(published, f"Discarded the draft. {slug} is at version {published.number}.")


@problem.command(epilog="Example: dicast problem versions sum")
@click.argument("slug")
@with_client
def versions(client: Client, reply: Reply, slug: str) -> None:
    """List the draft and the published versions."""
    reply.table(
        client.list_versions(slug),
        [">Version", "Published", ">Tests", "Limits", "Title"],
        lambda each: (
            each.number,
            "draft" if each.draft else calls.local_time(each.publish_time),
            each.test_count,
            limits_in_words(each.time_limit_ms, each.memory_limit_mb),
            each.title,
        ),
        "",
    )


@problem.command(epilog="Example: dicast problem diff sum 1 draft")
@click.argument("slug")
@click.argument("before", default="")
@click.argument("after", default="")
@with_client
def diff(client: Client, reply: Reply, slug: str, before: str, after: str) -> None:
    """Show what differs between two versions: by default, the newest and the one before it."""
    comparison = client.compare_versions(slug, before, after)
    reply.say(comparison) if reply.as_lines else show_comparison(comparison)


@problem.command(epilog="Example: dicast problem restore sum 2")
@click.argument("slug")
@click.argument("version", type=NUMBER)
@revision_option
@with_client
def restore(client: Client, reply: Reply, slug: str, version: int, revision: int | None) -> None:
    """Start the draft as a copy of an earlier version."""
    draft = client.restore_version(slug, version, revision=revision or client.get_problem(slug).revision)
    if draft.draft:
        reply.say(draft, f"The draft of version {draft.number} is a copy of version {version}.")
    else:
        reply.say(draft, f"Version {version} is the same as the published one, so no draft was made.")


def is_interactive(client: Client, subject: Problem) -> bool:
    """An editor who has just left the problem may no longer read it."""
    try:
        return client.get_version(subject.slug, students_version(subject)).interactive
    except NotFound:
        return False


def settings_in_words(client: Client, subject: Problem) -> str:
    access = "It is archived." if subject.archived else f"It is for {audience(subject)}."
    if subject.feedback == FEEDBACK_FULL:
        seen = full_feedback_in_words(subject, is_interactive(client, subject))
    else:
        seen = limited_feedback_in_words(subject)
    return (
        f"{access} Students' results show {seen}. Editors: {', '.join([f'{subject.owner} (owner)', *subject.editors])}."
    )


@problem.command(epilog="Example: dicast problem warm sum graph")
@click.argument("slugs", metavar="SLUG...", nargs=-1, required=True)
@with_client
def warm(client: Client, reply: Reply, slugs: tuple[str, ...]) -> None:
    """Have every judge node fetch the published tests now, ahead of the first submission."""
    for slug in slugs:
        asked = client.warm_problem(slug)
        reply.say(asked, f"{slug} goes to {counted(asked.nodes, 'node')}, and to any that joins within a day.")
