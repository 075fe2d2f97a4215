"""What the catalog and the judge nodes agree on about NATS."""

import contextlib
import logging
from collections.abc import AsyncIterator, Iterator

import nats
from nats.aio.client import Client

from dicast.errors import Unavailable
from dicast.lifecycle import patiently
from dicast.limits import KB
from dicast.settings import setting

JOBS_STREAM, RESULTS_STREAM = "DICAST_JOBS", "DICAST_RESULTS"
JOBS_SUBJECTS = "dicast.jobs.>"
RESULTS_SUBJECT = "dicast.results"
WAKE_SUBJECT = "dicast.wake"
"""The catalog says here which consumer has a new job."""
ANNOUNCE_SUBJECT = "dicast.nodes"
PRACTICE, OVERFLOW = LANES = ("practice", "overflow")
"""In the order in which nodes serve them."""
LEASE_SECONDS = 10
MAX_INLINE_BYTES = 192 * KB
"""A larger source or result travels as a blob, which keeps every message under 256 KB."""
log = logging.getLogger(__name__)


def job_subject(lane: str, language: str) -> str:
    return f"dicast.jobs.{lane}.{language}"


def consumer_name(lane: str, language: str) -> str:
    return f"{lane}-{language}"


def progress_subject(submission_id: int) -> str:
    return f"dicast.progress.{submission_id}"


@contextlib.asynccontextmanager
async def connect_to_nats(name: str) -> AsyncIterator[Client]:
    url, client = setting("NATS_URL"), Client()

    async def report(error: Exception) -> None:
        log.warning("NATS: %s", error or type(error).__name__)

    async def connect() -> None:
        with nats_errors():
            await client.connect(
                url, name=name, error_cb=report, max_reconnect_attempts=1, reconnect_time_wait=0, ping_interval=5
            )

    await patiently(connect)
    # The first connection gives up in the end, so that a wrong address shows. Later ones never do.
    client.options.update(max_reconnect_attempts=-1, reconnect_time_wait=0.5)
    try:
        yield client
    finally:
        with contextlib.suppress(OSError, RuntimeError, nats.errors.Error):
            await client.close()


@contextlib.contextmanager
def nats_errors() -> Iterator[None]:
    try:
        yield
    except (nats.errors.Error, OSError) as error:
        raise Unavailable(f"NATS is not answering ({error}). Check that it runs, and DICAST_NATS_URL.") from None
