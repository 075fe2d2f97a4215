"""ExecutionService."""

import functools
from collections.abc import AsyncGenerator
from uuid import UUID

from google.protobuf.empty_pb2 import Empty

from dicast.errors import Invalid, NotFound, quoted
from dicast.limits import MAX_EXECUTION_BYTES, too_large
from dicast.v1 import execution_pb2 as api
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.executions import file_store, request_rules, store
from dicast_catalog.executions.following import Followers
from dicast_catalog.executions.gathering import Gathering
from dicast_catalog.executions.intake import ExecutionIntake, no_such_file, sender_of
from dicast_catalog.executions.request_rules import check_may_execute
from dicast_catalog.executions.requests import stored_request
from dicast_catalog.executions.views import StoredExecution, shown
from dicast_catalog.executions.waiters import Waiters
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.disk import Disk
from dicast_catalog.platform.requests import Page
from dicast_catalog.queue import job_store
from dicast_catalog.queue.dispatch import Dispatcher
from dicast_catalog.receipts.rules import numbered
from dicast_catalog.storage import EXECUTIONS, StorageShares
from dicast_server.blobs import Blobs
from dicast_server.server import Deferred


class Executions:
    def __init__(
        self,
        database: Database,
        blobs: Blobs,
        intake: ExecutionIntake,
        gathering: Gathering,
        followers: Followers,
        waiters: Waiters,
        dispatcher: Dispatcher,
        shares: StorageShares,
        disk: Disk,
    ) -> None:
        self._database = database
        self._blobs = blobs
        self._intake = intake
        self._gathering = gathering
        self._followers = followers
        self._waiters = waiters
        self._dispatcher = dispatcher
        self._shares = shares
        self._disk = disk

    async def Execute(self, request: api.ExecuteRequest, caller: Caller) -> api.Execution | Deferred:
        check_may_execute(caller)
        if not request.no_wait:
            await self._gathering.wait_for_others(caller.id)
        stored = await self._intake.take(request, caller)
        if request.no_wait:
            return shown(stored)
        return Deferred(functools.partial(self._when_finished, stored, caller, with_request=False))

    async def StreamExecution(self, request: api.ExecuteRequest, caller: Caller) -> AsyncGenerator[api.Execution]:
        check_may_execute(caller)
        if caller.request_id:
            request.request_id = numbered(caller.request_id, caller)
        return self._followers.updates(await self._intake.take(request, caller), caller.id)

    async def GetExecution(self, request: api.GetExecutionRequest, caller: Caller) -> api.Execution | Deferred:
        stored = await self._find(request.execution, caller)
        if request.wait and not stored.is_finished:
            return Deferred(functools.partial(self._when_finished, stored, caller, request.with_request))
        return await self._shown(stored, request.with_request)

    async def WatchExecution(self, request: api.WatchExecutionRequest, caller: Caller) -> AsyncGenerator[api.Execution]:
        return self._followers.updates(await self._find(request.execution, caller), caller.id)

    async def ListExecutions(self, request: api.ListExecutionsRequest, caller: Caller) -> api.ListExecutionsResponse:
        check_may_execute(caller)
        request_rules.check_count(len(request.labels), request_rules.MAX_LABELS, "labels", "labels")
        for label in request.labels:
            if "=" not in label:
                raise Invalid(f"Write a label as key=value, unlike {quoted(label)}.", "labels")
        page = Page(request)
        found = await store.page_of(self._database, caller, list(request.labels), page)
        executions, token = page.cut(found, lambda stored: stored.id)
        return api.ListExecutionsResponse(executions=map(shown, executions), next_page_token=token)

    async def DeleteExecution(self, request: api.DeleteExecutionRequest, caller: Caller) -> Empty:
        check_may_execute(caller)
        async with self._database.transaction() as sql:
            row = await store.lock_callers_own(sql, caller, public_id_of(request.execution))
            if not row:
                raise no_such_execution(request.execution)
            jobs = await job_store.delete_all_of(sql, row["judging_id"])
            deleted = await store.delete(sql, row["judging_id"])
        await self._waiters.announce(row["id"])
        await self._dispatcher.withdraw(jobs, sender_of(caller))
        if jobs:
            await self._dispatcher.cancel(row["id"])
        await logged(self._blobs.remove(deleted.blobs))
        return Empty()

    async def PutExecutionFile(self, request: api.PutExecutionFileRequest, caller: Caller) -> api.ExecutionFile:
        check_may_execute(caller)
        request_rules.check_key(request.key, "key")
        keep_seconds = request_rules.checked_keep_seconds(request.keep_seconds)
        content = request.data or request.text.encode()
        if len(content) > MAX_EXECUTION_BYTES:
            message = too_large("The file", len(content), MAX_EXECUTION_BYTES, "an execution")
            raise Invalid(message, request.WhichOneof("content") or "")
        self._disk.check_takes_run_or_upload(len(content))
        await self._shares.spend(caller, len(content), EXECUTIONS)
        async with self._database.transaction() as sql:
            return await file_store.put(sql, caller, request.key, content, keep_seconds)

    async def GetExecutionFile(self, request: api.GetExecutionFileRequest, caller: Caller) -> api.ExecutionFile:
        check_may_execute(caller)
        if file := await file_store.find(self._database, caller, request.key):
            return file
        raise no_such_file(request.key, "key")

    async def DeleteExecutionFile(self, request: api.DeleteExecutionFileRequest, caller: Caller) -> Empty:
        check_may_execute(caller)
        async with self._database.transaction() as sql:
            if not await file_store.delete(sql, caller, request.key):
                raise no_such_file(request.key, "key")
        return Empty()

    async def _find(self, name: str, caller: Caller) -> StoredExecution:
        check_may_execute(caller)
        if stored := await store.callers_own(self._database, caller, public_id_of(name)):
            return stored
        raise no_such_execution(name)

    async def _when_finished(self, stored: StoredExecution, caller: Caller, with_request: bool) -> api.Execution:
        return await self._shown(await self._followers.finished(stored, caller.id), with_request)

    async def _shown(self, stored: StoredExecution, with_request: bool) -> api.Execution:
        execution = shown(stored)
        if with_request:
            request = await stored_request(self._database, self._blobs, stored)
            if not request:
                raise no_such_execution(execution.id)
            execution.request.CopyFrom(request)
        return execution


def public_id_of(name: str) -> UUID:
    try:
        return UUID(name)
    except ValueError:
        raise no_such_execution(name) from None


def no_such_execution(name: str) -> NotFound:
    return NotFound(f"You have no execution {quoted(name)}. It may have expired, or been deleted.", "execution")
