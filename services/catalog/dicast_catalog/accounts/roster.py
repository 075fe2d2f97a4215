"""Reads a class list as a spreadsheet program or a learning platform saves it.

The cost of that has no bound here. The catalog calls it through roster_process.py, which sets one.
"""

import collections
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from dicast.errors import Invalid, quoted
from dicast.limits import size_in_words
from dicast.v1.user_pb2 import EMPTY_TEAM_ABOVE, EMPTY_TEAM_UNSPECIFIED, ROLE_STUDENT, RosterColumns, RosterLayout, User
from dicast.workbook_files import OLE_START, ZIP_START, trouble_with
from dicast_catalog.accounts.passwords import check_password
from dicast_catalog.accounts.roster_columns import (
    IDENTIFIERS,
    NAMES,
    USUAL_HEADINGS,
    Chosen,
    Header,
    find_header,
    folded,
    in_words,
    listed,
)
from dicast_catalog.accounts.roster_tables import MAX_BYTES, Row, Table, Unclear
from dicast_catalog.accounts.roster_text import text_tables
from dicast_catalog.accounts.rules import checked_user, fits_a_name
from dicast_rules.text_fields import checked_line
from dicast_rules.wording.words import counted
lazy from dicast_catalog.accounts.roster_workbook import workbook_tables

MAX_STUDENTS = 50_000
MAX_CHOSEN_PASSWORDS = 5000
"""Each takes a hundred times as long to hash as one that dicast makes up."""
LINES_SHOWN = 8
MOST_FOOTER_ROWS = 3
MOST_HEADINGS_OFFERED = 200
ROUNDED_NUMBER = re.compile(r"\d[.,]\d+e\+\d+", re.IGNORECASE)
COUNTED = r"(students?|teams?|participants?|users?|rows?|records?)"
TOTAL = r"((grand |sub)?totals?|totaal|gesamt|insgesamt|summe|anzahl|average|count:|sum:)"
# A whole row in lower case, such as "total: 2", "total students 2" or "2 students".
SUMMARY = re.compile(rf"total:?|{TOTAL}( {COUNTED})?[ :=]+\d[\d .,%]*{COUNTED}?|\d+ {COUNTED}|{COUNTED} ?: ?\d+")
# A dash, a ditto mark or "n/a" in the team column. Taken as a name, it would let strangers share their submissions.
NO_TEAM = re.compile(r"[-\u2010-\u2015\u2212\"'\u201c-\u201e\u3003 ]+|#?n/a", re.IGNORECASE)
# All that is used of a row, in lower case, such as "*** end of report ***". "End of File" may be a team.
END_MARK = re.compile(
    r"\W*+(end of (the )?(report|list|class list|roster|export)|ende (der liste|des berichts)"
    r"|fin (du rapport|de la liste|del informe|de la lista)|einde (van het )?rapport|einde (van de )?lijst)\W*+"
)
# What a report's last lines have and people's names do not.
FOOTER_SIGN = re.compile(
    r"[\d:©]|\bconfidential\b|^(generated|printed|exported|created|prepared|powered) (by|on|at|from|with)\b",
    re.IGNORECASE,
)
# The accounts with which teachers see their course as a student does.
CANVAS_TEST_STUDENT = re.compile(r"student, test|test student|[0-9a-f]{40}")
BLACKBOARD_PREVIEW_SUFFIX = "_previewuser"


class Choices(NamedTuple):
    """What the user said about the file, where it could be read in several ways."""

    columns: Chosen = {}  # noqa: RUF012 (it is only read)
    sheet: str = ""
    with_teams: bool = False
    empty_team: int = EMPTY_TEAM_UNSPECIFIED


class Student(NamedTuple):
    line: int
    username: str
    name: str
    """It is empty if the roster does not give the person's name."""
    password: str
    """It is empty if dicast is to make one up."""
    team: str
    organization: str

    @property
    def user(self) -> User:
        return User(name=self.username, role=ROLE_STUDENT, display_name=self.name or self.team)


