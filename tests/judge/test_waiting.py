"""Interactive problems on a busy machine, where each side also waits while the other one has no core."""

import contextlib
import os
import subprocess
import time

import pytest

from dicast.settings import cache_folder
from dicast.v1.program_pb2 import PROTOCOL_KATTIS
from dicast_judge.grading.grader import Grader
from dicast_judge.running.toolchains import find_toolchains
from dicast_judge.sandbox.box import Box
from tests.judge.test_checkers import ANSWER, asking, interactor, verdict

RIVALS = 9
THINK = "while time.process_time() < 0.45: pass\n"


@pytest.fixture
def crowded(cgroups):
    """A grader whose programs share one core with busy processes."""
    cores = os.sched_getaffinity(0)
    with contextlib.ExitStack() as undo:
        os.sched_setaffinity(0, {max(cores)})
        undo.callback(os.sched_setaffinity, 0, cores)
        grader = undo.enter_context(contextlib.closing(Grader(1, cgroups, find_toolchains(), cache_folder())))
        for _ in range(RIVALS):
            command = ["sh", "-c", "ulimit -t 20; while :; do :; done"]
            rival = undo.enter_context(subprocess.Popen(command, start_new_session=True))
            undo.callback(rival.kill)
        yield grader


def test_an_interactors_wait_for_a_core_is_not_the_solutions(crowded, grading):
    thinker = interactor(PROTOCOL_KATTIS, THINK + "print(7, flush=True); input(); sys.exit(42)", time_limit_ms=600)
    judging = crowded.grade(grading("python", ANSWER, time_ms=100, programs=[thinker])).judging()
    assert verdict(judging) == "ACCEPTED", judging


def test_a_solutions_wait_for_a_core_is_not_the_interactors(crowded, grading):
    listener = interactor(PROTOCOL_KATTIS, "input(); sys.exit(42)", time_limit_ms=100)
    source = f"import time\n{THINK}print(7)"
    judging = crowded.grade(grading("python", source, time_ms=600, programs=[listener])).judging()
    assert verdict(judging) == "ACCEPTED", judging


def test_the_start_of_an_interactors_sandbox_is_not_the_solutions(cgroups, grading, monkeypatch):
    start = Box._start

    def start_slowly(box, resources):
        if box is grader.slots[0].examiners:
            time.sleep(1.5)
        start(box, resources)

    with contextlib.closing(Grader(1, cgroups, find_toolchains(), cache_folder())) as grader:
        monkeypatch.setattr(Box, "_start", start_slowly)
        job = grading("python", ANSWER, [(b"word", b"")], 100, programs=[asking(PROTOCOL_KATTIS)])
        judging = grader.grade(job).judging()
    assert verdict(judging) == "ACCEPTED", judging
