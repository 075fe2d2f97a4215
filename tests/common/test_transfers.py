"""Deadlines on uploads, downloads and watches, with a real gRPC server and the ten minutes cut to one second.

The passing of time is the subject here, so the pauses are real: they are the slow sender, or the slow link.
"""

import asyncio
import contextlib
import io
import time

import grpc
import pytest

from dicast import AsyncClient, connection, uploads
from dicast.errors import Unavailable
from dicast.limits import KB
from dicast.v1.archive_pb2 import CheckArchiveRequest
from dicast.v1.files_pb2 import File
from dicast.v1.submission_pb2 import Submission
from dicast_catalog.problems import turns

PIECES = 30
PAUSE_SECONDS = 0.05
"""All the pauses together are longer than the deadline, and each is far shorter."""


@pytest.fixture(autouse=True)
def short_deadlines(monkeypatch):
    monkeypatch.setattr(connection, "DEADLINE_SECONDS", 1)
    monkeypatch.setattr(turns, "MAX_SECONDS_BEHIND", 0.2)


@contextlib.asynccontextmanager
async def connected(handler):
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("Test", {"Call": handler})])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    client = connection.Connection(f"127.0.0.1:{port}", "", "down")
    try:
        yield client
    finally:
        await client.close()
        await server.stop(None)


async def upload_slowly(receive):
    def pieces():
        for _ in range(PIECES):
            time.sleep(PAUSE_SECONDS)
            yield File(content=b"x")

    async with connected(grpc.stream_unary_rpc_method_handler(receive)) as client:
        return await client.stream_unary("/Test/Call", request_serializer=File.SerializeToString)(pieces())


async def read_all(send, kind):
    async with connected(grpc.unary_stream_rpc_method_handler(send)) as client:
        return [each async for each in client.unary_stream("/Test/Call", response_deserializer=kind.FromString)(b"")]


async def send_slowly(request, context):
    for _ in range(PIECES):
        await asyncio.sleep(PAUSE_SECONDS)
        yield b""


def test_an_upload_that_makes_progress_outlasts_the_deadline():
    async def count(requests, context):
        return bytes([len([each async for each in requests])])

    assert asyncio.run(upload_slowly(count)) == bytes([PIECES])


def test_an_upload_that_is_never_answered_ends():
    async def ignore(requests, context):
        await asyncio.Future()

    with pytest.raises(Unavailable, match="made no progress"):
        asyncio.run(upload_slowly(ignore))


def test_a_download_that_makes_progress_outlasts_the_deadline():
    assert len(asyncio.run(read_all(send_slowly, File))) == PIECES


def test_a_download_that_stalls_ends():
    async def stall(request, context):
        yield b""
        await asyncio.Future()

    with pytest.raises(Unavailable, match="made no progress"):
        asyncio.run(read_all(stall, File))


def test_a_download_that_nobody_reads_is_ended_on_the_server():
    async def run():
        ended = asyncio.Event()

        async def send(request, context):
            context.add_done_callback(lambda _: ended.set())
            yield b""
            await asyncio.Future()

        async with connected(grpc.unary_stream_rpc_method_handler(send)) as client:
            pieces = client.unary_stream("/Test/Call", response_deserializer=File.FromString)(b"")
            await anext(pieces)
            await ended.wait()
            await anext(pieces)

    with pytest.raises(Unavailable, match="made no progress"):
        asyncio.run(run())


def test_a_watch_ends_at_the_deadline_with_the_error_that_makes_clients_open_it_again():
    with pytest.raises(Unavailable):
        asyncio.run(read_all(send_slowly, Submission))


async def pass_on_slowly(reader, writer):
    with contextlib.closing(writer):
        while piece := await reader.read(10 * KB):
            writer.write(piece)
            await asyncio.sleep(PAUSE_SECONDS)


async def download_over_a_slow_link(stack, slug):
    async def relay(reader, writer):
        host, port = stack.settings["DICAST_GRPC"].split(":")
        far_reader, far_writer = await asyncio.open_connection(host, port)
        both_ways = [pass_on_slowly(reader, far_writer), pass_on_slowly(far_reader, writer)]
        await asyncio.gather(*both_ways, return_exceptions=True)

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as link:
        port = link.sockets[0].getsockname()[1]
        far = connection.Connection(f"127.0.0.1:{port}", stack.token, "down", may_be_slow=True)
        file = io.BytesIO()
        await AsyncClient(far).download_test_file(slug, 1, "input", file)
        await far.close()
        return file.getvalue()


def test_a_download_goes_on_while_pings_queue_behind_it(stack, admin, slug, monkeypatch):
    content = b"1\n" * 200 * KB
    admin.add_test(slug, content, b"", revision=admin.create_problem(slug).revision)
    monkeypatch.setattr(connection, "DEADLINE_SECONDS", 60)
    monkeypatch.setitem(connection.OPTIONS, "grpc.http2.ping_timeout_ms", 500)
    assert asyncio.run(download_over_a_slow_link(stack, slug)) == content


async def take_turns(piece_sizes, pause_seconds=PAUSE_SECONDS, pieces=10):
    """Returns the size that arrived, or the error, for uploads that share one turn."""
    shared = turns.UploadTurns(1, 100 * KB)

    async def upload(piece_size):
        async def rest():
            for _ in range(pieces):
                await asyncio.sleep(pause_seconds)
                yield CheckArchiveRequest(archive=File(content=bytes(piece_size)))

        head = CheckArchiveRequest(archive=File(size=pieces * piece_size))
        async with shared.take(rest()) as paced:
            return len((await uploads.join(head, paced, pieces * piece_size))["archive"])

    return await asyncio.gather(*map(upload, piece_sizes), return_exceptions=True)


def test_a_trickle_loses_its_turn_only_while_another_upload_waits():
    quick, trickle, last_trickle = asyncio.run(take_turns([200 * KB, 1, 1]))
    assert (quick, last_trickle) == (2000 * KB, 10)
    assert "slower than 100 KB a second while others waited" in str(trickle)


def test_a_piece_may_take_long_only_while_no_other_upload_waits():
    too_long = 2 * turns.MAX_SECONDS_BEHIND
    in_the_way, last = asyncio.run(take_turns([200 * KB, 200 * KB], pause_seconds=too_long, pieces=1))
    assert "while others waited" in str(in_the_way)
    assert last == 200 * KB
