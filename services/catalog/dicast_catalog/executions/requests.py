"""Reads back the request that an execution was made from."""

from dicast.v1.execution_pb2 import CALLBACK_FORMAT_JUDGE0, Callback, ExecuteRequest
from dicast_catalog.executions import store
from dicast_catalog.executions.views import StoredExecution
from dicast_catalog.platform.database import Sql
from dicast_server.blobs import Blobs


async def stored_request(sql: Sql, blobs: Blobs, stored: StoredExecution) -> ExecuteRequest | None:
    """Returns the request with its defaults filled in, or None if the execution has been deleted."""
    found = await store.request_of(sql, stored.id)
    if not found:
        return None
    request = ExecuteRequest.FromString(found.file.content or await blobs.read(found.file.digest))
    request.labels.update(stored.labels)
    request.request_id = found.request_id
    if found.callback_url:
        request.callback.CopyFrom(Callback(url=found.callback_url, format=CALLBACK_FORMAT_JUDGE0))
    return request
