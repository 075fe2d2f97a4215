"""Work that nobody waits for, and whose failure must not end the catalog."""

import logging
from collections.abc import Awaitable

from dicast.errors import Unavailable
from dicast_server.queue import nats_errors

log = logging.getLogger(__name__)


async def logged(work: Awaitable[object]) -> None:
    """Runs the work, and logs a failure. What fails is delivered again by NATS, or found by the next sweep."""
    try:
        with nats_errors():
            await work
    except Unavailable as error:
        log.warning("%s", error)
    except Exception:
        log.exception("Background work failed")
