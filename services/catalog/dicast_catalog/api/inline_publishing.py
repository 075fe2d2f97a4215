"""PutProblem, which completes ProblemService.

It works out the next version in memory and stores its blobs. One transaction then creates the problem if it is new,
and publishes that version, so nobody ever sees a draft. If another change came first, it starts again from that.
"""

import asyncio
from typing import NamedTuple

from dicast.errors import AlreadyExists, Conflict, NotReady, quoted
from dicast.v1.execution_pb2 import InlineFile
from dicast.v1.files_pb2 import Digest
from dicast.v1.problem_pb2 import Problem, PutProblemRequest, PutProblemResponse
from dicast.v1.program_pb2 import Program
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.api.checker_trial import CheckerTrial
from dicast_catalog.api.publishing import PublishableProblems, check_can_be_published, save_as_published
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.disk import Disk
from dicast_catalog.platform.record import note
from dicast_catalog.problems import (
    access,
    comparing,
    inline_rules,
    rules,
    store,
    testset_rules,
    version_rules,
    version_store,
)
from dicast_catalog.problems.inline_rules import Wanted
from dicast_catalog.problems.methods import insert_problem, save_settings
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.problems.sample_blobs import write_sample_blobs
from dicast_catalog.problems.staging import Staging
from dicast_catalog.queue.overview import Overview
from dicast_catalog.storage import UPLOADS, StorageShares
from dicast_catalog.tasks.contract import Feature
from dicast_catalog.tasks.kinds import check_has, check_is_of_kind
from dicast_catalog.verification import store as verification_store
from dicast_catalog.verification.methods import Verifications
from dicast_catalog.verification.rules import check_verified
from dicast_rules.manifests import manifest_of
from dicast_server.blobs import Blobs

MOST_ATTEMPTS = 10
"""Each attempt that fails has lost to a change that was made."""


class Start(NamedTuple):
    """What a request is applied to."""

    problem: Problem
    version: Version
    stored: StoredProblem | None
    """A problem that does not exist yet has none."""


