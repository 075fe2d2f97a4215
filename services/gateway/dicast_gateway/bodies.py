"""Reads a request's body: only from someone who is signed in, before a deadline, and within that account's share.

A small body is simply read, and the catalog checks its token with the call that follows. Before a larger one is read,
the catalog is asked whose it is. It then goes to disk, however slowly it comes, and takes memory only once it is whole.
"""

import asyncio
import io
import tempfile
import time
from collections.abc import AsyncGenerator
from typing import IO, NamedTuple

from starlette.requests import Request

from dicast.errors import Forbidden, Invalid, TooMuch, Unavailable
from dicast.limits import KB, MAX_PACKAGE_BYTES, MB, size_in_words, too_large
from dicast.v1.user_pb2 import ROLE_SERVICE, ROLE_STUDENT
from dicast_gateway.admission import hold_until_reply
from dicast_gateway.callers import account_of, token_of, user_of
from dicast_gateway.connections import STALL_SECONDS, Progress
from dicast_gateway.rest.json_bodies import count_of_marks
from dicast_server.budgets import Budget

SMALL_BYTES = 32 * KB
OPEN_BYTES = 8 * KB
"""The most that a route takes if it needs no token."""
OPEN_PATHS = ("/sign-in", "/sign-out", "/v1/tokens:signIn")
SLICE_BYTES = 16 * KB
MAX_FEW_MARKS = 200
MAX_FEW_PARTS = 40
MAX_WAITING = 64
ON_DISK = Budget(total=1024 * MB, share=64 * MB, max_waiting=MAX_WAITING)
IN_MEMORY = Budget(total=24 * MB, share=8 * MB, wait_seconds=300)
"""Many may wait for memory, because they wait on disk. Those that wait for the disk are in memory."""
PACKAGES = Budget(
    total=2 * MAX_PACKAGE_BYTES,
    share=MAX_PACKAGE_BYTES,
    max_waiting=MAX_WAITING,
    refusal="Other packages are being uploaded, and there is no room for this one. Send it again when they are done.",
)
LEAST_CLAIM = MB
"""A connection and its buffers cost memory too, so an account can have only so many."""
LEAST_CLAIM_OF_SERVICE = 100 * KB
"""A service hands in for all its users, who may share a deadline."""


class Limit(NamedTuple):
    """The catalog applies the exact limit. The gateway leaves room for base64, and only protects itself."""

    size: int
    subject: str = "one upload"
    advice: str = "Send large tests in a ZIP, or in several."
    growth: float = 4 / 3
    """How many times as large the content may be in the body."""
    refusal_of_students: str = ""
    """If the route is not for students, what one is told before a large body is read."""

    @property
    def with_room(self) -> int:
        return int(self.size * self.growth) + min(self.size, MB)


class Body(NamedTuple):
    file: IO[bytes]
    account: str
    """Whose it is, if the body is large or has many parts. It is empty for one that costs nothing to parse."""


async def read_body(request: Request, limit: Limit) -> Body:
    """The memory for parsing the body is this request's until its reply starts."""
    if request.scope["path"] in OPEN_PATHS:
        return await read_open_body(request)
    if is_small(request) and token_of(request):
        content = await read_whole(request, limit)
        account = "" if has_few_parts(content) else await account_of(request)
        return Body(io.BytesIO(content), account)
    user = await user_of(request)
    if user.role == ROLE_STUDENT and limit.refusal_of_students:
        raise Forbidden(limit.refusal_of_students)
    account = user.name
    least_claim = LEAST_CLAIM_OF_SERVICE if user.role == ROLE_SERVICE else LEAST_CLAIM
    await hold_until_reply(request, ON_DISK.hold(account, max(checked_size(request, limit), least_claim)))
    file = request.state.held.enter_context(tempfile.SpooledTemporaryFile(SMALL_BYTES))  # noqa: SIM115
    async for piece in pieces_of(request, limit):
        try:
            file.write(piece)
        except OSError as error:
            raise no_room(error) from None
    await hold_until_reply(request, IN_MEMORY.hold(account, file.tell()))
    file.seek(0)
    return Body(file, account)


async def read_open_body(request: Request) -> Body:
    advice = "Send only a name and a password, or a code."
    content = await read_whole(request, Limit(OPEN_BYTES, "signing in", advice))
    if not has_few_parts(content):
        raise Invalid(f"The request has too many fields. {advice}")
    return Body(io.BytesIO(content), "")


async def package_pieces(request: Request) -> AsyncGenerator[bytes]:
    """A package never has to be in memory, so it goes straight to the parser of its form."""
    limit = Limit(MAX_PACKAGE_BYTES)
    account = await account_of(request)
    claim = max(checked_size(request, limit), MAX_PACKAGE_BYTES // 16)
    await hold_until_reply(request, PACKAGES.hold(account, claim))
    return pieces_of(request, limit)


async def read_whole(request: Request, limit: Limit) -> bytes:
    return b"".join([piece async for piece in pieces_of(request, limit)])


def has_few_parts(content: bytes) -> bool:
    """Counts what JSON puts between values, and the lines that start the parts of a form."""
    if content.count(b"\r\n--") > MAX_FEW_PARTS:
        return False
    return content.startswith(b"--") or count_of_marks(content) <= MAX_FEW_MARKS


def is_small(request: Request) -> bool:
    """Returns whether the body is read without a share of the disk or of memory."""
    size = announced_size(request)
    return size is not None and size <= SMALL_BYTES


def announced_size(request: Request) -> int | None:
    """Returns None for a body that comes in chunks."""
    return None if "transfer-encoding" in request.headers else int(request.headers.get("content-length", 0))


def checked_size(request: Request, limit: Limit) -> int:
    """Returns the most that the body can have."""
    size = announced_size(request)
    if size is None:
        return limit.with_room
    if size > limit.with_room:
        raise Invalid(f"{too_large('The request', size, limit.size, limit.subject)} {limit.advice}")
    return size


async def pieces_of(request: Request, limit: Limit) -> AsyncGenerator[bytes]:
    checked_size(request, limit)
    size = 0
    progress = Progress()
    stream = request.stream()
    while True:
        try:
            async with asyncio.timeout(progress.deadline - time.monotonic()):
                piece = await anext(stream)
        except TimeoutError:
            raise Unavailable(f"The upload stalled, or crawled, for {STALL_SECONDS} s. Send it again.") from None
        if not piece:
            return
        size += len(piece)
        if size > limit.with_room:
            subject = f"the limit for {limit.subject}, {size_in_words(limit.size)}"
            raise Invalid(f"The request is over {subject}. {limit.advice}")
        yield piece
        progress.note(len(piece))


async def file_pieces(file: IO[bytes]) -> AsyncGenerator[bytes]:
    while piece := file.read(8 * SLICE_BYTES):
        yield piece


async def in_slices(pieces: AsyncGenerator[bytes]) -> AsyncGenerator[bytes]:
    """Lets other requests in between the slices, so that a parser on the event loop never has it for long."""
    async for piece in pieces:
        for start in range(0, len(piece), SLICE_BYTES):
            yield piece[start : start + SLICE_BYTES]
            if len(piece) > SLICE_BYTES:
                await asyncio.sleep(0)


def no_room(error: OSError) -> TooMuch:
    return TooMuch(f"The gateway cannot store the upload ({error.strerror}). Try later, or tell its operator.")
