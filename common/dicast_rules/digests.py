"""The digests that name blobs."""

import hashlib
from collections.abc import Iterable

from dicast.v1.files_pb2 import Digest

BLOBS_AT_ONCE = 16
BYTES_AT_ONCE = 16 << 20


def digest_of(content: bytes) -> Digest:
    return Digest(hash=hashlib.sha256(content).hexdigest(), size=len(content))


def batches(digests: Iterable[Digest]) -> list[list[Digest]]:
    """Splits the blobs into lists of as many as may be on their way at once."""
    found: list[list[Digest]] = []
    for digest in digests:
        if not found or is_full(found[-1]):
            found.append([])
        found[-1].append(digest)
    return found


def is_full(batch: list[Digest]) -> bool:
    return len(batch) == BLOBS_AT_ONCE or sum(digest.size for digest in batch) >= BYTES_AT_ONCE
