"""Setting a contest up, and running it."""

from datetime import datetime
from typing import Any

from starlette.responses import Response

from dicast.errors import Forbidden, Invalid
from dicast.words import counted
from dicast_gateway.pages.contests import contest_page
from dicast_gateway.pages.forms import Form
from dicast_gateway.pages.rendering import contest_url
from dicast_gateway.pages.visit import PAGE_SIZE, Pages, Visit

pages = Pages("/contests")


def schedule_in(form: Form) -> dict[str, Any]:
    """The script sends only the fields that were changed, and a time with its zone."""
    try:
        start = datetime.fromisoformat(text).astimezone() if (text := form.text("start_time")) else None
    except (ValueError, OverflowError):
        raise Invalid("Enter a date and a time.", "start_time") from None
    values: dict[str, Any] = {name: form.number(name) for name in ("rule", "minutes", "freeze_minutes")}
    return values | {"start_time": start, "title": form.text("title") if "title" in form else None}


@pages.post("")
async def create(visit: Visit) -> Response:
    made = await visit.api.create_contest(visit.form.text("slug").strip(), **schedule_in(visit.form))
    return visit.done("Now add its problems and its teams.", location=f"{contest_url(made.slug)}/settings")


@pages.get("/{contest}/settings")
async def settings(visit: Visit) -> Response:
    if not (contest := await visit.api.get_contest(visit.contest)).on_jury:
        raise Forbidden("Only the jury can open this page.")
    own = visit.api.list_problems(editable=True, limit=500)
    return await contest_page(visit, "settings.html", contest=contest, own_problems=own)


@pages.post("/{contest}/settings")
async def save_settings(visit: Visit) -> Response:
    form = visit.form
    values = schedule_in(form) | {
        name: form.answer(name) for name in ("public_scoreboard", "full_feedback", "reopened", "final")
    }
    values["languages"] = form.words("languages") if "languages" in form else None
    if any(value is not None for value in values.values()):
        await visit.api.update_contest(visit.contest, **values)
    return visit.done("Saved.")


@pages.post("/{contest}/problems")
async def change_problem(visit: Visit) -> Response:
    form, name = visit.form, visit.form.text("problem").strip()
    if not name:
        raise Invalid("Enter a problem's slug.", "problem")
    if "remove" in form:
        await visit.api.remove_contest_problem(visit.contest, name)
    else:
        values: dict[str, Any] = {each: form.text(each).strip() for each in ("label", "version")}
        await visit.api.put_contest_problem(visit.contest, name, **values, withdrawn=form.answer("withdrawn"))
    return visit.done("Saved.")


@pages.post("/{contest}/jury")
async def change_jury(visit: Visit) -> Response:
    if leaving := visit.form.text("remove"):
        await visit.api.remove_juror(visit.contest, leaving)
    else:
        await visit.api.add_juror(visit.contest, visit.form.text("user"))
    return visit.done("Saved.")


@pages.get("/{contest}/teams")
async def teams(visit: Visit) -> Response:
    return await contest_page(
        visit, "teams.html", teams=visit.api.list_teams(visit.contest, visit.query("q"), **visit.paging)
    )


@pages.post("/{contest}/teams/add")
async def add(visit: Visit) -> Response:
    form = visit.form
    users = form.words("users")
    done = await visit.api.add_participants(
        visit.contest, users, team=form.text("team"), organization=form.text("organization")
    )
    return visit.done(f"Added {counted(done.added, 'participant')}.")


@pages.post("/{contest}/teams/edit")
async def edit_team(visit: Visit) -> Response:
    form = visit.form
    if leaving := form.text("remove"):
        await visit.api.remove_participant(visit.contest, leaving)
        return visit.done(f"Removed {leaving}.")
    values: dict[str, object] = {name: form.text(name) for name in ("name", "organization")}
    values |= {name: name in form for name in ("hidden", "disqualified")}
    values["extra_minutes"] = form.number("extra_minutes") or 0
    # Only what differs from the page, so that an old page undoes nobody's ruling.
    if changes := {name: value for name, value in values.items() if str(value) != form.text(f"old_{name}")}:
        await visit.api.update_team(visit.contest, form.text("id"), **changes)
    return visit.done("Saved.")


@pages.post("/{contest}/reveal")
async def reveal(visit: Visit) -> Response:
    step = await visit.api.reveal(visit.contest, everything="all" in visit.form)
    skip = step.row.position // PAGE_SIZE * PAGE_SIZE
    shown = visit.html("contest/revealed.html", step=step, skip=skip)
    return visit.done("Nothing is frozen any more." * step.finished, html=shown)


@pages.get("/{contest}/record")
async def record(visit: Visit) -> Response:
    actions = visit.api.list_actions(contest=visit.contest, **visit.paging)
    return await contest_page(visit, "record.html", actions=actions)
