"""The SQL of receipts, and of the responses that are kept for repeats."""

from typing import NamedTuple

from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql

RECEIPTS_KEPT = 10_000
RESPONSES_KEPT = 20
"""Both limits are for each account."""
DELETE_EXPIRED = [
    "DELETE FROM responses WHERE created_at < now() - interval '1 day'",
    "DELETE FROM receipts WHERE created_at < now() - interval '1 day'",
    f"""DELETE FROM receipts WHERE (user_id, external_user, request_id) IN (
            SELECT user_id, external_user, request_id FROM (
                SELECT *, row_number() OVER (PARTITION BY user_id, external_user ORDER BY created_at DESC) AS place
                FROM receipts) ranked
            WHERE place > {RECEIPTS_KEPT})""",
]
KEY = "user_id, external_user, request_id"
CALLERS_KEY = "$caller_id, $external_user, $request_id"


class Receipt(NamedTuple):
    calls: list[str]
    """The calls that made a change. A request id that was cancelled has none."""
    response: bytes | None
    """The response to the call that was asked about, if it is kept."""


async def find(sql: Sql, caller: Caller, call: str) -> Receipt | None:
    row = await sql.fetchrow(
        f"""SELECT calls, (SELECT content FROM responses WHERE ({KEY}) = ({CALLERS_KEY}) AND call = $call)
            FROM receipts WHERE ({KEY}) = ({CALLERS_KEY})""",
        **caller.as_parameters(),
        request_id=caller.request_id,
        call=call,
    )
    return Receipt(row["calls"], row["content"]) if row else None


async def add_call(sql: Sql, caller: Caller, call: str, *, may_repeat: bool) -> bool:
    """Returns False if the id was cancelled, or has this call already. It waits for whoever is writing the same row."""
    added = await sql.fetchval(
        f"""INSERT INTO receipts ({KEY}, calls) VALUES ({CALLERS_KEY}, ARRAY[$call::text])
            ON CONFLICT ({KEY}) DO UPDATE SET calls = array_remove(receipts.calls, $call) || $call
            WHERE receipts.calls <> '{{}}' AND ($may_repeat OR $call <> ALL(receipts.calls)) RETURNING true""",
        **caller.as_parameters(),
        request_id=caller.request_id,
        call=call,
        may_repeat=may_repeat,
    )
    return bool(added)


async def settle(sql: Sql, caller: Caller, request_id: str) -> list[str]:
    """Returns the calls that were made under the id. If there are none, the id is cancelled from now on."""
    calls: list[str] = await sql.fetchval(
        f"""INSERT INTO receipts ({KEY}, calls) VALUES ({CALLERS_KEY}, '{{}}')
            ON CONFLICT ({KEY}) DO UPDATE SET calls = receipts.calls RETURNING calls""",
        **caller.as_parameters(),
        request_id=request_id,
    )
    return calls


async def keep_response(sql: Sql, caller: Caller, call: str, content: bytes) -> None:
    await sql.fetch(
        f"""WITH oldest AS (
                DELETE FROM responses WHERE ctid = ANY(ARRAY(
                    SELECT ctid FROM responses WHERE user_id = $caller_id
                    ORDER BY created_at DESC OFFSET {RESPONSES_KEPT - 1} FOR UPDATE SKIP LOCKED))
            )
            INSERT INTO responses ({KEY}, call, content) VALUES ({CALLERS_KEY}, $call, $content)
            ON CONFLICT DO NOTHING""",
        **caller.as_parameters(),
        request_id=caller.request_id,
        call=call,
        content=content,
    )
