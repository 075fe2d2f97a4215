import contextlib
import os
from pathlib import Path

import pytest

from dicast.settings import cache_folder
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_TIME_LIMIT_EXCEEDED
from dicast_judge.cores import physical_cores
from dicast_judge.grading.grader import Grader
from dicast_judge.running.toolchains import find_toolchains
from tests.running import descendants

SPIN = r"""#include <stdio.h>
#include <time.h>
int main(void) { long ms; scanf("%ld", &ms); while (clock() < ms * (CLOCKS_PER_SEC / 1000)); }"""
UNTIDY = r"""#include <stdio.h>
#include <unistd.h>
int main(void) { fputs("left", fopen("/tmp/left", "w")); if (!fork()) pause(); puts("done"); }"""


def test_ten_thousand_runs_leak_nothing(grader, judge):
    def holdings():
        spawners = [pid for pid in descendants(os.getpid()) if b"spawner" in Path(f"/proc/{pid}/cmdline").read_bytes()]
        groups = list(grader.cgroups.parent.glob(f"dicast-{os.getpid()}-[0-9]*")) if grader.cgroups else []
        counts = {
            pid: (len(descendants(pid)), Path(f"/proc/{pid}/mountinfo").read_text().count("\n")) for pid in spawners
        }
        kilobytes = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4 for pid in spawners)
        return counts, len(groups), len(os.listdir("/proc/self/fd")), kilobytes

    def run(count):
        assert judge("c", UNTIDY, [(b"", b"done")] * count).verdict == VERDICT_ACCEPTED

    # A spawner may hold 256 descriptors, so one that leaked any could not have got through.
    run(100)
    processes, groups, descriptors, kilobytes = holdings()
    run(10_000)
    after = holdings()
    assert (after[0], len(processes) >= 4) == (processes, True)
    assert (after[1] <= groups + 1, after[2] <= descriptors + 4, after[3] < kilobytes + 1024) == (True, True, True)


@pytest.mark.parametrize("slots_per_core", [1, 3])
def test_verdicts_are_steady_while_every_other_slot_is_busy(cgroups, grading, slots_per_core):
    with contextlib.closing(
        Grader(slots_per_core * physical_cores(), cgroups, find_toolchains(), cache_folder())
    ) as busy:
        tests = busy.grade(grading("c", SPIN, [(b"70", b""), (b"130", b"")] * 100, time_ms=100)).judging().tests
    assert [test.verdict for test in tests] == [VERDICT_ACCEPTED, VERDICT_TIME_LIMIT_EXCEEDED] * 100
