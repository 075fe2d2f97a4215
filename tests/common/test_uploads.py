import asyncio
import io

import pytest

from dicast import uploads
from dicast.errors import Invalid, Unavailable
from dicast.v1.archive_pb2 import CheckArchiveRequest

CONTENT = bytes(range(256)) * 5000


def joined(requests, limit):
    async def rest():
        for request in requests[1:]:
            yield request

    return asyncio.run(uploads.join(requests[0], rest(), limit))


@pytest.fixture
def requests():
    return list(uploads.split(CheckArchiveRequest(problem="p"), {"archive": io.BytesIO(CONTENT)}))


def test_an_upload_may_be_as_large_as_the_limit_and_no_more(requests):
    assert (len(requests), joined(requests, len(CONTENT))) == (3, {"archive": CONTENT})
    with pytest.raises(Invalid, match="the limit for one upload"):
        joined(requests[:1], len(CONTENT) - 1)


def test_an_upload_that_is_cut_off_is_not_taken_for_a_shorter_file(requests):
    with pytest.raises(Invalid, match="did not arrive whole"):
        joined(requests[:-1], len(CONTENT))


def test_an_upload_cannot_outgrow_what_it_announced(requests):
    with pytest.raises(Invalid, match="longer than"):
        joined([*requests, requests[-1]], 2 * len(CONTENT))


def test_an_upload_that_stalls_is_ended(requests, monkeypatch):
    async def stalled():
        yield await asyncio.Future()

    monkeypatch.setattr(uploads, "STALL_SECONDS", 0.01)
    with pytest.raises(Unavailable, match="stalled"):
        asyncio.run(uploads.join(requests[0], stalled(), len(CONTENT)))
