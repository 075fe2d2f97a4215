import asyncio
import re
import time
from collections.abc import Callable

import asyncpg

from benchmarks.timing import Step
from tests.running import RunningStack


def log_statements(stack: RunningStack) -> Callable[[Step], list[bytes]]:
    """Turns on PostgreSQL's own log. The result gives the statements that a step causes, without the sweep's."""

    async def turn_on() -> None:
        connection = await asyncpg.connect(stack.environment_of("catalog")["DICAST_DATABASE_URL"])
        await connection.execute("ALTER SYSTEM SET log_statement = 'all'")
        await connection.execute("SELECT pg_reload_conf()")
        await connection.close()

    def statements_of(step: Step) -> list[bytes]:
        start = (log := stack.data / "logs" / "postgres.log").stat().st_size
        step()
        statements = re.split(rb"LOG:  (?:execute|statement)", log.read_bytes()[start:])[1:]
        return [each for each in statements if not re.search(rb"FROM (jobs|languages)|INTO languages", each)]

    asyncio.run(turn_on())
    time.sleep(0.5)
    return statements_of
