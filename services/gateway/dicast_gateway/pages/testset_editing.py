"""The tests page's dialog that edits one hidden test."""

import io
from dataclasses import dataclass

from starlette.responses import JSONResponse, Response

from dicast.client.testsets import Side
from dicast.errors import Conflict
from dicast.limits import size_in_words
from dicast.v1.files_pb2 import Digest, File
from dicast.v1.test_pb2 import Test, TestChanges, TestList, TestPreview
from dicast_gateway.pages.forms import Form
from dicast_gateway.pages.merging import Value, as_sent
from dicast_gateway.pages.seen_tests import revision_to_change
from dicast_gateway.pages.visit import PAGE_HEADERS, Pages, Visit
from dicast_rules.digests import digest_of
from dicast_rules.line_ends import as_tests_are_stored, with_line_ends_of
from dicast_rules.wording.drafts import outcome_in_words
from dicast_server.lifecycle import all_or_first_error

pages = Pages("/library/problems/{problem}/tests")
SIDES: tuple[Side, Side] = ("input", "output")


@dataclass
class SavedFile:
    side: Side
    digest: Digest
    start: str
    content: bytes | None
    """It is None if the file is too large to edit as text."""

    def values(self) -> dict[str, Value]:
        """Returns its fields, which are one part: a test's file is never merged by lines."""
        if self.content is None:
            source = "keep"
            text = f"A file of {size_in_words(self.digest.size)}, which starts:\n{self.start}"
        else:
            source = "text"
            text = self.content.decode()
        return {f"{self.side}_from": source, f"{self.side}_text": text, f"{self.side}_hash": self.digest.hash}

    @property
    def is_converted(self) -> bool:
        return self.content is None or self.content == as_tests_are_stored(self.content)

    def replacement(self, form: Form) -> File | None:
        """Returns what the person chose or typed in its place, if anything."""
        source = form.text(f"{self.side}_from")
        if source == "file":
            return form.file(f"{self.side}_file", self.side)
        if source == "text" and form.is_changed(f"{self.side}_text"):
            return File(content=with_line_ends_of(self.content or b"", form.text(f"{self.side}_text").encode()))
        return None

    def is_same_as(self, file: File) -> bool:
        return digest_of(file.content) == self.digest


@pages.get("/{test}/values")
async def values(visit: Visit) -> Response:
    """The box for line ends starts unticked if ticking it would change a text, so that opening converts nothing."""
    preview = await saved_test(visit, await visit.api.list_tests(visit.slug), visit.id_of("test"))
    files = await saved_files(visit, preview)
    shown = settings_of(preview.test) | {"convert": all(file.is_converted for file in files)}
    for file in files:
        shown |= file.values()
    sent = {name: as_sent(value) for name, value in shown.items()}
    return JSONResponse({"name": preview.test.name, "values": sent}, headers=PAGE_HEADERS)


@pages.post("/edit")
async def edit(visit: Visit) -> Response:
    """A colleague's change to the tests is shown before anything is saved on top of it."""
    form = visit.form
    listing = await visit.api.list_tests(visit.slug)
    revision = revision_to_change(visit, listing)
    preview = await saved_test(visit, listing, form.required("tests"))
    converts = "convert" in form
    present = settings_of(preview.test)
    together = []
    sent: dict[Side, File] = {}
    for file in await saved_files(visit, preview):
        if replacement := file.replacement(form):
            sent[file.side] = replacement
            if not file.is_same_as(replacement):
                present |= file.values()
                together.append(list(file.values()))
        elif converts and form.text(f"{file.side}_from") == "text" and not file.is_converted:
            sent[file.side] = File(content=file.content or b"")
    merged = await visit.merged(present, together=together)
    draft = await visit.api.update_test(
        visit.slug,
        preview.test.id,
        revision=revision,
        test_input=sent.get("input"),
        output=sent.get("output"),
        changes=changes_in(merged),
        keep_line_endings=not converts,
    )
    return visit.done(outcome_in_words(f"Saved {preview.test.name}.", revision, draft))


async def saved_test(visit: Visit, listing: TestList, test_id: int) -> TestPreview:
    if all(test.id != test_id for test in listing.tests):
        raise Conflict("The tests changed in the meantime: this one was deleted.", "revision")
    return await visit.api.preview_test(visit.slug, test_id)


async def saved_files(visit: Visit, preview: TestPreview) -> list[SavedFile]:
    async def saved_file(side: Side) -> SavedFile:
        shown = getattr(preview, side)
        if not shown.editable:
            return SavedFile(side, getattr(preview.test, side), shown.text, None)
        buffer = io.BytesIO()
        await visit.api.download_test_file(visit.slug, preview.test.id, side, buffer)
        return SavedFile(side, digest_of(buffer.getvalue()), shown.text, buffer.getvalue())

    return await all_or_first_error(saved_file(side) for side in SIDES)


def settings_of(test: Test) -> dict[str, Value]:
    return {
        "points": test.points,
        "time_limit_ms": test.time_limit_ms / 1000 or None,
        "memory_limit_mb": test.memory_limit_mb or None,
        "group": test.group,
    }


def changes_in(form: Form) -> TestChanges:
    """A limit that was emptied goes back to the problem's."""
    changes = TestChanges()
    if form.is_changed("points"):
        changes.points = form.required("points")
    if form.is_changed("group"):
        changes.group = form.text("group")
    if form.is_changed("time_limit_ms"):
        time_limit_ms = form.number("time_limit_ms", 1000)
        changes.MergeFrom(TestChanges(time_limit_ms=time_limit_ms, inherit_time_limit=time_limit_ms is None))
    if form.is_changed("memory_limit_mb"):
        memory_limit_mb = form.number("memory_limit_mb")
        changes.MergeFrom(TestChanges(memory_limit_mb=memory_limit_mb, inherit_memory_limit=memory_limit_mb is None))
    return changes
