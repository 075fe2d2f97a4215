"""Takes in an execution: checks it, stores it, and sends its job."""

import secrets
import uuid
from collections import Counter

import asyncpg

from dicast.errors import AlreadyExists, DicastError, Invalid, NotFound, NotReady, TooMuch, Unavailable, quoted
from dicast.internal.v1.job_pb2 import Job, JobFile
from dicast.limits import MAX_EXECUTION_BYTES, MB
from dicast.settings import number_setting
from dicast.v1.execution_pb2 import ExecuteRequest
from dicast.v1.judging_pb2 import JUDGING_STATE_QUEUED, Judging
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.executions import file_store, intake_store, request_rules, store
from dicast_catalog.executions.intake_store import Load, NewExecution, Room
from dicast_catalog.executions.request_rules import PlacedFile
from dicast_catalog.executions.views import StoredExecution
from dicast_catalog.judgings.job_maker import JobMaker
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.destinations import allowed_networks
from dicast_catalog.platform.disk import Disk
from dicast_catalog.platform.rates import Expense
from dicast_catalog.platform.requests import checked_request_id
from dicast_catalog.queue.overview import Overview
from dicast_catalog.receipts.rules import cancelled
from dicast_catalog.storage import EXECUTIONS, StorageShares
from dicast_server import queue
from dicast_server.blobs import Blobs
from dicast_server.budgets import RETRY_SECONDS, Budget

EXTERNAL_PARTS = 4
"""One of a service's external users may have a quarter of what the service may have unfinished."""


class RequestIdTakenError(Exception):
    """Another execution has the request id."""


def sender_of(caller: Caller) -> str:
    """Returns whom the queue counts an execution against.

    That is the account, whichever of its external users it is for, so that a service gets one sender's share of the
    slots. No external user's id has a space, so the account's submissions are counted apart.
    """
    return f"{caller.id} all executions"


