from typing import Any

import click

from dicast.client import Client
from dicast.errors import Invalid, NotFound, quoted
from dicast.limits import MAX_GROUPS
from dicast.v1.program_pb2 import Group, GroupScoring
from dicast.v1.test_pb2 import TestChanges, TestList
from dicast_cli.calls import Reply, enum_option, revision_option, version_option, with_client
from dicast_cli.options import DECIMAL
from dicast_cli.selection import select
from dicast_rules.wording.drafts import outcome_in_words
from dicast_rules.wording.words import counted, group_in_words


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
    **values: Any,
) -> None:
    """Add a group, or change one."""
    listing = client.list_tests(slug)
    chosen = select(listing.tests, [tests]) if tests else []
    revision = revision or listing.revision
    if requires is not None:
        values["requires"] = [each.strip() for each in requires.split(",") if each.strip()]
    if all(each.name != name for each in listing.groups):
        if values["points"] is None:
            raise Invalid(f"There is no group {quoted(name)} yet. To add it, give its --points.")
        revision = client.create_group(slug, Group(name=name, **values), revision=revision).revision
    elif any(value is not None for value in values.values()):
        revision = client.update_group(slug, name, revision=revision, **values).revision
    if chosen:
        listing = client.update_tests(slug, [test.id for test in chosen], TestChanges(group=name), revision=revision)
    else:
        listing = client.list_tests(slug)
    group = listing.groups[position_of(listing, slug, name)]
    count = sum(test.group == name for test in listing.tests)
    reply.say(
        group, f"{name} has {counted(count, 'test')} and {counted(group.points, 'point')}: {group_in_words(group)}."
    )


@groups.command(epilog="Example: dicast groups rename sum large huge")
@click.argument("slug")
@click.argument("name")
@click.argument("new_name")
@revision_option
@with_client
def rename(client: Client, reply: Reply, slug: str, name: str, new_name: str, revision: int | None) -> None:
    """Rename a group. It keeps its tests, and the groups that required it still do."""
    revision = revision or client.get_problem(slug).revision
    draft = client.update_group(slug, name, new_name=new_name, revision=revision)
    reply.say(draft, outcome_in_words(f"Renamed {name} to {new_name}.", revision, draft))


@groups.command(epilog="Example: dicast groups move sum small 1")
@click.argument("slug")
@click.argument("name")
@click.argument("to", type=click.IntRange(1, MAX_GROUPS))
@revision_option
@with_client
def move(client: Client, reply: Reply, slug: str, name: str, to: int, revision: int | None) -> None:
    """Put a group at place TO in the list, counted from 1."""
    listing = client.list_tests(slug)
    offset = to - 1 - position_of(listing, slug, name)
    draft = client.move_group(slug, name, offset, revision=revision or listing.revision)
    done = f"The groups are now {', '.join(each.name for each in draft.groups)}."
    reply.say(draft, outcome_in_words(done, listing.revision, draft))


@groups.command(epilog="Example: dicast groups remove sum large")
@click.argument("slug")
@click.argument("name")
@revision_option
@with_client
def remove(client: Client, reply: Reply, slug: str, name: str, revision: int | None) -> None:
    """Remove a group. Its tests stay, and earn their own points."""
    revision = revision or client.get_problem(slug).revision
    draft = client.delete_group(slug, name, revision=revision)
    reply.say(draft, outcome_in_words(f"Removed {name}.", revision, draft))


def position_of(listing: TestList, slug: str, name: str) -> int:
    names = [each.name for each in listing.groups]
    if name not in names:
        raise NotFound(f"There is no group {quoted(name)}. `dicast groups list {slug}` lists them.")
    return names.index(name)
