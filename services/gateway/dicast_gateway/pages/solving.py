"""Takes a solution from the form on a problem's page, and answers with its result to watch."""

from starlette.responses import Response

from dicast.v1.files_pb2 import File
from dicast_gateway.pages.visit import Pages, Visit

pages = Pages("/library/problems/{problem}")


@pages.post("/solve")
async def solve(visit: Visit) -> Response:
    form = visit.form
    action = form.text("action")
    source = File(filename=form.text("filename"), content=form.text("source").encode())
    language = form.text("language")
    draft = "draft" in form
    if action == "submit" and not draft:
        sent = await visit.api.submit(visit.slug, source, language=language)
    else:
        sent = await visit.api.run(
            visit.slug,
            source,
            language=language,
            own_input=form.text("input").encode() if action == "input" else None,
            draft=draft,
            all_tests=action == "submit",
        )
    return visit.done(html=visit.html("parts/watched.html", submission=sent))


@pages.post("/hand-in")
async def hand_in(visit: Visit) -> Response:
    workbook = visit.form.file("source")
    if "draft" in visit.form:
        sent = await visit.api.run(visit.slug, workbook, draft=True, all_tests=True)
    else:
        sent = await visit.api.submit(visit.slug, workbook)
    return visit.done(html=visit.html("parts/watched.html", submission=sent))
