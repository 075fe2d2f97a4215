"""Executions through the whole stack, against `python3 main.py` with no sandbox. Every source is new.

SANDBOX_FUSION can hold the address of a SandboxFusion server on this machine, to be measured against.
"""

import asyncio
import functools
import itertools
import os
import subprocess
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import aiohttp
import uvloop

from benchmarks.timing import in_turn, report, report_ratio, seconds
from dicast import AsyncClient
from dicast.v1.user_pb2 import ROLE_SERVICE
from dicast_judge.running.toolchains import find_toolchains
from tests.running import RunningStack

IN_FLIGHT = 32
CORES = len(os.sched_getaffinity(0))
salts = itertools.count(1)


class Program:
    """A source that no one has run before, with its inputs and what it prints for them."""

    def __init__(self, cases: int) -> None:
        salt = next(salts)
        self.source = f"a, b = map(int, input().split())\nprint(a + b + {salt})\n"
        self.inputs = [f"{number} 7\n" for number in range(cases)]
        self.outputs = [f"{number + 7 + salt}\n" for number in range(cases)]


class Caller:
    """Runs a program through each interface, and returns what it printed."""

    def __init__(self, client: AsyncClient, http: aiohttp.ClientSession) -> None:
        self._client = client
        self._http = http

    async def grpc(self, program: Program) -> list[str]:
        execution = await self._client.execute(program.source, language="python", inputs=program.inputs)
        return [result.stdout for result in execution.results]

    async def rest(self, program: Program) -> list[str]:
        cases = [{"stdin": stdin} for stdin in program.inputs]
        reply = await self._post("/v1/executions", language="python", source=program.source, cases=cases)
        return [result["stdout"] for result in reply["results"]]

    async def judge0(self, program: Program) -> list[str]:
        path = "/judge0/submissions?wait=true"
        reply = await self._post(path, language_id=71, source_code=program.source, stdin=program.inputs[0])
        return [reply["stdout"]]

    async def jobe(self, program: Program) -> list[str]:
        run = {"language_id": "python3", "sourcecode": program.source, "input": program.inputs[0]}
        reply = await self._post("/jobe/index.php/restapi/runs", run_spec=run)
        return [reply["stdout"]]

    async def sandbox_fusion(self, program: Program, address: str = "/sandbox-fusion") -> list[str]:
        reply = await self._post(f"{address}/run_code", language="python", code=program.source, stdin=program.inputs[0])
        return [reply["run_result"]["stdout"]]

    async def _post(self, path: str, **body: object) -> dict:
        async with self._http.post(path, json=body, raise_for_status=True) as reply:
            return await reply.json()


Interface = Callable[[Caller, Program], Awaitable[list[str]]]
ADAPTERS = {"Judge0": Caller.judge0, "Jobe": Caller.jobe, "SandboxFusion": Caller.sandbox_fusion}


class Load:
    """Sends programs to a server, and gives the seconds that each took on average."""

    def __init__(self, url: str, token: str) -> None:
        self._url = url
        self._token = token

    def __call__(self, interface: Interface, count: int, cases: int = 1, in_flight: int = IN_FLIGHT) -> float:
        return uvloop.run(self._send(interface, count, cases, in_flight))

    async def _send(self, interface: Interface, count: int, cases: int, in_flight: int) -> float:
        headers = {"Authorization": f"Bearer {self._token}"}
        left = iter(range(count))

        async def run_one(cases: int) -> None:
            program = Program(cases)
            assert await interface(caller, program) == program.outputs

        async def keep_running() -> None:
            for _ in left:
                await run_one(cases)

        async with (
            AsyncClient(self._url, self._token) as client,
            aiohttp.ClientSession(self._url, headers=headers) as http,
        ):
            caller = Caller(client, http)
            await run_one(1)  # connects
            started = time.perf_counter()
            await asyncio.gather(*(keep_running() for _ in range(in_flight)))
            return (time.perf_counter() - started) / count


def unsandboxed(folder: Path, count: int, cases: int = 1, width: int = CORES) -> float:
    """Returns the seconds that each program takes on average, from a pool of threads that start the judge's Python."""
    python = find_toolchains()["python"].paths["program"]

    def run_one(_: int) -> None:
        program = Program(cases)
        path = folder / f"main-{threading.get_ident()}.py"
        path.write_text(program.source)
        for stdin, expected in zip(program.inputs, program.outputs, strict=True):
            done = subprocess.run([python, path], input=stdin, capture_output=True, text=True)
            assert done.stdout == expected

    with ThreadPoolExecutor(width) as pool:
        return seconds(lambda: list(pool.map(run_one, range(count)))) / count


def measure(scratch: Path) -> None:
    with RunningStack(scratch / "data", "--slots", str(CORES)) as stack, stack.client() as admin:
        load = Load(stack.url, admin.create_user("grader", ROLE_SERVICE).token)
        rates(load, scratch)
        adapters(load)
        idle(load, scratch)
        if address := os.environ.get("SANDBOX_FUSION"):
            against_sandbox_fusion(load, address)
        else:
            print("Not measured, because SANDBOX_FUSION is not set.")


def rates(load: Load, scratch: Path) -> None:
    times = in_turn(lambda: load(Caller.grpc, 1000), lambda: unsandboxed(scratch, 1000), rounds=5)
    report_rate("executions of one case a second / no sandbox", times, 1, target=1)
    for cases, count, target in ((100, 64, 5), (1000, 8, None)):
        ours = functools.partial(load, Caller.grpc, count, cases)
        times = in_turn(ours, functools.partial(unsandboxed, scratch, CORES, cases), rounds=3)
        report_rate(f"cases a second, {cases} to an execution / no sandbox", times, cases, target)


def report_rate(name: str, times: tuple[float, ...], cases: int, target: float | None) -> None:
    ours, baseline = (cases / each for each in times)
    report(name, ours / baseline, "times", target, f"{ours:.0f} a second against {baseline:.0f}", at_least=True)


def adapters(load: Load) -> None:
    interfaces = {"REST": Caller.rest, **ADAPTERS}
    for how, count, in_flight in (("under load", 500, IN_FLIGHT), ("alone", 100, 1)):
        steps = [functools.partial(load, each, count, 1, in_flight) for each in (Caller.grpc, *interfaces.values())]
        over_grpc, *others = in_turn(*steps, rounds=3)
        for name, taken in zip(interfaces, others, strict=True):
            report_ratio(f"an execution through {name}, {how} / gRPC", (taken, over_grpc), 1.5)


def idle(load: Load, scratch: Path) -> None:
    ours = functools.partial(load, Caller.grpc, 100, in_flight=1)
    times = in_turn(ours, lambda: unsandboxed(scratch, 100, width=1), rounds=5)
    report_ratio("call to answer on an idle stack / no sandbox", times, None)


def against_sandbox_fusion(load: Load, address: str) -> None:
    theirs = functools.partial(Caller.sandbox_fusion, address=address)
    times = in_turn(lambda: load(Caller.sandbox_fusion, 1000), lambda: load(theirs, 200), rounds=3)
    report_rate("runs a second through SandboxFusion's API / its own server", times, 1, target=5)
