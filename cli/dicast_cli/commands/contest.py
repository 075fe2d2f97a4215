from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

import click

from dicast.client import Client
from dicast.errors import Invalid, quoted
from dicast.v1.contest_pb2 import Contest, ContestRule
from dicast_cli import calls
from dicast_cli.asking import after_asking, yes_option
from dicast_cli.calls import NUMBER, Reply, enum_option, local_time, with_client
from dicast_cli.commands import contest_board, contest_teams
from dicast_cli.options import WholeNumber
from dicast_cli.terminal import say, say_table, styled
from dicast_rules.wording.words import contest_state, length_in_words, limits_in_words, rule_in_words


def moment(_context: click.Context, _parameter: click.Parameter, text: str | None) -> datetime | None:
    try:
        return (text and (datetime.now() if text == "now" else datetime.fromisoformat(text)).astimezone()) or None
    except ValueError, OverflowError:
        raise Invalid(
            f"{quoted(text or '')} is not a time such as 2030-03-14T09:00 or 2030-03-14T09:00+01:00."
        ) from None


def settings(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--full-feedback/--verdicts-only", default=None, help="Whether teams see hidden tests. [no]"),
        click.option(
            "--public/--private", "public_scoreboard", default=None, help="Who sees the scoreboard. [private]"
        ),
        click.option(
            "--languages",
            metavar="IDS",
            callback=lambda _c, _p, text: None if text is None else text.replace(",", " ").split(),
            help="Allow only these, with commas between. Empty allows all.",
        ),
        click.option(
            "--freeze", "freeze_minutes", type=WholeNumber(0, 10**6), metavar="N", help="Minutes before the end."
        ),
        click.option(
            "--start", "start_time", metavar="TIME", callback=moment, help="In your time zone, unless it has one. [now]"
        ),
        click.option("--title"),
    ):
        command = option(command)
    return command


@click.group()
def contest() -> None:
    """Set up and run contests."""


for each_command in (*contest_teams.COMMANDS, *contest_board.COMMANDS):
    contest.add_command(each_command)


@contest.command(epilog="Example: dicast contest create finals --rule icpc --minutes 300 --freeze 60 --problem sum")
@click.argument("slug", metavar="CONTEST")
@enum_option("--rule", ContestRule, required=True)
@click.option("--minutes", type=NUMBER, metavar="N", required=True, help="Its length.")
@click.option("--problem", "problems", multiple=True, metavar="SLUG", help="Repeat it for A, B, C and so on.")
@settings
@yes_option
@with_client
def create(client: Client, reply: Reply, slug: str, yes: bool, **values: Any) -> None:
    """Create a contest. Its problems are closed in the library from now on."""
    given = {name: each for name, each in values.items() if each is not None}
    describe(reply, after_asking(reply, yes, partial(client.create_contest, slug, **given)))


@contest.command("list", epilog="Example: dicast contest list")
@with_client
def list_contests(client: Client, reply: Reply) -> None:
    """List the contests that you are in, and those with a public scoreboard."""
    reply.table(
        client.list_contests(),
        ["Contest", "Title", "Start", "Length", "State"],
        lambda each: (
            each.slug,
            each.title,
            local_time(each.start_time),
            length_in_words(each.minutes),
            contest_state(each),
        ),
        "You are in no contest.",
    )


@contest.command(epilog="Example: dicast contest show finals")
@click.argument("slug", metavar="CONTEST")
@with_client
def show(client: Client, reply: Reply, slug: str) -> None:
    """Show a contest's times and problems."""
    describe(reply, client.get_contest(slug))


@contest.command("set", epilog="Example: dicast contest set finals --extend 15")
@click.argument("slug", metavar="CONTEST")
@enum_option("--rule", ContestRule)
@click.option("--minutes", type=WholeNumber(1, 10**6), metavar="N", help="Its length.")
@click.option("--extend", type=WholeNumber(1, 10**6), metavar="N", help="Or so many minutes more.")
@settings
@click.option("--reopen/--close", "reopened", default=None, help="Afterwards: its problems, in the library.")
@click.option("--final/--not-final", default=None, help="Afterwards: whether the results stand.")
@yes_option
@with_client
def set_contest(client: Client, reply: Reply, slug: str, yes: bool, extend: int | None, **values: Any) -> None:
    """Change a contest."""
    if extend:
        values["minutes"] = (values["minutes"] or client.get_contest(slug).minutes) + extend
    calls.check_something_given(values)
    describe(reply, after_asking(reply, yes, partial(client.update_contest, slug, **values)))


@contest.command(epilog="Example: dicast contest problem finals sum --label C --version 2")
@click.argument("slug", metavar="CONTEST")
@click.argument("name", metavar="PROBLEM")
@click.option("--label", default="", help="[the first free one]")
@click.option("--version", default="", metavar="V", help="published or a number. It rejudges nothing.")
@click.option("--withdraw/--restore", "withdrawn", default=None, help="A withdrawn problem counts for nobody.")
@click.option("--remove", is_flag=True, help="Take it out, if no team has submitted to it.")
@yes_option
@with_client
def problem(client: Client, reply: Reply, slug: str, yes: bool, name: str, remove: bool, **values: Any) -> None:
    """Add a problem, or change one."""
    if remove:
        changed = after_asking(reply, yes, partial(client.remove_contest_problem, slug, name))
    else:
        changed = after_asking(reply, yes, partial(client.put_contest_problem, slug, name, **values))
    describe(reply, changed)


@contest.command(epilog="Example: dicast contest jury finals NAME")
@click.argument("slug", metavar="CONTEST")
@click.argument("name")
@click.option("--remove", is_flag=True, help="Take them off it.")
@yes_option
@with_client
def jury(client: Client, reply: Reply, slug: str, yes: bool, name: str, remove: bool) -> None:
    """Put a teacher, or a service such as a resolver, on the jury."""
    if remove:
        changed = client.remove_juror(slug, name)
    else:
        changed = after_asking(reply, yes, partial(client.add_juror, slug, name))
    reply.say(changed, "The jury:", ", ".join(changed.jury))


@contest.command(epilog="Example: dicast contest sources finals sources.zip")
@click.argument("slug", metavar="CONTEST")
@click.argument("file")
@with_client
def sources(client: Client, reply: Reply, slug: str, file: str) -> None:
    """Save every team's submissions as a ZIP."""
    client.export_sources(slug, calls.target(file, reply))
    calls.saved(file, reply)


def describe(reply: Reply, found: Contest) -> None:
    reply.say(found, styled(found.title, bold=True), f"({rule_in_words(found)}, {contest_state(found).lower()})")
    if reply.as_lines:
        return
    freeze = f", frozen for the last {length_in_words(found.freeze_minutes)}" if found.freeze_minutes else ""
    say(f"From {local_time(found.start_time)} to {local_time(found.end_time)}{freeze}.")
    if found.languages:
        say("Languages:", ", ".join(found.languages))
    rows = [
        (
            each.label,
            each.problem,
            each.title,
            each.version,
            "withdrawn" if each.withdrawn else limits_in_words(each.time_limit_ms, each.memory_limit_mb),
        )
        for each in found.problems
        if each.problem
    ]
    if rows:
        say_table(["", "Problem", "Title", ">Version", "Limits"], rows)
