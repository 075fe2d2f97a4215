"""A problem's settings that are not versioned, and its editors."""

from starlette.responses import Response

from dicast.drafts import NOTHING_CHANGED
from dicast.lifecycle import all_or_first_error
from dicast.v1.problem_pb2 import FEEDBACK_FULL, PROBLEM_KIND_PROGRAM, Feedback, Problem
from dicast.v1.user_pb2 import ROLE_ADMIN, ROLE_SERVICE, ROLE_TEACHER, User
from dicast_gateway.pages.visit import Pages, Visit, for_editors

pages = Pages("/library/problems/{problem}")
MAX_LISTED_ACCOUNTS = 500


@pages.get("/settings")
async def settings(visit: Visit) -> Response:
    problem = await for_editors(visit)
    return await visit.page("settings.html", problem=problem, candidates=possible_editors(visit, problem))


async def possible_editors(visit: Visit, problem: Problem) -> list[User] | None:
    """Returns None if the name has to be typed: only an admin may list teachers, and there can be too many."""
    if (await visit.me()).role != ROLE_ADMIN:
        return None
    roles = (ROLE_TEACHER, ROLE_ADMIN, ROLE_SERVICE)
    listings = await all_or_first_error(visit.api.list_users(role=role, limit=MAX_LISTED_ACCOUNTS) for role in roles)
    if any(listing.next_page_token for listing in listings):
        return None
    editors = {problem.owner, *problem.editors}
    return [user for listing in listings for user in listing if user.name not in editors and not user.disabled]


@pages.post("/settings")
async def save(visit: Visit) -> Response:
    problem = await for_editors(visit)
    form = await visit.merged({"public": "yes" if problem.public else "no", "feedback": problem.feedback})
    public = form.answer("public") if form.is_changed("public") else None
    feedback = Feedback.ValueType(form.required("feedback")) if form.is_changed("feedback") else None
    if public is None and feedback is None:
        return visit.done(NOTHING_CHANGED)
    if consequences := what_is_shown(problem, bool(public), feedback == FEEDBACK_FULL):
        visit.confirm(f"{' '.join(consequences)} What has been seen cannot be taken back. Save?")
    await visit.api.update_problem(visit.slug, public=public, feedback=feedback)
    return visit.done("Saved.")


def what_is_shown(problem: Problem, becomes_public: bool, gets_full_feedback: bool) -> list[str]:
    """Returns a sentence for each thing that students could not see before. An unpublished problem shows nothing."""
    consequences: list[str] = []
    if not problem.published_version:
        return consequences
    if becomes_public:
        when = f"once {' and '.join(problem.closed_by)} reopens it" if problem.closed_by else "at once"
        consequences.append(f"Everyone who is signed in can read version {problem.published_version} {when}.")
    if gets_full_feedback:
        seen = "the first KB of each hidden test" if problem.kind == PROBLEM_KIND_PROGRAM else "what each rule found"
        consequences.append(f"Students see {seen} at once, in their earlier results too.")
    return consequences


@pages.post("/archive")
async def archive(visit: Visit) -> Response:
    archived = bool(visit.form.answer("archived"))
    if (await for_editors(visit)).archived == archived:
        return visit.done(NOTHING_CHANGED)
    await visit.api.update_problem(visit.slug, archived=archived)
    return visit.done("Archived the problem." if archived else "The problem is back.")


@pages.post("/owner")
async def hand_over(visit: Visit) -> Response:
    problem = await visit.api.update_problem(visit.slug, owner=visit.form.text("owner"))
    return visit.done(f"{problem.owner} owns the problem now.")


@pages.post("/editors")
async def change_editors(visit: Visit) -> Response:
    if leaving := visit.form.text("remove"):
        await visit.api.remove_editor(visit.slug, leaving)
        return visit.done(f"{leaving} is no longer an editor.")
    name = visit.form.text("user").strip()
    before = await for_editors(visit)
    after = await visit.api.add_editor(visit.slug, name)
    if after.editors == before.editors:
        return visit.done(f"{name} is an editor already.")
    return visit.done(f"Added {name} as an editor.")
