"""Creating a contest, and its Settings page: the schedule, the problems and the jury."""

from datetime import datetime
from functools import partial
from typing import Any

from starlette.responses import Response

from dicast.errors import Forbidden, Invalid, NotFound
from dicast.v1.contest_pb2 import Contest, ContestProblem, ContestRule
from dicast_gateway.pages.asking import after_asking
from dicast_gateway.pages.choosers import chosen_colleague, possible_colleagues, problem_choices
from dicast_gateway.pages.contests import contest_page
from dicast_gateway.pages.forms import Form
from dicast_gateway.pages.merging import Value
from dicast_gateway.pages.urls import contest_url
from dicast_gateway.pages.visit import NOTHING_WAS_CHANGED, Pages, Visit
from dicast_rules.contests import start_of
from dicast_rules.wording.contest_words import changed_settings_in_words

pages = Pages("/contests")
NUMBERS = ("rule", "minutes", "freeze_minutes")
SWITCHES = ("public_scoreboard", "full_feedback")


def start_in(form: Form) -> datetime:
    try:
        return datetime.fromisoformat(form.text("start_time")).astimezone()
    except ValueError, OverflowError:
        raise Invalid("Enter a date and a time.", "start_time") from None


def settings_of(contest: Contest) -> dict[str, Value]:
    """Returns the fields of the settings form, as the page shows them."""
    values: dict[str, Value] = {
        "title": contest.title,
        "start_time": start_of(contest),
        "languages": frozenset(contest.languages),
    }
    for name in NUMBERS:
        values[name] = getattr(contest, name)
    for name in SWITCHES:
        values[name] = "yes" if getattr(contest, name) else "no"
    return values


def changed_settings_in(form: Form) -> dict[str, Any]:
    values: dict[str, Any] = {
        "title": form.text("title"),
        "start_time": start_in(form),
        "languages": form.texts("languages"),
    }
    for name in NUMBERS:
        values[name] = form.required(name)
    for name in SWITCHES:
        values[name] = form.answer(name)
    return {name: value for name, value in values.items() if form.is_changed(name)}


async def contest_for_jury(visit: Visit) -> Contest:
    contest = await visit.api.get_contest(visit.contest)
    if not contest.on_jury:
        raise Forbidden("Only the jury can open this page.")
    return contest


def problem_in(form: Form, contest: Contest) -> ContestProblem:
    """Finds it by its slug, because a colleague may have given its label to another problem."""
    for problem in contest.problems:
        if problem.problem == form.text("problem"):
            return problem
    raise NotFound("This problem is no longer in the contest.")


@pages.post("")
async def create(visit: Visit) -> Response:
    form = visit.form
    creation = partial(
        visit.api.create_contest,
        form.text("slug").strip(),
        title=form.text("title"),
        rule=ContestRule.ValueType(form.required("rule")),
        start_time=start_in(form) if form.text("start_time") else None,
        minutes=form.required("minutes"),
        freeze_minutes=form.number("freeze_minutes") or 0,
    )
    made = await after_asking(visit, creation)
    message = f"Created {made.title}. Now add its problems and its teams."
    return visit.done(message, location=f"{contest_url(made.slug)}/settings")


@pages.get("/{contest}/settings")
async def settings(visit: Visit) -> Response:
    contest = await contest_for_jury(visit)
    return await contest_page(
        visit,
        "settings.html",
        candidates=possible_colleagues(visit, contest.jury),
        contest=contest,
        choices=problem_choices(visit, contest),
        versions=visit.api.list_rejudge_versions(contest.slug),
        languages=visit.api.list_languages(),
    )


@pages.merge("/{contest}/settings")
async def save_settings(visit: Visit) -> Response:
    contest = await contest_for_jury(visit)
    form = await visit.merged(settings_of(contest))
    return await update(visit, contest, changed_settings_in(form))


@pages.merge("/{contest}/afterwards")
async def reopen_or_make_final(visit: Visit) -> Response:
    changes = {name: visit.form.answer(name) for name in ("reopened", "final") if name in visit.form}
    return await update(visit, await contest_for_jury(visit), changes)


async def update(visit: Visit, contest: Contest, changes: dict[str, Any]) -> Response:
    if not changes:
        return visit.done(NOTHING_WAS_CHANGED)
    change = partial(visit.api.update_contest, contest.slug, revision=contest.revision, **changes)
    updated = await after_asking(visit, change)
    return visit.done(" ".join(changed_settings_in_words(contest, updated)) or NOTHING_WAS_CHANGED)


@pages.post("/{contest}/problems")
async def add_problem(visit: Visit) -> Response:
    slug = visit.form.text("problem").strip()
    if not slug:
        raise Invalid("Choose a problem.", "problem")
    contest = await after_asking(visit, partial(visit.api.put_contest_problem, visit.contest, slug, only_if_new=True))
    [added] = [each for each in contest.problems if each.problem == slug]
    return visit.done(f"Added {added.title} as problem {added.label}, with version {added.version}.")


@pages.merge("/{contest}/problems/edit")
async def edit_problem(visit: Visit) -> Response:
    contest = await contest_for_jury(visit)
    before = problem_in(visit.form, contest)
    form = await visit.merged({"label": before.label, "version": before.version})
    if not form.text("label").strip():
        raise Invalid("Enter a label.", "label")
    change = partial(
        visit.api.put_contest_problem,
        contest.slug,
        before.problem,
        label=form.text("label"),
        version=form.required("version") if form.is_changed("version") else "",
        revision=contest.revision,
    )
    after = problem_in(form, await after_asking(visit, change))
    sentences = []
    if after.label != before.label:
        sentences.append(f"{after.title} is now problem {after.label}.")
    if after.version != before.version:
        sentences.append(f"New submissions to {after.label} are judged on version {after.version}.")
    return visit.done(" ".join(sentences) or NOTHING_WAS_CHANGED)


@pages.merge("/{contest}/problems/withdraw")
async def withdraw_problem(visit: Visit) -> Response:
    contest = await contest_for_jury(visit)
    problem = problem_in(visit.form, contest)
    withdrawn = visit.form.answer("withdrawn")
    await visit.api.put_contest_problem(contest.slug, problem.problem, withdrawn=withdrawn, revision=contest.revision)
    if withdrawn:
        return visit.done(f"Problem {problem.label} is withdrawn, and counts for nobody.")
    return visit.done(f"Problem {problem.label} counts again.")


@pages.post("/{contest}/problems/remove")
async def remove_problem(visit: Visit) -> Response:
    problem = problem_in(visit.form, await contest_for_jury(visit))
    await after_asking(visit, partial(visit.api.remove_contest_problem, visit.contest, problem.problem))
    return visit.done(f"Removed {problem.label} ({problem.title}) from the contest.")


@pages.post("/{contest}/jury/remove")
async def remove_juror(visit: Visit) -> Response:
    name = visit.form.text("remove")
    await visit.api.remove_juror(visit.contest, name)
    return visit.done(f"Took {name} off the jury.")


@pages.post("/{contest}/jury")
async def add_juror(visit: Visit) -> Response:
    name = chosen_colleague(visit)
    before = await contest_for_jury(visit)
    after = await after_asking(visit, partial(visit.api.add_juror, visit.contest, name))
    return visit.done(f"{name} is on the jury already." if after.jury == before.jury else f"Put {name} on the jury.")
