"""RuleService."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor

from dicast import uploads
from dicast.errors import DicastError, NotFound
from dicast.v1 import rule_pb2 as api
from dicast.v1.files_pb2 import File, StoredFile
from dicast.v1.rule_pb2 import RuleList
from dicast.workbook_files import check_workbook
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database
from dicast_catalog.problems import access, workbook_rules
from dicast_catalog.runs.internal_runs import InternalRuns
from dicast_catalog.tasks.contract import Feature
from dicast_catalog.tasks.kinds import check_has
from dicast_catalog.verification.rule_trials import try_rules
from dicast_rules.images import plain_name
from dicast_server.blobs import Blobs


class Rules:
    def __init__(self, database: Database, blobs: Blobs, internal_runs: InternalRuns) -> None:
        self._database = database
        self._blobs = blobs
        self._internal_runs = internal_runs
        # The largest rules take a second or two. In one thread, they neither hold up the loop nor add up in memory.
        self._checker = ThreadPoolExecutor(1, "rules")

    async def ListRules(self, request: api.ListRulesRequest, caller: Caller) -> RuleList:
        stored = await access.as_editor(self._database, caller, request.problem)
        check_has(stored.problem, Feature.RULES)
        version = (await access.version_of(self._database, stored, request.version)).version
        return workbook_rules.listing(stored.problem, version)

    async def SetRules(self, request: api.SetRulesRequest, caller: Caller) -> RuleList:
        stored = await access.before_change(self._database, caller, request.problem, request.revision)
        check_has(stored.problem, Feature.RULES)
        has_model = (await access.version_of(self._database, stored)).version.HasField("model_workbook")
        rules = await asyncio.wrap_future(self._checker.submit(workbook_rules.checked_rules, request, has_model))
        async with access.editing(self._database, caller, request.problem, request.revision) as edit:
            workbook_rules.set_rules(edit.draft, rules)
        return await self._with_warnings(caller, edit)

    async def SetModelWorkbook(self, request: api.SetModelWorkbookRequest, caller: Caller) -> RuleList:
        stored = await access.before_change(self._database, caller, request.problem, request.revision)
        check_has(stored.problem, Feature.RULES)
        check_workbook(request.workbook, "workbook")
        name = plain_name(request.workbook.filename) or "model.xlsx"
        model = StoredFile(name=name, digest=await self._blobs.write(request.workbook.content))
        async with access.editing(self._database, caller, request.problem, request.revision) as edit:
            edit.draft.model_workbook.CopyFrom(model)
        return await self._with_warnings(caller, edit)

    async def DeleteModelWorkbook(self, request: api.DeleteModelWorkbookRequest, caller: Caller) -> RuleList:
        async with access.editing(self._database, caller, request.problem, request.revision) as edit:
            check_has(edit.problem, Feature.RULES)
            workbook_rules.remove_model(edit.draft)
        return workbook_rules.listing(edit.problem, edit.draft)

    async def DownloadModelWorkbook(
        self, request: api.DownloadModelWorkbookRequest, caller: Caller
    ) -> AsyncIterator[File]:
        found = await self.ListRules(api.ListRulesRequest(problem=request.problem, version=request.version), caller)
        if not found.HasField("model_workbook"):
            raise NotFound("This version has no model workbook.")
        async for piece in uploads.named(found.model_workbook.name, self._blobs.stream(found.model_workbook.digest)):
            yield piece

    async def _with_warnings(self, caller: Caller, edit: access.Edit) -> RuleList:
        """Only a node opens a workbook, and only for a stored draft. So these mistakes cannot stop the saving."""
        saved = workbook_rules.listing(edit.problem, edit.draft)
        try:
            stored = await access.before_change(self._database, caller, edit.problem.slug, edit.problem.revision)
            found = await access.version_of(self._database, stored)
        except DicastError as error:
            saved.warnings.append(f"The rules were saved, but not tried. {error}")
        else:
            trial = await try_rules(self._internal_runs, self._blobs, caller, stored, found)
            saved.warnings.extend(trial.warnings)
        return saved
