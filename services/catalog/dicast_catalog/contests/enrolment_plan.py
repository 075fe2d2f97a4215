"""Works out which team each new participant joins."""

from dicast.errors import AlreadyExists, Invalid, quoted
from dicast.v1.team_pb2 import OrganizationChange, Team
from dicast_catalog.contests.team_rules import (
    CLICS_ID,
    NAMED_TEAM_PREFIX,
    SOLO_TEAM_PREFIX,
    Candidate,
    Joiner,
    check_one_organization,
    checked_account,
    checked_team,
    name_key,
    random_id,
)


class EnrolmentPlan:
    """The teams and memberships that adding people to a contest makes. It takes the existing teams first."""

    def __init__(self) -> None:
        self.teams: dict[str, Team] = {}
        """The teams that get members, by id."""
        self.memberships: dict[int, str] = {}
        """The id of each new participant's team, by the id of their account."""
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
        if not team.id.startswith(NAMED_TEAM_PREFIX):
            self._names_of_solo_teams.add(key)
        elif first := self._by_name.get(key):
            self._namesakes.setdefault(key, {first.id}).add(team.id)
        else:
            self._by_name[key] = team

    def add(self, joiner: Joiner, candidate: Candidate | None) -> None:
        account = checked_account(joiner.name, candidate)
        name = joiner.team or account.display_name or joiner.name
        team = checked_team(Team(name=name, organization=joiner.organization))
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
            team.id = random_id(NAMED_TEAM_PREFIX, team.name)
            team.id = self._by_name.setdefault(key, team).id
        elif account.team:
            team.id = account.team
        elif CLICS_ID.fullmatch(joiner.name):
            team.id = joiner.name
        else:
            team.id = random_id(SOLO_TEAM_PREFIX, team.name)
        if account.team and account.team != team.id:
            present = quoted(self._existing[account.team].name)
            raise Invalid(f"{quoted(joiner.name)} takes part already, as {present}. Remove them first.", "users")
        first = self._named.setdefault(team.id, team)
        if joiner.team:
            check_one_organization(first, team)
        if joiner.team or not team.id.startswith(NAMED_TEAM_PREFIX):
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
