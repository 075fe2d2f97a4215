"""/metrics, /livez and /readyz, on the address in DICAST_MONITOR."""

import asyncio
import contextlib
import logging
import os
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import prometheus_client

from dicast.errors import DicastError, Invalid, NotReady
from dicast.settings import setting

ANSWER_SECONDS = 3
Check = Callable[[], Awaitable[object]]
"""Raises DicastError if the service cannot do its work just now."""
log = logging.getLogger(__name__)
checks: list[Check] = []


@contextlib.contextmanager
def ready_while(check: Check, *notices: str) -> Iterator[None]:
    """Also tells `dicast up` or systemd, by systemd's notification protocol. Notices are for the operator."""
    for notice in notices:
        log.warning("%s", notice)
    log.info("Ready.")
    if address := os.environ.get("NOTIFY_SOCKET"):
        message = "\n".join([*(f"STATUS={notice}" for notice in notices), "READY=1"])
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
            listener.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
    checks.append(check)
    try:
        yield
    finally:
        checks.remove(check)


async def answer(path: str) -> tuple[int, bytes]:
    """It runs on the service's own loop, so a service that is stuck is not alive."""
    if path == "/metrics":
        return 200, prometheus_client.generate_latest()
    if path not in ("/livez", "/readyz"):
        return 404, b"There are /metrics, /livez and /readyz.\n"
    try:
        if path == "/readyz":
            if not checks:
                raise NotReady("It is starting or stopping.")
            await checks[0]()
    except DicastError as error:
        return 503, f"{error}\n".encode()
    return 200, b"ok\n"


@contextlib.contextmanager
def monitored() -> Iterator[None]:
    if not (address := setting("MONITOR", "")):
        yield
        return
    loop = asyncio.get_running_loop()

    class Handler(BaseHTTPRequestHandler):
        timeout = ANSWER_SECONDS

        def do_GET(self) -> None:
            coming = asyncio.run_coroutine_threadsafe(answer(self.path.partition("?")[0]), loop)
            try:
                status, body = coming.result(ANSWER_SECONDS)
            except TimeoutError:
                coming.cancel()
                status = 503
                body = b"It did not answer in time.\n"
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("", 0), Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket = listen(address, "MONITOR")
        threading.Thread(target=server.serve_forever, args=[0.1], name="monitor").start()
        try:
            yield
        finally:
            server.shutdown()


def listen(address: str, variable: str) -> socket.socket:
    host, _, port = address.rpartition(":")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host.strip("[]"), int(port)), family=family, backlog=2048)
    except OSError, ValueError, OverflowError:
        raise cannot_listen(address, variable) from None


def cannot_listen(address: str, variable: str) -> Invalid:
    return Invalid(f"Cannot listen on {address}: it is in use, or not this machine's. Set DICAST_{variable}.")
