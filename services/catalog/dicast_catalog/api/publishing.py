"""PublishProblem. It has judge nodes try the draft first."""

from dicast.v1 import problem_pb2 as api
from dicast.v1.files_pb2 import Digest
from dicast.v1.problem_pb2 import Problem
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.record import note
from dicast_catalog.problems import access, language_rules, rules, version_rules, version_store
from dicast_catalog.problems.methods import Problems, save_settings
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.tasks.kinds import task_of
from dicast_catalog.verification import store as verification_store
from dicast_catalog.verification.methods import Verifications
from dicast_rules.manifests import manifest_of
from dicast_rules.versions.running_checks import check_can_be_run
from dicast_rules.wording.words import audience
from dicast_server.blobs import Blobs


class PublishableProblems(Problems):
    def __init__(self, database: Database, blobs: Blobs, verifications: Verifications) -> None:
        super().__init__(database)
        self._blobs = blobs
        self._verifications = verifications

    async def PublishProblem(self, request: api.PublishProblemRequest, caller: Caller) -> Problem:
        # The manifest is stored before the transaction. The revision shows that the draft is still the same in it.
        stored = await access.before_change(self._database, caller, request.problem, request.revision)
        if not stored.problem.has_draft:
            return await self._publish_again(request, caller)
        found = await access.version_of(self._database, stored)
        version = found.version
        await check_can_be_published(self._database, stored.problem, version)
        warnings = await self._verifications.check_before_publishing(caller, stored, found, request.unverified)
        if not request.ignore_warnings:
            version_rules.check_no_warnings(version_rules.statement_warnings(version) + warnings)
        await self._verifications.record_exchanges(caller, stored, found)
        manifest = await self._blobs.write(manifest_of(version).SerializeToString())
        async with access.changing(self._database, caller, request.problem, request.revision) as (sql, stored):
            if request.HasField("public"):
                stored.problem.public = request.public
            await save_as_published(sql, caller, stored, version, manifest)
        return stored.problem

    async def _publish_again(self, request: api.PublishProblemRequest, caller: Caller) -> Problem:
        """Publishes a problem that has no draft, which can only change who sees it.

        A save that changes nothing makes no draft, and a script that publishes after each save must not fail.
        """
        async with access.locked(self._database, caller, request.problem) as (sql, stored):
            problem = stored.problem
            rules.check_may_change(problem, request.revision)
            if request.HasField("public") and request.public != problem.public:
                problem.public = request.public
                await save_settings(sql, caller, stored, ["public"])
        return problem


async def check_can_be_published(sql: Sql, problem: Problem, version: Version) -> None:
    version_rules.check_publishable(problem, version)
    check_can_be_run(problem.kind, version)
    if task_of(problem.kind).shared.has_languages:
        language_rules.check_can_be_solved(problem.kind, version, await version_store.known_languages(sql))


async def save_as_published(
    sql: Sql, caller: Caller, stored: StoredProblem, version: Version, manifest: Digest
) -> None:
    """Saves the draft as the next published version. The caller holds the problem's lock, and saves its row."""
    version.draft = False
    version.publish_time.GetCurrentTime()
    stored.problem.published_version = version.number
    stored.problem.has_draft = False
    version_id = await version_store.save(sql, stored.id, version, manifest)
    await verification_store.delete_superseded(sql, stored.id, version_id, manifest)
    record = f"Published version {version.number}, for {audience(stored.problem)}."
    await note(sql, caller, record, problem_id=stored.id)
