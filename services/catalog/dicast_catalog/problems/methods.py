"""ProblemService."""

from dicast.blobs import Blobs
from dicast.errors import AlreadyExists, quoted
from dicast.v1.problem_pb2 import CreateProblemRequest, GetProblemRequest, Problem, PublishProblemRequest
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.database import Database
from dicast_catalog.problems import access, rules, store
from dicast_catalog.requests import checked_request_id


class Problems:
    def __init__(self, database: Database, blobs: Blobs) -> None:
        self._database, self._blobs = database, blobs

    async def CreateProblem(self, request: CreateProblemRequest, caller: Caller) -> Problem:
        rules.check_may_create(caller)
        slug, draft = request.problem.slug, rules.first_draft(request.problem)
        request_id = checked_request_id(request.request_id)
        async with self._database.transaction() as sql:
            if problem_id := await store.insert(sql, caller, request.problem, request_id):
                await store.save_version(sql, problem_id, draft)
            elif not await store.was_made_by(sql, slug, caller, request_id):
                raise AlreadyExists(f"A problem {quoted(slug)} exists already: choose another slug.", "slug")
            return (await access.as_editor(sql, caller, slug)).problem

    async def GetProblem(self, request: GetProblemRequest, caller: Caller) -> Problem:
        return (await access.as_reader(self._database, caller, request.problem)).problem

    async def PublishProblem(self, request: PublishProblemRequest, caller: Caller) -> Problem:
        # The manifest is stored before the transaction. The revision shows that the draft is still the same in it.
        stored = await access.as_editor(self._database, caller, request.problem)
        rules.check_revision(stored.problem, request.revision)
        version = (await access.version_of(self._database, stored)).version
        rules.check_publishable(stored.problem, version)
        manifest = await self._blobs.write(rules.manifest_of(version).SerializeToString())
        version.draft = False
        version.publish_time.GetCurrentTime()
        async with access.changing(self._database, caller, request.problem, request.revision) as (sql, stored):
            problem = stored.problem
            problem.published_version, problem.has_draft = version.number, False
            if request.HasField("public"):
                problem.public = request.public
            await store.save_version(sql, stored.id, version, manifest)
            await store.save_change(sql, stored.id, problem, stored.last_test_id)
        return problem
