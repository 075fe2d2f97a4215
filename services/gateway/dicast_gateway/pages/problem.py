"""A problem's own page, publishing, and its versions."""

from starlette.responses import Response

from dicast.v1.problem_pb2 import Problem
from dicast_gateway.pages.asking import asking_if_refused
from dicast_gateway.pages.texts import changes_of, statement_of
from dicast_gateway.pages.urls import problem_url
from dicast_gateway.pages.visit import Pages, Visit
from dicast_rules.wording.words import audience

pages = Pages("/library/problems/{problem}")


@pages.get("")
async def problem(visit: Visit) -> Response:
    api = visit.api
    slug = visit.slug
    known = await visit.gather(
        problem=api.get_problem(slug),
        version=api.get_version(slug, visit.query("version") or "latest"),
        languages=api.list_languages(),
        recent=api.list_submissions(limit=5),
    )
    return await visit.page(
        "problem.html",
        **known,
        statement=statement_of(visit, slug, known["version"]),
        entry=None,
        comparison=api.compare_versions(slug) if known["problem"].has_draft else None,
        verification=api.get_verification(slug) if known["problem"].has_draft and known["version"].programs else None,
        own=api.list_submissions(slug, user="me", limit=5),
    )


@pages.post("/publish")
async def publish(visit: Visit) -> Response:
    form = visit.form
    public = form.answer("public") if form.is_changed("public") else None
    saw_it_private = not form.is_changed("public") and not form.answer("public")
    if saw_it_private and (await visit.api.get_problem(visit.slug)).public:
        visit.confirm("A colleague has made this problem public. Publish it for everyone who is signed in?")

    async def attempt(agreed_warnings: str) -> Problem:
        # The warnings are about the draft, so its revision keeps them what they were.
        return await visit.api.publish(
            visit.slug,
            revision=visit.revision,
            public=public,
            unverified="unverified" in form,
            ignore_warnings=bool(agreed_warnings),
        )

    published = await asking_if_refused(visit, attempt, field="ignore_warnings", question="Publish it anyway?")
    message = f"Published version {published.published_version}, for {audience(published)}."
    return visit.done(message, location=problem_url(visit.slug))


@pages.post("/discard")
async def discard(visit: Visit) -> Response:
    await visit.api.discard_draft(visit.slug, revision=visit.revision)
    return visit.done("Discarded the draft.", location=problem_url(visit.slug))


@pages.get("/versions")
async def versions(visit: Visit) -> Response:
    known = await visit.gather(
        problem=visit.api.get_problem(visit.slug),
        versions=visit.api.list_versions(visit.slug, **visit.paging),
        comparison=visit.api.compare_versions(visit.slug, visit.query("from"), visit.query("to")),
    )
    return await visit.page("versions.html", **known, statement_changes=changes_of(visit, known["comparison"]))


@pages.post("/restore")
async def restore(visit: Visit) -> Response:
    number = visit.form.required("version")
    draft = await visit.api.restore_version(visit.slug, number, revision=visit.revision)
    if not draft.draft:
        return visit.done(f"Version {number} is the same as the published one, so no draft was made.")
    return visit.done(f"The draft is a copy of version {number}.", location=problem_url(visit.slug))
