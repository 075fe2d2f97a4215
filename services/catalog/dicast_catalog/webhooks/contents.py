"""Makes a delivery's message for each attempt, from what its owner can read at that moment."""

import asyncio
from datetime import UTC, datetime

from dicast.api import as_json
from dicast.errors import NotFound
from dicast.limits import KB
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.executions import store as executions
from dicast_catalog.executions.requests import stored_request
from dicast_catalog.executions.views import StoredExecution, shown
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.outbox import WebhookEvent
from dicast_catalog.submissions import store as submissions
from dicast_catalog.webhooks import messages
from dicast_catalog.webhooks.messages import Message
from dicast_catalog.webhooks.queue_store import Claimed, KeptExecution
from dicast_rules.judge0.submissions import callback_body
from dicast_server.blobs import Blobs

MAX_RESULT_BYTES = 32 * KB
MAX_RESULTS = 100
"""An execution that has more of either is sent without its results."""
LARGE_CALLBACK_BYTES = 256 * KB


class Contents:
    def __init__(self, database: Database, blobs: Blobs) -> None:
        self._database = database
        self._blobs = blobs

    async def message_of(self, claimed: Claimed) -> Message:
        """Raises NotFound if there is nothing to tell the owner any more."""
        target = claimed.target
        if not claimed.webhook_id:
            return messages.callback(target.url, claimed.public_id, await self._callback_body(claimed))
        # Receivers keep the message with the later time. After a slow read, an old result could get a later one.
        before_reading = datetime.now(UTC)
        if claimed.submission_id:
            event = WebhookEvent.SUBMISSION
            data = await self._submission_data(claimed.owner, claimed.submission_id)
        else:
            event = WebhookEvent.EXECUTION
            data = await self._execution_data(claimed)
        body = messages.event_body(event, claimed.created_at, data)
        return messages.signed(target.url, claimed.public_id, body, target.secrets, before_reading)

    async def _submission_data(self, owner: Caller, submission_id: int) -> dict[str, object]:
        found = await submissions.results(self._database, owner, [submission_id])
        if not found:
            raise NotFound("Nothing was sent, because the submission has no result that you can read now.")
        return {"submission": as_json(found[0])}

    async def _execution_data(self, claimed: Claimed) -> dict[str, object]:
        kept = claimed.execution
        stored = await self._read_if_small(kept) if kept else None
        if not kept or not stored:
            return {"detail": "gone", "execution": {"id": str(claimed.execution_public_id)}, "external_user": ""}
        if kept.result_size <= MAX_RESULT_BYTES and len(stored.judging.tests) <= MAX_RESULTS:
            detail = "full"
            execution = shown(stored)
        else:
            detail = "summary"
            execution = shown(stored, tests=[])
        return {"detail": detail, "execution": as_json(execution), "external_user": kept.external_user}

    async def _read_if_small(self, kept: KeptExecution) -> StoredExecution | None:
        """Returns only the outline of an execution whose result is large."""
        if kept.result_size <= MAX_RESULT_BYTES:
            return await executions.with_id(self._database, kept.id)
        return await executions.outline_with_id(self._database, kept.id)

    async def _callback_body(self, claimed: Claimed) -> bytes:
        stored = await executions.with_id(self._database, claimed.execution.id) if claimed.execution else None
        request = await stored_request(self._database, self._blobs, stored) if stored else None
        if not stored or not request:
            raise NotFound("Nothing was sent, because the execution has expired or been deleted.")
        execution = shown(stored)
        execution.request.CopyFrom(request)
        if large_size_of(claimed):
            return await asyncio.to_thread(callback_body, execution)
        return callback_body(execution)


def large_size_of(claimed: Claimed) -> int:
    """Returns how many bytes are read to make the message, or 0 if they are few. Only a callback has all the output."""
    if claimed.webhook_id or not claimed.execution:
        return 0
    size = claimed.execution.request_size + claimed.execution.result_size
    return size if size > LARGE_CALLBACK_BYTES else 0
