"""Sends the deliveries that are due. Each queue and each account has a share of a replica's attempts at once."""

import asyncio
import contextlib
from collections import Counter

import prometheus_client

from dicast.errors import DicastError, NotFound
from dicast.limits import MB
from dicast.v1.webhook_pb2 import (
    DELIVERY_STATE_DELIVERED,
    DELIVERY_STATE_FAILED,
    DELIVERY_STATE_PENDING,
    DeliveryAttempt,
)
from dicast_catalog.platform.background import logged
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.news import RECHECK_SECONDS, wait_for
from dicast_catalog.webhooks import queue_store, rules, store
from dicast_catalog.webhooks.contents import Contents, large_size_of
from dicast_catalog.webhooks.queue_store import Claimed, Queue
from dicast_catalog.webhooks.transport import Outcome, Transport, new_attempt
from dicast_server.budgets import Budget

AT_ONCE_IN_A_QUEUE = 16
AT_ONCE_FOR_AN_ACCOUNT = 48
AT_ONCE = 512
"""Beyond this, an account still gets one turn, so that no number of slow receivers holds it up."""
GATHER_SECONDS = 0.01
"""The rest after a round, in which turns come free that the next round fills with one query."""
FAILURE_SECONDS = 1
"""A failed attempt keeps its turn so long, which bounds what a receiver costs that fails at once."""
ATTEMPTS = prometheus_client.Counter("dicast_webhook_attempts", "Attempts at deliveries.", ["outcome"])


class Sender:
    def __init__(
        self, database: Database, contents: Contents, transport: Transport, has_deliveries: asyncio.Event
    ) -> None:
        self._database = database
        self._contents = contents
        self._transport = transport
        self._has_work = has_deliveries
        self._by_queue: Counter[int] = Counter()
        self._by_account: Counter[int] = Counter()
        self._seconds_to_next: float = RECHECK_SECONDS
        refusal = "Nothing was sent, because too many large callbacks were under way."
        self._memory = Budget(share=8 * MB, total=96 * MB, wait_seconds=30, refusal=refusal)

    async def keep_sending(self) -> None:
        """Is woken by what this replica queues. It looks now and then for what another replica has left."""
        async with asyncio.TaskGroup() as attempts:
            while True:
                self._seconds_to_next = RECHECK_SECONDS
                await logged(self._start_due(attempts))
                await asyncio.sleep(GATHER_SECONDS)
                await wait_for(self._has_work, self._seconds_to_next)

    async def _start_due(self, attempts: asyncio.TaskGroup) -> None:
        queues = await queue_store.queues(self._database)
        # When turns are short, they go to whoever has the fewest.
        queues.sort(key=lambda queue: (self._by_account[queue.account], self._by_queue[queue.key]))
        for queue in queues:
            if queue.seconds_to_wait > 0:
                self._seconds_to_next = min(self._seconds_to_next, queue.seconds_to_wait)
            elif turns := self._free_turns(queue):
                for claimed in await queue_store.claim(self._database, queue, turns):
                    self._by_queue[queue.key] += 1
                    self._by_account[queue.account] += 1
                    attempts.create_task(self._take_turn(queue, claimed))

    def _free_turns(self, queue: Queue) -> int:
        held = self._by_account[queue.account]
        left = max(AT_ONCE - self._by_account.total(), 0 if held else 1)
        return min(AT_ONCE_IN_A_QUEUE - self._by_queue[queue.key], AT_ONCE_FOR_AN_ACCOUNT - held, left)

    async def _take_turn(self, queue: Queue, claimed: Claimed) -> None:
        try:
            await logged(self._deliver(claimed))
        finally:
            self._by_queue -= Counter([queue.key])
            self._by_account -= Counter([queue.account])
            self._has_work.set()

    async def _deliver(self, claimed: Claimed) -> None:
        if claimed.tries > rules.MAX_TRIES + 1:  # the last try is made once more if it is cut short
            await self._give_up(claimed, new_attempt("Its last attempts were cut short."))
            return
        try:
            outcome = await self._attempt(claimed)
        except NotFound as gone:
            await self._give_up(claimed, new_attempt(str(gone)))
            return
        except DicastError as error:
            outcome = Outcome(new_attempt(str(error)))
        if outcome.attempt.failure:
            await self._note_failure(claimed, outcome)
            await asyncio.sleep(FAILURE_SECONDS)
        else:
            ATTEMPTS.labels("delivered").inc()
            await queue_store.end_attempt(self._database, claimed, outcome.attempt, DELIVERY_STATE_DELIVERED)

    async def _attempt(self, claimed: Claimed) -> Outcome:
        async with contextlib.AsyncExitStack() as held:
            if size := large_size_of(claimed):
                await held.enter_async_context(self._memory.hold(claimed.owner.id, size))
            return await self._transport.send(await self._contents.message_of(claimed))

    async def _note_failure(self, claimed: Claimed, outcome: Outcome) -> None:
        if claimed.webhook_id and outcome.is_gone:
            await store.disable(self._database, claimed.webhook_id, claimed.target.url, "It answered 410 Gone.")
        wait = rules.seconds_to_next_try(claimed.tries, outcome.retry_after)
        if wait is None or outcome.is_gone:
            await self._give_up(claimed, outcome.attempt)
        else:
            ATTEMPTS.labels("to_retry").inc()
            await queue_store.end_attempt(self._database, claimed, outcome.attempt, DELIVERY_STATE_PENDING, wait)

    async def _give_up(self, claimed: Claimed, attempt: DeliveryAttempt) -> None:
        ATTEMPTS.labels("failed").inc()
        await queue_store.end_attempt(self._database, claimed, attempt, DELIVERY_STATE_FAILED)
