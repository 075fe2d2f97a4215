import hashlib
from collections.abc import Iterable

from dicast.v1.files_pb2 import Digest

BLOBS_AT_ONCE = 16
BYTES_AT_ONCE = 16 << 20


def digest_of(content: bytes) -> Digest:
    return Digest(hash=hashlib.sha256(content).hexdigest(), size=len(content))


def batches(digests: Iterable[Digest]) -> list[list[Digest]]:
    """As many blobs as may be on their way at once."""
    found: list[list[Digest]] = []
    for digest in digests:
        if not found or len(found[-1]) == BLOBS_AT_ONCE or sum(each.size for each in found[-1]) >= BYTES_AT_ONCE:
            found.append([])
        found[-1].append(digest)
    return found
