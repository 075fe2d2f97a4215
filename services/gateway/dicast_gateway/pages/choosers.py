"""The options of lists that are too long to show whole, and are searched instead. See static/choosers.js."""

from collections.abc import Collection
from typing import NamedTuple

from starlette.responses import Response

from dicast.errors import Invalid
from dicast.v1.contest_pb2 import Contest
from dicast.v1.team_pb2 import Team
from dicast.v1.user_pb2 import ROLE_ADMIN, ROLE_SERVICE, ROLE_STUDENT, ROLE_TEACHER, User
from dicast_gateway.pages.visit import Pages, Visit
from dicast_server.lifecycle import all_or_first_error

pages = Pages("/contests")
TEAMS_SHOWN = 30
STUDENTS_SHOWN = 30
PROBLEMS_SEARCHED = 200
MAX_LISTED_COLLEAGUES = 500


class Choices(NamedTuple):
    options: dict[str, str]
    """What each option says, by its value."""
    has_more: bool


async def team_choices(visit: Visit, query: str = "", chosen: str = "") -> Choices:
    """The `chosen` team, which is an id, is among them wherever it is in the list."""
    found = await visit.api.list_teams(visit.contest, query, limit=TEAMS_SHOWN)
    teams = sorted(found, key=lambda team: (team.name.casefold() != query.casefold(), team.name.casefold()))
    options = {team.id: team_label(team) for team in teams}
    if chosen and chosen not in options:
        options[chosen] = team_label(await visit.api.get_team(visit.contest, chosen))
    return Choices(options, bool(found.next_page_token))


def team_label(team: Team) -> str:
    """Those who take part alone can share a name, so their usernames are shown too."""
    details = [team.organization] if team.organization else []
    if len(team.members) == 1 and team.members[0] != team.name:
        details.append(team.members[0])
    return f"{team.name} ({', '.join(details)})" if details else team.name


async def problem_choices(visit: Visit, contest: Contest, query: str = "") -> Choices:
    """Returns the published problems that the juror edits, and that the contest lacks."""
    found = await visit.api.list_problems(query, editable=True, limit=PROBLEMS_SEARCHED)
    taken = {each.problem for each in contest.problems}
    wanted = [each for each in found if each.published_version and each.slug not in taken]
    return Choices({each.slug: f"{each.title} ({each.slug})" for each in wanted}, bool(found.next_page_token))


async def possible_colleagues(visit: Visit, taken: Collection[str]) -> list[User] | None:
    """Returns None if the name has to be typed: only an admin may list teachers, and there can be too many."""
    if (await visit.me()).role != ROLE_ADMIN:
        return None
    roles = (ROLE_TEACHER, ROLE_ADMIN, ROLE_SERVICE)
    listings = await all_or_first_error(visit.api.list_users(role=role, limit=MAX_LISTED_COLLEAGUES) for role in roles)
    if any(listing.next_page_token for listing in listings):
        return None
    return [user for listing in listings for user in listing if user.name not in taken and not user.disabled]


def chosen_colleague(visit: Visit) -> str:
    """Returns the username that was picked from `possible_colleagues`, or typed."""
    name = visit.form.text("user").strip()
    if not name:
        raise Invalid("Enter a username.", "user")
    return name


@pages.get("/{contest}/choices/students")
async def search_students(visit: Visit) -> Response:
    found = await visit.api.list_users(visit.query("q"), role=ROLE_STUDENT, limit=STUDENTS_SHOWN)
    options = {each.name: student_label(each) for each in found if not each.disabled}
    return visit.part("parts/choices.html", choices=Choices(options, bool(found.next_page_token)))


def student_label(student: User) -> str:
    return f"{student.display_name} ({student.name})" if student.display_name else student.name


@pages.get("/{contest}/choices/teams")
async def search_teams(visit: Visit) -> Response:
    return visit.part("parts/choices.html", choices=await team_choices(visit, visit.query("q")))


@pages.get("/{contest}/choices/problems")
async def search_problems(visit: Visit) -> Response:
    contest = await visit.api.get_contest(visit.contest)
    return visit.part("parts/choices.html", choices=await problem_choices(visit, contest, visit.query("q")))
