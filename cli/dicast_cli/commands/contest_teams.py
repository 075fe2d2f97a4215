"""The subcommands of `dicast contest` about who takes part."""

from typing import Any

import click

from dicast.client import Client
from dicast.v1.team_pb2 import Team
from dicast.v1.user_pb2 import EmptyTeam
from dicast_cli import calls
from dicast_cli.calls import NUMBER, Reply, enum_option, with_client
from dicast_cli.options import WholeNumber
from dicast_cli.rosters import import_accounts, roster_options
from dicast_cli.terminal import say
from dicast_rules.wording.contest_words import enrolment_in_words
from dicast_rules.wording.words import team_in_words

contest_argument = click.argument("slug", metavar="CONTEST")


@click.command(epilog='Example: dicast contest add finals NAME NAME NAME --team "Null Pointers"')
@contest_argument
@click.argument("users", metavar="USER...", nargs=-1, required=True)
@click.option("--team", default="", metavar="NAME", help="They share a row and their submissions. [each alone]")
@click.option("--organization", default="", metavar="NAME")
@with_client
def add(client: Client, reply: Reply, slug: str, users: tuple[str, ...], **team: str) -> None:
    """Let accounts take part."""
    done = client.add_participants(slug, users, **team)
    reply.say(done, *enrolment_in_words(done), *done.notes)


@click.command("import", epilog="Example: dicast contest import finals teams.xlsx --passwords passwords.xlsx")
@contest_argument
@click.argument("roster", type=click.Path())
@roster_options
@enum_option("--empty-team", EmptyTeam, help="What a row with no team means: alone, or in the team above.")
@with_client
def import_participants(
    client: Client, reply: Reply, slug: str, roster: str, passwords: str | None, **choices: Any
) -> None:
    """Add everyone in an .xlsx or CSV file, and create their accounts. A header: username,name,team,organization"""
    done = import_accounts(reply, passwords, lambda: client.import_participants(slug, roster, **choices))
    if not reply.as_lines:
        say(*enrolment_in_words(done))


@click.command(epilog="Example: dicast contest remove finals NAME")
@contest_argument
@click.argument("user")
@with_client
def remove(client: Client, reply: Reply, slug: str, user: str) -> None:
    """Take an account out. What its team has submitted still counts."""
    client.remove_participant(slug, user)
    reply.say(None, f"Removed {user}.")


@click.command(epilog="Example: dicast contest teams finals")
@contest_argument
@click.argument("query", default="")
@click.option("--limit", type=NUMBER, metavar="N", help="At most so many.")
@with_client
def teams(client: Client, reply: Reply, slug: str, query: str, limit: int | None) -> None:
    """List the teams, or those that have QUERY in their name or as a member."""
    show_teams(reply, client.list_teams(slug, query, limit=limit))


@click.command(epilog="Example: dicast contest team finals NAME --extra-minutes 20")
@contest_argument
@click.argument("team_id", metavar="TEAM")
@click.option("--name")
@click.option("--organization")
@click.option("--extra-minutes", type=WholeNumber(0, 10**6), metavar="N", help="In all, after the contest's end.")
@click.option("--hide/--show", "hidden", default=None, help="A hidden team can submit, and is not ranked.")
@click.option("--disqualify/--reinstate", "disqualified", default=None)
@with_client
def team(client: Client, reply: Reply, slug: str, team_id: str, **values: Any) -> None:
    """Change a team, given by its id or by one of its accounts."""
    calls.check_something_given(values)
    show_teams(reply, [client.update_team(slug, team_id, **values)])


def show_teams(reply: Reply, found: list[Team]) -> None:
    reply.table(
        found,
        ["Id", "Name", "Organization", "Members", ""],
        lambda each: (each.id, each.name, each.organization, " ".join(each.members), ", ".join(team_in_words(each))),
        "No team was found.",
    )


COMMANDS = (add, import_participants, remove, teams, team)
