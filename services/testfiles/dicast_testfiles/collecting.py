"""Removes the blobs that nothing names.

S3 cannot delete on a condition, so a blob may be written again between being found unused and being deleted. It is
therefore first moved aside, where reads still find it, and removed only if it is still unused a grace period later.
"""

import time
from collections.abc import Collection

from dicast.errors import NotReady
from dicast.internal.v1.testfiles_pb2 import CollectBlobsResponse
from dicast_testfiles.bucket import ASIDE, BLOBS, OWNER, Bucket

MAX_SECONDS = 300
"""What is left after this long waits for the next collection."""


def collect(bucket: Bucket, installation: str, in_use: Collection[str], grace_seconds: int) -> CollectBlobsResponse:
    """Moves unused blobs aside, and removes those that are aside already. It blocks, so call it in a thread."""
    if not (owner := bucket.owner()):
        bucket.claim(installation)
    elif owner != installation:
        raise NotReady(f"The bucket holds another database's files. If that one is gone, delete the object `{OWNER}`.")
    done = CollectBlobsResponse()
    started = time.time()
    for folder in (ASIDE, BLOBS):
        for name, written in bucket.listing(folder):
            if time.time() > started + MAX_SECONDS:
                return done
            if name in in_use:
                if folder == ASIDE:
                    bucket.move(name, ASIDE, BLOBS)
            elif written < started - grace_seconds and folder == ASIDE:
                bucket.remove(name, ASIDE)
                done.removed += 1
            elif written < started - grace_seconds:
                bucket.move(name, BLOBS, ASIDE)
                done.set_aside += 1
    return done
