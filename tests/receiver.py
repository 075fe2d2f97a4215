"""A server on loopback that webhooks and callbacks are sent to."""

import contextlib
import json
import socket
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

from tests.running import eventually

ALLOWED_HOST = "127.0.0.2"
"""The one address that the shared stack's operator allows."""


class Received(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.answer
        self.server.received.append(Received(self.command, self.path, headers, body))
        with contextlib.suppress(OSError):
            answer(self)

    do_PUT = do_GET = do_POST

    def log_message(self, *_):
        pass


def status(code, headers=()):
    """Returns a value for `Receiver.answer`."""

    def answer(handler):
        handler.send_response(code)
        for name, value in dict(headers).items():
            handler.send_header(name, value)
        handler.send_header("Content-Length", "0")
        handler.end_headers()

    return answer


def never(handler):
    """A value for `Receiver.answer`, which waits until the sender hangs up."""
    handler.rfile.read(1)


class Receiver(socketserver.ThreadingTCPServer):
    """Keeps the requests that it gets, and calls `answer` for each."""

    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, host=ALLOWED_HOST, port=0):
        super().__init__((host, port), Handler)
        self.port = self.server_address[1]
        self.url = f"http://{host}:{self.port}/hook"
        self.answer = status(204)
        self.received = []
        self.connections = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def request(self, number):
        """Waits for the request of this number, counted from 1."""
        eventually(lambda: len(self.received) >= number)
        return self.received[number - 1]
