"""Who may take part, and what a team may be."""

import re
import secrets
import unicodedata
from typing import NamedTuple

from dicast.errors import AlreadyExists, Invalid, NotFound, quoted
from dicast.v1.team_pb2 import OrganizationChange, Team
from dicast.v1.user_pb2 import ROLE_STUDENT, ROLE_TEACHER
from dicast_catalog.contests.rules import MAX_MINUTES
from dicast_catalog.platform.requests import checked_line

CLICS_ID = re.compile(r"[a-z0-9_](?:[a-z0-9_.-]{0,34}[a-z0-9_-])?")
NAMED = "T-"
ALONE = "U-"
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
    """The teams and memberships that adding people to a contest makes. It takes the existing teams first."""

    def __init__(self) -> None:
        self.teams: dict[str, Team] = {}
        """The teams that get members, by id."""
        self.memberships: dict[int, str] = {}
        """The id of each new participant's team."""
        self.usernames: list[str] = []
        self.already_in: set[int] = set()
        """The accounts that were named, and took part before."""
        self._existing: dict[str, Team] = {}
        self._named: dict[str, Team] = {}
        """The teams that joiners named, by id, each with the organization that they gave."""
        self._recognized: set[str] = set()
        """The ids of the existing teams that were named together with one of their members."""
        self._by_name: dict[str, Team] = {}
        self._namesakes: dict[str, set[str]] = {}
        """The ids of the teams that have one name, which an earlier release allowed."""
        self._names_of_solo_teams: set[str] = set()

    def add_existing(self, team: Team) -> None:
        self._existing[team.id] = team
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
                    self.already_in.add(account.id)
                    return
                cause = f"Several teams are called {quoted(team.name)}, so nobody was added."
                raise AlreadyExists(f"{cause} Give each its own name first.", "team")
            if key in self._names_of_solo_teams and key not in self._by_name and not account.team:
                cause = f"Someone who takes part alone has the name {quoted(team.name)}, so nobody was added."
                raise AlreadyExists(f"{cause} Give the team another.", "team")
            team.id = made_up_id(NAMED, team.name)
            team.id = self._by_name.setdefault(key, team).id
        else:
            team.id = account.team or (joiner.name if CLICS_ID.fullmatch(joiner.name) else made_up_id(ALONE, team.name))
        if account.team and account.team != team.id:
            present = quoted(self._existing[account.team].name)
            raise Invalid(f"{quoted(joiner.name)} takes part already, as {present}. Remove them first.", "users")
        first = self._named.setdefault(team.id, team)
        if joiner.team:
            check_one_organization(first, team)
        if joiner.team or not team.id.startswith(NAMED):
            first.organization = first.organization or team.organization
        if account.team:
            self.already_in.add(account.id)
            self._recognized.add(team.id)
        elif account.id not in self.memberships:
            self.teams[team.id] = first
            self.memberships[account.id] = team.id
            self.usernames.append(joiner.name)

    def new_teams(self) -> list[Team]:
        return [team for team in self.teams.values() if team.id not in self._existing]

    def other_organizations(self) -> dict[str, OrganizationChange]:
        """Returns, by id, the existing teams that joiners gave another organization.

        Unless one of its members was named too, another organization means another team with its name, and is refused.
        """
        changes = {}
        for team in self._named.values():
            existing = self._existing.get(team.id)
            if existing is None or team.organization in ("", existing.organization):
                continue
            if team.id not in self._recognized:
                check_one_organization(existing, team)
            changes[team.id] = OrganizationChange(
                team_name=existing.name, before=existing.organization, after=team.organization
            )
        return changes


def name_key(name: str) -> str:
    """Returns what names have in common that differ only in case, spacing, accents' encoding or unseen marks."""
    if not name.isprintable():
        name = "".join(each for each in name if unicodedata.category(each) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def check_names_differ(team: Team, other: Team) -> None:
    if other.id != team.id and name_key(other.name) == name_key(team.name):
        raise AlreadyExists(f"Another team is called {quoted(other.name)}. Choose a different name.", "name")


def check_one_organization(first: Team, again: Team) -> None:
    if len({each.organization.casefold() for each in (first, again) if each.organization}) > 1:
        both = f"{quoted(first.organization)} and {quoted(again.organization)}"
        raise Invalid(f"{both} both have a team {quoted(first.name)}, so nobody was added. Rename one.", "team")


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
