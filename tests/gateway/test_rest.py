import base64
import json
import random
import subprocess
import zipfile

import pytest
from google.protobuf.message_factory import GetMessageClass
from openapi_spec_validator import validate

from dicast.api import public_services
from dicast.errors import Invalid
from dicast.limits import MB
from dicast.v1.user_pb2 import ROLE_SERVICE
from dicast_gateway.rest.bindings import is_map
from dicast_gateway.rest.decoding import merge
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
        ("POST", "/v1/users", {"content": '{"role": 1e999}'}, 400, "INVALID_ARGUMENT", "not Infinity"),
        ("POST", "/v1/users", {"content": '{"role": "\\ud800"}'}, 400, "INVALID_ARGUMENT", "surrogate"),
        ("POST", "/v1/packages:check", {"content": '{"package":{"\\ud800":1}}'}, 400, "INVALID_ARGUMENT", "no field"),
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
    assert words in error["message"]
    assert set(error) - {"reason", "metadata"} == {"code", "status", "message", "field"}


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ({"cases": [{}, {"input": ""}]}, "", 'no field "cases[1].input"; there are: stdin, stdin_data, expected_'),
        ({"cases": [{"expectedOutput": 3}]}, "cases[0].expected_output", "must be a string, not 3."),
        ({"cases": {"stdin": ""}}, "cases", "must be a list, not an object."),
        ({"cases": ["1 2"]}, "cases[0]", 'must be an object, not "1 2".'),
        ({"cases": [{"arguments": ["a"] * 150 + [None]}]}, "cases[0].arguments[150]", "must be a string, not null."),
        ({"cases": [{"stdin": "", "stdin_data": ""}]}, "cases[0].stdin_data", "`cases[0].stdin` or"),
        ({"cases": [{"stdin": "\ud800"}]}, "cases[0].stdin", "surrogate"),
        ({"checker": {"protocol": "kattis"}}, "checker.protocol", "PROTOCOL_KATTIS"),
        ({"labels": {"row": 1}}, 'labels["row"]', "must be a string, not 1."),
        ({"time_limit_ms": 1.5}, "time_limit_ms", "must be a whole number"),
        ({"no_wait": "true"}, "no_wait", "true or false"),
    ],
)
def test_a_mistake_at_any_depth_is_named_by_its_path(http, body, field, words):
    error = http.post("/v1/executions", content=json.dumps(body)).json()["error"]
    assert (error["code"], error["field"]) == (400, field)
    assert words in error["message"]


def test_every_field_explains_a_value_that_it_refuses():
    messages = {method.input_type for service in public_services() for method in service.methods}
    unchecked = list(messages)
    while unchecked:
        message = unchecked.pop()
        for field in message.fields:
            for value in ([[[1]]], {"?": [1]}):
                with pytest.raises(Invalid, match=field.name):
                    merge({field.name: value}, GetMessageClass(message)())
            nested = field.message_type
            if nested and nested not in messages and nested.full_name.startswith("dicast.") and not is_map(field):
                messages.add(nested)
                unchecked.append(nested)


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


def test_uploads_and_downloads_work_with_plain_curl(curl, admin, problem, tmp_path):
    (tmp_path / "a.in").write_bytes(b"a\r\n")
    base, revision = f"/v1/problems/{problem}", admin.get_problem(problem).revision
    form = ["-F", "input=@a.in", "-F", "output=pasted", "-F", "keep_line_endings=true", "-F", f"revision={revision}"]
    [added] = curl(f"{base}/tests", *form)
    curl(
        f"{base}/tests/4",
        "-X",
        "PATCH",
        "-F",
        "output=",
        "-F",
        "changes.points=3",
        "-F",
        f"revision={added['revision']}",
    )
    for path, option in (
        ("tests/4/input", "-O"),
        ("tests/4/output", "-OJ"),
        ("tests.zip", "-O"),
        ("results.csv", "-O"),
    ):
        curl(f"{base}/{path}", option)
    assert [(tmp_path / name).read_bytes() for name in ("input", "4.out")] == [b"a\r\n", b""]
    assert zipfile.ZipFile(tmp_path / "tests.zip").read("4.in") == b"a\r\n"
    assert (tmp_path / "results.csv").read_text("utf-8-sig").startswith("username,")
    assert curl(f"{base}/tests/4")[0]["test"]["points"] == 3
    assert curl(f"{base}/tests/4/input:text")[0]["text"] == "a\r\n"
    (tmp_path / "class.csv").write_text(f"username\n{problem}-student\n")
    assert curl("/v1/users:import", "-F", "roster=@class.csv")[0]["created"][0]["password"]


def test_a_download_is_never_shown_as_a_page(http, problem):
    headers = http.get(f"/v1/problems/{problem}/tests/1/input").headers
    assert (headers["content-type"], headers["x-content-type-options"]) == ("application/octet-stream", "nosniff")
    assert headers["content-disposition"] == 'attachment; filename="1.in"'


def test_a_patch_changes_what_its_body_or_its_mask_names(http, problem):
    base = f"/v1/problems/{problem}"
    changed = http.patch(base, json={"public": False}).json()
    assert (changed["public"], changed["feedback"]) == (False, "FEEDBACK_FULL")
    query = {"revision": changed["revision"], "update_mask": "time_limit_ms"}
    draft = http.patch(f"{base}/draft", params=query, json={"timeLimitMs": 300, "title": "Not this"}).json()
    assert (draft["time_limit_ms"], draft["title"]) == (300, problem)
    assert "cannot be changed here" in http.patch(base, json={"title": "x"}).json()["error"]["message"]


def test_a_service_names_its_user_in_a_header(http, account, problem):
    headers = {"Authorization": f"Bearer {account(ROLE_SERVICE).token}", "Dicast-External-User": "42"}
    sent = http.post(f"/v1/problems/{problem}/submissions", files={"source": ("a.py", b"1")}, headers=headers).json()
    assert sent["external_user"] == "42"
    assert (
        http.get(f"/v1/submissions/{sent['id']}", headers=headers | {"Dicast-External-User": "43"}).status_code == 404
    )


def test_a_patch_from_a_form_can_set_false_and_a_drafts_revision_can_be_in_its_body(http, problem):
    fields = {"public": (None, "false"), "feedback": (None, "FEEDBACK_VERDICTS")}
    changed = http.patch(f"/v1/problems/{problem}", files=fields).json()
    assert (changed["public"], changed["feedback"]) == (False, "FEEDBACK_VERDICTS")
    assert (
        http.patch(f"/v1/problems/{problem}/draft", json={"title": "x", "revision": changed["revision"]}).json()[
            "title"
        ]
        == "x"
    )


@pytest.mark.parametrize("source", ["print(3)", {"content": "print(3)"}, {"content": "a = 1"}, {"content": 3}])
def test_plain_text_is_not_taken_for_base64(http, problem, source):
    error = http.post(f"/v1/problems/{problem}/submissions", json={"source": source, "language": "python"}).json()[
        "error"
    ]
    assert (error["field"], "base64" in error["message"]) == ("source", True)


def test_a_request_id_that_was_used_for_something_else_is_refused(http, problem):
    def send(path, source):
        return http.post(
            f"/v1/problems/{problem}/{path}", files={"source": ("a.py", source), "request_id": (None, problem)}
        )

    assert [send(*each).status_code for each in (("submissions", "1"), ("submissions", "2"), ("submissions", "1"))] == [
        200,
        409,
        200,
    ]
