"""Finds who sent a submission or a run."""

from typing import NamedTuple

from dicast.v1.user_pb2 import ROLE_STUDENT, Role
from dicast_catalog import storage
from dicast_catalog.platform.database import Sql
from dicast_catalog.scopes import kinds as scopes

SENDER = "s.user_id || ' ' || s.external_user"
"""`Caller.sender` of whoever sent the submission or run `s`."""


class Origin(NamedTuple):
    """Who sent a submission or a run, and where."""

    sender: str
    role: Role.ValueType
    """A service's external users have a student's role."""
    storage_share: str


async def origin_of(sql: Sql, work_id: int) -> Origin | None:
    """Returns None if it is a run that has been deleted."""
    row = await sql.fetchrow(
        f"""SELECT {SENDER} AS sender, CASE WHEN s.external_user = '' THEN u.role ELSE {ROLE_STUDENT} END AS role,
                CASE WHEN s.is_run THEN '{storage.RUNS}' ELSE {scopes.STORAGE_SHARE} END AS storage_share
            FROM (
                SELECT id, user_id, external_user, {scopes.STORED_COLUMNS}, false AS is_run FROM submissions
                UNION ALL SELECT id, user_id, external_user, {scopes.STORED_COLUMNS}, true FROM runs
            ) s JOIN users u ON u.id = s.user_id WHERE s.id = $work_id""",
        work_id=work_id,
    )
    return Origin(**row) if row else None
