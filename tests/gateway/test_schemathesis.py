"""Requests generated from the OpenAPI document, on a stack of their own, since they change whatever they can."""

import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.user_pb2 import ROLE_STUDENT
from tests.running import RIGHT, RunningStack, at, clean_environment, published

# Without help, nearly every generated request would stop at "no such problem" or at a stale revision.
HOOKS = """
import os, schemathesis
from tests.gateway.test_schemathesis import aim, spoil_urls

@schemathesis.hook
def before_call(context, case, kwargs):
    spoil_urls(case.body)
    if case.path in ("/v1/results:watch", "/v1/contests/{contest}/events:watch"):
        case.query["until_now"] = "true"
    if case.path == "/v1/nodes/{name}:drain":  # It learns the node's name from replies, and executions need that node.
        case.path_parameters["name"] = "one"
    if os.environ["AIMED"]:
        aim(case, os.environ["DICAST_URL"], os.environ["DICAST_TOKEN"])
"""
REAL = {
    "problem": "sum",
    "slug": "sum",
    "test": 1,
    "file": "input",
    "version": "1",
    "submission": 1,
    "number": 1,
    "name": "one",
    "key": "one",
    **dict.fromkeys(("user", "id"), "one"),
    "contest": "sum",
    **dict.fromkeys(("clarification", "rejudge"), 1),
}


def spoil_urls(body):
    """Keeps a generated webhook or callback from naming a real server, which the stack would then call."""
    if not isinstance(body, dict):
        return
    if isinstance(body.get("url"), str):
        body["url"] = f"spoilt{body['url']}"
    spoil_urls(body.get("callback"))


def new_execution(url, token):
    started = httpx.post(
        f"{url}/v1/executions",
        json={"language": "python", "source": "print(1)", "no_wait": True},
        headers={"Authorization": f"Bearer {token}"},
        verify=False,
        trust_env=False,
    )
    assert started.is_success, started.text
    return started.json()["id"]


def aim(case, url, token):
    case.headers.pop("Dicast-External-User", None)
    case.path_parameters.update({name: REAL[name] for name in case.path_parameters if name in REAL})
    if "execution" in case.path_parameters:
        case.path_parameters["execution"] = new_execution(url, token)
    if case.path in ("/v1/executions", "/v1/executions:stream") and isinstance(case.body, dict):
        case.body |= {"language": "python", "source": "print(1)"}
    if case.method != "GET":
        problem = httpx.patch(
            f"{url}/v1/problems/sum",
            json={"archived": False},
            headers={"Authorization": f"Bearer {token}"},
            verify=False,
            trust_env=False,
        )
        if case.path.endswith("/draft"):
            case.query["revision"] = problem.json()["revision"]
        elif isinstance(case.body, dict) and "revision" in case.body:
            case.body["revision"] = problem.json()["revision"]


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with RunningStack(tmp_path_factory.mktemp("generated") / "data") as running, running.client() as client:
        published(client, "sum", [("1 2", "3")] * 3, samples=[("1 1", "2")])
        client.update_draft("sum", title="Draft", **at(client, "sum"))
        client.create_user("one", ROLE_STUDENT)
        client.put_execution_file("one", "1")
        client.create_contest("sum", CONTEST_RULE_ICPC, 60, problems=["sum"])
        client.wait(client.submit("sum.A", RIGHT).id)
        client.add_participants("sum", ["one"]), client.clarify("sum", "Hello."), client.create_rejudge(contest="sum")
        yield running


@pytest.mark.timeout(600)  # thousands of requests, which take minutes on a busy machine
@pytest.mark.parametrize("aimed", [False, True], ids=["anywhere", "at real things"])
def test_no_generated_request_gets_a_server_error_or_an_undocumented_reply(own, tmp_path, aimed):
    (tmp_path / "hooks.py").write_text(HOOKS)
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance"
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{own.url}/openapi.json", "--checks", checks),
        *("--header", f"Authorization: Bearer {own.token}", "--seed", "9", "--max-examples", "10"),
        *("--phases", "fuzzing" if aimed else "coverage,fuzzing", "--suppress-health-check", "all", "--no-color"),
        *("--exclude-path", "/v1/contests/{contest}:watch"),  # which never ends
    ]
    paths = f"{tmp_path}:{Path(__file__).parents[2]}"
    environment = clean_environment(**own.settings, SCHEMATHESIS_HOOKS="hooks", PYTHONPATH=paths, NO_PROXY="*")
    environment["AIMED"] = "yes" * aimed
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr
    assert not [log.name for log in (own.data / "logs").iterdir() if "Traceback" in log.read_text()]
