import base64
import json
import random
import subprocess

import pytest
from openapi_spec_validator import validate

from dicast.api import public_services
from dicast.limits import MB
from tests.running import RIGHT, zip_of


@pytest.fixture
def curl(stack, tmp_path):
    def run(path, *options):
        command = ["curl", "-sS", "--fail-with-body", "--noproxy", "*", "-H", f"Authorization: Bearer {stack.token}"]
        done = subprocess.run([*command, *options, stack.url + path], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


def test_the_whole_flow_works_with_curl(curl, slug, tmp_path):
    (tmp_path / "tests.zip").write_bytes(zip_of({"1.in": "1 2\n", "1.out": "3\n"}))
    (tmp_path / "sum.py").write_bytes(RIGHT.content)
    [created] = curl("/v1/problems", "-d", json.dumps({"slug": slug, "time_limit_ms": 2000}))
    [report] = curl(f"/v1/problems/{slug}/imports", "-F", "archive=@tests.zip", "-F", "settings.points=5")
    [draft] = curl(
        f"/v1/problems/{slug}/imports/{report['import_id']}:apply", "-d", f'{{"revision": {created["revision"]}}}'
    )
    curl(f"/v1/problems/{slug}:publish", "-d", json.dumps({"revision": draft["revision"]}))
    [queued] = curl(f"/v1/problems/{slug}/submissions", "-F", "source=@sum.py")
    judging = curl(f"/v1/submissions/{queued['id']}:watch")[-1]["judging"]
    assert (judging["verdict"], judging["score"], judging["compiler_message"]) == ("VERDICT_ACCEPTED", 5, "")
    assert curl(f"/v1/submissions/{queued['id']}")[0]["judging"] == judging


def test_a_repeated_request_id_makes_one_thing(http, problem):
    body = {"source": {"filename": "a.py", "content": base64.b64encode(RIGHT.content).decode()}, "request_id": problem}
    assert len({http.post(f"/v1/problems/{problem}/submissions", json=body).json()["id"] for _ in range(3)}) == 1
    created = [http.post("/v1/problems?request_id=r", json={"slug": f"{problem}-b"}) for _ in range(2)]
    assert [each.status_code for each in created] == [200, 200]


@pytest.mark.parametrize(
    ("method", "path", "options", "code", "status", "words"),
    [
        ("GET", "/v1/problems/nope", {}, 404, "NOT_FOUND", "no problem"),
        ("GET", "/v1/problems/a%00b", {}, 400, "INVALID_ARGUMENT", "NUL"),
        ("GET", "/v1/nothing", {}, 404, "NOT_FOUND", "no route"),
        ("PUT", "/v1/languages", {}, 405, "INVALID_ARGUMENT", "no route"),
        ("GET", "/v1/languages", {"headers": {"Authorization": ""}}, 401, "UNAUTHENTICATED", "No token"),
        ("GET", "/v1/languages", {"headers": {"Authorization": b"Bearer \xff"}}, 401, "UNAUTHENTICATED", "token"),
        ("GET", "/v1/languages?page=2", {}, 400, "INVALID_ARGUMENT", 'no field "page"'),
        ("GET", "/v1/submissions/x", {}, 400, "INVALID_ARGUMENT", "submission"),
        ("GET", "/v1/submissions/999999:watch", {}, 404, "NOT_FOUND", "no submission"),
        ("POST", "/v1/problems", {"content": "{"}, 400, "INVALID_ARGUMENT", "not JSON"),
        ("POST", "/v1/problems", {"content": "[" * 100_000}, 400, "INVALID_ARGUMENT", "not JSON"),
        ("POST", "/v1/problems", {"content": "[]"}, 400, "INVALID_ARGUMENT", "JSON object"),
        ("POST", "/v1/problems", {"content": '{"slug": "\\ud800"}'}, 400, "INVALID_ARGUMENT", "slug"),
        ("POST", "/v1/problems", {"json": {"slog": "a"}}, 400, "INVALID_ARGUMENT", "slog"),
        ("POST", "/v1/problems/{problem}:publish", {"json": {"revision": 1}}, 409, "ABORTED", "in the meantime"),
        ("POST", "/v1/problems/{problem}:publish", {}, 400, "INVALID_ARGUMENT", "must carry the `revision`"),
        (
            "POST",
            "/v1/problems/{problem}/submissions",
            {"files": {"source": b"#" * (5 * MB)}},
            400,
            "INVALID_ARGUMENT",
            "over 4 MB",
        ),
        (
            "POST",
            "/v1/problems/{problem}/imports",
            {"files": {"archive": bytes(20 * MB)}},
            400,
            "INVALID_ARGUMENT",
            "is 9 MB",
        ),
        ("POST", "/v1/problems/nope/imports", {"files": {"archive": bytes(8 * MB)}}, 404, "NOT_FOUND", "no problem"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_error_has_one_shape(http, problem, method, path, options, code, status, words):
    response = http.request(method, path.format(problem=problem), **options)
    error = response.json()["error"]
    assert (response.status_code, error["code"], error["status"]) == (code, code, status)
    assert (words in error["message"], set(error)) == (True, {"code", "status", "message", "field"}), error


def test_an_upload_larger_than_a_grpc_message_arrives_whole(http, problem):
    text = base64.b64encode(random.Random(5).randbytes(5 * MB))
    report = http.post(f"/v1/problems/{problem}/imports", files={"archive": zip_of({"1.in": text, "1.out": ""})}).json()
    assert (report["errors"], report["total_size"]) == ([], len(text))


def test_the_openapi_document_is_valid_and_has_every_rpc_with_its_comment(http):
    document = http.get("/openapi.json").json()
    validate(document)
    operations = {each["operationId"]: each for path in document["paths"].values() for each in path.values()}
    assert operations.keys() == {method.name for service in public_services() for method in service.methods}
    assert operations["PublishProblem"]["description"].startswith("Turns the draft into the next version")
