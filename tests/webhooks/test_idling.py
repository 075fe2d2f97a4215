"""What webhooks cost a service that has none."""

import contextlib
import re
import time

from dicast_catalog.platform.news import RECHECK_SECONDS
from tests.running import RIGHT, eventually
from tests.webhooks.sending import run

ROUNDS = 15
LOOPS = 2
"""The follower and the sender each look for work every RECHECK_SECONDS."""
STRAYS = 4
"""The looks that the webhooks of an earlier test may still cause."""


@contextlib.contextmanager
def logged_statements(stack):
    """Gives a list, which after the block has the statements that PostgreSQL ran during it."""
    log = stack.data / "logs" / "postgres.log"
    statements = []
    stack.sql("ALTER SYSTEM SET log_statement = 'all'")
    try:
        stack.sql("SELECT pg_reload_conf()")
        eventually(lambda: stack.sql("SHOW log_statement")[0]["log_statement"] == "all")
        start = log.stat().st_size
        yield statements
        statements += re.split(r"LOG:  (?:execute|statement)", log.read_bytes()[start:].decode())[1:]
    finally:
        stack.sql("ALTER SYSTEM RESET log_statement")
        stack.sql("SELECT pg_reload_conf()")


def test_with_no_webhook_a_result_causes_no_query_about_webhooks(stack, sql, service, problem):
    sql("DELETE FROM deliveries")  # callbacks that other tests have left
    started = time.monotonic()
    with logged_statements(stack) as statements:
        for _ in range(ROUNDS):
            service.wait(service.submit(problem, RIGHT).id)
            run(service)
    regular_looks = LOOPS * (1 + (time.monotonic() - started) // RECHECK_SECONDS)
    about_webhooks = [each for each in statements if re.search(r"\b(webhooks|deliveries)\b", each)]
    finishing = [each for each in about_webhooks if "UPDATE executions" in each]
    assert len(finishing) == ROUNDS, "the statement that finishes an execution also queues its deliveries"
    assert len(about_webhooks) - len(finishing) <= regular_looks + STRAYS
