"""Takes one job at a time from NATS, and only when asked.

A pull that waits would hoard jobs: each lane would hand this node one while it has room for a single job. So pulls
never wait. The catalog's wake-up says which consumers to ask, and it repeats that while they have jobs, in case one was
missed or a lease ran out. A slow sweep asks them all, so that work goes on without a catalog.

When two nodes ask for the last job at once, NATS 2.9 can leave the loser's pull unanswered until the next job comes.
The node must not wait for that while other lanes have work, so it soon withdraws the pull, and asks again later.
"""

import asyncio
import contextlib
import itertools
from collections.abc import Callable, Sequence
from typing import Self

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription

from dicast.errors import Unavailable
from dicast_server import queue, routes

SWEEP_SECONDS = 10
LOWER_LANE_FIRST_EVERY = 6
"""So that no lane is starved outright."""
MIN_PATIENCE_SECONDS = 0.05
MAX_PATIENCE_SECONDS = 2
"""The wait for a consumer's answer doubles between these while none comes, since NATS may only be slow."""


class Inbox:
    """The subject where the answers to pulls arrive."""

    def __init__(self, subscription: Subscription, answers: asyncio.Queue[Msg]) -> None:
        self.subject = subscription.subject
        self._subscription = subscription
        self._answers = answers

    @classmethod
    async def open(cls, nats: Client) -> Self:
        answers: asyncio.Queue[Msg] = asyncio.Queue()
        return cls(await nats.subscribe(nats.new_inbox(), cb=answers.put), answers)

    async def answer_within(self, seconds: float) -> Msg | None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                return await self._answers.get()
        return None

    async def withdraw(self) -> Msg | None:
        """Closes the inbox, which makes NATS forget the pull. Returns an answer that was already on its way."""
        with contextlib.suppress(Unavailable), queue.nats_errors():
            async with asyncio.timeout(MAX_PATIENCE_SECONDS):
                await self._subscription.drain()  # type: ignore[no-untyped-call]
        return None if self._answers.empty() else self._answers.get_nowait()


class Puller:
    def __init__(
        self,
        nats: Client,
        open_lanes: Callable[[], Sequence[str]],
        open_routes: Callable[[], list[str]],
        memory_mb: int,
    ) -> None:
        """`open_lanes` and `open_routes` give those that the node takes just now."""
        self._nats = nats
        self._open_lanes = open_lanes
        self._open_routes = open_routes
        self._memory_mb = memory_mb
        self._promising: set[str] = set()
        self._woken = asyncio.Event()
        self._next_sweep = 0.0
        self._jobs_taken = 0
        self._last_taken: dict[str, int] = {}
        self._inbox: Inbox | None = None
        self._patience: dict[str, float] = {}

    async def listen(self) -> None:
        async def wake(message: Msg) -> None:
            self._wake(message.data.decode().split())

        await self._nats.subscribe(queue.WAKE_SUBJECT, cb=wake)

    async def next_job(self) -> Msg:
        clock = asyncio.get_running_loop().time
        while True:
            if clock() >= self._next_sweep:
                for lane, route in itertools.product(queue.LANES, self._open_routes()):
                    self._promising.add(queue.consumer_name(lane, route))
                self._next_sweep = clock() + SWEEP_SECONDS
            self._woken.clear()
            while consumer := self._choose():
                self._promising.discard(consumer)
                if message := await self._pull(consumer):
                    self._promising.add(consumer)
                    self._jobs_taken += 1
                    self._last_taken[consumer] = self._jobs_taken
                    return message
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(self._next_sweep):
                    await self._woken.wait()

    def look_again(self) -> None:
        """Tells `next_job` that more lanes may be open."""
        self._woken.set()

    def _wake(self, consumers: list[str]) -> None:
        self._promising.update(consumers)
        self._woken.set()

    def _choose(self) -> str | None:
        """Returns the consumer to ask: lane by lane, and in a lane the route that has waited longest for its turn."""
        lanes = list(self._open_lanes())
        if not lanes or not self._promising:
            return None
        rounds, turn = divmod(self._jobs_taken + 1, LOWER_LANE_FIRST_EVERY)
        needs_met = routes.needs_met(self._open_routes())
        if not turn and len(lanes) > 1:
            lanes.insert(0, lanes.pop(1 + rounds % (len(lanes) - 1)))
        choices = []
        for consumer in self._promising:
            lane, route = queue.lane_and_route(consumer)
            if lane in lanes and routes.can_take(route, needs_met, self._memory_mb):
                choices.append((lanes.index(lane), self._last_taken.get(consumer, 0), consumer))
        if not choices:
            return None
        _, _, first = min(choices)
        return first

    async def _pull(self, consumer: str) -> Msg | None:
        if not self._nats.is_connected:
            return None
        try:
            with queue.nats_errors():
                inbox = self._inbox or await Inbox.open(self._nats)
                self._inbox = inbox
                subject = f"{queue.PULL_SUBJECTS}.{consumer}"
                await self._nats.publish(subject, b'{"batch":1,"no_wait":true}', reply=inbox.subject)
        except Unavailable:
            return None
        patience = self._patience.pop(consumer, MIN_PATIENCE_SECONDS)
        answer = await inbox.answer_within(patience)
        if not answer:
            self._inbox = None
            answer = await inbox.withdraw()
        if not answer:
            self._ask_again_later(consumer, patience)
            return None
        return answer if answer.reply else None  # a status, such as "no messages", has nowhere to acknowledge to

    def _ask_again_later(self, consumer: str, patience: float) -> None:
        self._patience[consumer] = min(2 * patience, MAX_PATIENCE_SECONDS)
        if patience < MAX_PATIENCE_SECONDS:
            asyncio.get_running_loop().call_later(patience, self._wake, [consumer])
