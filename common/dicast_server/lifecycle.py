"""How every service starts, waits for what it needs, and stops."""

import asyncio
import contextlib
import faulthandler
import gc
import logging
import resource
import signal
import sys
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from typing import Any

import uvloop

from dicast.errors import Unavailable

LONG_WORK_SECONDS = 6 * 3600
"""The most that a migration, a backup or a restore may take."""
STOP_SECONDS = 20
log = logging.getLogger(__name__)


def run_until_stopped(main: Coroutine[Any, Any, None]) -> None:
    """SIGINT and SIGTERM cancel `main`, once, so that a second signal cannot cut its clean-up short.

    Libraries can swallow a cancellation or block the loop, so a process that lingers prints where it is and exits.
    Any service is safe to kill.
    """

    async def run() -> None:
        task = asyncio.create_task(main)
        stopping = False

        def stop(*_: object) -> None:
            nonlocal stopping
            if stopping:
                return
            stopping = True
            # A thread that needs no GIL. SIGALRM would not do: the kernel ignores it for a container's PID 1.
            faulthandler.dump_traceback_later(STOP_SECONDS, exit=True)
            if not task.done():
                task.get_loop().call_soon_threadsafe(task.cancel)

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, stop)
        with contextlib.suppress(asyncio.CancelledError), first_error():
            await task

    uvloop.run(run())


def switch_threads_often() -> None:
    """While a thread is at work, every step of another request waits for the interpreter: by default for 5 ms."""
    sys.setswitchinterval(0.0005)


def freeze_start_up_objects() -> None:
    """Keeps the garbage collector from walking all modules and tables at each full collection, while requests wait."""
    gc.freeze()


def allow_many_connections() -> None:
    """The usual soft limit is 1,024 open files, and every viewer of a contest takes one."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


@contextlib.contextmanager
def first_error() -> Iterator[None]:
    """Lets the first error out of a task group as itself."""
    try:
        yield
    except ExceptionGroup as group:
        first: Exception = group
        while isinstance(first, ExceptionGroup):
            first = first.exceptions[0]
        raise first from first.__cause__


async def all_or_first_error[Result](work: Iterable[Coroutine[Any, Any, Result]]) -> list[Result]:
    with first_error():
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in work]
    return [task.result() for task in tasks]


async def patiently[Result](attempt: Callable[[], Awaitable[Result]], seconds: float = 60) -> Result:
    """Tries again while a server is unavailable, for so long."""
    deadline = time.monotonic() + seconds
    pause = 0.05
    while True:
        try:
            return await attempt()
        except Unavailable as error:
            if time.monotonic() + pause > deadline:
                raise
            log.info("%s", error)
        await asyncio.sleep(pause)
        pause = min(2 * pause, 1)
