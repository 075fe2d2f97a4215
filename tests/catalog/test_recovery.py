"""Acknowledged submissions are judged whatever dies. These tests have a stack of their own."""

import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from dicast.errors import Unavailable
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast_server import queue
from tests.holding import GATED_TIME_LIMIT_MS, Gate, frozen, has_ended
from tests.running import DICAST, RIGHT, RunningStack, clean_environment, eventually, published


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with RunningStack(tmp_path_factory.mktemp("recovery") / "data", "--slots", "1") as running:
        with running.client() as client:
            published(client, "sum", [("1 2\n", "3\n"), ("2 2\n", "4\n")], time_limit_ms=GATED_TIME_LIMIT_MS)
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
    with frozen(own.pid_of("judge-1")):
        sent = [client.submit("sum", RIGHT).id for _ in range(3)]
        eventually(lambda: state().last_seq == start + 3)
        own.jetstream(lambda jetstream: jetstream.delete_msg(queue.JOBS_STREAM, start + 2))
        eventually(lambda: state().last_seq > start + 3)
    assert [client.wait(each).judging.verdict for each in sent] == [VERDICT_ACCEPTED] * 3
    assert state().last_seq == start + 4


def test_submit_waits_through_a_restart_of_the_catalog(own, client, tmp_path):
    gate = Gate()
    (tmp_path / "a.py").write_text(gate.code + RIGHT.content.decode())
    command = [DICAST, "submit", "sum", *[tmp_path / "a.py"] * 3]
    with subprocess.Popen(command, env=clean_environment(**own.settings), stdout=subprocess.PIPE, text=True) as submit:
        gate.wait_for()
        os.kill(own.pid_of("catalog"), signal.SIGKILL)
        gate.open_until(lambda: submit.poll() is not None)
        assert (submit.communicate()[0].count("Accepted"), submit.returncode) == (3, 0)


def test_execute_waits_through_a_restart_of_the_catalog_and_runs_once(own, client):
    gate = Gate()
    client.list_languages()
    with ThreadPoolExecutor() as threads:
        call = threads.submit(client.execute, gate.code, language="python", time_limit_ms=GATED_TIME_LIMIT_MS)
        gate.wait_for()
        os.kill(own.pid_of("catalog"), signal.SIGKILL)
        gate.let_one_through()
        assert call.result().verdict == VERDICT_ACCEPTED
    assert [each.id for each in client.list_executions()] == [call.result().id]


def test_a_client_that_never_reached_the_server_fails_at_once(own):
    with frozen(own.process.pid), own.client() as client:
        os.kill(own.pid_of("catalog"), signal.SIGKILL)
        with pytest.raises(Unavailable, match="not answering"):
            client.get_problem("sum")


@pytest.mark.parametrize("stream", [queue.JOBS_STREAM, queue.RESULTS_STREAM])
def test_a_power_cut_takes_a_streams_end_and_leaves_its_consumers_ahead(own, client, tmp_path, stream):
    def judge_one():
        assert client.wait(client.submit("sum", RIGHT).id).judging.verdict == VERDICT_ACCEPTED
        eventually(lambda: not own.jetstream(lambda jetstream: jetstream.stream_info(stream)).state.messages)

    judge_one()
    [messages] = own.data.glob(f"nats/**/streams/{stream}/msgs")
    nats = own.pid_of("nats")
    with frozen(nats):
        shutil.copytree(messages, tmp_path / "earlier")
    judge_one()
    judge_one()
    with frozen(own.process.pid):  # which would start NATS again
        os.kill(nats, signal.SIGTERM)  # it puts its consumers' state on disk as it ends
        eventually(lambda: has_ended(nats))
        shutil.rmtree(messages)
        shutil.copytree(tmp_path / "earlier", messages)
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

    def refusals():
        metrics = httpx.get(f"http://{own.environment_of('catalog')['DICAST_MONITOR']}/metrics", trust_env=False).text
        counter = 'dicast_rpc_errors_total{code="UNAVAILABLE",method="CreateSubmission"}'
        return [line for line in metrics.splitlines() if line.startswith(counter)]

    client.get_problem("sum")
    before = refusals()
    set_read_only("on")
    eventually(lambda: own.sql("SHOW transaction_read_only")[0][0] == "on")
    with ThreadPoolExecutor() as threads:
        sending = threads.submit(client.submit, "sum", RIGHT)
        try:
            eventually(lambda: refusals() != before)
        finally:
            set_read_only("off")
    assert client.wait(sending.result().id).judging.verdict == VERDICT_ACCEPTED
    assert "ReadOnly" in (own.data / "logs" / "catalog.log").read_text()
