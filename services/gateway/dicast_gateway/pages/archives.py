"""The two steps of the tests page's ZIP dialog."""

from starlette.responses import Response

from dicast.v1.archive_pb2 import ArchiveReport
from dicast_gateway.pages.seen_tests import FIELDS, confirm_unseen_changes, list_mark, revision_to_change
from dicast_gateway.pages.testset import settings_of
from dicast_gateway.pages.visit import Pages, Visit
from dicast_rules.wording.drafts import outcome_in_words
from dicast_rules.wording.words import counted

pages = Pages("/library/problems/{problem}/tests/zip")


@pages.post("/check")
async def check(visit: Visit) -> Response:
    form = visit.form
    archive = form.file("archive")
    replace = form.text("replace") == "yes"
    listing = await visit.api.list_tests(visit.slug)
    if replace:
        hidden = [test for test in listing.tests if not test.sample]
        confirm_unseen_changes(visit, hidden, FIELDS, "The ZIP would replace these too. Go on?")
    report = await visit.api.check_archive(
        visit.slug,
        archive,
        replace=replace,
        keep_line_endings="convert" not in form,
        settings=settings_of(form),
    )
    return visit.done(html=visit.html("parts/report.html", report=report, list_mark=list_mark(listing)))


@pages.post("/import")
async def import_tests(visit: Visit) -> Response:
    """The tests must be as both the page and the report showed them."""
    before = await visit.api.list_tests(visit.slug)
    revision = revision_to_change(visit, before)
    if visit.form.text("checked_list") != list_mark(before):
        revision = min(revision, visit.form.required("checked_revision"))
    report = ArchiveReport(import_id=visit.form.text("import_id"), revision=revision)
    listing = await visit.api.import_tests(visit.slug, report)
    if listing.revision == revision:
        return visit.done("The problem has these tests already, so nothing changed.")
    imported = f"Imported {counted(visit.form.required('count'), 'test')}."
    return visit.done(outcome_in_words(imported, revision, listing))
