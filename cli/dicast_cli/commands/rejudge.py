from typing import Any

import click

from dicast.client import Client
from dicast.errors import Invalid
from dicast.v1.judging_pb2 import Verdict
from dicast.v1.rejudge_pb2 import REJUDGE_STATE_DISCARDED, REJUDGE_STATE_READY, Rejudge
from dicast_cli.calls import ID, NUMBER, Reply, contest_option, enum_option, local_time, team_option, with_client
from dicast_cli.terminal import if_interrupted, progress_bar, say, say_table
from dicast_cli.verdicts import outcome
from dicast_rules.wording.rejudges import choice_in_words
from dicast_rules.wording.words import counted, rejudge_in_words, rejudge_state

id_argument = click.argument("number", metavar="ID", type=ID)


@click.group()
def rejudge() -> None:
    """Judge submissions again, look at what would change, and then apply or discard it."""


@rejudge.command(epilog="Example: dicast rejudge start A --contest finals")
@click.argument("slug", default="")
@contest_option
@enum_option("--verdict", Verdict, metavar="V", help="Only those with it, such as wrong-answer.")
@click.option("--language", metavar="L", help="Only those in it.")
@click.option("--user", metavar="NAME", help="Only that account's.")
@team_option
@click.option("--version", type=NUMBER, metavar="N", help="[the newest, if you edit the problem]")
@click.option("--keep-version", is_flag=True, help="Stay on the versions that the contest has.")
@click.option("--full", is_flag=True, help="Also run the tests that have not changed.")
@click.option("--no-wait", is_flag=True, help="Only start it.")
@with_client
def start(client: Client, reply: Reply, slug: str, no_wait: bool, keep_version: bool, **choice: Any) -> None:
    """Rejudge a problem's submissions, or a whole contest's. No result changes yet."""
    if keep_version and (choice["version"] or not choice["contest"]):
        raise Invalid("--keep-version needs --contest, and does not go with --version.")
    found = client.create_rejudge(
        slug, newest=not keep_version, **{name: value for name, value in choice.items() if value}
    )
    if not no_wait:
        goes_on = if_interrupted(f"The rejudge goes on. To see it: dicast rejudge show {found.id}")
        with goes_on, progress_bar(f"Rejudge {found.id}", found.submissions, reply.as_lines) as advance:
            found = client.wait_for_rejudge(found.id, lambda now: advance(now.judged))
    describe(reply, found)


@rejudge.command("list", epilog="Example: dicast rejudge list --contest finals")
@click.argument("slug", default="")
@contest_option
@with_client
def list_rejudges(client: Client, reply: Reply, slug: str, contest: str) -> None:
    """List the rejudges of a problem or a contest."""
    found = client.list_rejudges(slug, contest=contest)
    reply.table(found, [">Id", "Started", "By", "State", ">Changed", "Of"], row, "There are none.")


@rejudge.command(epilog="Example: dicast rejudge show 3")
@id_argument
@with_client
def show(client: Client, reply: Reply, number: int) -> None:
    """Show which verdicts and ranks it changes."""
    describe(reply, client.get_rejudge(number))


@rejudge.command(epilog="Example: dicast rejudge apply 3")
@id_argument
@with_client
def apply(client: Client, reply: Reply, number: int) -> None:
    """Make all its results the current ones. The old ones are kept."""
    done = client.apply_rejudge(number)
    sentences = [f"Applied rejudge {number}, with {counted(done.changed, 'changed result')}."]
    if done.sequel:
        sentences.append("Other submissions are still on the old version.")
        sentences.append(f"Look at those next: dicast rejudge show {done.sequel}")
    reply.say(done, *sentences)


@rejudge.command(epilog="Example: dicast rejudge discard 3")
@id_argument
@with_client
def discard(client: Client, reply: Reply, number: int) -> None:
    """Stop it, and drop its results."""
    reply.say(client.discard_rejudge(number), f"Discarded rejudge {number}.")


def row(each: Rejudge) -> list[object]:
    changed = "-" if each.state == REJUDGE_STATE_DISCARDED else each.changed
    return [each.id, local_time(each.create_time), each.creator, rejudge_state(each), changed, rejudge_in_words(each)]


def describe(reply: Reply, found: Rejudge) -> None:
    reply.say(found, f"Rejudge {found.id}, of {rejudge_in_words(found)}: {rejudge_state(found).lower()}.")
    if reply.as_lines or found.state == REJUDGE_STATE_DISCARDED:
        return
    for choice in found.versions:
        say(choice_in_words(choice, found.state))
    say(f"{found.judged} judged, {found.changed} changed, and {counted(found.tests_kept, 'test result')} kept.")
    if found.failed:
        say(f"{found.failed} ended in a Judge error, and keep the result that they had.")
    if found.changes:
        rows = [
            (each.submission, each.team_name or each.user, each.problem, *outcome(each.before), *outcome(each.after))
            for each in found.changes
        ]
        say_table([">Id", "Team" if found.contest else "User", "Problem", "Before", ">", "After", ">"], rows)
    if found.rank_changes:
        say_table(
            ["Team", ">Rank", ">After"], [(each.team_name, each.before, each.after) for each in found.rank_changes]
        )
    if found.state == REJUDGE_STATE_READY:
        say(f"Next: dicast rejudge apply {found.id}, or dicast rejudge discard {found.id}")
