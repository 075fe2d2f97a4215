"""Requests that hold files travel as streams, because a gRPC message stops at 4 MB. See `File` in files.proto."""

import os
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import IO, TypeVar

from google.protobuf.message import Message

from dicast.errors import Invalid, quoted
from dicast.limits import KB, size_in_words, too_large
from dicast.v1.files_pb2 import File

PIECE_BYTES = 512 * KB
Request = TypeVar("Request", bound=Message)


def split(head: Request, files: Mapping[str, IO[bytes]]) -> Iterator[Request]:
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


async def first(requests: AsyncIterator[Request]) -> Request:
    async for request in requests:
        return request
    raise Invalid("The upload has no request in it.")


async def join(head: Request, rest: AsyncIterator[Request], limit: int, advice: str = "") -> dict[str, bytes]:
    """The content of each file of an upload, by field name."""
    announced = dict(files_of(head))
    subject = " with ".join(quoted(file.filename) for file in announced.values() if file.filename) or "The upload"
    if (size := sum(max(file.size, len(file.content)) for file in announced.values())) > limit:
        raise Invalid(f"{too_large(subject, size, limit, 'one upload')} {advice}".strip())
    received = {name: [file.content] for name, file in announced.items()}
    size = sum(len(parts[0]) for parts in received.values())
    async for request in rest:
        for name, file in files_of(request):
            received.setdefault(name, []).append(piece := file.content)
            size += len(piece)
        if size > limit:
            raise Invalid(f"{subject} is over the limit for one upload, {size_in_words(limit)}. {advice}".strip())
    contents = {name: b"".join(parts) for name, parts in received.items()}
    if any(file.size and file.size != len(contents[name]) for name, file in announced.items()):
        raise Invalid(f"{subject} did not arrive whole. Send it again.")
    return contents


def files_of(request: Message) -> list[tuple[str, File]]:
    return [(field.name, value) for field, value in request.ListFields() if isinstance(value, File)]
