"""The options of lists that are too long to show whole, and are searched instead. See static/choosers.js."""

from typing import NamedTuple

from starlette.responses import Response

from dicast.v1.contest_pb2 import Contest
from dicast.v1.team_pb2 import Team
from dicast_gateway.pages.visit import Pages, Visit

pages = Pages("/contests")
TEAMS_SHOWN = 30
PROBLEMS_SEARCHED = 200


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


@pages.get("/{contest}/choices/teams")
async def search_teams(visit: Visit) -> Response:
    return visit.part("parts/choices.html", choices=await team_choices(visit, visit.query("q")))


@pages.get("/{contest}/choices/problems")
async def search_problems(visit: Visit) -> Response:
    contest = await visit.api.get_contest(visit.contest)
    return visit.part("parts/choices.html", choices=await problem_choices(visit, contest, visit.query("q")))