class Roster(list[Student]):
    notes: list[str]
    """What was left out of the file, for the user to check."""
    has_usernames: bool
    """It is false if they were made from names, so that a namesake may have the same one."""


def read_roster(content: bytes, choices: Choices = Choices()) -> Roster:  # noqa: B008 (it cannot change)
    """Returns the students, or raises Invalid with every wrong line."""
    tables = tables_of(content)
    headers = headers_of(tables, choices)
    if len(headers) > 1:
        sheets = listed(header.table.sheet for header in headers)
        raise Invalid(f"The workbook has several sheets that could be the roster: {sheets}. Choose one.", "sheet")
    [header] = headers
    positions = header.positions(choices.columns)
    roster = Roster()
    roster.notes = notes_on_layout(tables, header, positions)
    roster.has_usernames = not positions.keys().isdisjoint(IDENTIFIERS)
    roster += students_in(header, positions, roster.notes)
    check_size(roster)
    check_footer(roster)
    if choices.with_teams:
        settle_empty_teams(roster, choices.empty_team)
        leave_out_team_headings(roster)
    return roster


def read_layout(content: bytes, choices: Choices) -> RosterLayout:
    """Returns what there is to choose from, and what dicast takes if nothing is chosen."""
    tables = tables_of(content)
    headers = headers_of(tables, choices)
    layout = RosterLayout(sheets=[table.sheet for table in tables[:MOST_HEADINGS_OFFERED] if table.sheet])
    if len(headers) == 1:
        [header] = headers
        cells = [" ".join(cell.split())[:200] for cell in header.row.cells]
        layout.sheet = header.table.sheet
        layout.header_line = header.row.line
        certain = {}
        for column in USUAL_HEADINGS:
            indexes = header.candidates.get(column, [])
            if len(indexes) <= 1:
                certain[column] = cells[indexes[0]] if indexes else ""
        layout.columns.CopyFrom(RosterColumns(**certain))
        for heading in cells[:MOST_HEADINGS_OFFERED] + list(certain.values()):
            if heading and heading not in layout.headings:
                layout.headings.append(heading)
    return layout


def tables_of(content: bytes) -> list[Table]:
    if not content.startswith((ZIP_START, OLE_START)):
        return text_tables(content)
    if trouble := trouble_with("", content):
        raise Invalid(f"The roster is {trouble}", "roster")
    return workbook_tables(content)


def headers_of(tables: list[Table], choices: Choices) -> list[Header]:
    """Returns the header of a text file, or that of each sheet that could be the roster."""
    if not tables[0].sheet:
        if choices.sheet:
            raise Invalid("The roster is a text file, which has no sheets to choose from.", "sheet")
        return [find_header(tables, choices.columns)]
    sheets = [table for table in tables if folded(choices.sheet) in ("", folded(table.sheet))]
    if not sheets:
        names = listed(table.sheet for table in tables)
        raise Invalid(f"The workbook has no visible, filled sheet {quoted(choices.sheet)}. It has {names}.", "sheet")
    headers = [find_header([table], choices.columns) for table in sheets]
    return [header for header in headers if header.names_people] or headers


def notes_on_layout(tables: list[Table], header: Header, positions: dict[str, int]) -> list[str]:
    notes = []
    if others := listed(table.sheet for table in tables if table is not header.table):
        notes.append(f"Read the sheet {quoted(header.table.sheet)}, and not {others}.")
    if unused := listed(cell for index, cell in enumerate(header.row.cells) if index not in positions.values()):
        notes.append(f"Columns that were not used: {unused}.")
    return notes


