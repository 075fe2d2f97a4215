"""Rejudges, and a problem's record."""

from starlette.responses import Response

from dicast.v1.judging_pb2 import Verdict
from dicast.v1.rejudge_pb2 import REJUDGE_STATE_READY
from dicast_gateway.pages.choosers import team_choices
from dicast_gateway.pages.contests import contest_page
from dicast_gateway.pages.visit import Pages, Visit
from dicast_rules.wording.rejudges import choice_in_words, misses_newest
from dicast_rules.wording.words import counted

pages = Pages()
WORDS = {"choice_in_words": choice_in_words, "misses_newest": misses_newest}


@pages.get("/contests/{contest}/rejudges")
async def of_contest(visit: Visit) -> Response:
    found = visit.api.list_rejudges(contest=visit.contest, **visit.paging)
    return await contest_page(
        visit,
        "rejudges.html",
        rejudges=found,
        languages=visit.api.list_languages(),
        teams=team_choices(visit),
        versions=visit.api.list_rejudge_versions(visit.contest),
        **WORDS,
    )


@pages.get("/library/problems/{problem}/record")
async def of_problem(visit: Visit) -> Response:
    return await visit.page(
        "record.html",
        problem=visit.api.get_problem(visit.slug),
        rejudges=visit.api.list_rejudges(visit.slug, limit=10),
        actions=visit.api.list_actions(visit.slug, **visit.paging),
        languages=visit.api.list_languages(),
    )


@pages.post("/rejudges")
async def start(visit: Visit) -> Response:
    form = visit.form
    made = await visit.api.create_rejudge(
        form.text("problem"),
        contest=form.text("contest"),
        verdict=Verdict.ValueType(form.number("verdict") or 0),
        language=form.text("language"),
        user=form.text("user"),
        team=form.text("team"),
        version=form.number("version") or 0,
        newest="keep_version" not in form,
        full="full" in form,
    )
    return visit.done(location=f"/rejudges/{made.id}")


@pages.get("/rejudges/{rejudge}")
async def review(visit: Visit) -> Response:
    rejudge = await visit.api.get_rejudge(visit.id_of("rejudge", bits=63))
    contest = visit.api.get_contest(rejudge.contest) if rejudge.contest else None
    return await visit.page("rejudge.html", rejudge=rejudge, contest=contest, **WORDS)


@pages.post("/rejudges/{rejudge}")
async def close(visit: Visit) -> Response:
    number = visit.id_of("rejudge", bits=63)
    if "apply" not in visit.form:
        await visit.api.discard_rejudge(number)
        return visit.done("Discarded the rejudge. No result changed.")
    rejudge = await visit.api.get_rejudge(number)
    if rejudge.state == REJUDGE_STATE_READY and rejudge.changed:
        visit.confirm(f"Change {counted(rejudge.changed, 'result')} at once? Only another rejudge can undo that.")
    applied = await visit.api.apply_rejudge(number)
    return visit.done(f"Applied the rejudge, with {counted(applied.changed, 'changed result')}.")
