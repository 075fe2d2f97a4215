"""The client's methods for running code with no problem."""

import asyncio
import contextlib
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

from dicast import AsyncClient, Client, Verdict
from dicast.errors import Invalid, NotFound, StillJudging, TooMuch
from dicast.v1.execution_pb2 import ExecuteRequest
from tests.holding import GATED_TIME_LIMIT_MS, Gate
from tests.running import eventually

SUM = "print(sum(map(int, input().split())))"
ACCEPTED = Verdict.VERDICT_ACCEPTED
WRONG = Verdict.VERDICT_WRONG_ANSWER


class Relay:
    """Passes connections on to an address, until they are cut."""

    def __init__(self, address):
        host, port = address.split(":")
        self._destination = (host, int(port))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError), self._listener:
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection(self._destination)
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, target):
        with contextlib.suppress(OSError), source:
            while data := source.recv(65536):
                target.sendall(data)

    def cut(self):
        for each in list(self._sockets):
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self.cut()


@pytest.fixture
def relayed(stack, teacher):
    """A teacher's client that has made no call yet. Its `cut()` breaks its connection."""
    with contextlib.closing(Relay(stack.settings["DICAST_GRPC"])) as relay:
        with mock.patch.dict(os.environ, DICAST_GRPC=relay.address):
            client = Client(token=teacher.token)
        with client:
            client.cut = relay.cut
            yield client


def gated(client, gate, **options):
    return client.execute(gate.code + "print('done')", language="python", time_limit_ms=GATED_TIME_LIMIT_MS, **options)


def test_text_goes_in_and_text_comes_out(admin):
    execution = admin.execute(SUM, language="python", inputs=["1 2\n", b"3 4\n", "x\n"])
    assert [result.stdout for result in execution.results] == ["3\n", "7\n", ""]
    good, _, bad = execution.results
    assert (good.verdict, good.exit_code, good.stderr) == (ACCEPTED, 0, "")
    assert min(good.time_ms, good.memory_kb) > 0
    assert (bad.verdict, bad.exit_code) == (Verdict.VERDICT_RUNTIME_ERROR, 1)
    assert "ValueError" in bad.stderr


@pytest.mark.parametrize(
    ("judging", "verdicts"),
    [
        ({}, [ACCEPTED, WRONG, WRONG, ACCEPTED]),
        ({"comparison": "tokens"}, [ACCEPTED, ACCEPTED, WRONG, ACCEPTED]),
        ({"comparison": {"absolute_tolerance": 0.1}}, [ACCEPTED] * 4),
        ({"checker": {"files": {"check.py": "exit(43)"}, "protocol": "kattis"}}, [WRONG] * 4),
    ],
)
def test_outputs_are_judged_as_asked(admin, judging, verdicts):
    outputs = ["1 2\n", b"1\n2", "1 2.01", None]
    execution = admin.execute("print(1, 2)", language="python", inputs=[""] * 4, expected_outputs=outputs, **judging)
    assert [result.verdict for result in execution.results] == verdicts


def test_files_are_text_bytes_paths_or_keys(teacher, tmp_path):
    (tmp_path / "words.py").write_text("START = b'<'")
    (tmp_path / "end").write_bytes(b"\xff>")
    kept = teacher.put_execution_file("end", tmp_path / "end")
    main = (
        "import sys, words; open('out', 'wb').write(words.START + b''.join(open(n, 'rb').read() for n in sys.argv[1:]))"
    )
    case = {"arguments": ["a/b", "end"], "files": {"a/b": b"\0", "end": kept}, "fetch_files": ["out"]}
    execution = teacher.execute(files={"main.py": main, "words.py": tmp_path / "words.py"}, cases=[case])
    assert execution.results[0].files[0].data == b"<\0\xff>"
    assert teacher.get_execution_file("end").size == 2
    teacher.delete_execution_file("end")
    with pytest.raises(NotFound):
        teacher.get_execution_file("end")


def test_an_execution_can_be_left_and_found_again(teacher):
    gate = Gate()
    started = gated(teacher, gate, wait=False, labels={"batch": "a=1"})
    teacher.execute("pass", language="python", labels={"batch": "b"})
    assert [each.id for each in teacher.list_executions({"batch": "a=1"})] == [started.id]
    with pytest.raises(StillJudging, match=r"is still being judged after 0\.05 s"):
        teacher.wait_for_execution(started.id, timeout=0.05)
    gate.let_one_through()
    assert teacher.wait_for_execution(started.id).results[0].stdout == "done\n"
    assert teacher.wait_for_execution(started.id, timeout=0).verdict == ACCEPTED
    assert teacher.get_execution(started.id, with_request=True).request.time_limit_ms == GATED_TIME_LIMIT_MS
    teacher.delete_execution(started.id)
    with pytest.raises(NotFound):
        teacher.get_execution(started.id)


def test_a_ready_request_is_left_as_it_is_and_runs_each_time(stack):
    request = ExecuteRequest(source="print(1)", language="python")

    async def twice():
        async with AsyncClient(stack.url, stack.token) as client:
            return [await client.execute(request), await client.execute(request)]

    first, second = asyncio.run(twice())
    assert first.id != second.id
    assert first.results[0].stdout == second.results[0].stdout == "1\n"
    assert request == ExecuteRequest(source="print(1)", language="python")


