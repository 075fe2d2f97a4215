"""Acknowledged submissions are judged whatever dies. These tests have a stack of their own."""

import os
import shutil
import signal
import subprocess
import threading
import time

import pytest

from dicast.errors import Unavailable
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast_server import queue
from tests.running import DICAST, RIGHT, RunningStack, clean_environment, descendants, eventually, published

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


def test_a_lost_job_is_sent_again_and_a_queued_one_is_not(own, client):
    def state():
        return own.jetstream(lambda jetstream: jetstream.stream_info(queue.JOBS_STREAM)).state

    client.wait(client.submit("sum", RIGHT).id)
    start = state().last_seq
    os.kill(node := own.pid_of("judge-1"), signal.SIGSTOP)
    try:
        sent = [client.submit("sum", RIGHT).id for _ in range(3)]
        eventually(lambda: state().last_seq == start + 3)
        own.jetstream(lambda jetstream: jetstream.delete_msg(queue.JOBS_STREAM, start + 2))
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


def test_a_client_that_never_reached_the_server_fails_at_once(own):
    os.kill(own.process.pid, signal.SIGSTOP)
    try:
        with own.client() as client:
            os.kill(own.pid_of("catalog"), signal.SIGKILL)
            with pytest.raises(Unavailable, match="not answering"):
                client.get_problem("sum")
    finally:
        os.kill(own.process.pid, signal.SIGCONT)


@pytest.mark.parametrize("stream", [queue.JOBS_STREAM, queue.RESULTS_STREAM])
def test_a_power_cut_takes_a_streams_end_and_leaves_its_consumers_ahead(own, client, tmp_path, stream):
    def judge_one():
        assert client.wait(client.submit("sum", RIGHT).id).judging.verdict == VERDICT_ACCEPTED

    judge_one()
    [messages] = own.data.glob(f"nats/**/streams/{stream}/msgs")
    time.sleep(0.5)
    shutil.copytree(messages, tmp_path / "earlier")
    judge_one(), judge_one()
    time.sleep(0.5)  # until the consumer's state is on disk
    os.kill(nats := own.pid_of("nats"), signal.SIGSTOP)
    shutil.rmtree(messages)
    shutil.copytree(tmp_path / "earlier", messages)
    os.kill(nats, signal.SIGKILL)
    sent = client.submit("sum", RIGHT).id
    eventually(lambda: client.get_submission(sent).judging.verdict == VERDICT_ACCEPTED)


def test_services_that_nats_has_turned_away_come_back(own, client, tmp_path):
    (tmp_path / "a.py").write_bytes(RIGHT.content)
    settings, before = own.data / "nats" / "nats.conf", {name: own.pid_of(name) for name in ("catalog", "judge-1")}
    client.wait(client.submit("sum", RIGHT).id)
    right = settings.read_text()
    settings.write_text(right.replace('"password": "', '"password": "x'))
    os.kill(own.pid_of("nats"), signal.SIGHUP)
    eventually(lambda: all(own.pid_of(name) != pid for name, pid in before.items()))
    settings.write_text(right)
    os.kill(own.pid_of("nats"), signal.SIGHUP)
    eventually(lambda: own.run("submit", "sum", tmp_path / "a.py").returncode == 0)


def test_a_submission_waits_while_the_database_is_read_only(own, client):
    def set_read_only(value):
        own.sql(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        os.kill(own.pid_of("postgres"), signal.SIGHUP)

    client.get_problem("sum")
    set_read_only("on")
    eventually(lambda: own.sql("SHOW transaction_read_only")[0][0] == "on")
    threading.Timer(1, set_read_only, ["off"]).start()
    assert client.wait(client.submit("sum", RIGHT).id).judging.verdict == VERDICT_ACCEPTED
    assert "ReadOnly" in (own.data / "logs" / "catalog.log").read_text()
