"""The gateway's server around a small application, with its deadlines shortened."""

import ctypes
import http.client
import select
import socket
import struct
import threading

import pytest
import uvicorn
import uvloop
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from dicast.errors import DicastError
from dicast.limits import KB, MB
from dicast_gateway import connections
from dicast_gateway.bodies import Limit, read_whole
from dicast_gateway.service import Server, on_error
from tests.running import eventually

GET = b"GET / HTTP/1.1\r\nHost: a\r\n"
SO_ATTACH_FILTER = 26
BPF_RETURN = 6


async def answer(request):
    await read_whole(request, Limit(MB))
    return Response(bytes(int(request.query_params.get("size", 0))))


async def echo(request):
    return Response(await read_whole(request, Limit(MB)))


@pytest.fixture(scope="module")
def server():
    routes = [Route("/", answer), Route("/echo", echo, methods=["POST"])]
    app = Starlette(routes=routes, exception_handlers={DicastError: on_error})
    running = Server(uvicorn.Config(app, http=connections.BoundedProtocol, log_config=None, lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        running.address = listener.getsockname()
        thread = threading.Thread(target=uvloop.run, args=[running.serve([listener])])
        thread.start()
        yield running
        running.should_exit = True
        thread.join()


def reply_to(server, request):
    with socket.create_connection(server.address, 60) as connection:
        connection.sendall(request)
        return connection.recv(KB)


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (b"GET /?" + b"a" * 9 * KB + b" HTTP/1.1\r\n\r\n", b"The address is over 8 KB"),
        (GET + b"a: " + b"a" * 33 * KB, b"The headers are over 32 KB"),
        (GET + b"a: " + b"a" * 33 * KB + b"\r\n\r\n", b"The headers are over 32 KB"),
        (GET + b"a: a\r\n" * 102, b"more than 100 headers"),
        ((GET + b"\r\n") * 100, b"More than 16 requests"),
        (GET + b"Transfer-Encoding: chunked\r\n\r\n" + b"1\r\na\r\n" * 5000, b"tiny chunks"),
    ],
    ids=["address", "unfinished head", "head", "headers", "pipeline", "chunks"],
)
def test_a_head_has_bounds(server, sent, words):
    assert words in reply_to(server, sent)


@pytest.mark.parametrize("sent", [b"", GET + b"a: a"])
def test_a_head_that_never_ends_is_dropped(server, monkeypatch, sent):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.1)
    assert reply_to(server, sent) == b""


def test_a_body_that_stops_one_byte_short_is_refused_and_dropped(server, monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.5)
    with socket.create_connection(server.address, 60) as connection:
        connection.sendall(GET + b"Content-Length: 1000\r\n\r\n" + bytes(999))
        assert b"The upload stalled" in connection.makefile("rb").read()


def test_a_reply_that_is_never_read_is_dropped(server, monkeypatch):
    monkeypatch.setattr(connections, "UNREAD_SECONDS", 0.1)
    eventually(lambda: not server.server_state.connections)
    with socket.create_connection(server.address, 60) as connection:
        connection.sendall(b"GET /?size=30000000 HTTP/1.1\r\nHost: a\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 200"
        eventually(lambda: not server.server_state.connections)


def go_deaf(connection):
    """Drops every packet that comes, as a laptop does when its lid is closed."""
    drop_all = ctypes.create_string_buffer(struct.pack("HBBI", BPF_RETURN, 0, 0, 0))
    connection.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, struct.pack("HP", 1, ctypes.addressof(drop_all)))


def test_a_client_that_vanishes_without_a_word_is_dropped(monkeypatch):
    monkeypatch.setattr(connections, "PROBE_SECONDS", 1)
    monkeypatch.setattr(connections, "UNREAD_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connections.drop_vanished_clients(listener)
        with socket.create_connection(listener.getsockname()) as client, listener.accept()[0] as accepted:
            go_deaf(client)
            assert select.select([accepted], [], [], 60)[0]
            with pytest.raises(TimeoutError):
                accepted.recv(1)


def test_a_connection_is_closed_after_its_reply_if_the_client_asks(server):
    with socket.create_connection(server.address, 60) as connection:
        connection.sendall(GET + b"Connection: close\r\n\r\n")
        assert b"connection: close" in connection.makefile("rb").read()


@pytest.mark.parametrize(("bytes_a_second", "seconds"), [(0, 20), (10, 20), (2 * KB, 3600)])
def test_a_deadline_ends_a_trickle_and_never_a_slow_upload(bytes_a_second, seconds):
    now = 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(connections, "time", type("Clock", (), {"monotonic": lambda: now}))
        progress = connections.Progress()
        while now + 1 <= min(progress.deadline, 3600):
            now += 1
            progress.note(bytes_a_second)
    assert now == seconds


@pytest.mark.parametrize("in_chunks", [False, True])
def test_an_offer_to_upgrade_is_ignored_and_its_body_is_read(server, in_chunks):
    """Java's HttpClient makes this offer by default, and so does `curl --http2`."""
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}
    connection = http.client.HTTPConnection(*server.address, timeout=60)
    connection.connect()
    connection.auto_open = False
    for body in (b"first", b"", GET + b"\r\n", bytes(300 * KB)):
        connection.request("POST", "/echo", [body] if in_chunks else body, offer)
        assert connection.getresponse().read() == body
    connection.close()


def test_an_offer_to_upgrade_is_read_with_the_requests_behind_it(server):
    offer = b"POST /echo HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: h2c\r\nContent-Length: 4\r\n\r\n"
    with socket.create_connection(server.address, 60) as connection:
        connection.sendall(offer + b"eins" + offer + b"zwei" + GET + b"Connection: close\r\n\r\n")
        replies = connection.makefile("rb").read().split(b"HTTP/1.1 200 OK")[1:]
    assert [reply.partition(b"\r\n\r\n")[2] for reply in replies] == [b"eins", b"zwei", b""]
