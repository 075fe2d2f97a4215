"""Finds out whether a checker compiles, before there is a version that a run could belong to."""

import asyncio
import contextlib
from collections.abc import Sequence

from dicast.errors import Invalid, NotReady, TooMuch
from dicast.limits import MIN_TIME_LIMIT_MS
from dicast.v1.execution_pb2 import ExecuteRequest, InlineFile
from dicast.v1.program_pb2 import Program
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.executions.following import Followers
from dicast_catalog.executions.intake import ExecutionIntake
from dicast_catalog.platform.database import preparing
from dicast_catalog.runs.internal_runs import TRYING_SECONDS
from dicast_catalog.verification.rules import check_compiled


class CheckerTrial:
    def __init__(self, intake: ExecutionIntake, followers: Followers) -> None:
        self._intake = intake
        self._followers = followers

    async def check_compiles(self, caller: Caller, checker: Program, files: Sequence[InlineFile]) -> None:
        """Refuses a checker that does not compile, unless no node can tell soon. It runs once, as an execution."""
        request = ExecuteRequest(
            language=checker.language, files=files, time_limit_ms=MIN_TIME_LIMIT_MS, keep_seconds=1
        )
        finished = None
        with contextlib.suppress(TimeoutError, TooMuch, Invalid, NotReady), preparing():
            async with asyncio.timeout(TRYING_SECONDS):
                # The caller's request id is for the problem's change, and must not be used up by this.
                started = await self._intake.take(request, caller._replace(request_id=""))
                finished = await self._followers.finished(started, caller.id)
        if finished:
            check_compiled(checker, finished.judging)
