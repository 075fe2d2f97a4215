"""VersionService."""

from collections.abc import AsyncIterator, Sequence

from dicast import uploads
from dicast.errors import NotReady, quoted
from dicast.v1 import version_pb2 as api
from dicast.v1.files_pb2 import File
from dicast.v1.version_pb2 import Comparison, Sample, Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.record import note
from dicast_catalog.platform.requests import Page, fields_to_update
from dicast_catalog.problems import access, comparing, language_rules, testset_rules, version_rules, version_store
from dicast_catalog.problems.sample_blobs import write_sample_blobs
from dicast_catalog.verification import recording
from dicast_rules.versions.fields import UPDATABLE_FIELDS
from dicast_server.blobs import Blobs


class Versions:
    def __init__(self, database: Database, blobs: Blobs, max_tests: int) -> None:
        self._database = database
        self._blobs = blobs
        self._max_tests = max_tests

    async def GetVersion(self, request: api.GetVersionRequest, caller: Caller) -> Version:
        stored = await access.as_reader(self._database, caller, request.problem)
        version = (await access.version_of(self._database, stored, request.version)).version
        if version.draft:
            await recording.add_from_verification(self._database, stored.id, version)
        return version_rules.shown(stored.problem, version)

    async def ListVersions(self, request: api.ListVersionsRequest, caller: Caller) -> api.ListVersionsResponse:
        stored = await access.as_editor(self._database, caller, request.problem)
        page = Page(request)
        summaries = await version_store.summaries(self._database, stored.id, page)
        versions, token = page.cut(summaries, lambda each: each.number)
        return api.ListVersionsResponse(versions=versions, next_page_token=token)

    async def CompareVersions(self, request: api.CompareVersionsRequest, caller: Caller) -> Comparison:
        stored = await access.as_editor(self._database, caller, request.problem)
        after = (await access.version_of(self._database, stored, request.after)).version
        if not request.before and after.number == 1:
            return comparing.compare(Version(), after)
        before = (await access.version_of(self._database, stored, request.before or str(after.number - 1))).version
        return comparing.compare(before, after)

    async def UpdateDraft(self, request: api.UpdateDraftRequest, caller: Caller) -> Version:
        stored = await access.before_change(self._database, caller, request.problem, request.revision)
        fields = fields_to_update(request.update_mask, request.draft, UPDATABLE_FIELDS)
        known: Sequence[Sample] = []
        if "samples" in fields:
            known = (await access.version_of(self._database, stored)).version.samples
            testset_rules.check_count(len(known), len(request.draft.samples), self._max_tests)
        values = version_rules.checked_values(stored.problem, request.draft, fields)
        if values.samples:
            await write_sample_blobs(self._blobs, values.samples, known)
        async with access.editing(self._database, caller, request.problem, request.revision, self._max_tests) as edit:
            if values.languages:
                languages = await version_store.known_languages(edit.sql)
                language_rules.check_chosen(values.languages, edit.draft.languages, languages)
            version_rules.update(edit.draft, values, fields)
        return version_rules.shown(edit.problem, edit.draft)

    async def DiscardDraft(self, request: api.DiscardDraftRequest, caller: Caller) -> Version:
        async with access.changing(self._database, caller, request.problem, request.revision) as (sql, stored):
            version_rules.check_discardable(stored.problem)
            await access.drop_draft(sql, stored)
            await note(sql, caller, "Discarded the draft.", problem_id=stored.id)
            published = (await access.version_of(sql, stored, "published")).version
        return version_rules.shown(stored.problem, published)

    async def RestoreVersion(self, request: api.RestoreVersionRequest, caller: Caller) -> Version:
        stored = await access.before_change(self._database, caller, request.problem, request.revision)
        if stored.problem.has_draft:
            raise NotReady(f"{quoted(request.problem)} has unpublished changes. Publish or discard them first.")
        old = (await access.version_of(self._database, stored, request.version)).version
        async with access.editing(self._database, caller, request.problem, request.revision, len(old.tests)) as edit:
            languages = await version_store.known_languages(edit.sql)
            advice = f"Export version {old.number}, set `languages` in its problem.yaml, and import it instead."
            language_rules.check_copied(old.languages, edit.draft.languages, languages, advice)
            if not comparing.has_same_content(old, edit.draft):
                edit.draft.CopyFrom(old)
                record = f"Started the draft from version {old.number}."
                await note(edit.sql, caller, record, problem_id=edit.problem_id)
        return version_rules.shown(edit.problem, edit.draft)

    async def UploadImage(self, request: api.UploadImageRequest, caller: Caller) -> Version:
        await access.before_change(self._database, caller, request.problem, request.revision)
        image = version_rules.checked_image(request.image)
        await self._blobs.write(request.image.content)
        async with access.editing(self._database, caller, request.problem, request.revision, self._max_tests) as edit:
            version_rules.put_file(edit.draft.images, image, "image")
        return version_rules.shown(edit.problem, edit.draft)

    async def DeleteImage(self, request: api.DeleteImageRequest, caller: Caller) -> Version:
        async with access.editing(self._database, caller, request.problem, request.revision, self._max_tests) as edit:
            edit.draft.images.remove(version_rules.file_named(edit.draft.images, request.name, "image"))
        return version_rules.shown(edit.problem, edit.draft)

    async def DownloadImage(self, request: api.DownloadImageRequest, caller: Caller) -> AsyncIterator[File]:
        version = await access.readable_version(self._database, caller, request.problem, request.version)
        image = version_rules.file_named(version.images, request.name, "image")
        async for piece in uploads.named(image.name, self._blobs.stream(image.digest)):
            yield piece
