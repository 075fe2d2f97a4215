"""`sleeping_nodes.py SLOTS`: nodes of ten slots that pull as real ones do, and sleep instead of running code.

From SIGUSR1 on they work. Each SIGUSR2 prints the jobs finished, and the seconds that all slots have slept.
"""

import asyncio
import random
import signal
import sys
import time

import uvloop
from nats.aio.client import Client
from nats.aio.msg import Msg

from dicast.internal.v1.job_pb2 import Job, JobResult
from dicast.v1.cluster_pb2 import NODE_STATE_READY, Node, NodeKind
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, TestResult
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM
from dicast_judge.node.handling import keep_lease
from dicast_judge.node.pulling import Puller
from dicast_judge.running.languages import read_table
from dicast_server import queue

JOB_SECONDS, SLOTS = 4, 10
KINDS = [NodeKind(kind=PROBLEM_KIND_PROGRAM)]
LANGUAGES = [Language(id=each.id, suffixes=each.suffixes, max_memory_limit_mb=4096) for each in read_table().values()]
TESTS = [
    TestResult(number=n, verdict=VERDICT_ACCEPTED, fraction=1, time_ms=80, memory_kb=900, output="12345\n")
    for n in range(1, 51)
]
sleeps: list[tuple[float, float]] = []


async def work(nats: Client, message: Msg, length: float, free: asyncio.Semaphore) -> None:
    job, lease = Job.FromString(message.data), asyncio.create_task(keep_lease(message))
    sleeps.append((time.monotonic(), length))
    await asyncio.sleep(length)
    result = JobResult(format=queue.JOB_FORMAT, token=job.token, attempt=job.attempt, tests=TESTS)
    await nats.jetstream().publish(queue.RESULTS_SUBJECT, result.SerializeToString())
    await message.ack()
    lease.cancel()
    free.release()


async def node(name: str, go: asyncio.Event) -> None:
    async def announce() -> None:
        description = Node(
            name=name,
            state=NODE_STATE_READY,
            slots=SLOTS,
            languages=LANGUAGES,
            kinds=KINDS,
            job_format=queue.JOB_FORMAT,
        )
        while True:
            await nats.request(queue.ANNOUNCE_SUBJECT, description.SerializeToString(), timeout=30)
            await asyncio.sleep(queue.ANNOUNCE_SECONDS)

    async with queue.connect_to_nats(queue.JUDGE) as nats, asyncio.TaskGroup() as tasks:
        tasks.create_task(announce())
        await go.wait()
        puller = Puller(nats, lambda: queue.LANES, lambda: [each.id for each in LANGUAGES], 4096)
        free = asyncio.Semaphore(SLOTS)
        await puller.listen()
        lengths = [random.uniform(0, JOB_SECONDS) for _ in range(SLOTS)]  # so that the slots do not move in step
        while await free.acquire():
            tasks.create_task(work(nats, await puller.next_job(), lengths.pop() if lengths else JOB_SECONDS, free))


def tell() -> None:
    now = time.monotonic()
    finished = sum(start + length <= now for start, length in sleeps)
    print(now, finished, sum(min(now - start, length) for start, length in sleeps), flush=True)


async def main(slots: int) -> None:
    go, loop = asyncio.Event(), asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGUSR1, go.set)
    loop.add_signal_handler(signal.SIGUSR2, tell)
    print("ready", flush=True)
    await asyncio.gather(*(node(f"sleeper-{number}", go) for number in range(slots // SLOTS)))


uvloop.run(main(int(sys.argv[1])))
