"""Who may take part, and what a team may be."""

import re
import secrets
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dicast.errors import AlreadyExists, Invalid, NotFound, quoted
from dicast.v1.team_pb2 import Team
from dicast.v1.user_pb2 import ROLE_STUDENT, ROLE_TEACHER
from dicast_catalog.contests.rules import MAX_MINUTES
from dicast_catalog.requests import checked_line

CLICS_ID = re.compile(r"[a-z0-9_](?:[a-z0-9_.-]{0,34}[a-z0-9_-])?")
NAMED, ALONE = "T-", "U-"
"""Accounts' names have no capitals, so an id that starts with one of these is never an account's."""
CHANGEABLE = ("name", "organization", "hidden", "disqualified", "extra_minutes")


class Joiner(NamedTuple):
    name: str
    team: str
    """Empty to take part alone."""
    organization: str


class Candidate(NamedTuple):
    """An account, and what it is in the contest so far."""

    id: int
    display_name: str
    role: int
    on_jury: bool
    team: str | None


def plan(
    joiners: Sequence[Joiner], accounts: Mapping[str, Candidate], existing: Sequence[Team]
) -> tuple[dict[str, Team], dict[int, str]]:
    """The teams to have, by id, and the id of each new participant's."""
    teams, seats = dict[str, Team](), dict[int, str]()
    by_name = {name_key(each.name): each for each in existing if each.id.startswith(NAMED)}
    alone = {name_key(each.name) for each in existing} - by_name.keys()
    for joiner in joiners:
        account = checked_account(joiner.name, accounts.get(joiner.name))
        team = checked(Team(name=joiner.team or account.display_name or joiner.name, organization=joiner.organization))
        if joiner.team:
            if name_key(team.name) in alone and not account.team:
                cause = f"Someone who takes part alone has the name {quoted(team.name)}, so nobody was added."
                raise AlreadyExists(f"{cause} Give the team another.", "team")
            team.id = made_up_id(NAMED, team.name)
            team = same_team(by_name.setdefault(name_key(team.name), team), team)
        else:
            team.id = account.team or (joiner.name if CLICS_ID.fullmatch(joiner.name) else made_up_id(ALONE, team.name))
        if account.team and account.team != team.id:
            raise Invalid(f"{quoted(joiner.name)} takes part already, as {account.team}. Remove them first.", "users")
        if not account.team and account.id not in seats:
            seats[account.id] = teams.setdefault(team.id, team).id
    return teams, seats


def name_key(name: str) -> str:
    """Returns what names have in common that differ only in case, spacing or the encoding of accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def check_name_is_free(team: Team, existing: Sequence[Team]) -> None:
    key = name_key(team.name)
    for other in existing:
        if other.id != team.id and name_key(other.name) == key:
            raise AlreadyExists(f"Another team is called {quoted(other.name)}. Choose a different name.", "name")


def same_team(first: Team, again: Team) -> Team:
    if len({each.organization.casefold() for each in (first, again) if each.organization}) > 1:
        both = f"{quoted(first.organization)} and {quoted(again.organization)}"
        raise Invalid(f"{both} both have a team {quoted(first.name)}, so nobody was added. Rename one.", "team")
    first.organization = first.organization or again.organization
    return first


def checked_account(name: str, account: Candidate | None) -> Candidate:
    if not account:
        raise NotFound(f"There is no account {quoted(name)}, so nobody was added. Create it first.", "users")
    if account.on_jury or account.role not in (ROLE_STUDENT, ROLE_TEACHER):
        raise Invalid(f"{quoted(name)} is on the jury, an admin or a service, and cannot take part.", "users")
    return account


def made_up_id(prefix: str, name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return f"{prefix}{'-'.join(re.findall('[a-z0-9]+', letters))[:23]}-{secrets.token_hex(5)}"


def checked(team: Team) -> Team:
    team.name = checked_line(team.name.strip(), "name", 200)
    team.organization = checked_line(team.organization.strip(), "organization", 200)
    if not team.name:
        raise Invalid("A team needs a name.", "name")
    if not 0 <= team.extra_minutes <= MAX_MINUTES:
        raise Invalid(f"Extra time is from 0 to {MAX_MINUTES:,} minutes.", "extra_minutes")
    return team
