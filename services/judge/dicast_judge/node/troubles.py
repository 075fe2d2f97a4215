"""Tells a fault of this node from a fault of a job. For its own, the node steps aside until the fault has passed."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from dicast.errors import DicastError, Unauthenticated, Unavailable
from dicast_judge.grading.grader import Grader
from dicast_judge.node.cache import BlobCache, CacheFault
from dicast_judge.running.memory import Lacking
from dicast_judge.running.prepared import BrokenToolchain
from dicast_judge.sandbox.errors import SandboxError

RECHECK_SECONDS = 3
WHOLE_NODE = ""
log = logging.getLogger(__name__)


class Troubles:
    def __init__(self, grader: Grader, cache: BlobCache, tasks: asyncio.TaskGroup, changed: asyncio.Event) -> None:
        self._grader = grader
        self._cache = cache
        self._tasks = tasks
        self._changed = changed
        self.reasons: dict[str, str] = {}
        """By the id of a language or the name of a kind of task, or under WHOLE_NODE."""

    async def note(self, error: Exception, name: str) -> bool:
        """Returns whether another node, or this one later, may well succeed where this error stopped a job.

        `name` is the job's language or, if it has none, its kind of task. That one's self-test tells whose fault it is.
        """
        if isinstance(error, BrokenToolchain) and error.language:
            name = error.language

        async def prove() -> None:
            await asyncio.wrap_future(self._grader.prove(name))

        if isinstance(error, CacheFault):
            self._step_aside(WHOLE_NODE, error, lambda: asyncio.to_thread(self._cache.check))
        elif isinstance(error, Unavailable | Unauthenticated):
            # Only for a moment, since jobs whose tests are here need no testfiles.
            self._step_aside(WHOLE_NODE, error, lambda: asyncio.sleep(0))
        elif isinstance(error, BrokenToolchain):
            self._step_aside(name, error, prove)
        elif isinstance(error, SandboxError | OSError):
            try:
                await prove()
            except BrokenToolchain as broken:
                return await self.note(broken, name)
            return False
        elif not isinstance(error, Lacking):
            if not isinstance(error, DicastError):
                log.error("A job failed", exc_info=error)
            return False
        return True

    def _step_aside(self, scope: str, error: Exception, check: Callable[[], Awaitable[object]]) -> None:
        async def until_it_passes() -> None:
            while True:
                await asyncio.sleep(RECHECK_SECONDS)
                try:
                    await check()
                    break
                except (CacheFault, BrokenToolchain) as still:
                    self.reasons[scope] = str(still)
            log.info("This has passed: %s", self.reasons.pop(scope))
            self._changed.set()

        if scope not in self.reasons:
            log.warning("Stepping aside: %s", error)
            self.reasons[scope] = str(error)
            self._changed.set()
            self._tasks.create_task(until_it_passes())
