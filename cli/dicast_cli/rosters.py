"""Importing accounts, whose passwords can be had only once."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import click

from dicast.errors import Invalid, quoted
from dicast.localfiles import created
from dicast.spreadsheets import CsvWriter, names_a_workbook, password_pieces
from dicast.v1.team_pb2 import Enrolment
from dicast.v1.user_pb2 import ImportRosterResponse, RosterColumns
from dicast.words import counted
from dicast.xlsx import XlsxWriter
from dicast_cli.calls import Reply
from dicast_cli.terminal import say, say_table

ONCE = "dicast keeps only hashes, so this is shown once."
Response = TypeVar("Response", Enrolment, ImportRosterResponse)
COLUMNS = [field.name.replace("_", "-") for field in RosterColumns.DESCRIPTOR.fields]
HOW_TO_CHOOSE = {
    "columns": f"To choose, add --column KIND=HEADING for each. The kinds are: {', '.join(COLUMNS)}.",
    "sheet": "To choose, add --sheet NAME.",
    "empty_team": "To choose, add --empty-team above or --empty-team alone.",
}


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
    passwords = click.option(
        "--passwords",
        type=click.Path(),
        metavar="FILE",
        help="Save the new passwords as .xlsx or CSV, instead of showing them.",
    )
    return column(sheet(passwords(command)))


def columns_in(choices: tuple[str, ...]) -> dict[str, str]:
    columns = {}
    for choice in choices:
        kind, equals, heading = choice.partition("=")
        kind = kind.strip().lower().replace(" ", "-").replace("_", "-")
        if not equals or kind not in COLUMNS:
            raise Invalid(f"{quoted(choice)} does not choose a column. {HOW_TO_CHOOSE['columns']}")
        columns[kind.replace("-", "_")] = heading
    return columns


def import_accounts(reply: Reply, passwords: str | None, send: Callable[[], Response]) -> Response:
    if passwords and Path(passwords).is_file():
        raise Invalid(
            f"{quoted(passwords)} exists, and may hold passwords that cannot be shown again. Name a new file."
        )
    as_workbook = passwords is not None and names_a_workbook(passwords)
    # Opened first: once the accounts exist, their passwords cannot be had again.
    with created(passwords, 0o600) if passwords else contextlib.nullcontext() as file:
        if sys.stderr.isatty():
            say("Creating the accounts. Passwords from the file take about 20 s a thousand.", aside=True)
        with options_named():
            response = send()
        if file:
            file.writelines(password_pieces(response.created, XlsxWriter() if as_workbook else CsvWriter()))
    if passwords and not response.created and Path(passwords).is_file():
        Path(passwords).unlink()
    rows = [(each.user.name, each.user.display_name, each.password or "as in the roster") for each in response.created]
    where = f"Their passwords are in {passwords}." if passwords else ONCE
    done = f"Created {counted(len(rows), 'student')}."
    reply.say(response, f"{done} {where}" if rows else done)
    if not reply.as_lines:
        if rows and not passwords:
            say_table(["Username", "Name", "Password"], rows)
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
