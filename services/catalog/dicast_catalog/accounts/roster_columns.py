"""Finds a roster's header, and what its columns hold."""

import collections
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dicast.errors import Invalid, quoted
from dicast_catalog.accounts.roster_tables import Row, Table

Chosen = Mapping[str, str]
"""The heading that the user chose for a column, by the column's name in RosterColumns. It is empty for none."""

# Headings in lower case, without accents or anything but letters and digits.
USUAL_HEADINGS = {
    "username": "username user login userid account",
    "email": "email emailaddress mail",
    "student_id": "studentid studentnumber studentno id idnumber",
    "name": "name fullname displayname student studentname",
    "first_name": "firstname givenname forename",
    "last_name": "lastname surname familyname",
    "password": "password",
    "team": "team teamname",
    "organization": "organization organisation school university institution affiliation",
}
# "Name" and "E-mail" are words of many languages, so the headings that stand beside them there must be known too.
OTHER_HEADINGS = {
    "username": "loginid benutzername anmeldename identifiant nomdutilisateur usuario nombredeusuario gebruikersnaam",
    "email": "emailadresse emailadres adressedecourriel adresseemail courriel correo correoelectronico "
    "direcciondecorreo",
    "student_id": "matrikelnummer idnummer numeroetudiant numerodidentification numerodeid studentnummer",
    "name": "nom nomcomplet nombre nombrecompleto naam",
    "first_name": "vorname prenom voornaam",
    "last_name": "nachname familienname nomdefamille apellido apellidos achternaam",
    "password": "passwort kennwort motdepasse contrasena wachtwoord",
    "team": "equipe equipo mannschaft teamnaam",
    "organization": "schule hochschule etablissement institucion instelling",
}
# Canvas's exports also have an "ID" or a "user_id", which is not what its users sign in with.
CANVAS_HEADINGS = {"username": "sisloginid loginid", "student_id": "sisuserid", "team": "groupname"}
CANVAS_MARKS = {"sisloginid", "canvasuserid"}
IDENTIFIERS = ("username", "email", "student_id")
NAMES = ("name", "first_name", "last_name")
MOST_LISTED = 12


class Header(NamedTuple):
    table: Table
    row: Row
    candidates: dict[str, list[int]]
    """For each column that the roster has, the positions of the headings that could be it."""

    @property
    def names_people(self) -> bool:
        return any(column in self.candidates for column in (*IDENTIFIERS, *NAMES, "team"))

    @property
    def is_from_canvas(self) -> bool:
        return is_from_canvas(self.row)

    def positions(self, chosen: Chosen) -> dict[str, int]:
        """Returns where each column is, or raises Invalid unless that is certain."""
        found = f"Line {self.row.line} has {listed(self.row.cells)}."
        for column, heading in chosen.items():
            if heading and column not in self.candidates:
                raise Invalid(f"The roster has no column {quoted(heading)}. {found}", "columns")
        if not self.names_people:
            advice = (
                "If those are headings, choose the column that has the usernames or the names. "
                "If not, add a first row that names the columns, such as: username,name"
            )
            raise Invalid(f"dicast does not know which column says who the students are. {found} {advice}", "columns")
        for column, indexes in self.candidates.items():
            if len(indexes) > 1:
                both = " and ".join(quoted(self.row.cells[index]) for index in indexes[:2])
                advice = "Choose one, or rename or remove the other."
                raise Invalid(f"The columns {both} could both be the {in_words(column)}. {advice}", "columns")
        return {column: indexes[0] for column, indexes in self.candidates.items()}


def find_header(tables: list[Table], chosen: Chosen) -> Header:
    """Returns the row with the most chosen and known headings, so that a title above the header does no harm."""
    headers = [Header(table, row, candidates_in(row, chosen)) for table in tables for row in table.first_rows]
    if not headers:
        raise Invalid("The roster is empty. Its first row names the columns, such as: username,name", "roster")

    def rank(header: Header) -> tuple[int, int, int]:
        chosen_count = len(header.candidates.keys() & chosen.keys())
        return chosen_count, len(header.candidates), -header.row.line

    best = max(headers, key=rank)
    if best.candidates.keys() & chosen.keys() or (best.names_people and not is_a_stray_word(best)):
        return best
    return unknown_header(tables, chosen)


def candidates_in(row: Row, chosen: Chosen) -> dict[str, list[int]]:
    present = {index: cell for index, cell in enumerate(row.cells) if cell}
    candidates = {}
    for column, heading in chosen.items():
        if indexes := [index for index, cell in present.items() if folded(cell) == folded(heading)]:
            candidates[column] = indexes
    taken = {index for indexes in candidates.values() for index in indexes}
    keys = {index: letters_of(cell) for index, cell in present.items() if index not in taken}
    vocabularies = [USUAL_HEADINGS, OTHER_HEADINGS]
    if is_from_canvas(row):
        vocabularies.insert(0, CANVAS_HEADINGS)
    for vocabulary in vocabularies:
        for column, headings in vocabulary.items():
            known = headings.split()
            indexes = [index for index, key in keys.items() if key in known]
            if indexes and column not in chosen:
                candidates.setdefault(column, indexes)
    return candidates


def is_a_stray_word(header: Header) -> bool:
    """Tells whether its one known heading is rather a value, such as the role "Student", under an unknown header."""
    width = max(2, count_filled(header.row))
    above = [row for row in header.table.first_rows if row.line < header.row.line]
    return len(header.candidates) == 1 and any(count_filled(row) >= width for row in above)


def unknown_header(tables: list[Table], chosen: Chosen) -> Header:
    """Returns the first mostly filled row, as the separator that gives the most regular columns divides it."""

    def regularity(table: Table) -> tuple[int, int]:
        widths = collections.Counter(len(row.cells) for row in table.first_rows if len(row.cells) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    table = max((table for table in tables if table.first_rows), key=regularity)
    _, width = regularity(table)
    row = next((row for row in table.first_rows if 2 * count_filled(row) > width), table.first_rows[0])
    return Header(table, row, candidates_in(row, chosen))


def is_from_canvas(row: Row) -> bool:
    return not CANVAS_MARKS.isdisjoint(letters_of(cell) for cell in row.cells if cell)


def count_filled(row: Row) -> int:
    return sum(1 for cell in row.cells if cell)


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def letters_of(heading: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", heading).lower()))


def in_words(column: str) -> str:
    return column.replace("_", " ")


def listed(texts: Iterable[str]) -> str:
    present = [text for text in texts if text]
    shown = ", ".join(map(quoted, present[:MOST_LISTED]))
    if len(present) > MOST_LISTED:
        return f"{shown} and {len(present) - MOST_LISTED:,} more"
    return shown
