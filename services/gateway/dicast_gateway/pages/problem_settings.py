"""A problem's settings that are not versioned, and its editors."""

from starlette.responses import Response

from dicast.v1.problem_pb2 import FEEDBACK_FULL, Feedback, Problem
from dicast_gateway.pages.choosers import chosen_colleague, possible_colleagues
from dicast_gateway.pages.visit import Pages, Visit, problem_for_editors
from dicast_rules.wording.drafts import NOTHING_CHANGED
from dicast_rules.wording.feedback import full_feedback_in_words, students_version

pages = Pages("/library/problems/{problem}")


@pages.get("/settings")
async def settings(visit: Visit) -> Response:
    known = await visit.gather(problem=problem_for_editors(visit))
    problem = known["problem"]
    candidates = possible_colleagues(visit, {problem.owner, *problem.editors})
    interactive = is_interactive(visit, problem)
    return await visit.page("settings.html", problem=problem, candidates=candidates, interactive=interactive)


async def is_interactive(visit: Visit, problem: Problem) -> bool:
    version = await visit.api.get_version(visit.slug, students_version(problem))
    return version.interactive


@pages.post("/settings")
async def save(visit: Visit) -> Response:
    problem = await problem_for_editors(visit)
    form = await visit.merged({"public": "yes" if problem.public else "no", "feedback": problem.feedback})
    public = form.answer("public") if form.is_changed("public") else None
    feedback = Feedback.ValueType(form.required("feedback")) if form.is_changed("feedback") else None
    if public is None and feedback is None:
        return visit.done(NOTHING_CHANGED)
    new_feedback = ""
    if feedback == FEEDBACK_FULL:
        new_feedback = full_feedback_in_words(problem, await is_interactive(visit, problem))
    if consequences := what_is_shown(problem, bool(public), new_feedback):
        visit.confirm(f"{' '.join(consequences)} What has been seen cannot be taken back. Save?")
    await visit.api.update_problem(visit.slug, public=public, feedback=feedback)
    return visit.done("Saved.")


def what_is_shown(problem: Problem, becomes_public: bool, new_feedback: str) -> list[str]:
    """Returns a sentence for each thing that students could not see before. An unpublished problem shows nothing."""
    consequences: list[str] = []
    if not problem.published_version:
        return consequences
    if becomes_public:
        when = f"once {' and '.join(problem.closed_by)} reopens it" if problem.closed_by else "at once"
        consequences.append(f"Everyone who is signed in can read version {problem.published_version} {when}.")
    if new_feedback:
        consequences.append(f"Students see {new_feedback} at once, in their earlier results too.")
    return consequences


@pages.post("/archive")
async def archive(visit: Visit) -> Response:
    archived = bool(visit.form.answer("archived"))
    if (await problem_for_editors(visit)).archived == archived:
        return visit.done(NOTHING_CHANGED)
    await visit.api.update_problem(visit.slug, archived=archived)
    return visit.done("Archived the problem." if archived else "The problem is back.")


@pages.post("/owner")
async def hand_over(visit: Visit) -> Response:
    problem = await visit.api.update_problem(visit.slug, owner=visit.form.text("owner"))
    return visit.done(f"{problem.owner} owns the problem now.")


@pages.post("/editors/remove")
async def remove_editor(visit: Visit) -> Response:
    name = visit.form.text("remove")
    await visit.api.remove_editor(visit.slug, name)
    return visit.done(f"{name} is no longer an editor.")


@pages.post("/editors")
async def add_editor(visit: Visit) -> Response:
    name = chosen_colleague(visit)
    before = await problem_for_editors(visit)
    after = await visit.api.add_editor(visit.slug, name)
    if after.editors == before.editors:
        return visit.done(f"{name} is an editor already.")
    return visit.done(f"Added {name} as an editor.")