class InlineProblems(PublishableProblems):
    def __init__(
        self,
        database: Database,
        blobs: Blobs,
        verifications: Verifications,
        checker_trial: CheckerTrial,
        staging: Staging,
        overview: Overview,
        shares: StorageShares,
        disk: Disk,
        max_tests: int,
    ) -> None:
        super().__init__(database, blobs, verifications)
        self._checker_trial = checker_trial
        self._staging = staging
        self._overview = overview
        self._shares = shares
        self._disk = disk
        self._max_tests = max_tests

    async def PutProblem(self, request: PutProblemRequest, caller: Caller) -> PutProblemResponse:
        rules.check_new(Problem(slug=request.problem, kind=request.kind, feedback=request.feedback), caller)
        for _ in range(MOST_ATTEMPTS):
            try:
                return await self._put(request, caller)
            except Conflict:
                continue
        raise Conflict(f"Others kept changing {quoted(request.problem)}, so nothing was saved. Try again.")

    async def _put(self, request: PutProblemRequest, caller: Caller) -> PutProblemResponse:
        start = await self._start(request, caller)
        count = inline_rules.count_after(request, start.version)
        testset_rules.check_count(len(start.version.tests), count, self._max_tests)
        last_test_id = start.stored.last_test_id if start.stored else 0
        wanted = await asyncio.to_thread(
            inline_rules.wanted_version, request, start.problem, start.version, last_test_id, self._overview.languages
        )
        if await self._is_published(start, wanted.version):
            return await self._keep_version(request, caller, start)
        if start.problem.has_draft and not start.version.draft:
            raise has_draft(start.problem)
        await self._check(request, caller, start, wanted.version)
        manifest = await self._store_blobs(request, caller, start.version, wanted)
        return await self._publish(request, caller, start, wanted, manifest)

    async def _start(self, request: PutProblemRequest, caller: Caller) -> Start:
        stored = await store.find(self._database, caller, request.problem)
        if not stored:
            problem = Problem(slug=request.problem, kind=request.kind)
            check_has(problem, Feature.TESTS)
            return Start(problem, version_rules.first_draft(problem), None)
        problem = stored.problem
        rules.check_editor(problem)
        rules.check_not_archived(problem)
        check_has(problem, Feature.TESTS)
        check_is_of_kind(problem, request.kind or problem.kind)
        is_untouched = problem.revision == 1
        if request.include_draft or is_untouched:
            found = await access.version_of(self._database, stored)
        elif problem.published_version:
            found = await access.version_of(self._database, stored, "published")
        else:
            raise has_draft(problem)
        return Start(problem, found.version, stored)

    async def _is_published(self, start: Start, version: Version) -> bool:
        if start.stored and start.version.draft:
            return await access.published_equal_to(self._database, start.stored, version) is not None
        return not start.version.draft and comparing.has_same_content(start.version, version)

    async def _keep_version(self, request: PutProblemRequest, caller: Caller, start: Start) -> PutProblemResponse:
        """Makes the changes that need no new version. Usually there are none, and it writes nothing."""
        undoes_draft = start.version.draft
        if not inline_rules.set_audience(start.problem, request) and not undoes_draft:
            return PutProblemResponse(problem=start.problem)
        async with access.locked(self._database, caller, request.problem) as (sql, stored):
            rules.check_may_change(stored.problem, start.problem.revision)
            if undoes_draft:
                await access.drop_draft(sql, stored)
                stored.problem.revision += 1
                await store.save(sql, stored)
                await note(sql, caller, "Discarded the draft, by undoing its changes.", problem_id=stored.id)
            if settings := inline_rules.set_audience(stored.problem, request):
                await save_settings(sql, caller, stored, settings)
            stored = await access.as_editor(sql, caller, request.problem)
        return PutProblemResponse(problem=stored.problem, changed=undoes_draft or bool(settings))

    async def _check(self, request: PutProblemRequest, caller: Caller, start: Start, version: Version) -> None:
        """Makes the checks of publishing, apart from those that the same statement or checker has passed before."""
        await check_can_be_published(self._database, start.problem, version)
        published = Version() if start.version.draft else start.version
        if version.statement != published.statement and not request.ignore_warnings:
            version_rules.check_no_warnings(version_rules.statement_warnings(version))
        checker = inline_rules.checker_of(version)
        if checker and checker != inline_rules.checker_of(published):
            await self._checker_trial.check_compiles(caller, checker, await self._files_of(checker, request))

    async def _files_of(self, checker: Program, request: PutProblemRequest) -> list[InlineFile]:
        """Returns the checker's files: those in the request, or else those that an editor put in the draft."""
        if request.HasField("checker"):
            return list(request.checker.files)
        return [InlineFile(name=file.name, data=await self._blobs.read(file.digest)) for file in checker.files]

    async def _store_blobs(self, request: PutProblemRequest, caller: Caller, before: Version, wanted: Wanted) -> Digest:
        """Stores the files that are new, as an upload in the caller's share. Returns the manifest's digest."""
        size = request.ByteSize()
        self._disk.check_takes_run_or_upload(size)
        await self._shares.spend(caller, size, UPLOADS)
        await self._staging.texts(wanted.new_files, request.keep_line_endings)
        await write_sample_blobs(self._blobs, wanted.version.samples, before.samples)
        if inline_rules.checker_of(wanted.version) != inline_rules.checker_of(before):
            await self._blobs.write_all(file.content for file in inline_rules.checker_files(request.checker))
        return await self._blobs.write(manifest_of(wanted.version).SerializeToString())

    async def _publish(
        self, request: PutProblemRequest, caller: Caller, start: Start, wanted: Wanted, manifest: Digest
    ) -> PutProblemResponse:
        version = wanted.version
        async with self._database.transaction() as sql:
            stored = await lock_or_create(sql, caller, start)
            version.number = stored.problem.published_version + 1
            if stored.problem.has_draft and manifest_of(version) != manifest_of(start.version):
                await version_store.delete_draft_runs(sql, stored.id)
            if not request.unverified:
                languages = {language.id for language in self._overview.languages}
                check_verified(await verification_store.latest(sql, stored.id, version, languages))
            if parts := comparing.parts_changed(start.version, version):
                await note(sql, caller, f"Changed the {', '.join(parts)}.", problem_id=stored.id)
            if settings := inline_rules.set_audience(stored.problem, request):
                await save_settings(sql, caller, stored, settings)
            await save_as_published(sql, caller, stored, version, manifest)
            stored.last_test_id = wanted.last_test_id
            stored.problem.revision += 1
            await store.save(sql, stored)
            stored = await access.as_editor(sql, caller, request.problem)
        return PutProblemResponse(problem=stored.problem, changed=True)


async def lock_or_create(sql: Sql, caller: Caller, start: Start) -> StoredProblem:
    """Returns the problem, which this transaction has to itself. It raises Conflict if that is not as at the start."""
    slug = start.problem.slug
    if start.stored:
        await store.lock(sql, slug)
        stored = await access.as_editor(sql, caller, slug)
        rules.check_may_change(stored.problem, start.problem.revision)
        return stored
    if await insert_problem(sql, caller, start.problem, start.version, request_id=None):
        return await access.as_editor(sql, caller, slug)
    if await store.find(sql, caller, slug):
        raise Conflict("The problem was created in the meantime.")
    raise AlreadyExists(f"A problem {quoted(slug)} exists, and you do not edit it: choose another slug.", "problem")


def has_draft(problem: Problem) -> NotReady:
    message = (
        f"{quoted(problem.slug)} has unpublished changes, so nothing was saved. "
        "Publish or discard them first, or say that the draft is to be included."
    )
    return NotReady(message, "include_draft")
