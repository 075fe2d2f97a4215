"""Makes a delivery's message for each attempt, from what its owner can read at that moment."""

import asyncio

from dicast.api import as_json
from dicast.errors import NotFound
from dicast.limits import KB
from dicast_catalog.executions import store as executions
from dicast_catalog.executions.requests import stored_request
from dicast_catalog.executions.views import shown
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.outbox import WebhookEvent
from dicast_catalog.submissions import store as submissions
from dicast_catalog.webhooks import messages
from dicast_catalog.webhooks.messages import Message
from dicast_catalog.webhooks.queue_store import Claimed
from dicast_rules.judge0.submissions import callback_body
from dicast_server.blobs import Blobs

MAX_RESULT_BYTES = 32 * KB
MAX_RESULTS = 100
"""An execution that has more of either is sent without its outputs."""


class Contents:
    def __init__(self, database: Database, blobs: Blobs) -> None:
        self._database = database
        self._blobs = blobs

    async def message_of(self, claimed: Claimed) -> Message:
        """Raises NotFound if there is nothing to tell the owner any more."""
        target = claimed.target
        if not claimed.webhook_id:
            return messages.callback(target.url, claimed.public_id, await self._callback_body(claimed))
        if claimed.submission_id:
            body = messages.event_body(WebhookEvent.SUBMISSION, claimed.created_at, await self._submission(claimed))
        else:
            body = messages.event_body(WebhookEvent.EXECUTION, claimed.created_at, await self._execution(claimed))
        return messages.signed(target.url, claimed.public_id, body, target.secrets)

    async def _submission(self, claimed: Claimed) -> dict[str, object]:
        found = await submissions.results(self._database, claimed.owner, [claimed.submission_id])
        if not found:
            raise NotFound("Nothing was sent, because the submission has no result that you can read now.")
        return {"submission": as_json(found[0])}

    async def _execution(self, claimed: Claimed) -> dict[str, object]:
        if claimed.result_size <= MAX_RESULT_BYTES:
            stored = await executions.with_id(self._database, claimed.execution_id)
        else:
            stored = await executions.outline_with_id(self._database, claimed.execution_id)
        if not stored:
            raise execution_gone()
        is_whole = claimed.result_size <= MAX_RESULT_BYTES and len(stored.judging.tests) <= MAX_RESULTS
        execution = shown(stored) if is_whole else shown(stored, tests=[])
        return {"execution": as_json(execution), "whole": is_whole, "external_user": claimed.external_user}

    async def _callback_body(self, claimed: Claimed) -> bytes:
        stored = await executions.with_id(self._database, claimed.execution_id)
        request = stored and await stored_request(self._database, self._blobs, stored)
        if not stored or not request:
            raise execution_gone()
        execution = shown(stored)
        execution.request.CopyFrom(request)
        if is_large(claimed):
            return await asyncio.to_thread(callback_body, execution)
        return callback_body(execution)


def is_large(claimed: Claimed) -> bool:
    """Says whether the message takes much memory to make. Only a callback can, since it has all of the output."""
    return not claimed.webhook_id and claimed.request_size + claimed.result_size > 256 * KB


def execution_gone() -> NotFound:
    return NotFound("Nothing was sent, because the execution has expired or been deleted.")