def students_in(header: Header, positions: dict[str, int], notes: list[str]) -> list[Student]:
    students: dict[str, Student] = {}
    errors: list[str] = []
    identifiers = positions.keys() & IDENTIFIERS
    for row, cells in rows_of_people(header, positions, notes):
        if len(students) + len(errors) == MAX_STUDENTS:
            raise Invalid(
                f"The roster has more than {MAX_STUDENTS:,} students, which is the limit. Split it.", "roster"
            )
        try:
            if header.table.separator and any(row.cells[len(header.row.cells) :]):
                separator = header.table.separator
                raise Invalid(f"It has more cells than the header; put quotes around text with {separator!r} in it.")
            if any(cells[column] == header.row.cells[positions[column]] for column in identifiers):
                raise Invalid("It repeats a part of the header. Put all the headings in one row.")
            student = student_of(row.line, cells)
            first = students.setdefault(student.username, student)
            if first is not student:
                advice = "give each their own username"
                raise Invalid(f"{quoted(student.username)} is also on line {first.line}; {advice}.")
        except Invalid as error:
            errors.append(f"Line {row.line}: {error}")
    if errors:
        raise refusal(errors)
    return list(students.values())


def rows_of_people(header: Header, positions: dict[str, int], notes: list[str]) -> Iterator[tuple[Row, dict[str, str]]]:
    """Yields each row with its cells by column, and notes the rows that are not about a person."""
    headings = {column: header.row.cells[index] for column, index in positions.items()}
    is_from_canvas = header.is_from_canvas
    left_out = []
    hidden_count = 0
    for row in header.table.read_rows():
        cells = {column: row.cells[index] if index < len(row.cells) else "" for column, index in positions.items()}
        if row.line <= header.row.line or cells == headings:
            continue
        if reason := why_not_a_person(row, cells, is_from_canvas):
            left_out.append(f"Left out line {row.line}, {reason}.")
            continue
        if row.hidden:
            hidden_count += 1
        yield row, cells
    notes += abridged(left_out)
    if hidden_count:
        notes.append(f"Also read {counted(hidden_count, 'hidden row')}.")


def why_not_a_person(row: Row, cells: dict[str, str], is_from_canvas: bool) -> str:
    if not any(cells.values()):
        return "which has nothing in the columns that were used"
    text = " ".join(filter(None, row.cells))
    if SUMMARY.fullmatch(text.lower()):
        return f"the total {quoted(text)}"
    if END_MARK.fullmatch(" ".join(cells.values()).lower()):
        return f"the footer {quoted(text)}"
    if row.cells[0] == "Points Possible" and not any(cells.get(column) for column in IDENTIFIERS):
        return '"Points Possible"'
    username = cells.get("username", "")
    if is_from_canvas and any(CANVAS_TEST_STUDENT.fullmatch(each.lower()) for each in (full_name(cells), username)):
        return "Canvas's test student"
    if username.endswith(BLACKBOARD_PREVIEW_SUFFIX):
        return "Blackboard's preview user"
    return ""


def student_of(line: int, cells: dict[str, str]) -> Student:
    # The first identifier that is filled in gives the username, and the others are not used.
    identifiers = [column for column in IDENTIFIERS if column in cells]
    identifier = next((column for column in identifiers if cells[column]), "")
    for column in (identifier, *NAMES, "password", "team", "organization"):
        if isinstance(cells.get(column), Unclear):
            raise Invalid(f"Its {in_words(column)} is {cells[column]}.")
    name = full_name(cells)
    team = checked_line(one_line(cells, "team"), "team", 200)
    if NO_TEAM.fullmatch(team):
        team = ""
    organization = checked_line(one_line(cells, "organization"), "organization", 200)
    username = cells.get(identifier, "") if identifiers else username_from(name or team)
    if not username:
        source = in_words(identifiers[0]) if identifiers else "name"
        hint = "" if source == "username" else f", which its {source} would give"
        raise Invalid(f"It has no username{hint}.")
    if ROUNDED_NUMBER.fullmatch(username):
        raise Invalid(f"The spreadsheet program rounded the username to {username}; format that column as text.")
    if password := cells.get("password", ""):
        check_password(password, "password")
    user = checked_user(User(name=username, role=ROLE_STUDENT, display_name=name))
    return Student(line, user.name, user.display_name, password, team, organization)


def one_line(cells: dict[str, str], column: str) -> str:
    return " ".join(cells.get(column, "").split())


