"""Stores the blobs of samples, which must exist before the transaction that names them."""

from collections.abc import Sequence

from dicast.v1.version_pb2 import Sample
from dicast_server.blobs import Blobs


async def write_sample_blobs(blobs: Blobs, samples: Sequence[Sample], stored: Sequence[Sample]) -> None:
    """Writes each input and output of `samples`, except those that the `stored` samples have already."""
    await blobs.write_all(texts_of(samples) - texts_of(stored))


def texts_of(samples: Sequence[Sample]) -> set[bytes]:
    return {text.encode() for sample in samples for text in (sample.input, sample.output)}
