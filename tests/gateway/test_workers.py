import asyncio
import re
import subprocess
import sys

from dicast.limits import KB, MB
from dicast_gateway.workers.jobs import TOO_COSTLY, Bounds, Job
from dicast_gateway.workers.pool import Lane, key_of, worker_pool

SLOW_SOURCE = "int" + "\n" * 4000 + " " * 50_000 + "main(){}\n"
REPEATED_LINK = f"[a]: http://a.example/{'-' * 16_000}\n\n" + " ".join(["[a]"] * 4000)


def in_lane(scenario, workers=1, cpu_ms=200, memory_bytes=32 * MB, cache_bytes=MB):
    """Runs a scenario, which is given a way to ask. Returns the jobs that reached a worker."""
    worked = []

    async def run():
        lane = Lane(Bounds(cpu_ms, memory_bytes, MB), workers, cache_bytes)
        for worker in lane.workers:

            async def answer(job, original=worker.answer):
                worked.append(job)
                return await original(job)

            worker.answer = answer
        try:
            await scenario(lambda job, account="a": lane.answer(key_of(job), job, account))
        finally:
            await lane.close()

    asyncio.run(run())
    return worked


def test_a_job_is_done_once_however_many_ask_even_if_it_fails():
    job = Job("source", SLOW_SOURCE, "cpp")

    async def scenario(ask):
        assert await asyncio.gather(*(ask(job, account) for account in "abca")) == [TOO_COSTLY] * 4
        assert await ask(job) == TOO_COSTLY

    assert in_lane(scenario, workers=2) == [job]


def test_nobody_waits_in_the_queue_of_another_account():
    jobs = [Job("statement", str(number), "") for number in range(10)]

    async def scenario(ask):
        await asyncio.gather(*map(ask, jobs), ask(jobs[-1], "b"))

    assert in_lane(scenario).index(jobs[-1]) == 1


def test_a_worker_outlives_a_job_that_runs_out_of_memory():
    async def scenario(ask):
        assert await ask(Job("statement", REPEATED_LINK, "")) == TOO_COSTLY
        assert await ask(Job("statement", "a", "")) == b"<p>a</p>\n"

    in_lane(scenario, cpu_ms=60_000, memory_bytes=8 * MB)


def test_the_cache_is_bounded_in_bytes():
    first = Job("statement", "a".ljust(60 * KB, "a"), "")
    second = Job("statement", "b".ljust(60 * KB, "b"), "")

    async def scenario(ask):
        for job in (first, first, second, first):
            await ask(job)

    assert in_lane(scenario, cache_bytes=100 * KB) == [first, second, first]


def test_a_worker_that_was_killed_is_replaced():
    async def run():
        async with worker_pool() as pool:
            for worker in pool.quick.workers:
                child = await worker.start()
                child.process.kill()
                child.process.wait()
            assert await pool.html(Job("statement", "a", ""), "a") == "<p>a</p>\n"

    asyncio.run(run())


def test_a_worker_ends_with_the_gateway_and_loads_no_grpc():
    command = [sys.executable, "-X", "importtime", "-m", "dicast_gateway.workers.process", "100", str(MB), str(MB)]
    done = subprocess.run(command, input="", capture_output=True, text=True, check=True)
    assert not re.search("grpc|protobuf|starlette", done.stderr)
