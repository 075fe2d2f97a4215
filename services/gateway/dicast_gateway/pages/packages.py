"""The two steps of the library's package dialog."""

from starlette.datastructures import UploadFile
from starlette.responses import Response

from dicast.errors import DicastError, Invalid, quoted
from dicast.v1.package_pb2 import PackageReport
from dicast_gateway.callers import check_teacher
from dicast_gateway.pages.urls import problem_url
from dicast_gateway.pages.visit import Pages, Visit
from dicast_gateway.rest.decoding import package_form
from dicast_rules.verification import to_verify

pages = Pages("/library/packages")


@pages.upload("/check")
async def check(visit: Visit) -> Response:
    await check_teacher(visit.api)
    form = await package_form(visit.request)
    try:
        package = form.get("package")
        if not isinstance(package, UploadFile) or not package.filename:
            raise Invalid("Choose a file.", "package")
        report = await visit.api.check_package(package.file)
    finally:
        await form.close()
    file_stem = package.filename.rpartition(".")[0].partition("$")[0]  # Polygon's end in "$linux.zip"
    return visit.done(html=visit.html("parts/package.html", report=report, file_stem=file_stem))


@pages.post("/import")
async def import_package(visit: Visit) -> Response:
    slug = visit.form.text("slug").strip()
    report = PackageReport(import_id=visit.form.text("import_id"))
    revision = 0
    if "replace" in visit.form:
        replaced = await visit.api.get_problem(slug)
        revision = replaced.revision
        if replaced.has_draft:
            visit.confirm(f"Replace the draft of {quoted(replaced.title)}? All that is unpublished in it is lost.")
    made = await visit.api.import_package(report, slug, revision=revision)
    if made.revision == revision:
        return visit.done(f"{made.title} has all of this already, so nothing changed.", location=problem_url(slug))
    if not made.has_draft:
        message = f"This is version {made.published_version} again, so the draft was discarded."
        return visit.done(message, location=problem_url(slug))
    if not to_verify(await visit.api.get_version(slug)):
        return visit.done(f"Imported {made.title}.", location=problem_url(slug))
    try:
        await visit.api.start_verification(slug)
    except DicastError as error:
        return visit.done(f"Imported {made.title}. {error}", location=problem_url(slug))
    return visit.done(f"Imported {made.title}.", location=f"{problem_url(slug)}/grading/verification")
