"""ProblemService."""

from dicast.errors import AlreadyExists, Invalid, NotFound, quoted
from dicast.v1 import problem_pb2 as api
from dicast.v1.problem_pb2 import Problem
from dicast_catalog.accounts import store as accounts
from dicast_catalog.accounts.rules import Caller, resolved
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.record import note
from dicast_catalog.platform.requests import Page, checked_request_id, fields_to_update
from dicast_catalog.problems import access, language_rules, rules, store, version_rules, version_store
from dicast_catalog.verification import store as verification_store
from dicast_catalog.verification.methods import Verifications
from dicast_rules.manifests import manifest_of
from dicast_rules.text_fields import checked_line
from dicast_rules.wording.words import audience, setting_in_words
from dicast_server.blobs import Blobs


class Problems:
    def __init__(self, database: Database, blobs: Blobs, verifications: Verifications) -> None:
        self._database = database
        self._blobs = blobs
        self._verifications = verifications

    async def CreateProblem(self, request: api.CreateProblemRequest, caller: Caller) -> Problem:
        rules.check_new(request.problem, caller)
        slug = request.problem.slug
        draft = version_rules.first_draft(request.problem)
        request_id = checked_request_id(request.request_id)
        async with self._database.transaction() as sql:
            if problem_id := await store.insert(sql, caller, request.problem, request_id):
                await version_store.save(sql, problem_id, draft)
                await note(sql, caller, "Created the problem.", problem_id=problem_id)
            elif not await store.was_made_by(sql, slug, caller, request_id):
                raise AlreadyExists(f"A problem {quoted(slug)} exists already: choose another slug.", "slug")
            return (await access.as_editor(sql, caller, slug)).problem

    async def GetProblem(self, request: api.GetProblemRequest, caller: Caller) -> Problem:
        return (await access.as_reader(self._database, caller, request.problem)).problem

    async def ListProblems(self, request: api.ListProblemsRequest, caller: Caller) -> api.ListProblemsResponse:
        checked_line(request.query, "query", 200)
        page = Page(request)
        found = await store.search(self._database, caller, request, page)
        problems, token = page.cut(found, lambda each: each.slug)
        return api.ListProblemsResponse(problems=problems, next_page_token=token)

    async def UpdateProblem(self, request: api.UpdateProblemRequest, caller: Caller) -> Problem:
        async with access.locked(self._database, caller, request.slug) as (sql, stored):
            problem = stored.problem
            values = request.problem
            fields = fields_to_update(request.update_mask, values, ("public", "feedback", "archived", "owner"))
            if "owner" in fields:
                rules.check_owner(problem, caller)
                account = await accounts.find(sql, resolved(caller, values.owner))
                values.owner = rules.editor_name(account, values.owner, "owner")
            changed = [field for field in fields if getattr(problem, field) != getattr(values, field)]
            if not changed:
                return problem
            if "owner" in changed:
                await store.add_editor(sql, stored.id, problem.owner)
            for field in changed:
                setattr(problem, field, getattr(values, field))
            rules.check_feedback(problem)
            await store.save(sql, stored)
            await note(sql, caller, f"Set {setting_in_words(problem, changed)}.", problem_id=stored.id)
            return (await access.as_editor(sql, caller, request.slug)).problem

    async def AddEditor(self, request: api.AddEditorRequest, caller: Caller) -> Problem:
        async with access.locked(self._database, caller, request.problem) as (sql, stored):
            rules.check_owner(stored.problem, caller)
            account = await accounts.find(sql, resolved(caller, request.user))
            name = rules.editor_name(account, request.user, "user")
            if name == stored.problem.owner or name in stored.problem.editors:
                return stored.problem
            await store.add_editor(sql, stored.id, name)
            await note(sql, caller, f"Made {name} an editor.", problem_id=stored.id)
            return (await access.as_editor(sql, caller, request.problem)).problem

    async def RemoveEditor(self, request: api.RemoveEditorRequest, caller: Caller) -> Problem:
        async with access.locked(self._database, caller, request.problem) as (sql, stored):
            problem = stored.problem
            name = resolved(caller, request.user)
            rules.check_owner(problem, caller)
            if name == problem.owner:
                raise Invalid(f"{name} owns the problem. Give it another owner first.", "user")
            if name not in problem.editors:
                raise NotFound(f"{quoted(name)} is not an editor of {quoted(problem.slug)}.", "user")
            await store.remove_editor(sql, stored.id, name)
            await note(sql, caller, f"Removed the editor {name}.", problem_id=stored.id)
        problem.editors.remove(name)
        return problem

    async def PublishProblem(self, request: api.PublishProblemRequest, caller: Caller) -> Problem:
        # The manifest is stored before the transaction. The revision shows that the draft is still the same in it.
        stored = await access.before_change(self._database, caller, request.problem, request.revision)
        if not stored.problem.has_draft:
            return await self._publish_again(request, caller, stored.problem)
        found = await access.version_of(self._database, stored)
        version = found.version
        version_rules.check_publishable(stored.problem, version)
        if stored.problem.kind == api.PROBLEM_KIND_PROGRAM:
            language_rules.check_can_be_solved(version, await version_store.known_languages(self._database))
        warnings = await self._verifications.check_before_publishing(caller, stored, found, request.unverified)
        if not request.ignore_warnings:
            version_rules.check_no_warnings(version_rules.statement_warnings(version) + warnings)
        await self._verifications.record_exchanges(caller, stored, found)
        manifest = await self._blobs.write(manifest_of(version).SerializeToString())
        version.draft = False
        version.publish_time.GetCurrentTime()
        async with access.changing(self._database, caller, request.problem, request.revision) as (sql, stored):
            problem = stored.problem
            problem.published_version = version.number
            problem.has_draft = False
            if request.HasField("public"):
                problem.public = request.public
            await version_store.save(sql, stored.id, version, manifest)
            await verification_store.delete_superseded(sql, stored.id, found.id, manifest)
            record = f"Published version {version.number}, for {audience(problem)}."
            await note(sql, caller, record, problem_id=stored.id)
        return problem

    async def _publish_again(self, request: api.PublishProblemRequest, caller: Caller, problem: Problem) -> Problem:
        """A save that changes nothing makes no draft, and a script that publishes after each save must not fail."""
        if not request.HasField("public"):
            return problem
        change = api.UpdateProblemRequest(slug=problem.slug, problem=Problem(public=request.public))
        change.update_mask.paths.append("public")
        return await self.UpdateProblem(change, caller)
