"""The statement editor."""

from urllib.parse import quote

from starlette.responses import RedirectResponse, Response

from dicast.errors import Invalid
from dicast.limits import MAX_STATEMENT_BYTES, too_large
from dicast.v1.problem_pb2 import Problem
from dicast.v1.version_pb2 import Version
from dicast_gateway.pages.forms import Form
from dicast_gateway.pages.merging import Value
from dicast_gateway.pages.replacing import confirm_replacing_file, upload_reply
from dicast_gateway.pages.samples import SampleMerge, refusals_beside_their_texts
from dicast_gateway.pages.texts import preview_of
from dicast_gateway.pages.urls import images_url, problem_url
from dicast_gateway.pages.visit import PAGE_HEADERS, Pages, Visit, problem_for_editors
from dicast_rules.images import images_shown_by, plain_name, removal_in_words
from dicast_rules.wording.drafts import outcome_in_words

pages = Pages("/library/problems/{problem}/statement")


@pages.get("")
async def editor(visit: Visit) -> Response:
    known = await visit.gather(problem=problem_for_editors(visit), version=visit.api.get_version(visit.slug))
    images = newest_images_url(known["problem"])
    return await visit.page("statement.html", **known, values=values_of(known["version"]), images=images)


def values_of(version: Version) -> dict[str, Value]:
    return {
        "title": version.title,
        "statement": version.statement,
        "time_limit_ms": version.time_limit_ms / 1000,
        "memory_limit_mb": version.memory_limit_mb,
    }


@pages.merge("")
async def save(visit: Visit) -> Response:
    version = await visit.api.get_version(visit.slug)
    samples = SampleMerge(visit.form, version)
    present = {name: value for name, value in values_of(version).items() if name in visit.form} | samples.present
    form = await visit.merged(present, prose=["statement"], together=samples.together)
    samples_by_key = samples.samples(form)
    merged_samples = list(samples_by_key.values())
    with refusals_beside_their_texts(list(samples_by_key)):
        draft = await visit.api.update_draft(
            visit.slug,
            revision=version.revision,
            title=form.text("title"),
            statement=form.text("statement") if form.is_changed("statement") else None,
            time_limit_ms=form.required("time_limit_ms", 1000) if form.is_changed("time_limit_ms") else None,
            memory_limit_mb=form.required("memory_limit_mb") if form.is_changed("memory_limit_mb") else None,
            samples=merged_samples if merged_samples != list(version.samples) else None,
        )
    if draft.revision == version.revision and "changed" in visit.form:  # as after an answer that was lost
        return visit.done("These changes are saved already.", location=problem_url(visit.slug))
    message = outcome_in_words("Saved in the draft." if draft.draft else "Saved.", version.revision, draft)
    has_their_text = any(form.texts(name) != visit.form.texts(name) for name in present)
    if has_their_text or samples.has_their_order:
        message += " A colleague's changes were kept."
    return visit.done(message, location=problem_url(visit.slug))


@pages.post("/preview")
async def preview(visit: Visit) -> Response:
    problem = await problem_for_editors(visit)
    return visit.done(html=await preview_of(visit, typed_statement(visit.form), newest_images_url(problem)))


def typed_statement(form: Form) -> str:
    text = form.text("statement")
    if (size := len(text.encode())) > MAX_STATEMENT_BYTES:
        raise Invalid(too_large("The statement", size, MAX_STATEMENT_BYTES, "a statement"), "statement")
    return text


def newest_images_url(problem: Problem) -> str:
    """It changes with the revision, because an open page never loads an image of the same address again."""
    return f"{problem_url(problem.slug)}/statement/images/{problem.revision}"


@pages.get("/images/{revision}/{name}")
async def newest_image(visit: Visit) -> Response:
    name = quote(visit.request.path_params["name"], safe="")
    return RedirectResponse(f"{images_url(visit.slug, 'latest')}/{name}", 303, PAGE_HEADERS)


@pages.merge("/images")
async def add_image(visit: Visit) -> Response:
    image = visit.form.file("image")
    before = await visit.api.get_version(visit.slug)
    confirm_replacing_file(visit, "image", before.images, image)
    draft = await visit.api.upload_image(visit.slug, image, revision=before.revision)
    return upload_reply(visit, plain_name(image.filename), before, draft)


@pages.merge("/images/remove")
async def remove_image(visit: Visit) -> Response:
    seen_hash, _, name = visit.form.text("image").partition(" ")
    before = await visit.api.get_version(visit.slug)
    image = next((each for each in before.images if each.name == name), None)
    if not image:
        return visit.done(f"{name} was removed already.")
    question = f"Remove {name} from the draft?"
    if image.digest.hash != seen_hash:
        question += " A colleague has replaced it since this page showed it."
    if any(name in images_shown_by(text) for text in (before.statement, typed_statement(visit.form))):
        question += " The statement uses it, and will show a gap there."
    visit.confirm(question)
    draft = await visit.api.delete_image(visit.slug, name, revision=before.revision)
    return visit.done(outcome_in_words(removal_in_words(name, draft), before.revision, draft))
