"""Blobs on this node's disk. They are named by digest, so an entry is never out of date."""

import asyncio
import contextlib
import os
import tempfile
from collections import Counter, OrderedDict
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

from dicast.blobs import Blobs
from dicast.digests import digest_of
from dicast.errors import Corrupt
from dicast.lifecycle import all_or_first_error, patiently
from dicast.v1.files_pb2 import Digest

FETCHES_AT_ONCE = 8
# Opening a file costs more than a tiny test should, so those are also kept in memory.
TINY_BYTES, MAX_TINY_BLOBS = 2048, 16_000


class BlobCache:
    """Keeps at most `capacity` bytes beyond what running jobs need, dropping the least recently used."""

    def __init__(self, folder: Path, capacity: int, blobs: Blobs) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder, self._capacity, self._blobs = folder, capacity, blobs
        found = sorted(os.scandir(folder), key=lambda entry: entry.stat().st_mtime)
        self._sizes = OrderedDict((entry.name, entry.stat().st_size) for entry in found)
        self._total = sum(self._sizes.values())
        self._verified: dict[str, tuple[int, int]] = {}
        """The time stamp and size that each file had when it matched its digest."""
        self._tiny: dict[str, bytes] = {}
        self._in_use: Counter[str] = Counter()
        self._fetching: dict[str, asyncio.Lock] = {}
        self._turns = asyncio.Semaphore(FETCHES_AT_ONCE)

    @contextlib.asynccontextmanager
    async def holding(self, digests: Iterable[Digest]) -> AsyncIterator[None]:
        """Inside, `read` has all of these."""
        wanted = {digest.hash: digest for digest in digests}
        self._in_use.update(wanted.keys())
        try:
            await all_or_first_error(self._fetch(each) for name, each in wanted.items() if name not in self._verified)
            for name in wanted:
                self._sizes.move_to_end(name)
            yield
        finally:
            self._in_use -= Counter(wanted.keys())
            self._evict()

    def read(self, digest: Digest) -> bytes:
        """From any thread. A file that has changed is refused, and fetched again by the next job that needs it."""
        if (content := self._tiny.get(digest.hash)) is not None:
            return content
        known = self._verified.get(digest.hash)
        try:
            descriptor = os.open(f"{self._folder}/{digest.hash}", os.O_RDONLY)
            try:
                content = os.read(descriptor, digest.size + 1)
                stamp = (os.fstat(descriptor).st_mtime_ns, len(content))
            finally:
                os.close(descriptor)
            if stamp == known or digest_of(content) == digest:
                self._verified[digest.hash] = stamp
                if len(self._tiny) >= MAX_TINY_BLOBS:
                    self._tiny.clear()
                if len(content) <= TINY_BYTES:
                    self._tiny[digest.hash] = content
                return content
        except OSError:
            pass
        self._verified.pop(digest.hash, None)
        raise Corrupt(f"The cached file {digest.hash} in {self._folder} is missing or damaged.")

    async def _fetch(self, digest: Digest) -> None:
        async with self._fetching.setdefault(digest.hash, asyncio.Lock()), self._turns:
            if digest.hash in self._sizes:
                with contextlib.suppress(Corrupt):
                    await asyncio.to_thread(self.read, digest)
                    return
            content = await patiently(lambda: self._blobs.read(digest))
            stamp = await asyncio.to_thread(self._write, digest.hash, content)
            self._total += len(content) - self._sizes.get(digest.hash, 0)
            self._sizes[digest.hash], self._verified[digest.hash] = len(content), stamp

    def _write(self, name: str, content: bytes) -> tuple[int, int]:
        with tempfile.NamedTemporaryFile(dir=self._folder) as file:
            file.write(content)
            file.flush()
            (self._folder / name).unlink(missing_ok=True)
            os.link(file.name, self._folder / name)
            return os.fstat(file.fileno()).st_mtime_ns, len(content)

    def _evict(self) -> None:
        if self._total <= self._capacity:
            return
        for name in [name for name in self._sizes if name not in self._in_use]:
            if self._total <= self._capacity:
                break
            self._total -= self._sizes.pop(name)
            self._verified.pop(name, None)
            self._tiny.pop(name, None)
            self._fetching.pop(name, None)
            (self._folder / name).unlink(missing_ok=True)
