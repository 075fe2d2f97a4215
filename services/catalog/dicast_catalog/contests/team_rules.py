"""Who may take part, and what a team may be."""

import re
import secrets
import unicodedata
from typing import NamedTuple

from dicast.errors import AlreadyExists, Invalid, NotFound, quoted
from dicast.v1.team_pb2 import Team
from dicast.v1.user_pb2 import ROLE_STUDENT, ROLE_TEACHER
from dicast_catalog.contests.settings_rules import MAX_MINUTES
from dicast_rules.text_fields import checked_line

CLICS_ID = re.compile(r"[a-z0-9_](?:[a-z0-9_.-]{0,34}[a-z0-9_-])?")
NAMED_TEAM_PREFIX = "T-"
SOLO_TEAM_PREFIX = "U-"
"""Accounts' names have no capitals, so an id that starts with one of these is never an account's."""
CHANGEABLE = ("name", "organization", "hidden", "disqualified", "extra_minutes")


class Joiner(NamedTuple):
    """Someone whom the jury wants to add to the contest."""

    name: str
    team: str
    """The team's name. It is empty for someone who takes part alone."""
    organization: str


class Candidate(NamedTuple):
    """An account, and what it is in the contest so far."""

    id: int
    display_name: str
    role: int
    on_jury: bool
    team: str | None


def name_key(name: str) -> str:
    """Returns what names have in common that differ only in case, spacing, accents' encoding or unseen marks."""
    if not name.isprintable():
        name = "".join(each for each in name if unicodedata.category(each) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def check_names_differ(team: Team, other: Team) -> None:
    if other.id != team.id and name_key(other.name) == name_key(team.name):
        raise AlreadyExists(f"Another team is called {quoted(other.name)}. Choose a different name.", "name")


def check_one_organization(first: Team, again: Team) -> None:
    if not first.organization or not again.organization:
        return
    if first.organization.casefold() != again.organization.casefold():
        both = f"{quoted(first.organization)} and {quoted(again.organization)}"
        raise Invalid(f"{both} both have a team {quoted(first.name)}, so nobody was added. Rename one.", "team")


def checked_account(name: str, account: Candidate | None) -> Candidate:
    if not account:
        raise NotFound(f"There is no account {quoted(name)}, so nobody was added. Create it first.", "users")
    if account.on_jury or account.role not in (ROLE_STUDENT, ROLE_TEACHER):
        raise Invalid(f"{quoted(name)} is on the jury, an admin or a service, and cannot take part.", "users")
    return account


def random_id(prefix: str, name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    words = "-".join(re.findall("[a-z0-9]+", letters))
    return f"{prefix}{words[:23]}-{secrets.token_hex(5)}"


def checked_team(team: Team) -> Team:
    team.name = checked_line(team.name.strip(), "name", 200)
    team.organization = checked_line(team.organization.strip(), "organization", 200)
    if not name_key(team.name):
        raise Invalid("A team needs a name.", "name")
    if not 0 <= team.extra_minutes <= MAX_MINUTES:
        raise Invalid(f"Extra time is from 0 to {MAX_MINUTES:,} minutes.", "extra_minutes")
    return team
