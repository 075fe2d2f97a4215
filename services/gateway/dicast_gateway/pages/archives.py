"""The two steps of the tests page's ZIP dialog."""

from starlette.responses import Response

from dicast.v1.archive_pb2 import ArchiveReport
from dicast.words import counted
from dicast_gateway.pages.testset import settings_of
from dicast_gateway.pages.visit import Pages, Visit

pages = Pages("/library/problems/{problem}/tests/zip")


@pages.post("/check")
async def check(visit: Visit) -> Response:
    form = visit.form
    report = await visit.api.check_archive(
        *(visit.slug, form.file("archive")),
        replace=form.text("replace") == "yes",
        keep_line_endings="convert" not in form,
        settings=settings_of(form),
    )
    return visit.done(html=visit.html("parts/report.html", report=report))


@pages.post("/import")
async def import_tests(visit: Visit) -> Response:
    listing = await visit.api.import_tests(
        visit.slug, ArchiveReport(import_id=visit.form.text("import_id"), revision=visit.revision)
    )
    if listing.revision == visit.revision:
        return visit.done("The problem has these tests already, so nothing changed.")
    return visit.done(f"Imported {counted(visit.form.required('count'), 'test')}.")
