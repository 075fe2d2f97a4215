"""The two steps of the library's package dialog."""

import re

from starlette.datastructures import UploadFile
from starlette.responses import Response

from dicast.errors import DicastError, Invalid
from dicast.v1.package_pb2 import PackageReport
from dicast_gateway.callers import check_teacher
from dicast_gateway.pages.rendering import problem_url
from dicast_gateway.pages.visit import Pages, Visit
from dicast_gateway.rest.decoding import package_form

pages = Pages("/library/packages")


@pages.upload("/check")
async def check(visit: Visit) -> Response:
    await check_teacher(visit.api)
    form = await package_form(visit.request)
    try:
        if not isinstance(package := form.get("package"), UploadFile) or not package.filename:
            raise Invalid("Choose a file.", "package")
        report = await visit.api.check_package(package.file)
    finally:
        await form.close()
    slug = "-".join(re.findall("[a-z0-9]+", package.filename.rpartition(".")[0].partition("$")[0].lower()))[:64]
    return visit.done(html=visit.html("parts/package.html", report=report, slug=slug))


@pages.post("/import")
async def import_package(visit: Visit) -> Response:
    slug, report = visit.form.text("slug").strip(), PackageReport(import_id=visit.form.text("import_id"))
    revision = (await visit.api.get_problem(slug)).revision if "replace" in visit.form else 0
    made = await visit.api.import_package(report, slug, revision=revision)
    if made.revision == revision:
        return visit.done(f"{made.title} has all of this already, so nothing changed.", location=problem_url(slug))
    if not made.has_draft:
        message = f"This is version {made.published_version} again, so the draft was discarded."
        return visit.done(message, location=problem_url(slug))
    try:
        await visit.api.start_verification(slug)
    except DicastError as error:
        return visit.done(f"Imported {made.title}. {error}", location=problem_url(slug))
    return visit.done(f"Imported {made.title}.", location=f"{problem_url(slug)}/grading/verification")
