"""Narrows a search by name to accounts first, so that its patterns are not tried on every submission."""

from collections.abc import Sequence

from dicast.v1.user_pb2 import ROLE_SERVICE
from dicast_catalog.platform.database import Sql

FEW_SENDERS = 500


def possible_sender(patterns: str) -> str:
    """Returns the condition that a search may find what a row of `users` has sent.

    `patterns` is the parameter that holds them. A service always may, by the id of one of its own users.
    """
    return f"(role = {ROLE_SERVICE} OR name || ' ' || display_name ~ ALL({patterns}::text[]))"


async def possible_sender_ids(sql: Sql, patterns: Sequence[str]) -> list[int]:
    ids: list[int] = await sql.fetchval(f"SELECT ARRAY(SELECT id FROM users WHERE {possible_sender('$1')})", patterns)
    return ids


def sent_by(ids: str, count: int) -> str:
    """Returns the condition that one of `count` accounts sent `s`. `ids` is the parameter that holds them.

    A few accounts' submissions are looked up by index. Those of many fill a page soon, so the newest are tested against
    a hash table instead: `IS TRUE` keeps the planner from making that a join.
    """
    if count <= FEW_SENDERS:
        return f"s.user_id = ANY({ids}::bigint[])"
    return f"(s.user_id IN (SELECT unnest({ids}::bigint[]))) IS TRUE"
