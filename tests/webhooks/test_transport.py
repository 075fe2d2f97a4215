"""One attempt, against servers on loopback and names that a DNS server on loopback gives out."""

import asyncio
import contextlib
import ipaddress
import socket
import ssl
import struct
import threading
from pathlib import Path

import pytest
import uvloop

from dicast.limits import KB, MB
from dicast_catalog.platform.destinations import NOT_ALLOWED
from dicast_catalog.webhooks.messages import Message
from dicast_catalog.webhooks.transport import MAX_ADDRESSES, FewAddresses, Transport
from tests.receiver import ALLOWED_HOST, Receiver, never, status
from tests.running import eventually
from tests.servers import certificate

OTHER_HOST = "127.0.0.3"
IPV4_QUESTION = struct.pack("!2H", 1, 1)
IPV4_RECORD = struct.pack("!3HIH", 0xC00C, 1, 1, 0, 4)  # for the question's name, and not to be cached


class NameServer(asyncio.DatagramProtocol):
    """Answers each question for IPv4 addresses with the next of these lists, and all others with nothing."""

    def __init__(self, answers):
        self.answers = list(answers)

    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, query, sender):
        question = query[12 : query.index(0, 12) + 5]
        addresses = self.answers.pop(0) if self.answers and question.endswith(IPV4_QUESTION) else []
        header = query[:2] + struct.pack("!5H", 0x8180, 1, len(addresses), 0, 0)
        records = b"".join(IPV4_RECORD + socket.inet_aton(address) for address in addresses)
        self.transport.sendto(header + question + records, sender)


@pytest.fixture
def forbidden(receiver):
    """A server at the receiver's port, on an address that is not allowed. Nothing may connect to it."""
    with Receiver(OTHER_HOST, receiver.port) as running:
        yield running
    assert running.connections == 0


@contextlib.asynccontextmanager
async def transport(names=(), allowed=(ALLOWED_HOST,), seconds=60):
    loop = asyncio.get_running_loop()
    server, _ = await loop.create_datagram_endpoint(lambda: NameServer(names), (ALLOWED_HOST, 0))
    resolver = FewAddresses(nameservers=[f"{ALLOWED_HOST}:{server.get_extra_info('sockname')[1]}"], domains=["test"])
    opened = Transport([ipaddress.ip_network(each) for each in allowed], resolver, seconds)
    try:
        yield opened
    finally:
        await opened.close()
        server.close()


def attempt(url, *names, **options):
    async def send():
        async with transport(names, **options) as opened:
            return await opened.send(Message("POST", url, {}, b"{}"))

    return uvloop.run(send()).attempt


def test_by_default_loopback_is_reached_neither_by_address_nor_by_name(forbidden):
    by_name = f"http://lms.test:{forbidden.port}/"
    assert attempt(forbidden.url, allowed=()).failure == NOT_ALLOWED
    assert attempt(f"http://[::ffff:{OTHER_HOST}]:{forbidden.port}/", allowed=()).failure == NOT_ALLOWED
    assert attempt(by_name, [OTHER_HOST], allowed=()).failure == NOT_ALLOWED
    assert attempt(by_name, [OTHER_HOST, ALLOWED_HOST], allowed=()).failure == NOT_ALLOWED
    assert attempt(by_name.replace("http", "https"), [OTHER_HOST], allowed=()).failure == NOT_ALLOWED


def test_of_a_names_addresses_only_the_allowed_one_is_called(receiver, forbidden):
    assert attempt(f"http://lms.test:{receiver.port}/", [OTHER_HOST, ALLOWED_HOST]).status == 204
    assert receiver.request(1).headers["host"] == f"lms.test:{receiver.port}"


def test_only_a_names_first_addresses_are_tried(receiver, forbidden):
    addresses = [OTHER_HOST] * MAX_ADDRESSES + [ALLOWED_HOST]
    assert attempt(f"http://lms.test:{receiver.port}/", addresses).failure == NOT_ALLOWED


def test_a_name_that_changes_its_address_is_checked_again(receiver, forbidden):
    async def send_twice():
        message = Message("POST", f"http://lms.test:{receiver.port}/", {}, b"")
        async with transport([[ALLOWED_HOST], [OTHER_HOST]]) as opened:
            return [(await opened.send(message)).attempt.failure for _ in range(2)]

    assert uvloop.run(send_twice()) == ["", NOT_ALLOWED]


@pytest.mark.parametrize("code", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_followed(receiver, forbidden, code):
    receiver.answer = status(code, {"Location": forbidden.url})
    assert attempt(receiver.url).failure == f"The answer was {code}. Redirects are not followed, so give the final URL."


def test_a_proxy_in_the_environment_is_not_used(receiver, monkeypatch):
    with Receiver() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert attempt(receiver.url).status == 204
    assert proxy.connections == 0


def test_each_failure_names_its_cause(receiver):
    assert attempt("http://lms.test/").failure == "The host's name was not found."
    receiver.answer = lambda handler: handler.wfile.write(b"SSH-2.0\r\n\r\n")
    assert attempt(receiver.url).failure == "The connection ended without a proper HTTP answer."
    with socket.socket() as unheard:
        unheard.bind((ALLOWED_HOST, 0))
        assert attempt(f"http://{ALLOWED_HOST}:{unheard.getsockname()[1]}/").failure == "No connection could be made."


def test_a_certificate_that_nobody_vouches_for_is_refused(tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate(tmp_path, "receiver"))
    receiver = Receiver("127.0.0.1")
    receiver.socket = context.wrap_socket(receiver.socket, server_side=True)
    with receiver:
        failure = attempt(receiver.url.replace("http", "https"), allowed=["127.0.0.1"]).failure
    assert "certificate is not trusted" in failure
    assert receiver.received == []


def test_a_receiver_that_never_answers_is_given_up(receiver):
    receiver.answer = never
    assert attempt(receiver.url, seconds=0.1).failure == "There was no answer in 0.1 s."


@pytest.mark.parametrize(
    ("start", "repeated", "code"),
    [
        (b"HTTP/1.1 200 OK\r\n\r\n", b"x", 200),
        (b"HTTP/1.1 200 OK\r\n", b"A: b\r\n", 0),
        (b"", b"HTTP/1.1 100 Continue\r\n\r\n", 0),
    ],
    ids=["body", "headers", "interim answers"],
)
def test_an_endless_answer_is_cut_short(receiver, start, repeated, code):
    was_cut = threading.Event()

    def endlessly(handler):
        try:
            handler.wfile.write(start)
            for _ in range(64 * MB // len(repeated * KB)):
                handler.wfile.write(repeated * KB)
        except OSError:
            was_cut.set()

    receiver.answer = endlessly
    assert attempt(receiver.url).status == code
    assert was_cut.wait(60)


def is_connected_to(port):
    """Says whether a process still holds a connection to the port. The table shows a closed one with no inode."""
    rows = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:])
    return any(row[2].endswith(f":{port:04X}") and row[9] != "0" for row in rows)


def test_a_receiver_that_never_reads_keeps_no_connection_open():
    async def send(port):
        async with transport(seconds=0.3) as opened:
            outcome = await opened.send(Message("PUT", f"http://{ALLOWED_HOST}:{port}/", {}, bytes(16 * MB)))
            assert "no answer" in outcome.attempt.failure
            await asyncio.to_thread(eventually, lambda: not is_connected_to(port), 10)

    with socket.create_server((ALLOWED_HOST, 0)) as deaf:
        uvloop.run(send(deaf.getsockname()[1]))
