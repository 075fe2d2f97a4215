"""Who may take part, and what a team may be."""

import re
import secrets
import unicodedata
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


class Plan:
    """The teams and seats that adding people to a contest makes. It takes the existing teams first."""

    def __init__(self) -> None:
        self.teams: dict[str, Team] = {}
        """The teams that get members, by id."""
        self.seats: dict[int, str] = {}
        """The id of each new participant's team."""
        self.usernames: list[str] = []
        self._by_name: dict[str, Team] = {}
        self._namesakes: dict[str, set[str]] = {}
        """The ids of the teams that have one name, which an earlier release allowed."""
        self._names_of_solo_teams: set[str] = set()

    def add_existing(self, team: Team) -> None:
        key = name_key(team.name)
        if not team.id.startswith(NAMED):
            self._names_of_solo_teams.add(key)
        elif first := self._by_name.get(key):
            self._namesakes.setdefault(key, {first.id}).add(team.id)
        else:
            self._by_name[key] = team

    def add(self, joiner: Joiner, candidate: Candidate | None) -> None:
        account = checked_account(joiner.name, candidate)
        team = checked(Team(name=joiner.team or account.display_name or joiner.name, organization=joiner.organization))
        if joiner.team:
            key = name_key(team.name)
            if namesakes := self._namesakes.get(key):
                if account.team in namesakes:
                    return
                cause = f"Several teams are called {quoted(team.name)}, so nobody was added."
                raise AlreadyExists(f"{cause} Give each its own name first.", "team")
            if key in self._names_of_solo_teams and key not in self._by_name and not account.team:
                cause = f"Someone who takes part alone has the name {quoted(team.name)}, so nobody was added."
                raise AlreadyExists(f"{cause} Give the team another.", "team")
            team.id = made_up_id(NAMED, team.name)
            team = same_team(self._by_name.setdefault(key, team), team)
        else:
            team.id = account.team or (joiner.name if CLICS_ID.fullmatch(joiner.name) else made_up_id(ALONE, team.name))
        if account.team and account.team != team.id:
            raise Invalid(f"{quoted(joiner.name)} takes part already, as {account.team}. Remove them first.", "users")
        if not account.team and account.id not in self.seats:
            self.seats[account.id] = self.teams.setdefault(team.id, team).id
            self.usernames.append(joiner.name)


def name_key(name: str) -> str:
    """Returns what names have in common that differ only in case, spacing, accents' encoding or unseen marks."""
    if not name.isprintable():
        name = "".join(each for each in name if unicodedata.category(each) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def check_names_differ(team: Team, other: Team) -> None:
    if other.id != team.id and name_key(other.name) == name_key(team.name):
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
    if not name_key(team.name):
        raise Invalid("A team needs a name.", "name")
    if not 0 <= team.extra_minutes <= MAX_MINUTES:
        raise Invalid(f"Extra time is from 0 to {MAX_MINUTES:,} minutes.", "extra_minutes")
    return team
