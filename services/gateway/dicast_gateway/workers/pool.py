"""Hands jobs to the workers, and remembers their answers.

Every job first gets a moment in the quick lane, which is all that an ordinary text needs. Only a job that runs out of
that goes on to the slow lane. An account has one job at a time in each, so costly texts hold up only their sender.
"""

import asyncio
import contextlib
import hashlib
import json
import logging
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from typing import NamedTuple

from cachetools import LRUCache

from dicast.errors import Unavailable
from dicast.limits import KB, MB
from dicast_gateway.workers.jobs import LENGTH, TOO_COSTLY, Bounds, Job, framed
from dicast_server.budgets import Budget

QUICK = Bounds(cpu_ms=150, memory_bytes=32 * MB, output_bytes=512 * KB)
SLOW = Bounds(cpu_ms=8000, memory_bytes=64 * MB, output_bytes=4 * MB)
WALL_SECONDS = 120
"""Only a worker that hangs takes this long, however busy the machine is."""
ENTRY_BYTES = 300
log = logging.getLogger(__name__)


class Child(NamedTuple):
    process: subprocess.Popen[bytes]
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter


def spawn(bounds: Bounds, channel: socket.socket) -> subprocess.Popen[bytes]:
    """uvloop's own subprocesses start with a fork, which runs gRPC's fork handlers. Popen's vfork runs none."""
    # -P keeps the working folder off the path.
    command = [sys.executable, "-P", "-m", "dicast_gateway.workers.process", *map(str, bounds)]
    return subprocess.Popen(command, stdin=channel.fileno(), stdout=channel.fileno())


class Worker:
    """A process, which is started again when it has died."""

    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds
        self._child: Child | None = None

    async def start(self) -> Child:
        if self._child and self._child.process.poll() is not None:
            await self.stop()
        if not self._child:
            ours, theirs = socket.socketpair()
            with theirs:
                reader, writer = await asyncio.open_unix_connection(sock=ours)
                self._child = Child(spawn(self._bounds, theirs), reader, writer)
        return self._child

    async def stop(self) -> int:
        """Returns the status that the process ended with."""
        child = self._child
        self._child = None
        if not child:
            return 0
        child.process.kill()
        child.writer.close()
        return await asyncio.to_thread(child.process.wait)

    async def answer(self, job: Job) -> bytes:
        try:
            async with asyncio.timeout(WALL_SECONDS):
                return await self._exchange(job)
        except (OSError, asyncio.IncompleteReadError) as error:
            if await self.stop() == -signal.SIGXCPU:
                return TOO_COSTLY
            log.warning("A worker failed to render a %s: %r", job.kind, error)
            raise Unavailable("The worker failed.") from None

    async def _exchange(self, job: Job) -> bytes:
        child = await self.start()
        child.writer.write(framed(json.dumps(job).encode()))
        (length,) = LENGTH.unpack(await child.reader.readexactly(LENGTH.size))
        return await child.reader.readexactly(length)


class Lane:
    def __init__(self, bounds: Bounds, workers: int, cache_bytes: int) -> None:
        self.workers = [Worker(bounds) for _ in range(workers)]
        self._idle: asyncio.LifoQueue[Worker] = asyncio.LifoQueue()
        for worker in self.workers:
            self._idle.put_nowait(worker)
        self._turns = Budget(share=1, max_waiting=32)
        self._running: dict[bytes, asyncio.Task[bytes]] = {}
        self._answers: LRUCache[bytes, bytes] = LRUCache(cache_bytes, lambda answer: len(answer) + ENTRY_BYTES)

    async def answer(self, key: bytes, job: Job, account: str) -> bytes:
        """A job is shared only once it has had a turn, so that nobody waits in another account's queue."""
        if key in self._answers or key in self._running:
            return await self._shared_answer(key, job)
        # The turn lasts as long as the job, also if the request ends first.
        return await asyncio.shield(self._answer_in_turn(key, job, account))

    async def _answer_in_turn(self, key: bytes, job: Job, account: str) -> bytes:
        async with self._turns.hold(account):
            return await self._shared_answer(key, job)

    async def _shared_answer(self, key: bytes, job: Job) -> bytes:
        if key in self._answers:
            return self._answers[key]
        if key not in self._running:
            self._running[key] = asyncio.create_task(self._run(key, job))
        return await asyncio.shield(self._running[key])

    async def _run(self, key: bytes, job: Job) -> bytes:
        worker = await self._idle.get()
        try:
            answer = await worker.answer(job)
            self._answers[key] = answer
            return answer
        finally:
            del self._running[key]
            self._idle.put_nowait(worker)

    async def close(self) -> None:
        for task in self._running.values():
            task.cancel()
        for worker in self.workers:
            await worker.stop()


class Pool(NamedTuple):
    quick: Lane
    slow: Lane

    async def html(self, job: Job, account: str) -> str | None:
        """Returns None if the job is too costly. Raises DicastError if it could not be tried now."""
        key = key_of(job)
        answer = await self.quick.answer(key, job, account)
        if answer == TOO_COSTLY:
            answer = await self.slow.answer(key, job, account)
        return None if answer == TOO_COSTLY else answer.decode()


def key_of(job: Job) -> bytes:
    return b"".join(hashlib.sha256(part.encode()).digest() for part in job)


@contextlib.asynccontextmanager
async def worker_pool() -> AsyncIterator[Pool]:
    """The slow lane's process starts when it is first needed."""
    pool = Pool(Lane(QUICK, workers=2, cache_bytes=8 * MB), Lane(SLOW, workers=1, cache_bytes=16 * MB))
    try:
        for worker in pool.quick.workers:
            await worker.start()
        yield pool
    finally:
        for lane in pool:
            await lane.close()
