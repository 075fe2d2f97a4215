"""Submits and executes while each process in turn is killed or frozen. `make test-faults` runs it at full length.

The sleeps here wait for nothing. They set the pace of the load and of the faults, whatever state the stack is in.
"""

import contextlib
import itertools
import os
import random
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from dicast.v1.execution_pb2 import ExecuteRequest
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_WRONG_ANSWER, Judging
from dicast.v1.user_pb2 import ROLE_SERVICE
from tests.running import RunningStack, descendants, eventually, published, python

SEED, TESTS, SENDERS = 20_270_102, 4, 8
CALLERS = 2
VICTIMS = ["judge-1", "catalog", "testfiles", "gateway", "nats", "postgres", "s3"]


def solution(number):
    """Which tests it fails is its own, so a result that strays shows. Some are slow, and some travel through S3."""
    text = f"n = int(input())\nprint(n + ({number} >> n & 1))\n"
    if number % 400 == 50:  # slow enough to be divided among the nodes
        text += "import time; time.sleep(1.2)\n"
    if number % 25 == 0:
        text += "#" * 200_000
    return python(text), [VERDICT_WRONG_ANSWER if number >> n & 1 else VERDICT_ACCEPTED for n in range(TESTS)]


def send(client, http, number):
    """As a careful program does: again, under the same request id, until it is acknowledged."""
    source = solution(number)[0]
    user = f"user-{number % 200}"
    if number % 2:
        return client.on_behalf_of(user).submit("echo", source, request_id=str(number)).id

    def post():
        with contextlib.suppress(httpx.TransportError):
            form = {"files": {"source": (source.filename, source.content)}, "data": {"request_id": str(number)}}
            reply = http.post("/v1/problems/echo/submissions", headers={"Dicast-External-User": user}, **form)
            if reply.status_code != 503:
                return int(reply.raise_for_status().json()["id"])
        return None

    return eventually(post, 600)


def execute(client, number):
    """Returns the id of an execution of this solution, which it has waited for through whatever faults came."""
    source, verdicts = solution(number)
    inputs = [f"{n}\n" for n in range(TESTS)]
    cases = [{"stdin": each, "expected_output": each} for each in inputs]
    execution = client.execute(
        ExecuteRequest(language="python", source=source.content.decode(), cases=cases, time_limit_ms=3000)
    )
    assert [result.verdict for result in execution.results] == verdicts, execution
    return execution.id


def strike(stack, name, how, seconds):
    pid = eventually(lambda: stack.pid_of(name))
    family = [pid, *descendants(pid)] if name == "postgres" else [pid]

    def signal_all(number):
        for each in family:
            with contextlib.suppress(ProcessLookupError):
                os.kill(each, number)

    signal_all(signal.SIGSTOP)
    if how == "freeze":
        time.sleep(seconds)  # the length of the freeze
    if how == "wipe":
        shutil.rmtree(stack.data / "nats" / "jetstream")
    signal_all(signal.SIGCONT if how == "freeze" else signal.SIGKILL)


def test_every_acknowledged_submission_gets_exactly_one_result_the_right_one(tmp_path, only, request):
    long, chance = request.config.getoption("long_faults"), random.Random(SEED)
    least, count, pause, freezes = (10_000, 100, 3, (1, 4, 13)) if long else (300, 14, 1, (1, 2))
    faults = list(itertools.islice(itertools.cycle(itertools.product(("kill", "freeze"), VICTIMS)), count))
    faults.insert(chance.randrange(3, count), ("wipe", "nats"))
    numbers, acknowledged, calm = itertools.count(), {}, threading.Event()

    with RunningStack(tmp_path / "data", "--judges", "2", "--slots", "1", **only("python")) as stack:
        with stack.client() as admin:
            published(admin, "echo", [(f"{n}\n",) * 2 for n in range(TESTS)], public=True, time_limit_ms=3000)
            stack.token = admin.create_user("site", ROLE_SERVICE).token

        def keep_sending():
            with stack.client() as client, stack.http() as http:
                client.list_languages()
                started.wait()
                while not (calm.is_set() and len(acknowledged) >= least):
                    number = next(numbers)
                    acknowledged[number] = send(client, http, number)
                    time.sleep(0.3)

        def keep_executing():
            with stack.client() as client:
                client.list_languages()
                started.wait()
                while not calm.is_set():
                    executed.append(execute(client, number=len(executed)))
                    time.sleep(0.1)

        executed = []
        started = threading.Barrier(SENDERS + CALLERS + 1, timeout=60)
        with ThreadPoolExecutor(SENDERS + CALLERS) as pool:
            senders = [pool.submit(keep_sending) for _ in range(SENDERS)]
            senders += [pool.submit(keep_executing) for _ in range(CALLERS)]
            try:
                started.wait()
                for how, name in faults:
                    time.sleep(chance.uniform(0.5, 1.5) * pause)
                    strike(stack, name, how, chance.choice(freezes))
            finally:
                calm.set()
            for sender in senders:
                sender.result()
        eventually(lambda: not stack.sql("SELECT FROM jobs"), 600 if long else 120)
        rows = stack.sql("SELECT s.id, request_id, content FROM submissions s JOIN judgings ON submission_id = s.id")
        executions = stack.sql("SELECT public_id::text FROM executions")

    assert sorted(row["public_id"] for row in executions) == sorted(executed)
    assert sorted((int(row["request_id"]), row["id"]) for row in rows) == sorted(acknowledged.items())
    for row in rows:
        judging = Judging.FromString(row["content"])
        assert [test.verdict for test in judging.tests] == solution(int(row["request_id"]))[1], judging
    print(f"{len(rows)} submissions, {len(executed)} executions, {len(faults)} faults")
