"""Waits for executions without holding what other requests need.

A large body has some of the memory that all accounts share, and an execution may take hours. So such a request is
first only stored. The body's share is then given back, and a second call waits for the result.
"""

import asyncio
import uuid
from collections.abc import AsyncGenerator
from typing import cast

from starlette.requests import ClientDisconnect, Request

from dicast.connection import Connection
from dicast.v1.execution_pb2 import (
    DeleteExecutionRequest,
    ExecuteRequest,
    Execution,
    GetExecutionRequest,
    WatchExecutionRequest,
)
from dicast.v1.execution_pb2_grpc import ExecutionServiceStub
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED
from dicast_gateway.bodies import is_small
from dicast_gateway.callers import as_caller


async def execute(request: Request, wanted: ExecuteRequest) -> Execution:
    """Calls Execute for the sender of `request`."""
    catalog = as_caller(request.app.state.catalog, request)
    if wanted.no_wait or is_small(request):
        return await catalog.stub(ExecutionServiceStub).Execute(wanted)
    return await finished(catalog, await start(catalog, request, wanted))


async def execute_while_connected(request: Request, wanted: ExecuteRequest) -> Execution:
    """As `execute`, for an API that cannot fetch a result later. The execution is deleted if the sender hangs up.

    Otherwise the runs of clients that have timed out would keep the queue too long for those that follow.
    """
    wanted.request_id = str(uuid.uuid4())
    result = asyncio.create_task(execute(request, wanted))
    hang_up = asyncio.create_task(wait_for_hang_up(request))
    try:
        done, _ = await asyncio.wait([result, hang_up], return_when=asyncio.FIRST_COMPLETED)
    finally:
        result.cancel()
        hang_up.cancel()
    if result in done:
        return result.result()
    catalog = as_caller(request.app.state.catalog, request)
    execution = await start(catalog, request, wanted)  # a repeat, which gives its id
    await catalog.stub(ExecutionServiceStub).DeleteExecution(DeleteExecutionRequest(execution=execution.id))
    raise ClientDisconnect


async def wait_for_hang_up(request: Request) -> None:
    """The request's body must have been read."""
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def start(catalog: Connection, request: Request, wanted: ExecuteRequest) -> Execution:
    """Has the execution stored, and gives back the share of the body that it came in."""
    wanted.no_wait = True
    execution = await catalog.stub(ExecutionServiceStub).Execute(wanted)
    await request.state.held.aclose()
    return execution


async def finished(catalog: Connection, execution: Execution) -> Execution:
    if execution.state == JUDGING_STATE_FINISHED:
        return execution
    return await catalog.stub(ExecutionServiceStub).GetExecution(GetExecutionRequest(execution=execution.id, wait=True))


def updates(catalog: Connection, execution: Execution) -> AsyncGenerator[Execution]:
    watch = catalog.stub(ExecutionServiceStub).WatchExecution(WatchExecutionRequest(execution=execution.id))
    return cast(AsyncGenerator[Execution], watch)
