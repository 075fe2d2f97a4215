"""Runs that the catalog makes for an editor, and waits for."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from nats.aio.client import Client

from dicast.errors import Conflict, Unavailable
from dicast.v1.judging_pb2 import Judging
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database, preparing
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.problems.version_store import StoredVersion
from dicast_catalog.submissions import store as submissions
from dicast_catalog.submissions.feedback import Readable
from dicast_catalog.submissions.intake import Errand, Intake
from dicast_catalog.submissions.watching import follow

TRYING_SECONDS = 10
"""How long an editor waits for a run that is only a precaution."""


class Waiting:
    def __init__(self, database: Database, nats: Client, intake: Intake) -> None:
        self._database = database
        self._nats = nats
        self._intake = intake

    @contextlib.asynccontextmanager
    async def judged(
        self, caller: Caller, stored: StoredProblem, found: StoredVersion, errands: list[Errand]
    ) -> AsyncIterator[list[Judging]]:
        """Runs that last only as long as the caller waits for them."""
        with preparing():
            ids = await self._intake.start(caller, stored, found, errands)
        try:
            yield [await self._wait(caller, each) for each in ids]
        finally:
            with contextlib.suppress(Unavailable):
                await asyncio.shield(submissions.delete_runs(self._database, ids))

    async def _wait(self, caller: Caller, run: int) -> Judging:
        async def read() -> Readable:
            if found := await submissions.find(self._database, caller, run, with_source=False):
                return found
            raise Conflict("The problem changed while its solution was running. Try again.", "revision")

        async for update in follow(self._database, self._nats, run, read):
            last = update.judging
        return last
