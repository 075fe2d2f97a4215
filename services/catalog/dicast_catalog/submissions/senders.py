"""The SQL that finds submissions by who sent them.

A search by name is narrowed to accounts first, so that its patterns are not tried on every submission.
"""

from collections.abc import Sequence

from dicast.v1.user_pb2 import ROLE_SERVICE
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.searching import matches

FEW_SENDERS = 500
NAME_MATCHES = matches("name || ' ' || display_name")
POSSIBLE_SENDER = f"(role = {ROLE_SERVICE} OR {NAME_MATCHES})"
"""The condition that a search for `$patterns` may find what a row of `users` has sent.

It may always find what a service has sent, by the id of one of the service's own users.
"""


async def possible_sender_ids(sql: Sql, patterns: Sequence[str]) -> list[int]:
    query = f"SELECT ARRAY(SELECT id FROM users WHERE {POSSIBLE_SENDER})"
    ids: list[int] = await sql.fetchval(query, patterns=patterns)
    return ids


def sent_by(count: int) -> str:
    """Returns the condition that one of the `count` accounts in `$sender_ids` sent `s`.

    A few accounts' submissions are looked up by index. Those of many fill a page soon, so the newest are tested against
    a hash table instead: `IS TRUE` keeps the planner from making that a join.
    """
    if count <= FEW_SENDERS:
        return "s.user_id = ANY($sender_ids::bigint[])"
    return "(s.user_id IN (SELECT unnest($sender_ids::bigint[]))) IS TRUE"
