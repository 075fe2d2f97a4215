import re
import time
from collections.abc import Callable

import asyncpg

from benchmarks.timing import Step
from dicast.client.blocking import wait_for
from tests.running import RunningStack

SWEEPS = (
    rb"FROM (jobs|nodes|rejudges)|INTO nodes|number_events|FROM webhooks w JOIN users|WITH RECURSIVE heads"
    rb"|^: (BEGIN|COMMIT)"
)


def log_statements(stack: RunningStack, leave_out: bytes = SWEEPS) -> Callable[[Step], list[bytes]]:
    """Turns on PostgreSQL's own log. The result gives the statements that a step causes."""

    async def turn_on() -> None:
        connection = await asyncpg.connect(stack.environment_of("catalog")["DICAST_DATABASE_URL"])
        await connection.execute("ALTER SYSTEM SET log_statement = 'all'")
        await connection.execute("SELECT pg_reload_conf()")
        await connection.close()

    def statements_of(step: Step) -> list[bytes]:
        start = (log := stack.data / "logs" / "postgres.log").stat().st_size
        step()
        statements = re.split(rb"LOG:  (?:execute|statement)", log.read_bytes()[start:])[1:]
        return [each for each in statements if not re.search(leave_out, each)]

    wait_for(turn_on())
    time.sleep(0.5)
    return statements_of
