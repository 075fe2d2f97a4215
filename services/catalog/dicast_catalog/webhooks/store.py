"""The SQL of webhooks."""

from collections.abc import Sequence
from typing import NamedTuple

import asyncpg

from dicast.v1.user_pb2 import ROLE_STUDENT
from dicast.v1.webhook_pb2 import Webhook
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.outbox import WebhookEvent
from dicast_catalog.webhooks.rules import no_such_webhook

COLUMNS = """id, url, events, description, disabled_reason IS NOT NULL AS disabled, disabled_reason,
    created_at AS create_time"""
IS_CALLERS = "id = $webhook_id AND user_id = $caller_id"
SECRETS = "array_remove(ARRAY[w.secret, CASE WHEN w.rotated_at > now() - interval '1 day' THEN w.old_secret END], NULL)"
"""Those that sign the messages of the webhook `w`."""
MAY_BE_TOLD = f"NOT u.disabled AND u.role <> {ROLE_STUDENT}"
"""The condition that the account `u` may have webhooks now."""


class Target(NamedTuple):
    url: str
    secrets: list[str]


class Follower(NamedTuple):
    """An enabled webhook that is told of submissions."""

    id: int
    owner: Caller
    position: int


def owner_of(row: asyncpg.Record) -> Caller:
    return Caller(row["user_id"], row["name"], row["role"], token_id=0)


async def insert(sql: Sql, caller: Caller, new: Webhook, request_id: str | None, position: int) -> Webhook:
    [row] = await sql.fetch(
        f"""INSERT INTO webhooks (user_id, request_id, url, events, description, secret, disabled_reason, position)
            VALUES ($caller_id, $request_id, $url, $events, $description, $secret, $disabled_reason, $position)
            ON CONFLICT (user_id, request_id) DO UPDATE SET secret = excluded.secret RETURNING {COLUMNS}, secret""",
        **parameters_of(new),
        caller_id=caller.id,
        request_id=request_id,
        secret=new.secret,
        position=position,
    )
    return Webhook(**row)


def parameters_of(webhook: Webhook) -> dict[str, object]:
    return {
        "url": webhook.url,
        "events": sorted(set(webhook.events)),
        "description": webhook.description,
        "disabled_reason": (webhook.disabled_reason or "Its owner disabled it.") if webhook.disabled else None,
    }


async def of_account(sql: Sql, caller: Caller) -> list[Webhook]:
    rows = await sql.fetch(
        f"SELECT {COLUMNS} FROM webhooks WHERE user_id = $caller_id ORDER BY id", caller_id=caller.id
    )
    return [Webhook(**row) for row in rows]


async def callers_row(sql: Sql, query: str, caller: Caller, webhook_id: int, **parameters: object) -> asyncpg.Record:
    """Runs a query that has IS_CALLERS as a condition, and raises NotFound if it gives no row."""
    if row := await sql.fetchrow(query, caller_id=caller.id, webhook_id=webhook_id, **parameters):
        return row
    raise no_such_webhook(webhook_id)


async def callers_own(sql: Sql, caller: Caller, webhook_id: int, *, lock: bool = False) -> Webhook:
    query = f"SELECT {COLUMNS} FROM webhooks WHERE {IS_CALLERS}"
    if lock:
        query += " FOR NO KEY UPDATE"
    return Webhook(**await callers_row(sql, query, caller, webhook_id))


async def target_of(sql: Sql, caller: Caller, webhook_id: int) -> Target:
    query = f"SELECT url, {SECRETS} AS secrets FROM webhooks w WHERE {IS_CALLERS}"
    return Target(**await callers_row(sql, query, caller, webhook_id))


async def update(sql: Sql, caller: Caller, webhook: Webhook, position: int) -> Webhook:
    """Saves the webhook. If it was not told of submissions so far, it starts at `position`."""
    query = f"""UPDATE webhooks SET url = $url, events = $events, description = $description,
            disabled_reason = $disabled_reason,
            position = CASE WHEN '{WebhookEvent.SUBMISSION}' = ANY(events) THEN position ELSE $position END
        WHERE {IS_CALLERS} RETURNING {COLUMNS}"""
    return Webhook(**await callers_row(sql, query, caller, webhook.id, **parameters_of(webhook), position=position))


async def rotate_secret(sql: Sql, caller: Caller, webhook_id: int, secret: str, request_id: str | None) -> Webhook:
    query = f"""UPDATE webhooks SET secret = $secret, rotated_at = now(), rotation_request_id = $request_id,
            old_secret = CASE WHEN rotation_request_id = $request_id THEN old_secret ELSE secret END
        WHERE {IS_CALLERS} RETURNING {COLUMNS}, secret"""
    return Webhook(**await callers_row(sql, query, caller, webhook_id, secret=secret, request_id=request_id))


async def delete(sql: Sql, caller: Caller, webhook_id: int) -> Webhook:
    query = f"DELETE FROM webhooks WHERE {IS_CALLERS} RETURNING {COLUMNS}"
    return Webhook(**await callers_row(sql, query, caller, webhook_id))


async def disable(sql: Sql, webhook_id: int, url: str, reason: str) -> None:
    """Disables the webhook, unless it has been given another URL."""
    await sql.fetch(
        "UPDATE webhooks SET disabled_reason = $reason WHERE id = $webhook_id AND url = $url",
        webhook_id=webhook_id,
        url=url,
        reason=reason,
    )


async def followers(sql: Sql) -> list[Follower]:
    rows = await sql.fetch(
        f"""SELECT w.id, w.position, w.user_id, u.name, u.role FROM webhooks w JOIN users u ON u.id = w.user_id
            WHERE '{WebhookEvent.SUBMISSION}' = ANY(w.events) AND w.disabled_reason IS NULL AND {MAY_BE_TOLD}
            ORDER BY w.id"""
    )
    return [Follower(row["id"], owner_of(row), row["position"]) for row in rows]


async def advance(sql: Sql, follower: Follower, position: int, submission_ids: Sequence[int]) -> None:
    """Queues these submissions and moves the webhook on, unless another replica has moved it since it was read."""
    await sql.fetch(
        """WITH moved AS (
               UPDATE webhooks SET position = $position WHERE id = $webhook_id AND position = $before
               RETURNING id, user_id
           )
           INSERT INTO deliveries (user_id, webhook_id, submission_id)
           SELECT user_id, id, unnest($submission_ids::bigint[]) FROM moved""",
        webhook_id=follower.id,
        before=follower.position,
        position=position,
        submission_ids=submission_ids,
    )
