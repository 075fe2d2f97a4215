"""Importing a class or a contest's participants, and showing new passwords."""

import base64
import json
from collections.abc import Sequence

from starlette.responses import Response

from dicast.v1.user_pb2 import Credentials, EmptyTeam, RosterColumns
from dicast_gateway.pages.forms import Form
from dicast_gateway.pages.visit import Pages, Visit
from dicast_rules.spreadsheets import CsvWriter, password_file
from dicast_rules.wording.contest_words import enrolment_in_words
from dicast_rules.xlsx import XlsxWriter

pages = Pages()
MAX_SLIPS = 10_000
HEADING_MARK = "="
"""A list of columns sends this before the heading, and nothing if the choice is still to be made."""


@pages.post("/users/import")
async def import_roster(visit: Visit) -> Response:
    form = visit.form
    done = await visit.api.import_roster(form.file("roster"), columns=columns_in(form), sheet=form.text("sheet"))
    return await show_credentials(visit, done.created, done.existing, done.notes)


@pages.post("/contests/{contest}/teams/import")
async def import_participants(visit: Visit) -> Response:
    form = visit.form
    done = await visit.api.import_participants(
        visit.contest,
        form.file("roster"),
        columns=columns_in(form),
        sheet=form.text("sheet"),
        empty_team=EmptyTeam.ValueType(form.number("empty_team") or 0),
    )
    return await show_credentials(visit, done.created, done.existing, done.notes, enrolment_in_words(done))


@pages.post("/users/import/columns")
async def show_columns(visit: Visit) -> Response:
    layout = await visit.api.inspect_roster(visit.form.file("roster"), sheet=visit.form.text("sheet"))
    used = {field.name: heading for field, heading in layout.columns.ListFields()}
    html = visit.html("parts/roster_columns.html", layout=layout, used=used, with_teams="with_teams" in visit.form)
    return visit.done(html=html)


def columns_in(form: Form) -> dict[str, str]:
    sent = {field.name: form.text(f"columns.{field.name}") for field in RosterColumns.DESCRIPTOR.fields}
    return {column: value.removeprefix(HEADING_MARK) for column, value in sent.items() if value}


async def show_credentials(
    visit: Visit,
    created: Sequence[Credentials],
    existing: Sequence[str] = (),
    notes: Sequence[str] = (),
    summary: Sequence[str] = (),
) -> Response:
    """The answer holds every file that it offers, since the passwords cannot be fetched again."""
    listing = visit.html("parts/credentials.html", created=created, existing=existing, notes=notes)
    buttons = await file_buttons(visit, created) if created else ""
    head = visit.html("parts/import_summary.html", summary=summary)
    return visit.done(html=in_ascii(head) + buttons + in_ascii(listing))


def in_ascii(html: str) -> str:
    """One character beyond ASCII would make Python keep the whole answer in up to four bytes a character."""
    return html.encode("ascii", "xmlcharrefreplace").decode()


async def file_buttons(visit: Visit, created: Sequence[Credentials]) -> str:
    return visit.html(
        "parts/password_files.html",
        xlsx=in_base64((await password_file(created, XlsxWriter())).content),
        csv=in_base64((await password_file(created, CsvWriter())).content),
        slips=slips_in_base64(created) if len(created) <= MAX_SLIPS else "",
    )


def slips_in_base64(created: Sequence[Credentials]) -> str:
    """Returns a JSON array with the name, username and password of each account whose password is known."""
    slips = [(each.user.display_name, each.user.name, each.password) for each in created if each.password]
    return in_base64(json.dumps(slips, ensure_ascii=False).encode()) if slips else ""


def in_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
