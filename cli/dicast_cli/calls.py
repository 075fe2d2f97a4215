"""What the commands that call the API share."""

import functools
import sys
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

import click
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from dicast.api import as_json
from dicast.client import Client
from dicast.errors import Invalid, quoted
from dicast.localfiles import Target, read_small
from dicast_cli.options import WholeNumber, json_option
from dicast_cli.terminal import say, say_json, say_table
from dicast_rules.problem_names import NameInContest

NUMBER = WholeNumber(1, 2**31 - 1)
ID = WholeNumber(1, 2**63 - 1)
revision_option = click.option(
    "--revision", type=NUMBER, metavar="N", help="Change nothing unless the problem is still at this revision."
)
version_option = click.option("--version", default="", metavar="V", help="draft, published or a number. [the newest]")
external_user_option = click.option(
    "--external-user", metavar="ID", help="For a service account: act as this user of the service."
)
search_option = click.option(
    "--search", "query", default="", metavar="WORDS", help="Only those with these words in a username or a full name."
)
contest_option = click.option(
    "--contest", default="", metavar="CONTEST", help="In this contest, where a problem can also be named by its label."
)
team_option = click.option(
    "--team", default="", metavar="TEAM", help="For the jury: only this team's. Give its id, its name or a member's."
)


class Reply:
    """Says a command's outcome in JSON or in words."""

    def __init__(self, as_lines: bool) -> None:
        self.as_lines = as_lines

    def say(self, message: Message | None, *words: str) -> None:
        say_json(as_json(message) if message else {}) if self.as_lines else say(*words)

    def table(self, items: list[Any], header: list[str], row: Callable[[Any], Iterable[object]], if_none: str) -> None:
        if self.as_lines:
            for item in items:
                say_json(as_json(item))
        elif items:
            say_table(header, [list(row(item)) for item in items])
        else:
            say(if_none)


def with_client(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --json, and passes a Client and a Reply first."""

    @json_option
    @functools.wraps(command)
    def run(as_lines: bool, external_user: str | None = None, **options: Any) -> Any:
        with Client() as client:
            return command(
                client if external_user is None else client.on_behalf_of(external_user), Reply(as_lines), **options
            )

    return run


def enum_option(name: str, enum: Any, **settings: Any) -> Callable[..., Any]:
    """Takes `wrong-answer` for VERDICT_WRONG_ANSWER."""
    values = {word_for(enum, value): value for value in enum.values() if value}
    return click.option(
        name,
        type=click.Choice(list(values), case_sensitive=False),
        callback=lambda _c, _p, word: values.get(word),
        **settings,
    )


def word_for(enum: Any, value: int) -> str:
    return str(enum.Name(value)).removeprefix(enum.Name(0).removesuffix("UNSPECIFIED")).lower().replace("_", "-")


def in_contest(problem: str, contest: str) -> str:
    return str(NameInContest(contest, problem)) if contest else problem


def check_something_given(options: dict[str, Any]) -> None:
    if all(value is None for value in options.values()):
        raise Invalid(f"Say what to change: `{click.get_current_context().command_path} --help` lists the options.")


def ask_password(prompt: str, twice: bool = False) -> str:
    if sys.stdin.isatty():
        return str(click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def read_text(path: str, limit: int, what: str) -> str:
    try:
        return read_small(path, limit, what).content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid(f"{quoted(path)} is not UTF-8 text. Save it as UTF-8.") from None


def target(path: str, reply: Reply) -> Target:
    if path == "-" and reply.as_lines:
        raise Invalid("With --json, standard output is taken. Name a file instead of -.")
    return sys.stdout.buffer if path == "-" else path


def saved(path: str, reply: Reply) -> None:
    if path != "-":
        say_json({"file": path}) if reply.as_lines else say(f"Saved {path}.")


def local_time(time: Timestamp) -> str:
    return datetime.fromtimestamp(time.seconds).strftime("%Y-%m-%d %H:%M") if time.seconds else "-"