def full_name(cells: dict[str, str]) -> str:
    """Beside first names alone, "name" is the last name, and beside last names alone it is the first."""
    if "last_name" not in cells:
        columns = ("first_name", "name")
    elif "first_name" not in cells:
        columns = ("name", "last_name")
    else:
        columns = ("first_name", "last_name")
    return " ".join(one_line(cells, column) for column in columns).strip() or one_line(cells, "name")


def username_from(name: str) -> str:
    words = ("".join(filter(fits_a_name, word)) for word in name.split())
    return ".".join(filter(None, words))


def check_size(roster: Roster) -> None:
    if not roster:
        raise Invalid("The roster has no students under its header.", "roster")
    if sum(1 for student in roster if student.password) > MAX_CHOSEN_PASSWORDS:
        raise Invalid(f"A roster can set {MAX_CHOSEN_PASSWORDS:,} passwords. Split it, or leave them out.", "roster")
    # A workbook is compressed, so its text can be far longer than the file.
    texts = (each.username + each.name + each.password + each.team + each.organization for each in roster)
    if sum(len(text.encode()) for text in texts) > MAX_BYTES:
        raise Invalid(f"The roster's names are over the limit of {size_in_words(MAX_BYTES)}. Split it.", "roster")


def check_footer(roster: Roster) -> None:
    """Refuses last rows that differ from all above as a footer does, such as "Yhteensä: 2" or "Page 1 of 1"."""

    def looks_like_a_footer(student: Student) -> bool:
        if roster.has_usernames:
            return student.name.isdecimal() and student.username.isalpha()
        if student.name:
            return bool(FOOTER_SIGN.search(student.name))
        return ":" in student.team  # the names of teams often have digits

    footer = list(itertools.dropwhile(lambda student: not looks_like_a_footer(student), roster))
    is_short = len(footer) <= MOST_FOOTER_ROWS and len(footer) < len(roster)
    if footer and is_short and all(map(looks_like_a_footer, footer)):
        advice = "looks like a footer rather than a name. Delete the line, or if it is a student, move it to the top."
        raise refusal([f"Line {each.line}: {quoted(each.name or each.team)} {advice}" for each in footer])


def settle_empty_teams(roster: Roster, empty_team: int) -> None:
    """A cell that is merged over a team's rows is saved as CSV with the team's name on the first row only."""
    sizes = collections.Counter(folded(student.team) for student in roster)
    for index in range(1, len(roster)):
        above = roster[index - 1]
        student = roster[index]
        if student.team or not above.team:
            continue
        if empty_team == EMPTY_TEAM_ABOVE:
            roster[index] = student._replace(team=above.team)
        elif empty_team == EMPTY_TEAM_UNSPECIFIED and sizes[folded(above.team)] == 1:
            doubt = f"It names no team, so {quoted(student.username)} may be in {quoted(above.team)}, or alone."
            advice = "Write the team on each member's row, or choose what an empty team means."
            raise refusal([f"Line {student.line}: {doubt} {advice}"], "empty_team")


def leave_out_team_headings(roster: Roster) -> None:
    """A row that names only a team is its shared account, unless the team's members follow on rows of their own."""
    if roster.has_usernames:
        return
    kept: list[Student] = []
    notes = []
    for student in roster:
        follows_its_team = kept and not kept[-1].name and folded(kept[-1].team) == folded(student.team)
        if student.name and follows_its_team:
            heading = kept.pop()
            notes.append(f"Read line {heading.line} as the heading of {quoted(heading.team)}, and not as an account.")
            kept.append(student._replace(organization=student.organization or heading.organization))
        else:
            kept.append(student)
    roster[:] = kept
    roster.notes += abridged(notes)


def refusal(errors: list[str], field: str = "roster") -> Invalid:
    return Invalid("\n".join(["No account was created.", *abridged(errors)]), field)


def abridged(lines: list[str]) -> list[str]:
    if len(lines) <= LINES_SHOWN:
        return lines
    return [*lines[:LINES_SHOWN], f"And {len(lines) - LINES_SHOWN:,} more."]
