"""What the catalog and the judge nodes agree on about NATS."""

import contextlib
import logging
import re
import signal
import ssl
from collections.abc import AsyncIterator, Iterator

import nats
from nats.aio.client import Client

from dicast import tls
from dicast.errors import Invalid, Unavailable
from dicast.limits import KB
from dicast.settings import setting
from dicast_server.lifecycle import patiently

JOB_FORMAT = 1
"""It grows whenever a node of the last release would misread a job, or the catalog its result. 0.1.0 has format 0.

It is part of the consumers' names, so a node cannot pull a job in another format. Jobs, results and the nodes'
announcements carry it too, and each is checked on arrival.
"""
CONSUMER_PREFIX = f"format{JOB_FORMAT}"
JOBS_STREAM = "DICAST_JOBS"
RESULTS_STREAM = "DICAST_RESULTS"
JOBS_SUBJECTS = "dicast.jobs.>"
RESULTS_SUBJECT = "dicast.results"
WAKE_SUBJECT = "dicast.wake"
"""The catalog says here which consumers have jobs, with spaces between their names."""
CANCEL_SUBJECT = "dicast.cancel"
"""The catalog says here the id of an execution that it has deleted, and the nodes that are running it stop."""
ANNOUNCE_SUBJECT = "dicast.nodes"
ANNOUNCE_SECONDS = 2
CONTEST = "contest"
PRACTICE = "practice"
OVERFLOW = "overflow"
BACKGROUND = "background"
LANES = (CONTEST, PRACTICE, OVERFLOW, BACKGROUND)
"""Nodes serve the lanes in this order."""
LEASE_SECONDS = 10
MAX_INLINE_BYTES = 192 * KB
"""A larger source or result travels as a blob, which keeps every message under 256 KB."""
PULL_SUBJECTS = f"$JS.API.CONSUMER.MSG.NEXT.{JOBS_STREAM}"
CATALOG = "catalog"
JUDGE = "judge"
JUDGE_PERMISSIONS = {
    "publish": [
        f"{PULL_SUBJECTS}.*",
        f"$JS.ACK.{JOBS_STREAM}.>",
        # With js_ack_fc_v2, a domain and an account come first. Any shorter, this would also match the older form of
        # another stream's acknowledgements, with our stream's name in place of the count of deliveries.
        f"$JS.ACK.*.*.{JOBS_STREAM}.*.*.*.*.*.>",
        RESULTS_SUBJECT,
        ANNOUNCE_SUBJECT,
        "dicast.progress.*",
    ],
    "subscribe": [WAKE_SUBJECT, CANCEL_SUBJECT, f"_INBOX_{JUDGE}.>"],
}
"""All that a node's account needs, as NATS's configuration has it."""
log = logging.getLogger(__name__)


def job_subject(lane: str, route: str) -> str:
    return f"dicast.jobs.{JOB_FORMAT}.{lane}.{route}"


def consumer_name(lane: str, route: str) -> str:
    return f"{CONSUMER_PREFIX}-{lane}-{route}"


def lane_and_route(consumer: str) -> tuple[str, str]:
    """Returns what a consumer's name is made of. Both are empty for a consumer of another job format."""
    prefix, _, rest = consumer.partition("-")
    if prefix != CONSUMER_PREFIX:
        return "", ""
    lane, _, route = rest.partition("-")
    return lane, route


def progress_subject(work_id: int) -> str:
    return f"dicast.progress.{work_id}"


@contextlib.asynccontextmanager
async def connect_to_nats(name: str) -> AsyncIterator[Client]:
    urls = setting("NATS_URL").split(",")
    client = Client()
    if not all(re.fullmatch(r"\w+://([^/#?]*@)?[^/#?@]+/?", url) for url in urls):
        raise Invalid(
            "DICAST_NATS_URL must be like nats://USER:PASSWORD@HOST:PORT, with no /, #, ? or comma in the password."
        )
    plain = [tls.host_of(url) for url in urls if not url.startswith(tls.SCHEME)]
    tls.check_plaintext(plain, "NATS_URL", f"Start it with {tls.SCHEME}")
    context = None if plain else ssl.create_default_context(cafile=tls.authorities())

    async def report(error: Exception) -> None:
        log.warning("NATS: %s", error or type(error).__name__)

    async def on_closed() -> None:
        if in_use:  # the client gives up for good at most errors from the server, such as a refused password
            log.error("NATS closed the connection (%s), so this service stops, to be started again.", client.last_error)
            signal.raise_signal(signal.SIGTERM)

    async def connect() -> None:
        with nats_errors():
            await client.connect(
                urls,
                name=name,
                inbox_prefix=f"_INBOX_{name}",
                tls=context,
                error_cb=report,
                closed_cb=on_closed,
                max_reconnect_attempts=1,
                reconnect_time_wait=0,
                ping_interval=5,
            )

    in_use = False
    await patiently(connect)
    in_use = True
    # The first connection gives up in the end, so that a wrong address shows. Later ones never do.
    client.options.update(max_reconnect_attempts=-1, reconnect_time_wait=0.5)
    try:
        yield client
    finally:
        in_use = False
        with contextlib.suppress(OSError, RuntimeError, nats.errors.Error):
            await client.close()


@contextlib.contextmanager
def nats_errors() -> Iterator[None]:
    try:
        yield
    except (nats.errors.Error, OSError) as error:
        raise Unavailable(f"NATS is not answering ({error}). Check that it runs, and DICAST_NATS_URL.") from None
