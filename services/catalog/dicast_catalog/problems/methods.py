"""ProblemService, apart from publishing."""

from dicast.errors import AlreadyExists, Invalid, NotFound, quoted
from dicast.v1 import problem_pb2 as api
from dicast.v1.problem_pb2 import Problem
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts import store as accounts
from dicast_catalog.accounts.rules import Caller, resolved
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.record import note
from dicast_catalog.platform.requests import Page, checked_request_id, fields_to_update
from dicast_catalog.problems import access, rules, store, version_rules, version_store
from dicast_catalog.problems.rules import StoredProblem
from dicast_rules.text_fields import checked_line
from dicast_rules.wording.words import setting_in_words


class Problems:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def CreateProblem(self, request: api.CreateProblemRequest, caller: Caller) -> Problem:
        rules.check_new(request.problem, caller)
        slug = request.problem.slug
        draft = version_rules.first_draft(request.problem)
        request_id = checked_request_id(request.request_id)
        async with self._database.transaction() as sql:
            is_new = await insert_problem(sql, caller, request.problem, draft, request_id)
            if not is_new and not await store.was_made_by(sql, slug, caller, request_id):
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
            await save_settings(sql, caller, stored, changed)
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


async def insert_problem(sql: Sql, caller: Caller, problem: Problem, draft: Version, request_id: str | None) -> bool:
    """Stores a new problem with its first draft. Returns False if the slug is taken."""
    problem_id = await store.insert(sql, caller, problem, request_id)
    if problem_id is None:
        return False
    await version_store.save(sql, problem_id, draft)
    await note(sql, caller, "Created the problem.", problem_id=problem_id)
    return True


async def save_settings(sql: Sql, caller: Caller, stored: StoredProblem, changed: list[str]) -> None:
    """Saves the problem, and puts the new values of the changed fields on its record."""
    await store.save(sql, stored)
    await note(sql, caller, f"Set {setting_in_words(stored.problem, changed)}.", problem_id=stored.id)
