"""Importing accounts, and showing or saving passwords, which can be had only once."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click
from google.protobuf.message import Message

from dicast.errors import Invalid, quoted
from dicast.localfiles import created, names_a_workbook
from dicast.v1.team_pb2 import Enrolment
from dicast.v1.user_pb2 import Credentials, ImportRosterResponse, RosterColumns
from dicast_cli.calls import Reply
from dicast_cli.terminal import say, say_table
from dicast_rules.spreadsheets import CsvWriter, password_pieces
from dicast_rules.wording.words import counted
from dicast_rules.xlsx import XlsxWriter

ONCE = "dicast keeps only hashes, so this is shown once."
COLUMNS = [field.name.replace("_", "-") for field in RosterColumns.DESCRIPTOR.fields]
HOW_TO_CHOOSE = {
    "columns": f"To choose, add --column KIND=HEADING for each. The kinds are: {', '.join(COLUMNS)}.",
    "sheet": "To choose, add --sheet NAME.",
    "empty_team": "To choose, add --empty-team above or --empty-team alone.",
}
passwords_option = click.option(
    "--passwords",
    type=click.Path(),
    metavar="FILE",
    help="Save the new passwords as .xlsx or CSV, instead of showing them.",
)


def roster_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --column, --sheet and --passwords."""
    column = click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="KIND=HEADING",
        callback=lambda _context, _parameter, choices: columns_in(choices),
        help=f"Use the column with that heading, or none if it is empty. The kinds: {', '.join(COLUMNS)}.",
    )
    sheet = click.option("--sheet", default="", metavar="NAME", help="If several sheets could be the roster.")
    return column(sheet(passwords_option(command)))


def columns_in(choices: tuple[str, ...]) -> dict[str, str]:
    columns = {}
    for choice in choices:
        kind, equals, heading = choice.partition("=")
        kind = kind.strip().lower().replace(" ", "-").replace("_", "-")
        if not equals or kind not in COLUMNS:
            raise Invalid(f"{quoted(choice)} does not choose a column. {HOW_TO_CHOOSE['columns']}")
        columns[kind.replace("-", "_")] = heading
    return columns


@contextlib.contextmanager
def saving_passwords(path: str | None) -> Iterator[list[Credentials]]:
    """Gives a list to fill, and saves it in the file if one is named.

    The file is opened first, since passwords that could not be saved cannot be had again.
    """
    credentials: list[Credentials] = []
    if not path:
        yield credentials
        return
    if Path(path).is_file():
        raise Invalid(f"{quoted(path)} exists, and may hold passwords that cannot be shown again. Name a new file.")
    writer = XlsxWriter() if names_a_workbook(path) else CsvWriter()
    with created(path, 0o600) as file:
        yield credentials
        file.writelines(password_pieces(credentials, writer))
    if not credentials and Path(path).is_file():
        Path(path).unlink()


def show_passwords(reply: Reply, response: Message, done: str, made: Sequence[Credentials], path: str | None) -> None:
    where = f"Their passwords are in {path}." if path else ONCE
    reply.say(response, f"{done} {where}" if made else done)
    if made and not path and not reply.as_lines:
        rows = [(each.user.name, each.user.display_name, each.password or "as in the roster") for each in made]
        say_table(["Username", "Name", "Password"], rows)


def import_accounts[Response: (Enrolment, ImportRosterResponse)](
    reply: Reply, passwords: str | None, send: Callable[[], Response]
) -> Response:
    with saving_passwords(passwords) as made:
        if sys.stderr.isatty():
            say("Creating the accounts. Passwords from the file take about 20 s a thousand.", aside=True)
        with options_named():
            response = send()
        made.extend(response.created)
    show_passwords(reply, response, f"Created {counted(len(made), 'student')}.", made, passwords)
    if not reply.as_lines:
        if response.existing:
            say("These names had an account already, which is unchanged:", ", ".join(response.existing))
        for note in response.notes:
            say(note)
    return response


@contextlib.contextmanager
def options_named() -> Iterator[None]:
    """Adds the option to a refusal that asks for a choice."""
    try:
        yield
    except Invalid as error:
        if error.field not in HOW_TO_CHOOSE:
            raise
        raise Invalid(f"{error}\n{HOW_TO_CHOOSE[error.field]}", error.field) from None
