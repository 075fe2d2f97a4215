"""The list of problems."""

from starlette.responses import RedirectResponse, Response

from dicast.v1.problem_pb2 import PROBLEM_KIND_UNSPECIFIED, ProblemKind
from dicast_gateway.pages.urls import problem_url
from dicast_gateway.pages.visit import Pages, Visit

pages = Pages()


@pages.get("/")
async def home(_: Visit) -> Response:
    return RedirectResponse("/library", 303)


@pages.get("/library")
async def library(visit: Visit) -> Response:
    show = visit.query("show")
    found = visit.api.list_problems(
        visit.query("q"), editable=show == "mine", archived=show == "archived", **visit.paging
    )
    return await visit.page("library.html", contests=visit.api.list_contests(limit=20), problems=found, show=show)


@pages.post("/library")
async def create(visit: Visit) -> Response:
    made = await visit.api.create_problem(
        visit.form.text("slug").strip(),
        title=visit.form.text("title"),
        kind=ProblemKind.ValueType(visit.form.number("kind") or PROBLEM_KIND_UNSPECIFIED),
        time_limit_ms=visit.form.required("time_limit_ms", 1000),
        memory_limit_mb=visit.form.required("memory_limit_mb"),
    )
    return visit.done(f"Created {made.title}.", location=problem_url(made.slug))
