"""Limits how long a caller waits for a verdict."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Callable

from dicast.errors import StillJudging

FIRST_ANSWER_SECONDS = 2
"""However short a time-out is, the server has this long to say whether there is a verdict already."""


@contextlib.asynccontextmanager
async def waiting_for(subject: str, timeout: float | None) -> AsyncIterator[Callable[[], None]]:
    """Ends the block with StillJudging after the time-out. Gives a function to call when the server has answered."""
    seconds = math.inf if timeout is None else timeout
    deadline = asyncio.get_running_loop().time() + seconds
    try:
        async with asyncio.timeout(max(seconds, FIRST_ANSWER_SECONDS)) as timer:
            yield lambda: timer.reschedule(deadline)
    except TimeoutError:
        raise StillJudging(f"{subject} is still being judged after {seconds:g} s. Wait for it again.") from None
