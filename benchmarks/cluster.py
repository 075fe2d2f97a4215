"""Scaling out: nodes, taking submissions in, and what the services cost beside the judges."""

import asyncio
import contextlib
import itertools
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import grpc
import uvloop

from benchmarks.peer import BUSY, LONGEST_RISE, rise_test
from benchmarks.timing import in_turn, report, report_speedup, seconds
from dicast import Client
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast.v1.submission_pb2 import CreateSubmissionRequest
from dicast.v1.submission_pb2_grpc import SubmissionServiceStub
from dicast.v1.user_pb2 import ROLE_SERVICE
from tests.running import RunningStack, descendants, eventually, free_address, published

AT_ONCE = 64
salts = itertools.count(1)


def measure(scratch: Path) -> None:
    with RunningStack(scratch / "data", "--judges", "2", "--slots", "1") as stack, stack.client() as admin:
        published(admin, "busy", [(b"%d" % number, b"1") for number in range(3)])
        published(admin, "rise", [rise_test() for _ in range(50)], public=True)
        two_nodes(stack, admin)
        share_of_cpu(stack, admin)
        for name in ("judge-1", "judge-2"):
            stack.run("node", "drain", name)
        intake(stack, admin.create_user("site", ROLE_SERVICE).token)


def judge_all(client: Client, slug: str, text: str, filename: str, count: int) -> None:
    sources = (File(filename=filename, content=text.replace("SALT", str(next(salts))).encode()) for _ in range(count))
    for each in [client.submit(slug, source).id for source in sources]:
        assert client.wait(each).judging.verdict == VERDICT_ACCEPTED


def two_nodes(stack: RunningStack, admin: Client) -> None:
    def with_second_node(action: str) -> float:
        stack.run("node", action, "judge-2").check_returncode()
        time.sleep(2.5 * (action == "resume"))
        return seconds(lambda: judge_all(admin, "busy", BUSY, "a.c", 12))

    one, two = in_turn(lambda: with_second_node("drain"), lambda: with_second_node("resume"), rounds=2)
    report_speedup("CPU-bound submissions on two one-slot nodes, against one", (two, one), 1.8)


def cpu_seconds(pid: int) -> float:
    """With its descendants, living and reaped."""
    ticks = 0
    for each in (pid, *descendants(pid)):
        with contextlib.suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def share_of_cpu(stack: RunningStack, admin: Client) -> None:
    def spent() -> tuple[float, float]:
        return cpu_seconds(stack.process.pid), sum(cpu_seconds(stack.pid_of(f"judge-{n}")) for n in (1, 2))

    judge_all(admin, "rise", LONGEST_RISE[".cpp"], "a.cpp", 4)
    before = spent()
    judge_all(admin, "rise", LONGEST_RISE[".cpp"], "a.cpp", 100)
    everything, nodes = (now - then for now, then in zip(spent(), before, strict=True))
    detail = f"{(everything - nodes) * 10:.1f} ms of {everything * 10:.1f} ms a submission"
    report(
        "CPU outside the nodes, in a burst of C++ submissions of 50 tests",
        100 * (1 - nodes / everything),
        "%",
        10,
        detail,
    )


def send_many(address: str, token: str, count: int) -> None:
    """Each from a user of its own, as at the start of a contest."""

    async def send() -> None:
        async with grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            call, left = SubmissionServiceStub(channel).CreateSubmission, iter(range(count))

            async def keep_sending() -> None:
                for _ in left:
                    source = File(filename="a.cpp", content=LONGEST_RISE[".cpp"].encode())
                    request = CreateSubmissionRequest(
                        problem="rise", source=source, request_id=str(salt := next(salts))
                    )
                    await call(
                        request, metadata=[("authorization", f"Bearer {token}"), ("dicast-external-user", str(salt))]
                    )

            await asyncio.gather(*(keep_sending() for _ in range(AT_ONCE)))

    uvloop.run(send())


@contextlib.contextmanager
def program(module: str, *arguments: object, **settings: str) -> Iterator[subprocess.Popen[str]]:
    """One of the benchmarks' own programs, once it has printed a line."""
    command = [sys.executable, "-m", f"benchmarks.{module}", *map(str, arguments)]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            process.kill()


def intake(stack: RunningStack, token: str) -> None:
    def ours() -> None:
        send_many(stack.settings["DICAST_GRPC"], token, count)
        eventually(lambda: not stack.sql("SELECT FROM jobs WHERE stream IS NULL LIMIT 1"))

    count, address = 3000, free_address()
    with program("bare_handler", address, **stack.environment_of("catalog")):
        times = in_turn(lambda: seconds(ours), lambda: seconds(lambda: send_many(address, token, count)), rounds=3)
    detail = f"{count / times[0]:.0f} a second against {count / times[1]:.0f}"
    report("submissions taken and queued / a bare handler's INSERTs", times[1] / times[0], "times", 0.5, detail, True)
