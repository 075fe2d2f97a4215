"""A contest's Clarifications page: asking, announcing, answering and withdrawing."""

from starlette.responses import Response

from dicast.errors import quoted
from dicast.v1.clarification_pb2 import Clarification
from dicast_gateway.pages.choosers import team_choices
from dicast_gateway.pages.contests import contest_page
from dicast_gateway.pages.merging import Value
from dicast_gateway.pages.visit import Pages, Visit

pages = Pages("/contests")


def answer_of(clarification: Clarification) -> dict[str, Value]:
    """Returns the fields of the dialog that changes it. An announcement has no choice of readers."""
    if clarification.question:
        return {"answer": clarification.answer, "to_all": clarification.to_all}
    return {"answer": clarification.answer}


def readers_of(clarification: Clarification) -> str:
    return "every team" if clarification.to_all else clarification.team_name


@pages.get("/{contest}/clarifications")
async def clarifications(visit: Visit) -> Response:
    contest = await visit.api.get_contest(visit.contest)
    team = visit.query("team")
    unanswered = bool(visit.query("unanswered"))
    return await contest_page(
        visit,
        "clarifications.html",
        contest=contest,
        clarifications=visit.api.list_clarifications(contest.slug, unanswered=unanswered, team=team, **visit.paging),
        teams=team_choices(visit, chosen=team) if contest.on_jury else None,
        answer_of=answer_of,
    )


@pages.post("/{contest}/clarifications")
async def clarify(visit: Visit) -> Response:
    made = await visit.api.clarify(visit.contest, visit.form.text("text"), problem=visit.form.text("problem"))
    return visit.done("Sent to the jury." if made.question else "Sent to every team.")


@pages.merge("/{contest}/clarifications/answer")
async def answer(visit: Visit) -> Response:
    before = await visit.api.get_clarification(visit.contest, visit.form.required("id"))
    present = answer_of(before)
    # Apart, one juror's private text could merge with another's choice to show the answer to all.
    form = await visit.merged(present, together=[list(present)])
    after = await visit.api.answer(
        visit.contest, before.id, form.text("answer"), to_all="to_all" in form, revision=before.revision
    )
    if after.revision == before.revision:
        return visit.done("Nothing was changed, so nothing was sent.")
    if before.to_all and not after.to_all:
        return visit.done(f"Sent to {after.team_name}. The other teams are told that the earlier answer is withdrawn.")
    if before.answer:
        return visit.done(f"Sent to {readers_of(after)}, in place of the earlier text.")
    return visit.done(f"Sent to {readers_of(after)}.")


@pages.merge("/{contest}/clarifications/withdraw")
async def withdraw(visit: Visit) -> Response:
    form = visit.form
    found = await visit.api.get_clarification(visit.contest, form.required("id"))
    if not found.answer:
        return visit.done("It has been withdrawn already.")
    if found.revision != form.required("seen_revision"):
        visit.confirm(f"{found.juror} has since sent {quoted(found.answer)} to {readers_of(found)}. Withdraw that?")
    await visit.api.withdraw_clarification(visit.contest, found.id, reason=form.text("reason"), revision=found.revision)
    return visit.done(f"Withdrew it, and told {readers_of(found)}.")
