"""Runs code with no problem."""

import asyncio
import contextlib
import os
import random
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from typing import Any, Unpack

from dicast.client.calling import Calling, Listing
from dicast.client.execution_requests import ExecuteOptions, check_labels, execute_request
from dicast.client.inline import Content, read_for_execution, text_or_data
from dicast.client.waiting import waiting_for
from dicast.errors import TooMuch, Unavailable
from dicast.v1 import execution_pb2 as api
from dicast.v1.execution_pb2 import ExecuteRequest, Execution, ExecutionFile
from dicast.v1.execution_pb2_grpc import ExecutionServiceStub
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED


class ExecutionCalls(Calling):
    """Here a `str` is always text, and never a path."""

    async def execute(
        self,
        source: Content | ExecuteRequest = "",
        *,
        wait: bool = True,
        busy_timeout: float | None = None,
        **options: Unpack[ExecuteOptions],
    ) -> Execution:
        """Compiles the source once, runs it on each case, and returns the results, however long that takes.

        With `wait=False` it returns as soon as the execution is stored. If the connection breaks, it finds the same
        execution again. While the service is too busy to take it, it tries again for `busy_timeout` seconds, by
        default the client's `patience`, and then raises TooMuch.
        """
        request = execute_request(source, options)
        if request.no_wait or not wait:
            return await self._start(request, busy_timeout)
        # One call is quickest. But if a client's first call fails, it cannot tell an outage from a wrong address.
        if self._has_answered.is_set() or not self._patience:
            try:
                return await self._when_not_busy(self._stub(ExecutionServiceStub).Execute, request, busy_timeout)
            except Unavailable as outage:
                await self._pause_or_raise(outage, since=time.monotonic())
        return await self._finished(await self._start(request, busy_timeout))

    async def stream_execution(
        self,
        source: Content | ExecuteRequest = "",
        *,
        busy_timeout: float | None = None,
        **options: Unpack[ExecuteOptions],
    ) -> AsyncGenerator[Execution]:
        """Starts an execution as `execute` does, and follows it as `watch_execution` does."""
        execution = await self._start(execute_request(source, options), busy_timeout)
        async with contextlib.aclosing(self.watch_execution(execution.id)) as updates:
            async for update in updates:
                yield update

    async def watch_execution(self, execution: str) -> AsyncGenerator[Execution]:
        """Yields the execution with each batch of new results. No result comes twice, and the last has the verdict."""
        request = api.WatchExecutionRequest(execution=execution)
        seen: set[int] = set()
        async with contextlib.aclosing(self._resumed(self._stub(ExecutionServiceStub).WatchExecution, request)) as sent:
            async for update in sent:
                drop_repeats(update, seen)
                yield update
                if update.state == JUDGING_STATE_FINISHED:
                    return

    async def wait_for_execution(self, execution: str, *, timeout: float | None = None) -> Execution:
        """Returns the execution once it has finished, or raises StillJudging after `timeout` seconds."""
        async with waiting_for(f"Execution {execution}", timeout) as note_answer:
            found = await self.get_execution(execution)
            note_answer()
            return await self._finished(found)

    async def get_execution(self, execution: str, *, with_request: bool = False) -> Execution:
        request = api.GetExecutionRequest(execution=execution, with_request=with_request)
        return await self._repeatable(self._stub(ExecutionServiceStub).GetExecution, request)

    async def list_executions(
        self, labels: Mapping[str, str] | None = None, *, limit: int | None = None, after: str = ""
    ) -> Listing[Execution]:
        """Returns the caller's own that have all these labels, newest first, without results."""
        labels = labels or {}
        check_labels(labels)
        request = api.ListExecutionsRequest(labels=[f"{key}={value}" for key, value in labels.items()])
        return await self._pages(self._stub(ExecutionServiceStub).ListExecutions, request, "executions", limit, after)

    async def delete_execution(self, execution: str) -> None:
        """Deletes it at once, and cancels it if it has not finished."""
        await self._stub(ExecutionServiceStub).DeleteExecution(api.DeleteExecutionRequest(execution=execution))

    async def put_execution_file(
        self, key: str, content: Content | os.PathLike[str], *, keep_seconds: int = 0
    ) -> ExecutionFile:
        """Stores a file for many executions to use. What it returns can stand for the content in their `files`."""
        if isinstance(content, os.PathLike):
            content = read_for_execution(content)
        request = api.PutExecutionFileRequest(
            key=key, keep_seconds=keep_seconds, **text_or_data("text", content, "data")
        )
        return await self._repeatable(self._stub(ExecutionServiceStub).PutExecutionFile, request)

    async def get_execution_file(self, key: str) -> ExecutionFile:
        request = api.GetExecutionFileRequest(key=key)
        return await self._repeatable(self._stub(ExecutionServiceStub).GetExecutionFile, request)

    async def delete_execution_file(self, key: str) -> None:
        await self._stub(ExecutionServiceStub).DeleteExecutionFile(api.DeleteExecutionFileRequest(key=key))

    async def _start(self, request: ExecuteRequest, busy_timeout: float | None) -> Execution:
        """Has the execution stored, or finds the one with its request id."""

        def send(request: ExecuteRequest) -> Awaitable[Execution]:
            return self._repeatable(self._stub(ExecutionServiceStub).Execute, request)

        request.no_wait = True
        return await self._when_not_busy(send, request, busy_timeout)

    async def _finished(self, execution: Execution) -> Execution:
        """Waits for the execution. A call that breaks or reaches its deadline is made again once the server answers."""
        request = api.GetExecutionRequest(execution=execution.id, wait=True)
        while execution.state != JUDGING_STATE_FINISHED:
            try:
                execution = await self._stub(ExecutionServiceStub).GetExecution(request)
            except Unavailable as outage:
                await self._pause_or_raise(outage, since=time.monotonic())
                execution = await self.get_execution(execution.id)
        return execution

    async def _when_not_busy(
        self, send: Callable[[Any], Awaitable[Execution]], request: ExecuteRequest, busy_timeout: float | None
    ) -> Execution:
        deadline = time.monotonic() + (self._patience if busy_timeout is None else busy_timeout)
        while True:
            try:
                return await send(request)
            except TooMuch as refusal:
                left = deadline - time.monotonic()
                if refusal.retry_after is None or refusal.retry_after >= left:
                    raise
                # Calls that were refused together should not come back together.
                await asyncio.sleep(min(refusal.retry_after * random.uniform(1, 1.5), left))


def drop_repeats(update: Execution, seen: set[int]) -> None:
    """Takes out the results whose numbers were seen, and adds the others' numbers to those."""
    for index in reversed(range(len(update.results))):
        if update.results[index].number in seen:
            del update.results[index]
    seen.update(result.number for result in update.results)
