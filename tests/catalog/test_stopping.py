import asyncio
import os
import subprocess
import sys

import pytest

from dicast.addresses import read_settings
from dicast_catalog.platform.database import open_database

DEAF = """
import asyncio, contextlib, os, signal, time
from dicast_server import lifecycle

async def main():
    print(os.getpid(), flush=True)
    signal.raise_signal(signal.SIGTERM)
    while True:
        with contextlib.suppress(asyncio.CancelledError):
            {waiting}

lifecycle.STOP_SECONDS = 1
lifecycle.run_until_stopped(main())
"""


def test_a_cancellation_is_not_lost_when_the_database_goes_at_the_same_time(stack):
    async def work(database):
        async with database.transaction() as transaction:
            transaction._connection.terminate()
            asyncio.current_task().cancel()
            await asyncio.Future()

    async def run():
        async with open_database(read_settings(stack.data / "catalog.env")["DICAST_DATABASE_URL"]) as database:
            await asyncio.create_task(work(database))

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(run())


@pytest.mark.parametrize("waiting", ["await asyncio.Future()", "time.sleep(60)"])
def test_a_service_that_misses_its_cancellation_still_ends_even_as_the_first_process_of_a_container(waiting):
    as_user = ["--map-current-user"] if os.geteuid() else []
    command = ["unshare", *as_user, "--pid", "--kill-child", sys.executable, "-c", DEAF.format(waiting=waiting)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert (done.stdout, done.returncode, "Timeout" in done.stderr) == ("1\n", 1, True)
