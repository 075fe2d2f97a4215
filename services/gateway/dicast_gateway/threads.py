"""Threads for large requests and replies, of which an account has one at a time."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from google.protobuf.message import Message
from starlette.requests import Request

from dicast.limits import KB
from dicast_gateway.callers import holder_of
from dicast_server.budgets import Budget

LARGE_MESSAGE_BYTES = 8 * KB
THREAD_COUNT = 3
THREADS = ThreadPoolExecutor(THREAD_COUNT, "large")
THREAD_TURNS = Budget(total=THREAD_COUNT, share=1, wait_seconds=300)


async def in_thread[Result](holder: str, work: Callable[[], Result]) -> Result:
    """Runs Python code whose cost is in proportion to a bounded size, such as turning a large message into JSON.

    The event loop gets the interpreter back between any two of its steps. That does not hold within a regular
    expression, so what can be made slow on purpose goes to the processes of `dicast_gateway.workers`.
    """
    async with THREAD_TURNS.hold(holder):
        return await asyncio.get_running_loop().run_in_executor(THREADS, work)


async def in_thread_if_large[Result](
    request: Request, content: Iterable[object], write: Callable[[], Result]
) -> Result:
    """Calls `write`, in a thread if the messages among the reply's content are large."""
    size = sum(each.ByteSize() for each in content if isinstance(each, Message))
    if size <= LARGE_MESSAGE_BYTES:
        return write()
    return await in_thread(holder_of(request), write)
