"""Rejudges, the jury's rulings, and a problem's record."""

from starlette.responses import Response

from dicast.rejudges import choice_in_words, misses_newest
from dicast.v1.judging_pb2 import Verdict
from dicast_gateway.pages.contests import contest_page
from dicast_gateway.pages.visit import Pages, Visit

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
        version=form.number("version") or 0,
        newest="keep_version" not in form,
        full="full" in form,
    )
    return visit.done(location=f"/rejudges/{made.id}")


@pages.get("/rejudges/{rejudge}")
async def review(visit: Visit) -> Response:
    return await visit.page("rejudge.html", rejudge=visit.api.get_rejudge(visit.id_of("rejudge", 63)), **WORDS)


@pages.post("/rejudges/{rejudge}")
async def close(visit: Visit) -> Response:
    applies = "apply" in visit.form
    await (visit.api.apply_rejudge if applies else visit.api.discard_rejudge)(visit.id_of("rejudge", 63))
    return visit.done("Applied." if applies else "Discarded.")


@pages.post("/submissions/{submission}/ruling")
async def rule(visit: Visit) -> Response:
    form, number = visit.form, visit.id_of("submission", 63)
    if (ignore := form.answer("ignore")) is not None:
        await visit.api.ignore_submission(number, undo=not ignore, reason=form.text("reason"))
    else:
        verdict = Verdict.ValueType(form.number("verdict") or 0)
        await visit.api.override_submission(number, verdict, score=form.decimal("score"), reason=form.text("reason"))
    return visit.done("Saved.", location=f"/submissions/{number}")
