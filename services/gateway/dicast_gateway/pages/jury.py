"""Running a contest: its teams, the reveal and the record."""

from functools import partial

from starlette.responses import Response

from dicast.v1.team_pb2 import Team
from dicast_gateway.pages.asking import after_asking
from dicast_gateway.pages.contests import contest_page
from dicast_gateway.pages.merging import Value
from dicast_gateway.pages.visit import NOTHING_WAS_CHANGED, PAGE_SIZE, Pages, Visit
from dicast_rules.wording.contest_words import changed_team_in_words, enrolment_in_words

pages = Pages("/contests")


def fields_of(team: Team) -> dict[str, Value]:
    """Returns the fields of the dialog that edits it."""
    return {name: getattr(team, name) for name in ("name", "organization", "extra_minutes", "hidden", "disqualified")}


@pages.get("/{contest}/teams")
async def teams(visit: Visit) -> Response:
    return await contest_page(
        visit,
        "teams.html",
        teams=visit.api.list_teams(visit.contest, visit.query("q"), **visit.paging),
        fields_of=fields_of,
    )


@pages.post("/{contest}/teams/add")
async def add(visit: Visit) -> Response:
    form = visit.form
    users = form.words("users")
    done = await visit.api.add_participants(
        visit.contest, users, team=form.text("team"), organization=form.text("organization")
    )
    return visit.done(" ".join([*enrolment_in_words(done), *done.notes]))


@pages.post("/{contest}/teams/remove")
async def remove(visit: Visit) -> Response:
    name = visit.form.text("remove")
    await visit.api.remove_participant(visit.contest, name)
    return visit.done(f"Took {name} out of the contest.")


@pages.merge("/{contest}/teams/edit")
async def edit_team(visit: Visit) -> Response:
    before = await visit.api.get_team(visit.contest, visit.form.text("id"))
    form = await visit.merged(fields_of(before))
    values = {
        "name": form.text("name"),
        "organization": form.text("organization"),
        "extra_minutes": form.number("extra_minutes") or 0,
        "hidden": "hidden" in form,
        "disqualified": "disqualified" in form,
    }
    after = await visit.api.update_team(visit.contest, before.id, revision=before.revision, **values)
    return visit.done(" ".join(changed_team_in_words(before, after)) or NOTHING_WAS_CHANGED)


@pages.post("/{contest}/reveal")
async def reveal(visit: Visit) -> Response:
    step = await after_asking(visit, partial(visit.api.reveal, visit.contest, everything="all" in visit.form))
    skip = step.row.position // PAGE_SIZE * PAGE_SIZE
    shown = visit.html("contest/revealed.html", step=step, skip=skip)
    return visit.done("Nothing is frozen any more." if step.finished else "", html=shown)


@pages.get("/{contest}/record")
async def record(visit: Visit) -> Response:
    actions = visit.api.list_actions(contest=visit.contest, **visit.paging)
    return await contest_page(visit, "record.html", actions=actions)
