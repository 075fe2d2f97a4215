import asyncio

import pytest

from dicast.connection import Connection
from dicast_judge.node.cache import BlobCache, CacheFault
from dicast_server.blobs import Blobs
from tests.running import eventually


@pytest.fixture
def with_blobs(stack):
    """Runs a scenario on the stack's testfiles, noting each blob that is fetched."""
    settings = stack.environment_of("judge-1")

    class Noting(Blobs):
        async def read(self, digest):
            self.fetched.append(digest.hash)
            return await super().read(digest)

    async def run(scenario):
        connection = Connection(settings["DICAST_TESTFILES"], settings["DICAST_JUDGE_SECRET"], "down")
        blobs = Noting(connection)
        blobs.fetched = []
        try:
            await scenario(blobs)
        finally:
            await connection.close()

    return lambda scenario: asyncio.run(run(scenario))


async def content_of(cache, digest):
    async with cache.holding([digest]):
        return cache.read(digest)


def test_a_blob_is_fetched_once_even_across_a_restart(with_blobs, tmp_path):
    async def scenario(blobs):
        digest = await blobs.write(b"once")
        cache = BlobCache(tmp_path, 1000, blobs)
        assert await asyncio.gather(*(content_of(cache, digest) for _ in range(5))) == [b"once"] * 5
        assert await content_of(BlobCache(tmp_path, 1000, blobs), digest) == b"once"
        assert blobs.fetched == [digest.hash]

    with_blobs(scenario)


def overwritten_later(path, content):
    """Overwrites a file. Returns whether the file system's clock had moved on since the last write."""
    before = path.stat().st_mtime_ns
    path.write_bytes(content)
    return path.stat().st_mtime_ns > before


def test_a_damaged_entry_is_never_used_and_is_fetched_again(with_blobs, tmp_path):
    async def scenario(blobs):
        digest = await blobs.write(b"right" * 1000)
        cache = BlobCache(tmp_path, 9000, blobs)
        await content_of(cache, digest)
        eventually(lambda: overwritten_later(tmp_path / digest.hash, b"wrong" * 1000))
        with pytest.raises(CacheFault):
            await content_of(cache, digest)
        assert await content_of(cache, digest) == b"right" * 1000

    with_blobs(scenario)


def test_the_least_recently_used_go_first_and_never_while_held(with_blobs, tmp_path):
    async def scenario(blobs):
        a, b, c = [await blobs.write(letter * 100) for letter in (b"a", b"b", b"c")]
        cache = BlobCache(tmp_path, 200, blobs)
        async with cache.holding([a, b, c]):
            await content_of(cache, a)
            assert cache.read(b) == b"b" * 100
        assert {path.name for path in tmp_path.iterdir()} == {a.hash, c.hash}

    with_blobs(scenario)


def test_a_blob_that_a_late_reader_verifies_as_it_is_evicted_is_fetched_again(with_blobs, tmp_path):
    async def scenario(blobs):
        content = b"late" * 2000
        digest = await blobs.write(content)
        cache = BlobCache(tmp_path, 1000, blobs)
        await content_of(cache, digest)
        (tmp_path / digest.hash).write_bytes(content)  # as a reader sees it that opened it just before
        cache.read(digest)
        (tmp_path / digest.hash).unlink()
        assert await content_of(cache, digest) == content

    with_blobs(scenario)