@pytest.mark.parametrize("history", ["first call", "later call", "under a request id"])
def test_a_wait_outlives_its_connection_and_runs_nothing_twice(relayed, teacher, history):
    gate = Gate()
    if history != "first call":
        relayed.get_user()
    client = relayed.with_request_id("mine") if history == "under a request id" else relayed
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(gated, client, gate)
        gate.wait_for()
        relayed.cut()
        gate.let_one_through()
        assert waiting.result(60).results[0].stdout == "done\n"
    assert len(teacher.list_executions()) == 1


def test_a_stream_outlives_its_connection_and_repeats_no_result(relayed):
    gate = Gate()
    source = "if input() == 'wait': exec(open('gate').read())"
    options = {"files": {"gate": gate.code}, "inputs": ["go", "wait"], "time_limit_ms": GATED_TIME_LIMIT_MS}
    numbers = []
    for update in relayed.stream_execution(source, language="python", **options):
        if update.results and not numbers:
            relayed.cut()
            gate.let_one_through()
        numbers += [result.number for result in update.results]
    assert (numbers, update.verdict) == ([1, 2], ACCEPTED)


def test_a_full_queue_is_waited_out_for_as_long_as_the_caller_allows(teacher):
    gate = Gate()
    taken = []

    def start(**options):
        """Each counts as 1,000 minutes of work, though it fails on its first case."""
        source = "if input(): exec(open('gate').read())\nexit(1)"
        long = {"inputs": ["wait\n"] + ["\n"] * 999, "wall_time_limit_ms": 60_000, "stop_at_failure": True}
        started = teacher.execute(source, language="python", files={"gate": gate.code}, wait=False, **long, **options)
        taken.append(started.id)

    def fill():
        for _ in range(100):
            start(busy_timeout=0)

    with pytest.raises(TooMuch) as refusal:
        fill()
    assert refusal.value.retry_after
    with ThreadPoolExecutor() as pool, mock.patch("random.uniform", return_value=1) as pausing:
        waiting = pool.submit(start)
        eventually(lambda: pausing.called)
        gate.open_until(waiting.done)
        waiting.result()
    gate.open_until(lambda: all(each.verdict for each in teacher.list_executions()))
    assert {each.id for each in teacher.list_executions()} == set(taken)


@pytest.mark.parametrize(
    ("source", "options", "error", "words"),
    [
        (SUM, {"inputs": "1 2"}, TypeError, r"Write inputs=\[\.\.\.\]"),
        (SUM, {"inputs": ["1"], "expected_outputs": "1"}, TypeError, r"Write expected_outputs=\["),
        (SUM, {"inputs": [1]}, TypeError, "str or bytes, not int"),
        (SUM, {"inputs": []}, Invalid, "empty"),
        (
            SUM,
            {"inputs": ["1", "2"], "expected_outputs": ["1"]},
            Invalid,
            "`inputs` has 2 and `expected_outputs` has 1",
        ),
        (SUM, {"inputs": ["1"], "cases": [{}]}, TypeError, "not both"),
        (SUM, {"cases": ["1"]}, TypeError, "A case is a dict"),
        (SUM, {"cases": [{"input": "1"}]}, TypeError, "no 'input'.*stdin"),
        (SUM, {"cases": [{"arguments": "-v"}]}, TypeError, r"Write arguments=\["),
        (SUM, {"compiler_arguments": "-Wall"}, TypeError, r"Write compiler_arguments=\["),
        (SUM, {"time_limit": 2}, TypeError, "no 'time_limit'.*time_limit_ms"),
        (SUM, {"time_limit_ms": 1.5 * 1000}, TypeError, "`time_limit_ms` must be int, not float"),
        (SUM, {"request_id": 7}, TypeError, "`request_id` must be str, not int"),
        (SUM, {"cases": [{"arguments": [1]}]}, TypeError, "Each of `arguments` must be str, not int"),
        (SUM, {"inputs": ["a\ud800"]}, Invalid, "`stdin` has half of a surrogate pair at index 1"),
        ("#\ud800", {}, Invalid, "`source` has half of a surrogate pair"),
        (SUM, {"labels": ["a=b"]}, TypeError, "maps keys to texts"),
        (SUM, {"labels": {"row": 1}}, TypeError, "'row' must be str"),
        (SUM, {"files": ["a.txt"]}, TypeError, "maps names to contents"),
        (SUM, {"comparison": "exact"}, Invalid, '"lines", "tokens"'),
        (SUM, {"checker": "check.py"}, TypeError, "A checker is a dict"),
        (Path("main.py"), {}, TypeError, r"path\.read_text\(\)"),
        (b"\xff", {}, Invalid, "not UTF-8"),
        (ExecuteRequest(), {}, TypeError, "Set `language` in it"),
    ],
)
def test_a_mistake_is_named(admin, source, options, error, words):
    with pytest.raises(error, match=words):
        admin.execute(source, language="python", **options)
