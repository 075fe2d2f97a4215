import base64
import contextlib
import http.client
import json
import select
import socket
import subprocess
import zipfile
from urllib.parse import urlsplit

import pytest

from dicast.limits import MB
from dicast_gateway.rest.json_bodies import MAX_MARKS
from tests.running import zip_of


@pytest.fixture
def started(stack):
    """Sends the head of a request and the start of its body, and returns the socket."""
    address = urlsplit(stack.url)
    with contextlib.ExitStack() as sockets:

        def start(path, token, size, sent=b""):
            connection = sockets.enter_context(socket.create_connection((address.hostname, address.port), 60))
            head = f"POST {path} HTTP/1.1\r\nHost: {address.netloc}\r\nOrigin: {stack.url}\r\n"
            head += f"Authorization: Bearer {token}\r\nContent-Length: {size}\r\n\r\n"
            connection.sendall(head.encode() + sent)
            return connection

        yield start


def error_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return json.load(response)["error"]


@pytest.mark.parametrize("path", ["/v1/problems", "/v1/packages:check", "/library", "/library/packages/check"])
@pytest.mark.parametrize(("token", "size"), [("", 10), ("", 12 * MB), ("wrong", 12 * MB)])
def test_a_stranger_is_refused_before_the_body_is_sent(started, path, token, size):
    assert error_on(started(path, token, size))["code"] == 401


@pytest.mark.parametrize("path", ["/sign-in", "/v1/tokens:signIn"])
def test_signing_in_takes_only_a_tiny_body(started, path):
    assert "the limit for signing in is 8 KB" in error_on(started(path, "", MB))["message"]


@pytest.mark.parametrize("header", ["Expect:", "Expect: 100-continue", "Connection: close"])
def test_curl_sees_the_refusal_of_a_large_body(stack, header):
    command = ["curl", "-sS", "--noproxy", "*", "-H", header, "--data-binary", "@-", f"{stack.url}/v1/problems"]
    done = subprocess.run(command, input=bytes(12 * MB), capture_output=True, check=True)
    assert json.loads(done.stdout)["error"]["code"] == 401


def test_a_client_that_sends_everything_before_it_reads_sees_the_refusal(stack):
    with contextlib.closing(http.client.HTTPConnection(urlsplit(stack.url).netloc)) as connection:
        connection.request("POST", "/v1/problems", bytes(30 * MB), {"Connection": "close"})
        assert connection.getresponse().status == 401


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_json_has_only_so_many_values(http, problem, encoding):
    body = '{"title": "∀\\"\\\\", "samples": [' + "{}," * MAX_MARKS + "{}]}"
    response = http.patch(f"/v1/problems/{problem}/draft", content=body.encode(encoding))
    assert "more than 250,000 objects" in response.json()["error"]["message"]


def test_commas_and_brackets_in_text_are_not_values(http, admin, problem):
    draft = {"statement": '"' + "{[," * 85_000, "revision": admin.get_problem(problem).revision}
    assert http.patch(f"/v1/problems/{problem}/draft", json=draft).json()["statement"] == draft["statement"]


def test_an_account_that_leaves_uploads_unfinished_holds_up_only_itself(started, student, http, problem):
    path = f"/v1/problems/{problem}/imports"
    connections = [started(path, student.token, 13 * MB, b"{") for _ in range(70)]
    [refused, *_], _, _ = select.select(connections, [], [], 60)
    assert error_on(refused)["code"] == 429
    assert http.post(path, files={"archive": bytes(8 * MB)}).json()["errors"]


def test_a_body_in_chunks_is_read(http, slug):
    pieces = [b'{"slug": "', slug.encode(), b'"}']
    assert http.post("/v1/problems", content=iter(pieces)).json()["slug"] == slug


def test_an_address_has_only_so_many_parameters(http):
    response = http.get("/v1/problems", params={"query": [""] * 101})
    assert "more than 100 parameters" in response.json()["error"]["message"]


def test_only_a_file_may_be_megabytes_long(http, problem):
    text = "".ljust(3 * MB, "a")
    for body in ({"json": {"title": text}}, {"files": {"title": text}}):
        assert "a text of over 2 MB" in http.post("/v1/problems", **body).json()["error"]["message"]
    archive = base64.b64encode(zip_of({"1.in": text, "1.out": ""}, zipfile.ZIP_STORED)).decode()
    report = http.post(f"/v1/problems/{problem}/imports", json={"archive": {"content": archive}}).json()
    assert report["total_size"] == len(text)
