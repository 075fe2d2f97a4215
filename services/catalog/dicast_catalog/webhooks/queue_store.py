"""The SQL by which replicas share the sending of deliveries.

A replica claims a delivery by moving its due time to the end of a lease. If the replica dies, it falls due again.
"""

from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

import asyncpg

from dicast.v1.webhook_pb2 import DeliveryAttempt, DeliveryState
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.webhooks.store import MAY_BE_TOLD, SECRETS, Target, owner_of

LEASE_SECONDS = 60
ATTEMPTS_KEPT = 10
FIRST_OF_A_QUEUE = "SELECT queue, user_id, webhook_id, due_at FROM deliveries WHERE due_at IS NOT NULL"
# It steps through the index from one queue to the next, so a long queue costs no more than a short one.
QUEUES = f"""
    WITH RECURSIVE heads AS (
        ({FIRST_OF_A_QUEUE} ORDER BY queue, due_at LIMIT 1)
        UNION ALL
        SELECT next.* FROM heads, LATERAL (
            {FIRST_OF_A_QUEUE} AND queue > heads.queue ORDER BY queue, due_at LIMIT 1) next
    )
    SELECT queue AS key, heads.user_id AS account, extract(epoch FROM due_at - now())::float AS seconds_to_wait
    FROM heads JOIN users u ON u.id = heads.user_id LEFT JOIN webhooks w ON w.id = heads.webhook_id
    WHERE w.disabled_reason IS NULL AND {MAY_BE_TOLD}"""
CLAIM = f"""
    WITH claimed AS (
        UPDATE deliveries SET due_at = now() + interval '{LEASE_SECONDS} seconds', tries = tries + 1
        WHERE id = ANY(ARRAY(
            SELECT id FROM deliveries WHERE queue = $queue AND due_at <= now()
            ORDER BY due_at LIMIT $limit FOR NO KEY UPDATE SKIP LOCKED))
        RETURNING *
    )
    SELECT d.id, d.public_id, d.webhook_id, d.submission_id, d.execution_public_id, d.tries, d.due_at, d.created_at,
        d.user_id, u.name, u.role, coalesce(w.url, e.callback_url) AS url, {SECRETS} AS secrets,
        e.id AS execution_id, e.external_user, e.size AS request_size, length(j.content) AS result_size
    FROM claimed d JOIN users u ON u.id = d.user_id LEFT JOIN webhooks w ON w.id = d.webhook_id
        LEFT JOIN executions e ON e.public_id = d.execution_public_id LEFT JOIN judgings j ON j.id = e.judging_id"""
END_ATTEMPT = f"""
    WITH ended AS (
        UPDATE deliveries SET state = $state, due_at = now() + $wait::interval,
            ended_at = CASE WHEN $wait::interval IS NULL THEN now() END,
            attempts = attempts[greatest(cardinality(attempts) + 2 - {ATTEMPTS_KEPT}, 1):] || $attempt::bytea
        WHERE id = $id AND due_at = $lease
    )
    SELECT true"""


class Queue(NamedTuple):
    """The pending deliveries of one webhook, or of one account's callbacks."""

    key: int
    account: int
    seconds_to_wait: float
    """Until the first of them is due."""


class KeptExecution(NamedTuple):
    """What is known of an execution before it is read."""

    id: int
    external_user: str
    request_size: int
    result_size: int


class Claimed(NamedTuple):
    """A delivery that this replica is to make an attempt at."""

    id: int
    public_id: UUID
    lease: datetime
    tries: int
    """This one included."""
    created_at: datetime
    owner: Caller
    webhook_id: int | None
    target: Target
    submission_id: int | None
    execution_public_id: UUID | None
    execution: KeptExecution | None
    """It is None for a submission, and once the execution has been deleted."""


async def queues(sql: Sql) -> list[Queue]:
    """Returns those that have something pending, and may be sent to."""
    return [Queue(**row) for row in await sql.fetch(QUEUES)]


async def has_backlog(sql: Sql, webhook_id: int, size: int) -> bool:
    """Says whether the webhook has more than `size` pending deliveries."""
    query = "SELECT true FROM deliveries WHERE queue = $webhook_id AND due_at IS NOT NULL OFFSET $size LIMIT 1"
    return bool(await sql.fetchval(query, webhook_id=webhook_id, size=size))


async def claim(sql: Sql, queue: Queue, limit: int) -> list[Claimed]:
    return [claimed_of(row) for row in await sql.fetch(CLAIM, queue=queue.key, limit=limit)]


def claimed_of(row: asyncpg.Record) -> Claimed:
    execution = None
    if row["execution_id"]:
        execution = KeptExecution(row["execution_id"], row["external_user"], row["request_size"], row["result_size"])
    return Claimed(
        id=row["id"],
        public_id=row["public_id"],
        lease=row["due_at"],
        tries=row["tries"],
        created_at=row["created_at"],
        owner=owner_of(row),
        webhook_id=row["webhook_id"],
        target=Target(row["url"], row["secrets"]),
        submission_id=row["submission_id"],
        execution_public_id=row["execution_public_id"],
        execution=execution,
    )


async def end_attempt(
    database: Database,
    claimed: Claimed,
    attempt: DeliveryAttempt,
    state: DeliveryState.ValueType,
    wait_seconds: float | None = None,
) -> None:
    """Logs the attempt, unless the delivery has been replayed or claimed again since. A pending one needs a wait."""
    await database.fetch_batched(
        END_ATTEMPT,
        lock=claimed.owner.id,  # deleting a webhook or replaying its log holds many of one account's rows
        id=claimed.id,
        lease=claimed.lease,
        state=state,
        wait=None if wait_seconds is None else timedelta(seconds=wait_seconds),
        attempt=attempt.SerializeToString(),
    )