class ExecutionIntake:
    def __init__(
        self,
        database: Database,
        blobs: Blobs,
        overview: Overview,
        job_maker: JobMaker,
        shares: StorageShares,
        disk: Disk,
    ) -> None:
        self._database = database
        self._blobs = blobs
        self._overview = overview
        self._job_maker = job_maker
        self._shares = shares
        self._disk = disk
        self._allowed_networks = allowed_networks()
        self._max_size = number_setting("MAX_PENDING_EXECUTIONS_MB", 256) * MB
        self._max_work_seconds_a_slot = number_setting("MAX_PENDING_EXECUTION_MINUTES", 360) * 60
        # A small request grows to as much as 16 MB when its files are read.
        self._turns_with_keys = Budget(share=4)

    async def take(self, request: ExecuteRequest, caller: Caller) -> StoredExecution:
        """Returns the new execution, or the one that an earlier request with this request id made."""
        request_id = checked_request_id(request.request_id)
        if not request_id:
            return await self._take_new(request, caller, None)
        fingerprint = request_rules.fingerprint(request)
        try:
            return await self._take_new(request, caller, fingerprint)
        except (Invalid, NotFound, NotReady, TooMuch, RequestIdTakenError) as refusal:
            # A repeat is answered even if the queue has filled up since, or a file or a node has gone.
            earlier = await intake_store.earlier(self._database, caller, request_id)
            if not earlier and isinstance(refusal, DicastError):
                raise
        if not earlier:
            await intake_store.free_request_id(self._database, caller, request_id)
            return await self._take_once_more(request, caller, fingerprint)
        if earlier.fingerprint != fingerprint:
            message = "This request id was used for another execution, so nothing was run. Use a new one."
            raise AlreadyExists(message, "request_id")
        return earlier.execution

    async def _take_once_more(self, request: ExecuteRequest, caller: Caller, fingerprint: bytes) -> StoredExecution:
        try:
            return await self._take_new(request, caller, fingerprint)
        except RequestIdTakenError:
            raise Unavailable("Another call with this request id is under way. Send this one again.") from None

    async def _take_new(self, request: ExecuteRequest, caller: Caller, fingerprint: bytes | None) -> StoredExecution:
        request_rules.check_and_fill(request)
        request_rules.check_callback(request, self._allowed_networks)
        try:
            self._choose_languages(request)
        except (
            Invalid,
            NotReady,
            TooMuch,
        ):  # a node that has the language may just have joined, through another replica
            await self._overview.refresh_nodes()
            self._choose_languages(request)
        files = request_rules.files_by_key(request)
        if not files:
            return await self._store(request, caller, fingerprint)
        async with self._turns_with_keys.hold(caller.id):
            await self._fill_files(files, caller, request.ByteSize())
            return await self._store(request, caller, fingerprint)

    def _choose_languages(self, request: ExecuteRequest) -> None:
        """Refuses a language whose nodes are all down. Clients try again, so they get through a node's restart."""
        request_rules.choose_languages(request, self._overview.languages)
        for language, field in ((request.language, "language"), (request.checker.language, "checker.language")):
            if language and language not in self._overview.running_languages:
                message = f"No judge node with {language} is running. Try again later, or tell the admin."
                raise TooMuch(message, field, retry_after=RETRY_SECONDS)

    async def _fill_files(self, files: list[PlacedFile], caller: Caller, request_size: int) -> None:
        """Replaces each file's key by its bytes."""
        uses = Counter(each.file.key for each in files)
        found = await file_store.contents(self._database, caller, uses, MAX_EXECUTION_BYTES - request_size)
        for file, field in files:
            if file.key not in found:
                raise no_such_file(file.key, field)
        size = request_size + sum(found[key].size * count for key, count in uses.items())
        request_rules.check_size(size, "With a copy of a file for each use of its key, the request", files[-1].field)
        for file, _ in files:
            file.data = found[file.key].content or b""

    async def _store(self, request: ExecuteRequest, caller: Caller, fingerprint: bytes | None) -> StoredExecution:
        labels = dict(request.labels)
        token = secrets.token_hex(16)
        content = for_the_node(request, token)
        case_count = len(request.cases)
        load = Load(len(content), work_seconds=case_count * request.wall_time_limit_ms // 1000)
        room = self._room(caller)
        self._disk.check_takes_run_or_upload(load.size)
        job = Job(
            format=queue.JOB_FORMAT,
            token=token,
            attempt=1,
            language=request.language,
            tests=range(1, case_count + 1),
            stop_at_failure=request.stop_at_failure,
            execution=await self._job_file(content, caller, load, room),
        )
        new = NewExecution(
            caller=caller,
            public_id=uuid.uuid4(),
            request_id=request.request_id or None,
            fingerprint=fingerprint,
            labels=store.label_items(labels),
            keep_seconds=request.keep_seconds,
            callback_url=request.callback.url or None,
            load=load,
            judging=Judging(state=JUDGING_STATE_QUEUED, test_count=case_count, stop_at_failure=request.stop_at_failure),
            job=job,
        )
        storage = self._shares.expense_of_solution(caller, request.ByteSize(), EXECUTIONS)
        row = await intake_store.insert(self._database, new, room, storage)
        if not row["id"]:
            if job.execution.HasField("digest"):
                await logged(self._blobs.remove([job.execution.digest]))
            raise refusal_in(row, storage)
        if row["held"]:
            self._job_maker.watch_held(job, room.queue.sender)
        else:
            self._job_maker.send(job, row["id"], row["lane"])
        return StoredExecution(
            id=row["id"],
            public_id=new.public_id,
            judging_id=row["judging_id"],
            language=job.language,
            labels=labels,
            keep_seconds=new.keep_seconds,
            created_at=row["created_at"],
            judging=new.judging,
            is_new=True,
        )

    async def _job_file(self, content: bytes, caller: Caller, load: Load, room: Room) -> JobFile:
        """Returns the request as its job has it. No blob is written for one that is going to be refused."""
        if len(content) <= queue.MAX_INLINE_BYTES:
            return JobFile(content=content)
        if not await intake_store.has_room(self._database, caller, load, room):
            raise no_room()
        await self._shares.check_not_used_up(caller, EXECUTIONS, load.size)
        return JobFile(digest=await self._blobs.write(content))

    def _room(self, caller: Caller) -> Room:
        load = Load(self._max_size, work_seconds=self._max_work_seconds_a_slot * max(self._overview.slots, 1))
        return Room(self._job_maker.admission(sender_of(caller), lane=""), load, EXTERNAL_PARTS)


def for_the_node(request: ExecuteRequest, job_token: str) -> bytes:
    """Returns the serialised request, without what only its caller needs to know.

    The token makes the bytes unlike any others, so that their blob can be removed with the execution.
    """
    copy = ExecuteRequest()
    copy.CopyFrom(request)
    copy.ClearField("labels")
    copy.request_id = job_token
    copy.ClearField("callback")
    return copy.SerializeToString()


def refusal_in(row: asyncpg.Record, storage: Expense) -> Exception:
    """Returns the reason why `intake_store.insert` stored nothing."""
    if not row["has_room"]:
        return no_room()
    if row["cancelled"]:
        return cancelled()
    if row["is_share_used_up"]:
        return storage.refused()
    return RequestIdTakenError()


def no_room() -> TooMuch:
    message = "Too many executions are waiting, so this one was not stored. Send it again when some have finished."
    return TooMuch(message, retry_after=RETRY_SECONDS)


def no_such_file(key: str, field: str) -> NotFound:
    return NotFound(f"There is no file with the key {quoted(key)}. It may have expired: put it again.", field)
