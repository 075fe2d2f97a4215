"""A problem's own page, its versions and its settings."""

from typing import Any

from starlette.responses import Response

from dicast.words import audience
from dicast_gateway.pages.rendering import problem_url
from dicast_gateway.pages.texts import changes_of, statement_of
from dicast_gateway.pages.visit import Pages, Visit, for_editors, gathered

pages = Pages("/library/problems/{problem}")


@pages.get("")
async def problem(visit: Visit) -> Response:
    api, slug = visit.api, visit.slug
    known = await gathered(
        problem=api.get_problem(slug), version=api.get_version(slug, visit.query("version") or "latest")
    )
    return await visit.page(
        "problem.html",
        **known,
        statement=statement_of(visit, slug, known["version"]),
        languages=api.list_languages(),
        comparison=api.compare_versions(slug) if known["problem"].has_draft else None,
        verification=api.get_verification(slug) if known["problem"].has_draft and known["version"].programs else None,
        own=api.list_submissions(slug, user="me", limit=5),
    )


@pages.post("/publish")
async def publish(visit: Visit) -> Response:
    public, unverified = visit.form.answer("public"), "unverified" in visit.form
    done = await visit.api.publish(visit.slug, revision=visit.revision, public=public, unverified=unverified)
    message = f"Published version {done.published_version}, for {audience(done)}."
    return visit.done(message, location=problem_url(visit.slug))


@pages.post("/discard")
async def discard(visit: Visit) -> Response:
    await visit.api.discard_draft(visit.slug, revision=visit.revision)
    return visit.done("Discarded the draft.", location=problem_url(visit.slug))


@pages.get("/versions")
async def versions(visit: Visit) -> Response:
    known = await gathered(
        problem=visit.api.get_problem(visit.slug),
        versions=visit.api.list_versions(visit.slug, **visit.paging),
        comparison=visit.api.compare_versions(visit.slug, visit.query("from"), visit.query("to")),
    )
    return await visit.page("versions.html", **known, statement_changes=changes_of(visit, known["comparison"]))


@pages.post("/restore")
async def restore(visit: Visit) -> Response:
    await visit.api.restore_version(visit.slug, number := visit.form.required("version"), revision=visit.revision)
    return visit.done(f"The draft is a copy of version {number}.", location=problem_url(visit.slug))


@pages.get("/settings")
async def settings(visit: Visit) -> Response:
    return await visit.page("settings.html", problem=for_editors(visit))


@pages.post("/settings")
async def save_settings(visit: Visit) -> Response:
    form = visit.form
    values: dict[str, Any] = {"public": form.answer("public"), "archived": form.answer("archived")}
    values |= {"feedback": form.number("feedback"), "owner": form.text("owner") or None}
    if any(value is not None for value in values.values()):
        await visit.api.update_problem(visit.slug, **values)
    return visit.done("Saved.")


@pages.post("/editors")
async def change_editors(visit: Visit) -> Response:
    if leaving := visit.form.text("remove"):
        await visit.api.remove_editor(visit.slug, leaving)
        return visit.done(f"{leaving} is no longer an editor.")
    await visit.api.add_editor(visit.slug, visit.form.text("user"))
    return visit.done("Added the editor.")
