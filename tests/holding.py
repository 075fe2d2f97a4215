"""Ways to hold a solution, a process or a query still, so that a test need not race with it."""

import asyncio
import contextlib
import itertools
import os
import signal
from pathlib import Path

import asyncpg

from tests.running import eventually, named

GATED_TIME_LIMIT_MS = 20_000
"""A program's wait at a gate counts against its wall-clock limit, so give its problem this time limit."""
serials = itertools.count(1)


class Gate:
    """A Python program that starts with `code` waits there, on each test, until it is let through."""

    def __init__(self):
        self.name = f"gate-{next(serials)}"
        self.code = f"""import ctypes, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
ctypes.CDLL(None).prctl(15, b'{self.name}')
signal.sigwait([signal.SIGUSR1])
ctypes.CDLL(None).prctl(15, b'let through')
"""

    def waiting(self):
        """Returns the process ids of the programs that are at the gate now."""
        return named(self.name)

    def wait_for(self, count=1):
        """Returns the programs at the gate, once there are at least so many."""

        def enough():
            waiting = self.waiting()
            return waiting if len(waiting) >= count else None

        return eventually(enough)

    def let_one_through(self):
        program = self.wait_for()[0]
        os.kill(program, signal.SIGUSR1)
        eventually(lambda: program not in self.waiting())

    def open_until(self, condition):
        """Lets through every program that comes, until the condition holds."""

        def let_all_through():
            for program in self.waiting():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(program, signal.SIGUSR1)
            return condition()

        eventually(let_all_through)

    def open_until_judged(self, client, submission_id):
        """Lets a submission through on all its tests, and returns its judging."""
        self.open_until(lambda: client.get_submission(submission_id).judging.verdict)
        return client.wait(submission_id).judging


def has_ended(pid):
    """Returns whether the process is gone, or only waits for its parent to take note."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


@contextlib.contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@contextlib.contextmanager
def holding(stack, statement):
    """Keeps the statement's locks until the block ends. Requests that need them stop, with the locks they have."""
    url = stack.environment_of("catalog")["DICAST_DATABASE_URL"]
    with asyncio.Runner() as runner:
        connection = runner.run(asyncpg.connect(url))
        try:
            runner.run(connection.execute(f"BEGIN; {statement}"))
            yield
        finally:
            runner.run(connection.close())


def wait_until_blocked(stack, kind):
    """Waits until a query waits for a lock of this kind, as `pg_locks` names it."""
    eventually(lambda: stack.sql("SELECT FROM pg_locks WHERE NOT granted AND locktype = $1", kind))
