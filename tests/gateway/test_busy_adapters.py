"""What the clients of Jobe and SandboxFusion are told when their account has too much waiting, and if they give up."""

import json
from http.client import HTTPConnection

import pytest

from dicast.errors import TooMuch
from tests.holding import Gate
from tests.running import eventually


@pytest.fixture
def busy(stack, teacher):
    """An HTTP client of an account that can start no more."""
    gate = Gate()
    source = "if input(): exec(open('gate').read())\nexit(1)"
    long = {"inputs": ["wait\n"] + ["\n"] * 999, "wall_time_limit_ms": 60_000, "stop_at_failure": True}

    def fill():
        for _ in range(100):
            teacher.execute(source, language="python", files={"gate": gate.code}, wait=False, busy_timeout=0, **long)

    with pytest.raises(TooMuch):
        fill()
    with stack.http() as client:
        client.headers["Authorization"] = f"Bearer {teacher.token}"
        yield client
    gate.open_until(lambda: all(each.verdict for each in teacher.list_executions()))


def test_each_client_gets_the_refusal_that_it_does_not_take_for_a_wrong_answer(busy):
    run_spec = {"language_id": "python3", "sourcecode": ""}
    jobe = busy.post("/jobe/index.php/restapi/runs", json={"run_spec": run_spec})
    assert (jobe.status_code, jobe.json()["outcome"]) == (200, 21)

    run_code = {"language": "python", "code": ""}
    fusion = busy.post("/sandbox-fusion/run_code", json=run_code)
    assert fusion.status_code == 429
    assert fusion.json()["detail"] == jobe.json()["stderr"]
    assert int(fusion.headers["Retry-After"]) > 0
    assert busy.post("/sandbox-fusion/run_code?busy=504", json=run_code).status_code == 504


@pytest.mark.parametrize("padding", ["", "#" * 40_000], ids=["small", "large"])
@pytest.mark.parametrize("path", ["/jobe/index.php/restapi/runs", "/sandbox-fusion/run_code"])
def test_a_run_is_deleted_when_its_client_hangs_up(stack, teacher, path, padding):
    gate = Gate()
    code = gate.code + padding
    body = {"language": "python", "code": code}
    if "jobe" in path:
        body = {"run_spec": {"language_id": "python3", "sourcecode": code}}
    connection = HTTPConnection(stack.url.removeprefix("http://"))
    connection.request("POST", path, json.dumps(body), {"Authorization": f"Bearer {teacher.token}"})
    gate.wait_for()
    assert len(teacher.list_executions()) == 1
    connection.close()
    eventually(lambda: not teacher.list_executions())
    gate.open_until(lambda: not gate.waiting())
