"""Takes one job at a time from NATS, and only when asked.

A pull that waits would hoard jobs: each lane would hand this node one while it has room for a single job. So pulls
never wait. The catalog's wake-up says which consumer to ask, and a slow sweep asks them all, in case a wake-up was
missed or another node's lease ran out.
"""

import asyncio
import contextlib
import itertools

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription

from dicast import queue
from dicast.errors import Unavailable

SWEEP_SECONDS = 1
LAST_LANE_FIRST_EVERY = 8
"""So that no lane is starved outright."""


class Puller:
    def __init__(self, nats: Client, languages: list[str]) -> None:
        self._nats = nats
        self._lanes = [[queue.consumer_name(lane, language) for language in languages] for lane in queue.LANES]
        self._promising: set[str] = set()
        self._woken = asyncio.Event()
        self._next_sweep = 0.0
        self._jobs_taken = 0
        self._inbox: Subscription | None = None

    async def listen(self) -> None:
        async def wake(message: Msg) -> None:
            self._promising.add(message.data.decode())
            self._woken.set()

        await self._nats.subscribe(queue.WAKE_SUBJECT, cb=wake)

    async def next_job(self) -> Msg:
        clock = asyncio.get_running_loop().time
        while True:
            if clock() >= self._next_sweep:
                self._promising.update(*self._lanes)
                self._next_sweep = clock() + SWEEP_SECONDS
            self._woken.clear()
            for consumer in self._in_order():
                if consumer in self._promising:
                    self._promising.discard(consumer)
                    if message := await self._pull(consumer):
                        self._promising.add(consumer)
                        self._jobs_taken += 1
                        return message
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(self._next_sweep):
                    await self._woken.wait()

    def _in_order(self) -> list[str]:
        """Lane by lane, with the languages taking turns to be first."""
        rounds, turn = divmod(self._jobs_taken + 1, LAST_LANE_FIRST_EVERY)
        lanes = self._lanes if turn else self._lanes[::-1]
        first = (self._jobs_taken - rounds if turn else rounds) % len(lanes[0])
        return list(itertools.chain(*(lane[first:] + lane[:first] for lane in lanes)))

    async def _pull(self, consumer: str) -> Msg | None:
        if not self._nats.is_connected:
            return None
        try:
            with queue.nats_errors():
                inbox = self._inbox = self._inbox or await self._nats.subscribe(self._nats.new_inbox())
                subject = f"$JS.API.CONSUMER.MSG.NEXT.{queue.JOBS_STREAM}.{consumer}"
                await self._nats.publish(subject, b'{"batch":1,"no_wait":true}', reply=inbox.subject)
                message = await inbox.next_msg(timeout=2)
        except Unavailable:
            # A late answer would be taken for the next pull's. If it is a job, its lease runs out and it comes again.
            stale, self._inbox = self._inbox, None
            with contextlib.suppress(Unavailable), queue.nats_errors():
                if stale:
                    await stale.unsubscribe()
            return None
        return message if message.reply else None  # a status, such as "no messages", has nowhere to acknowledge to
