"""Ends every stream whose token stops being valid, or whose account gets another role, on every replica."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass

from nats.aio.client import Client
from nats.aio.msg import Msg

from dicast.errors import DicastError, Unavailable
from dicast_catalog.accounts import token_store
from dicast_catalog.accounts.authentication import invalid_token
from dicast_catalog.accounts.rules import Caller, token_hash
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database

SUBJECT = "dicast.revocations"
RECHECK_SECONDS = 2
"""All streams are checked this often, in one query: tokens also expire, and NATS can drop a message."""


@dataclass(eq=False)
class Stream:
    caller: Caller
    token_hash: bytes
    deadline: asyncio.Timeout
    ended_by: DicastError | None = None


class Revocations:
    def __init__(self, database: Database, nats: Client) -> None:
        self._database = database
        self._nats = nats
        self._streams: dict[int, set[Stream]] = {}
        """The open streams, by the id of their account."""

    async def start(self, tasks: asyncio.TaskGroup) -> None:
        await self._nats.subscribe(SUBJECT, cb=self._on_announcement)
        tasks.create_task(self._keep_checking())

    @contextlib.asynccontextmanager
    async def while_valid(self, caller: Caller, token: str) -> AsyncIterator[None]:
        """Interrupts its body with an error as soon as the token no longer stands for this caller."""
        stream = Stream(caller, token_hash(token), asyncio.timeout(None))
        self._streams.setdefault(caller.id, set()).add(stream)
        try:
            async with stream.deadline:
                yield
        except TimeoutError:
            if stream.ended_by:
                raise stream.ended_by from None
            raise
        finally:
            self._streams[caller.id].remove(stream)
            if not self._streams[caller.id]:
                del self._streams[caller.id]

    async def announce(self, account_id: int) -> None:
        """Makes every replica check the account's streams. Call it once a change to the account is committed."""
        await logged(self._nats.publish(SUBJECT, str(account_id).encode()))
        await logged(self._check([account_id]))

    async def _on_announcement(self, message: Msg) -> None:
        await logged(self._check([int(message.data)]))

    async def _keep_checking(self) -> None:
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            await logged(self._check(self._streams))

    async def _check(self, account_ids: Iterable[int]) -> None:
        streams = [stream for each in account_ids for stream in self._streams.get(each, ())]
        if not streams:
            return
        roles = await token_store.roles_of(self._database, list({each.token_hash for each in streams}))
        for stream in streams:
            if stream.token_hash not in roles:
                self._end(stream, invalid_token())
            elif roles[stream.token_hash] != stream.caller.role and not stream.caller.external:
                # Clients open a stream again after this error, and then have the rights of the new role.
                self._end(stream, Unavailable("The account's role has changed. Try again."))

    def _end(self, stream: Stream, error: DicastError) -> None:
        is_open = stream in self._streams.get(stream.caller.id, ())
        if is_open and not stream.ended_by:
            stream.ended_by = error
            stream.deadline.reschedule(0)
