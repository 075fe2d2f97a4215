"""The statement editor."""

from typing import Any

from starlette.responses import Response

from dicast.errors import Invalid
from dicast.limits import MAX_STATEMENT_BYTES, too_large
from dicast.replacements import upload_in_words
from dicast.v1.version_pb2 import Sample
from dicast_gateway.pages.rendering import problem_url
from dicast_gateway.pages.texts import preview_of
from dicast_gateway.pages.visit import Pages, Visit, for_editors

pages = Pages("/library/problems/{problem}/statement")


@pages.get("")
async def editor(visit: Visit) -> Response:
    return await visit.page("statement.html", problem=for_editors(visit), version=visit.api.get_version(visit.slug))


@pages.post("")
async def save(visit: Visit) -> Response:
    """Only what the editor changed, so that saving again after a conflict keeps a colleague's other changes."""
    form = visit.form
    samples = zip(form.numbers("sample_id"), form.texts("sample_input"), form.texts("sample_output"), strict=False)
    values: dict[str, Any] = {
        "title": form.text("title"),
        "statement": form.text("statement"),
        "time_limit_ms": form.required("time_limit_ms", 1000),
        "memory_limit_mb": form.required("memory_limit_mb"),
        "samples": [Sample(test_id=test_id, input=text, output=output) for test_id, text, output in samples],
    }
    if changed := {name: value for name, value in values.items() if name in form.texts("changed")}:
        await visit.api.update_draft(visit.slug, revision=visit.revision, **changed)
    return visit.done("Saved in the draft." if changed else "", location=problem_url(visit.slug))


@pages.post("/preview")
async def preview(visit: Visit) -> Response:
    await for_editors(visit)
    if (size := len((text := visit.form.text("statement")).encode())) > MAX_STATEMENT_BYTES:
        raise Invalid(too_large("The statement", size, MAX_STATEMENT_BYTES, "a statement"), "statement")
    return visit.done(html=await preview_of(visit, text))


@pages.post("/images")
async def change_images(visit: Visit) -> Response:
    if name := visit.form.text("remove"):
        await visit.api.delete_image(visit.slug, name, revision=visit.revision)
        return visit.done(f"Removed {name}.")
    before = await visit.api.get_version(visit.slug)
    draft = await visit.api.upload_image(visit.slug, visit.form.file("image"), revision=visit.revision)
    return visit.done(upload_in_words(draft.images[-1].name, before, draft))
