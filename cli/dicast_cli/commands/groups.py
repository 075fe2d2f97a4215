import click

from dicast.client import Client
from dicast.errors import Invalid, NotFound, quoted
from dicast.testsets import with_group, without_group
from dicast.v1.program_pb2 import Group, GroupScoring
from dicast.v1.test_pb2 import TestChanges
from dicast.words import counted, group_in_words
from dicast_cli.calls import Reply, enum_option, revision_option, version_option, with_client
from dicast_cli.options import DECIMAL
from dicast_cli.selection import select


@click.group()
def groups() -> None:
    """A problem's subtasks. Changes go into the draft."""


@groups.command("list", epilog="Example: dicast groups list sum")
@click.argument("slug")
@version_option
@with_client
def list_groups(client: Client, reply: Reply, slug: str, version: str) -> None:
    """List the groups."""
    listing = client.list_tests(slug, version=version)
    reply.table(
        list(listing.groups),
        ["Group", ">Points", ">Tests", ""],
        lambda each: (
            each.name,
            f"{each.points:g}",
            sum(t.group == each.name for t in listing.tests),
            group_in_words(each),
        ),
        "It has no groups.",
    )


@groups.command("set", epilog="Example: dicast groups set sum large --points 70 --tests 6-20 --requires small")
@click.argument("slug")
@click.argument("name")
@click.option("--points", type=DECIMAL, metavar="N", help="What the whole group is worth.")
@click.option("--tests", metavar="TESTS", help="Puts these in it: numbers and ranges, such as 3,6-20.")
@enum_option("--scoring", GroupScoring, help="By its lowest test, which is all or nothing, or by their sum. [min]")
@click.option("--requires", metavar="GROUPS", help="Earlier groups that must pass, with commas between.")
@click.option("--stop-at-failure/--run-all", default=None, help="Whether its later tests are run after one fails.")
@revision_option
@with_client
def set_group(
    client: Client,
    reply: Reply,
    slug: str,
    name: str,
    tests: str | None,
    requires: str | None,
    revision: int | None,
    **values: float | None,
) -> None:
    """Add a group, or change one."""
    listing = client.list_tests(slug)
    chosen = select(listing.tests, [tests]) if tests else []
    group = next((each for each in listing.groups if each.name == name), None)
    if group is None and values["points"] is None:
        raise Invalid(f"There is no group {quoted(name)} yet. To add it, give its --points.")
    group = Group(name=name) if group is None else group
    for field, value in values.items():
        if value is not None:
            setattr(group, field, value)
    if requires is not None:
        group.requires[:] = filter(None, map(str.strip, requires.split(",")))
    draft = client.update_draft(slug, revision=revision or listing.revision, groups=with_group(listing.groups, group))
    if chosen:
        client.update_tests(slug, [test.id for test in chosen], TestChanges(group=name), revision=draft.revision)
    count = len({test.id for test in (*chosen, *(test for test in listing.tests if test.group == name))})
    reply.say(
        group, f"{name} has {counted(count, 'test')} and {counted(group.points, 'point')}: {group_in_words(group)}."
    )


@groups.command(epilog="Example: dicast groups remove sum large")
@click.argument("slug")
@click.argument("name")
@revision_option
@with_client
def remove(client: Client, reply: Reply, slug: str, name: str, revision: int | None) -> None:
    """Remove a group. Its tests stay, and earn their own points."""
    listing = client.list_tests(slug)
    if all(each.name != name for each in listing.groups):
        raise NotFound(f"There is no group {quoted(name)}. `dicast groups list {slug}` lists them.")
    draft = client.update_draft(slug, revision=revision or listing.revision, groups=without_group(listing.groups, name))
    reply.say(draft, f"Removed {name}.")
