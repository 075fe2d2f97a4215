"""The SQL of who sent a submission.

A search by name is narrowed to accounts first, so that its patterns are not tried on every submission.
"""

from collections.abc import Sequence
from typing import NamedTuple

from dicast.v1.user_pb2 import ROLE_SERVICE, ROLE_STUDENT, Role
from dicast_catalog.platform.database import Sql

SENDER = "s.user_id || ' ' || s.external_user"
"""`Caller.sender` of whoever sent the submission `s`."""
FEW_SENDERS = 500
POSSIBLE_SENDER = f"(role = {ROLE_SERVICE} OR name || ' ' || display_name ~ ALL($patterns::text[]))"
"""The condition that a search for `$patterns` may find what a row of `users` has sent.

It may always find what a service has sent, by the id of one of the service's own users.
"""


class Origin(NamedTuple):
    """Who sent a submission or a run, and where."""

    sender: str
    role: Role.ValueType
    """A service's external users have a student's role."""
    is_run: bool
    in_contest: bool


async def origin_of(sql: Sql, submission_id: int) -> Origin | None:
    """Returns None if it is a run that has been deleted."""
    row = await sql.fetchrow(
        f"""SELECT {SENDER} AS sender, CASE WHEN s.external_user = '' THEN u.role ELSE {ROLE_STUDENT} END AS role,
                s.run <> 0 AS is_run, s.contest_id IS NOT NULL AS in_contest
            FROM submissions s JOIN users u ON u.id = s.user_id WHERE s.id = $submission_id""",
        submission_id=submission_id,
    )
    return Origin(**row) if row else None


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
