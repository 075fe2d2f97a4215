"""Blobs on this node's disk. They are named by digest, so an entry is never out of date."""

import asyncio
import contextlib
import fcntl
import itertools
import os
import tempfile
from collections import Counter, OrderedDict
from collections.abc import AsyncIterator, Iterable, Iterator
from pathlib import Path

from dicast.errors import NotReady
from dicast.settings import cache_folder, setting
from dicast.v1.files_pb2 import Digest
from dicast_rules.digests import digest_of
from dicast_server.blobs import Blobs
from dicast_server.lifecycle import all_or_first_error, patiently

FETCHES_AT_ONCE = 8
FETCH_PATIENCE_SECONDS = 5
# Opening a file costs more than a tiny test should, so those are also kept in memory.
TINY_BYTES = 2048
MAX_TINY_BLOBS = 16_000


class CacheFault(Exception):
    """This node's disk has let it down."""


@contextlib.contextmanager
def own_folder() -> Iterator[tuple[Path, str]]:
    """Yields a folder that no other node is using, and what sets its name apart from theirs, such as "-2"."""
    chosen = setting("BLOB_CACHE", "")
    numbers = [1] if chosen else itertools.count(1)
    for number in numbers:
        ordinal = "" if number == 1 else f"-{number}"
        folder = Path(chosen or cache_folder() / f"blobs{ordinal}")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            continue
        with contextlib.ExitStack() as held:
            held.callback(os.close, descriptor)
            yield folder, ordinal
        return
    raise NotReady(f"Another node keeps its tests in {chosen}. Give this one another DICAST_BLOB_CACHE.")


class BlobCache:
    """Keeps at most `capacity` bytes beyond what running jobs need, dropping the least recently used."""

    def __init__(self, folder: Path, capacity: int, blobs: Blobs) -> None:
        self._folder = folder
        self._capacity = capacity
        self._blobs = blobs
        found = sorted((each for each in os.scandir(folder) if each.is_file()), key=lambda entry: entry.stat().st_mtime)
        self._sizes = OrderedDict((entry.name, entry.stat().st_size) for entry in found)
        self._total = sum(self._sizes.values())
        self._verified: dict[str, tuple[int, int]] = {}
        """The time stamp and size that each file had when it matched its digest."""
        self._tiny: dict[str, bytes] = {}
        self._refused_size = 1
        self._in_use: Counter[str] = Counter()
        self._fetching: dict[str, asyncio.Lock] = {}
        self._turns = asyncio.Semaphore(FETCHES_AT_ONCE)

    @contextlib.asynccontextmanager
    async def holding(self, digests: Iterable[Digest]) -> AsyncIterator[None]:
        """Fetches these blobs, and keeps them for `read` until the block ends."""
        wanted = {digest.hash: digest for digest in digests if digest.hash}
        self._in_use.update(wanted.keys())
        try:
            # A thread that outlasts its job can verify a blob that has just been evicted.
            lacking = (each for name, each in wanted.items() if name not in self._verified or name not in self._sizes)
            await all_or_first_error(map(self._fetch, lacking))
            for name in wanted:
                self._sizes.move_to_end(name)
            yield
        finally:
            self._in_use -= Counter(wanted.keys())
            self._evict(self._capacity)

    def read(self, digest: Digest) -> bytes:
        """Returns a blob, in any thread. A file that has changed is refused, and the next job fetches it again."""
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
        raise CacheFault(f"The cached file {digest.hash} in {self._folder} is missing or damaged.")

    def check(self) -> None:
        """Raises CacheFault while the disk has no room for the last blob that it refused."""
        self._write(".trial", bytes(self._refused_size))
        (self._folder / ".trial").unlink()

    async def _fetch(self, digest: Digest) -> None:
        async with self._fetching.setdefault(digest.hash, asyncio.Lock()), self._turns:
            if digest.hash in self._sizes:
                with contextlib.suppress(CacheFault):
                    await asyncio.to_thread(self.read, digest)
                    return
            content = await patiently(lambda: self._blobs.read(digest), FETCH_PATIENCE_SECONDS)
            try:
                stamp = await asyncio.to_thread(self._write, digest.hash, content)
            except CacheFault:
                self._refused_size = len(content)
                self._evict(0)
                raise
            self._total += len(content) - self._sizes.get(digest.hash, 0)
            self._sizes[digest.hash] = len(content)
            self._verified[digest.hash] = stamp

    def _write(self, name: str, content: bytes) -> tuple[int, int]:
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._folder) as file:
                file.write(content)
                file.flush()
                (self._folder / name).unlink(missing_ok=True)
                os.link(file.name, self._folder / name)
                return os.fstat(file.fileno()).st_mtime_ns, len(content)
        except OSError as error:
            raise CacheFault(f"Tests cannot be kept in {self._folder}: {error.strerror}.") from None

    def _evict(self, down_to: int) -> None:
        if self._total <= down_to:
            return
        for name in [name for name in self._sizes if name not in self._in_use]:
            if self._total <= down_to:
                break
            self._total -= self._sizes.pop(name)
            self._verified.pop(name, None)
            self._tiny.pop(name, None)
            self._fetching.pop(name, None)
            with contextlib.suppress(OSError):
                (self._folder / name).unlink()
