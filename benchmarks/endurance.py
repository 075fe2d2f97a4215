"""Whether memory and speed stay flat over 100,000 executions."""

from pathlib import Path

from benchmarks.bystander import memory_mb
from benchmarks.executions import CORES, Caller, Load
from benchmarks.timing import report, report_ratio
from dicast.v1.user_pb2 import ROLE_SERVICE
from tests.running import RunningStack

STRETCH = 10_000
STRETCHES = 10
MOST_GROWTH_MB = 10


def measure(scratch: Path) -> None:
    with RunningStack(scratch / "data", "--slots", str(CORES)) as stack, stack.client() as admin:
        load = Load(stack.url, admin.create_user("grader", ROLE_SERVICE).token)
        times = []
        sizes = []
        for stretch in range(STRETCHES):
            times.append(load(Caller.rest if stretch % 2 else Caller.grpc, STRETCH))
            sizes.append(memory_mb(stack))
    for name in sizes[0]:  # after two stretches, each interface has been used and the caches are full
        detail = " ".join(f"{each[name]:.0f}" for each in sizes)
        growth = sizes[-1][name] - sizes[1][name]
        report(f"{name}'s growth from 20,000 executions to 100,000", growth, "MB", MOST_GROWTH_MB, detail)
    report_ratio("an execution after 80,000 / at the start", (times[-2], times[0]), None)
