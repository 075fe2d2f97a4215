"""Runs of a problem's reference solutions: its verification, and filling in expected outputs."""

from starlette.responses import Response

from dicast_gateway.pages.urls import problem_url
from dicast_gateway.pages.visit import Pages, Visit, problem_for_editors
from dicast_rules.wording.drafts import outcome_in_words
from dicast_rules.wording.words import counted

pages = Pages("/library/problems/{problem}/grading")


@pages.merge("/fill")
async def fill_outputs(visit: Visit) -> Response:
    listing = await visit.api.list_tests(visit.slug)
    solution = visit.form.text("name")
    ids = []
    if visit.form.text("which") == "all":
        ids = [test.id for test in listing.tests]
        if filled := sum(test.output.size > 0 for test in listing.tests):
            replaced = counted(filled, "expected output")
            visit.confirm(f"Replace {replaced} with what {solution} prints? The draft keeps no copy.")
    draft = await visit.api.fill_outputs(visit.slug, ids, revision=listing.revision, solution=solution)
    earlier = {test.id: test.output for test in listing.tests}
    changed = counted(sum(test.output != earlier.get(test.id) for test in draft.tests), "expected output")
    message = f"Replaced {changed}." if ids else f"Filled in {changed}."
    return visit.done(outcome_in_words(message, listing.revision, draft))


@pages.get("/verification")
async def verification(visit: Visit) -> Response:
    return await visit.page(
        "tasks/program/verification.html",
        problem=problem_for_editors(visit),
        found=visit.api.get_verification(visit.slug),
    )


@pages.post("/verification")
async def verify(visit: Visit) -> Response:
    await visit.api.start_verification(visit.slug)
    return visit.done(location=f"{problem_url(visit.slug)}/grading/verification")


@pages.post("/verification/limit")
async def take_limit(visit: Visit) -> Response:
    """The suggested limit holds only for the revision that the page shows."""
    limit = visit.form.required("limit")
    draft = await visit.api.update_draft(visit.slug, revision=visit.revision, time_limit_ms=limit)
    await visit.api.start_verification(visit.slug)
    done = outcome_in_words("Changed the time limit in the draft.", visit.revision, draft)
    return visit.done(done, location=f"{problem_url(visit.slug)}/grading/verification")
