"""Requests that hold files travel as streams, because a gRPC message stops at 4 MB. See `File` in files.proto."""

import asyncio
import contextlib
import os
import tempfile
from collections.abc import AsyncIterable, AsyncIterator, Iterator, Mapping
from typing import IO

from google.protobuf.message import Message

from dicast.errors import Invalid, Unavailable, quoted
from dicast.limits import KB, too_large
from dicast.v1.files_pb2 import File

PIECE_BYTES = 512 * KB
STALL_SECONDS = 120
"""Only whole pieces are seen to arrive, so this also sets the slowest link that works."""


def split[Request: Message](head: Request, files: Mapping[str, IO[bytes]]) -> Iterator[Request]:
    """`head`, then the content of each file for the field of its name. Files are read only as they are sent."""
    for name, file in files.items():
        field = getattr(head, name)
        field.size = min(file.seek(0, os.SEEK_END), 0xFFFFFFFF)
        file.seek(0)
        field.content = file.read(PIECE_BYTES)
    yield head
    for name, file in files.items():
        while piece := file.read(PIECE_BYTES):
            yield type(head)(**{name: File(content=piece)})


def download(filename: str, content: bytes) -> Iterator[File]:
    for start in range(0, len(content) or 1, PIECE_BYTES):
        yield File(filename="" if start else filename, content=content[start : start + PIECE_BYTES])


async def named(filename: str, pieces: AsyncIterable[File]) -> AsyncIterator[File]:
    """The name goes with the first piece, so that an error before any content is the whole answer."""
    async for piece in pieces:
        piece.filename = filename
        filename = ""
        yield piece
    if filename:
        yield File(filename=filename)


async def first[Request: Message](requests: AsyncIterator[Request]) -> Request:
    """Returns the head of an upload, which the server has read before it calls a method."""
    return await anext(requests)


async def join[Request: Message](
    head: Request, rest: AsyncIterator[Request], limit: int, advice: str = ""
) -> dict[str, bytes]:
    """The content of each file of an upload, by field name."""
    received: dict[str, list[bytes]] = {}
    async for name, piece in pieces(head, rest, limit, advice):
        received.setdefault(name, []).append(piece)
    return {name: b"".join(parts) for name, parts in received.items()}


async def pieces[Request: Message](
    head: Request, rest: AsyncIterator[Request], limit: int, advice: str = ""
) -> AsyncIterator[tuple[str, bytes]]:
    """Each with the name of its field. It ends with an error unless every file came whole."""
    announced = dict(files_of(head))
    subject = " with ".join(quoted(file.filename) for file in announced.values() if file.filename) or "The upload"
    missing = {name: file.size or len(file.content) for name, file in announced.items()}
    if (size := sum(missing.values())) > limit:
        raise Invalid(f"{too_large(subject, size, limit, 'one upload')} {advice}".strip())
    request: Request | None = head
    while request is not None:
        for name, file in files_of(request):
            piece = file.content
            missing[name] = missing.get(name, 0) - len(piece)
            if missing[name] < 0:
                raise Invalid(f"{subject} is longer than the `size` that its first request gave.", name)
            yield name, piece
        request = await next_piece(rest)
    # A stream that was cut off ends like one that is complete. Only the sizes tell them apart.
    if any(missing.values()):
        raise Invalid(f"{subject} did not arrive whole. Send it again.")


@contextlib.asynccontextmanager
async def spooled[Request: Message](
    head: Request, rest: AsyncIterator[Request], limit: int
) -> AsyncIterator[IO[bytes]]:
    """Gives an upload of one file as a file on disk. That has no name, so a service that is killed leaves nothing."""
    try:
        with tempfile.TemporaryFile() as file:
            async for _, piece in pieces(head, rest, limit):
                await asyncio.to_thread(file.write, piece)
            file.flush()
            yield file
    except OSError as error:
        raise Unavailable(
            f"The server has no room for the upload ({error.strerror}). "
            "Ask the administrator to free space in its temporary folder (TMPDIR)."
        ) from None


async def next_piece[Request: Message](rest: AsyncIterator[Request]) -> Request | None:
    try:
        async with asyncio.timeout(STALL_SECONDS):
            return await anext(rest, None)
    except TimeoutError:
        raise Unavailable(f"The upload stalled for {STALL_SECONDS} s. Send it again.") from None


def files_of(request: Message) -> list[tuple[str, File]]:
    return [(field.name, value) for field, value in request.ListFields() if isinstance(value, File)]
