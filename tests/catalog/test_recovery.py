"""Acknowledged submissions are judged whatever dies. These tests have a stack of their own."""

import asyncio
import os
import shutil
import signal
import subprocess

import nats
import pytest

from dicast import queue
from dicast.errors import Unavailable
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR
from tests.running import DICAST, RIGHT, RunningStack, clean_environment, descendants, eventually, published, python

SLEEPY = "import time; time.sleep(0.5); print(sum(map(int, input().split())))"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with RunningStack(tmp_path_factory.mktemp("recovery") / "data", "--slots", "1") as running:
        with running.client() as client:
            published(client, "sum", [("1 2\n", "3\n"), ("2 2\n", "4\n")])
        yield running


@pytest.fixture
def client(own):
    with own.client() as connected:
        eventually(lambda: own.run("tests", "list", "sum").returncode == 0)
        yield connected


def jobs_stream(own, action):
    async def run():
        connection = await nats.connect(own.environment_of("catalog")["DICAST_NATS_URL"])
        try:
            return await action(connection.jetstream())
        finally:
            await connection.close()

    return asyncio.run(run())


@pytest.mark.parametrize("name", ["judge-1", "catalog", "nats", "postgres"])
def test_a_killed_process_is_restarted_and_nothing_is_lost(own, client, name):
    sent = [client.submit("sum", python(SLEEPY)).id for _ in range(3)]
    next(update for update in client.watch(sent[0]) if update.judging.tests)
    victim = own.pid_of(name)
    os.kill(victim, signal.SIGKILL)
    assert [client.wait(each).judging.verdict for each in sent] == [VERDICT_ACCEPTED] * 3
    assert own.pid_of(name) not in (None, victim)


def test_jobs_come_back_when_nats_loses_its_disk(own, client):
    sent = [client.submit("sum", python(SLEEPY)).id for _ in range(4)]
    os.kill(server := own.pid_of("nats"), signal.SIGSTOP)
    shutil.rmtree(own.data / "nats" / "jetstream")
    os.kill(server, signal.SIGKILL)
    assert [client.wait(each).judging.verdict for each in sent] == [VERDICT_ACCEPTED] * 4


def test_a_lost_job_is_sent_again_and_a_queued_one_is_not(own, client):
    def state():
        return jobs_stream(own, lambda jetstream: jetstream.stream_info(queue.JOBS_STREAM)).state

    client.wait(client.submit("sum", RIGHT).id)
    start = state().last_seq
    os.kill(node := own.pid_of("judge-1"), signal.SIGSTOP)
    try:
        sent = [client.submit("sum", RIGHT).id for _ in range(3)]
        eventually(lambda: state().last_seq == start + 3)
        jobs_stream(own, lambda jetstream: jetstream.delete_msg(queue.JOBS_STREAM, start + 2))
        eventually(lambda: state().last_seq > start + 3)
    finally:
        os.kill(node, signal.SIGCONT)
    assert [client.wait(each).judging.verdict for each in sent] == [VERDICT_ACCEPTED] * 3
    assert state().last_seq == start + 4


def test_submit_waits_through_a_restart_of_the_catalog(own, client, tmp_path):
    (tmp_path / "a.py").write_text(SLEEPY)
    idle = set(descendants(own.pid_of("judge-1")))
    command = [DICAST, "submit", "sum", *[tmp_path / "a.py"] * 3]
    with subprocess.Popen(command, env=clean_environment(**own.settings), stdout=subprocess.PIPE, text=True) as submit:
        eventually(lambda: set(descendants(own.pid_of("judge-1"))) - idle)
        os.kill(own.pid_of("catalog"), signal.SIGKILL)
        assert (submit.communicate()[0].count("Accepted"), submit.returncode) == (3, 0)


def test_a_fault_that_persists_ends_as_a_judge_error(own, client):
    published(client, "lost-files", [("only here\n", "nowhere else\n")])
    cache = own.data / "judge-1"
    cache.rename(own.data / "moved")
    try:
        judging = client.wait(client.submit("lost-files", RIGHT).id).judging
    finally:
        (own.data / "moved").rename(cache)
    assert (judging.verdict, judging.score) == (VERDICT_JUDGE_ERROR, 0)
    assert "Attempt 3 at submission" in (own.data / "logs" / "catalog.log").read_text()


def test_a_client_that_never_reached_the_server_fails_at_once(own):
    os.kill(own.process.pid, signal.SIGSTOP)
    try:
        with own.client() as client:
            os.kill(own.pid_of("catalog"), signal.SIGKILL)
            with pytest.raises(Unavailable, match="not answering"):
                client.get_problem("sum")
    finally:
        os.kill(own.process.pid, signal.SIGCONT)
