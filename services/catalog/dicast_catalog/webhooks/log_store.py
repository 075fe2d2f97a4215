"""The SQL that reads, replays and trims the log of deliveries."""

from typing import NamedTuple
from uuid import UUID

import asyncpg

from dicast.v1.webhook_pb2 import (
    DELIVERY_STATE_DELIVERED,
    DELIVERY_STATE_FAILED,
    DELIVERY_STATE_PENDING,
    Delivery,
    DeliveryAttempt,
    DeliveryState,
    ListDeliveriesRequest,
)
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.outbox import WebhookEvent
from dicast_catalog.platform.requests import Page

STATES = (DELIVERY_STATE_PENDING, DELIVERY_STATE_DELIVERED, DELIVERY_STATE_FAILED)
COLUMNS = "id, public_id, webhook_id, submission_id, execution_public_id, state, attempts, created_at, due_at"
IS_CALLERS = "d.user_id = $caller_id"
REPLAY = f"UPDATE deliveries d SET state = {DELIVERY_STATE_PENDING}, due_at = now(), tries = 0, ended_at = NULL"
MAY_BE_DROPPED = f"(state <> {DELIVERY_STATE_PENDING} OR submission_id IS NULL)"
"""A submission's result that waits to be sent is never deleted. Their number is bounded where they are queued."""


class Logged(NamedTuple):
    row_id: int
    delivery: Delivery


def delivery_of(row: asyncpg.Record) -> Delivery:
    return Delivery(
        id=str(row["public_id"]),
        webhook=row["webhook_id"],
        event=WebhookEvent.SUBMISSION if row["submission_id"] else WebhookEvent.EXECUTION,
        submission=row["submission_id"],
        execution=str(row["execution_public_id"] or ""),
        state=row["state"],
        attempts=map(DeliveryAttempt.FromString, row["attempts"]),
        create_time=row["created_at"],
        next_attempt_time=row["due_at"],
    )


def chosen(webhook_id: int) -> str:
    """Returns the condition for the caller's deliveries, or for those to one of their webhooks."""
    return f"{IS_CALLERS} AND d.webhook_id = $webhook_id" if webhook_id else IS_CALLERS


async def page_of(sql: Sql, caller: Caller, request: ListDeliveriesRequest, page: Page) -> list[Logged]:
    """Returns the newest first. Each state is read apart, since the indexes are in order only within one."""
    rows = await sql.fetch(
        f"""SELECT found.* FROM unnest($states::smallint[]) wanted(state), LATERAL (
                SELECT {COLUMNS} FROM deliveries d WHERE {chosen(request.webhook)} AND d.state = wanted.state
                    AND d.id < $below ORDER BY d.id DESC LIMIT $limit) found
            ORDER BY found.id DESC LIMIT $limit""",
        caller_id=caller.id,
        webhook_id=request.webhook,
        states=[state for state in STATES if request.state in (state, 0)],
        below=page.below,
        limit=page.limit,
    )
    return [Logged(row["id"], delivery_of(row)) for row in rows]


async def replay(sql: Sql, caller: Caller, public_id: UUID) -> Delivery | None:
    query = f"{REPLAY} WHERE d.public_id = $public_id AND ({IS_CALLERS}) IS TRUE RETURNING {COLUMNS}"
    row = await sql.fetchrow(query, caller_id=caller.id, public_id=public_id)
    return delivery_of(row) if row else None


async def replay_failed(sql: Sql, caller: Caller, webhook_id: int) -> int:
    """Returns how many there were."""
    count: int = await sql.fetchval(
        f"""WITH replayed AS ({REPLAY} WHERE {chosen(webhook_id)} AND d.state = {DELIVERY_STATE_FAILED} RETURNING id)
            SELECT count(*) FROM replayed""",
        caller_id=caller.id,
        webhook_id=webhook_id,
    )
    return count


async def delete_old(sql: Sql, days: int, limit: int) -> int:
    """Deletes the deliveries that ended so many days ago, or have been due so long, and returns how many."""
    long_ago = "now() - make_interval(days => $days)"
    old = f"""SELECT id FROM deliveries WHERE ended_at < {long_ago}
        UNION ALL SELECT id FROM deliveries WHERE due_at < {long_ago} AND {MAY_BE_DROPPED}"""
    return await delete_some(sql, old, limit, days=days)


async def delete_surplus(sql: Sql, state: DeliveryState.ValueType, kept: int, limit: int) -> int:
    """Deletes what each account has in this state beyond the newest `kept`, and returns how many."""
    surplus = f"""SELECT d.id FROM (
            SELECT user_id FROM deliveries WHERE state = $state GROUP BY user_id HAVING count(*) > $kept::integer
        ) crowded, LATERAL (
            SELECT id, state, submission_id FROM deliveries WHERE user_id = crowded.user_id AND state = $state
            ORDER BY id DESC OFFSET $kept::integer
        ) d WHERE {MAY_BE_DROPPED}"""
    return await delete_some(sql, surplus, limit, state=state, kept=kept)


async def delete_some(sql: Sql, ids: str, limit: int, **parameters: object) -> int:
    count: int = await sql.fetchval(
        f"""WITH deleted AS (
                DELETE FROM deliveries WHERE id = ANY(ARRAY(
                    SELECT id FROM deliveries WHERE id = ANY(ARRAY({ids} LIMIT $limit)) FOR UPDATE SKIP LOCKED))
                RETURNING id
            )
            SELECT count(*) FROM deleted""",
        limit=limit,
        **parameters,
    )
    return count
