"""The tests page."""

from collections.abc import Sequence

from starlette.responses import Response

from dicast.errors import NotFound
from dicast.v1.files_pb2 import File
from dicast.v1.test_pb2 import TestChanges, TestList, TestSettings
from dicast_gateway.pages.forms import Form
from dicast_gateway.pages.seen_tests import FIELDS, confirm_unseen_changes, list_mark, mark_of, revision_to_change
from dicast_gateway.pages.visit import Pages, Visit
from dicast_rules.verification import full_score
from dicast_rules.wording.drafts import outcome_in_words
from dicast_rules.wording.words import counted

pages = Pages("/library/problems/{problem}/tests")
SCALES = {"points": 1, "time_limit_ms": 1000, "memory_limit_mb": 1}


@pages.get("")
async def tests(visit: Visit) -> Response:
    known = await visit.gather(
        problem=visit.api.get_problem(visit.slug),
        listing=visit.api.list_tests(visit.slug, version=visit.query("version")),
    )
    listing = known["listing"]
    marks = {test.id: mark_of(test) for test in listing.tests} if known["problem"].editable else {}
    return await visit.page("tests.html", **known, marks=marks, list_mark=list_mark(listing), total=full_score(listing))


@pages.get("/{test}/preview")
async def preview(visit: Visit) -> Response:
    found = await visit.api.preview_test(visit.slug, visit.id_of("test"), version=visit.query("version"))
    return visit.part("parts/preview.html", preview=found, slug=visit.slug, version=visit.query("version"))


@pages.post("/add")
async def add(visit: Visit) -> Response:
    form = visit.form
    revision = revision_to_change(visit, await visit.api.list_tests(visit.slug))
    draft = await visit.api.add_test(
        visit.slug,
        file_of(form, "input"),
        file_of(form, "output"),
        revision=revision,
        settings=settings_of(form),
        keep_line_endings="convert" not in form,
    )
    return visit.done(outcome_in_words(f"Added {draft.tests[-1].name}.", revision, draft))


@pages.post("/settings")
async def change_settings(visit: Visit) -> Response:
    fields = [field for field in (*SCALES, "group") if visit.form.text(f"{field}_how") in ("set", "inherit")]
    changes = changes_of(visit.form)
    listing = await visit.api.list_tests(visit.slug)
    revision = revision_to_change(visit, listing)
    ids = chosen_ids(visit, listing, fields, "Apply yours in their place?")
    draft = await visit.api.update_tests(visit.slug, ids, changes, revision=revision)
    return visit.done(outcome_in_words(f"Changed {counted(len(ids), 'test')}.", revision, draft))


@pages.post("/move")
async def move(visit: Visit) -> Response:
    test = visit.form.required("tests")
    revision = revision_to_change(visit, await visit.api.list_tests(visit.slug))
    draft = await visit.api.move_test(visit.slug, test, visit.form.required("offset"), revision=revision)
    name = next((each.name for each in draft.tests if each.id == test), None)
    return visit.done(outcome_in_words(f"It is now {name}." if name else "Moved it.", revision, draft))


@pages.post("/delete")
async def delete(visit: Visit) -> Response:
    listing = await visit.api.list_tests(visit.slug)
    revision = revision_to_change(visit, listing)
    ids = chosen_ids(visit, listing, FIELDS, "Delete them all the same?")
    draft = await visit.api.delete_tests(visit.slug, ids, revision=revision)
    return visit.done(outcome_in_words(f"Deleted {counted(len(ids), 'test')}.", revision, draft))


def chosen_ids(visit: Visit, listing: TestList, fields: Sequence[str], question: str) -> list[int]:
    """Returns the chosen tests that still exist, once the person knows of colleagues' changes to these fields."""
    ids = visit.form.numbers("tests")
    if revision_to_change(visit, listing) != listing.revision:
        return ids  # and the catalog refuses the change
    chosen = set(ids)
    remaining = [test for test in listing.tests if test.id in chosen]
    if not remaining:
        raise NotFound("A colleague has deleted all that you chose, so nothing is left to change.")
    confirm_unseen_changes(visit, remaining, fields, question)
    return [test.id for test in remaining]


def file_of(form: Form, side: str) -> File:
    if form.text(f"{side}_from") == "file":
        return form.file(f"{side}_file", side)
    return File(content=form.text(f"{side}_text").encode())


def settings_of(form: Form) -> TestSettings:
    return TestSettings(**{field: form.number(field, scale) for field, scale in SCALES.items()})


def changes_of(form: Form) -> TestChanges:
    """Each field is to be left, inherited or set."""
    changes = TestChanges(
        inherit_time_limit=form.text("time_limit_ms_how") == "inherit",
        inherit_memory_limit=form.text("memory_limit_mb_how") == "inherit",
    )
    for field, scale in SCALES.items():
        if form.text(f"{field}_how") == "set":
            setattr(changes, field, form.required(field, scale))
    if form.text("group_how") == "set":
        changes.group = form.text("group")
    return changes
