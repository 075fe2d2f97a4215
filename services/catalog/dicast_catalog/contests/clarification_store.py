"""The SQL of clarifications."""

from collections.abc import Sequence
from datetime import datetime

import asyncpg

from dicast.v1.clarification_pb2 import Clarification, Withdrawal
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql

# An event also names the team, so that whoever reads it learns whether that team has been removed.
ANNOUNCE = "INSERT INTO events (contest_id, team_id, clarification_id) SELECT contest_id, team_id, id FROM"
TOLD = f", event AS ({ANNOUNCE} saved) SELECT id FROM saved"


async def find(sql: Sql, contest_id: int, ids: Sequence[int] | None) -> list[Clarification]:
    """Those, or all, the last changed last."""
    rows = await sql.fetch(
        f"""SELECT c.id, problem, handle AS team_id, t.name AS team_name, question, answer, to_all, c.revision,
                (SELECT name FROM users WHERE id = juror_id) AS juror, withdrawals,
                created_at AS create_time, updated_at AS update_time
            FROM clarifications c LEFT JOIN teams t ON t.id = c.team_id
            WHERE c.contest_id = $1 AND {"$2::bigint[] IS NULL" if ids is None else "c.id = ANY($2)"}
            ORDER BY updated_at""",
        contest_id,
        ids,
    )
    return [clarification_of(row) for row in rows]


def clarification_of(row: asyncpg.Record) -> Clarification:
    values = dict(row)
    values["withdrawals"] = [Withdrawal.FromString(each) for each in row["withdrawals"]]
    return Clarification(**values)


async def insert(
    sql: Sql, caller: Caller, contest_id: int, team_id: int | None, new: Clarification, request_id: str | None
) -> int:
    clarification_id: int = await sql.fetchval(
        f"""WITH saved AS (
                INSERT INTO clarifications
                    (contest_id, team_id, user_id, request_id, problem, question, answer, to_all, juror_id)
                VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
                ON CONFLICT (contest_id, user_id, request_id) DO UPDATE SET user_id = $3 RETURNING *
            ){TOLD}""",
        contest_id,
        team_id,
        caller.id,
        request_id,
        new.problem,
        new.question,
        new.answer,
        new.to_all,
        caller.id if new.answer else None,
    )
    return clarification_id


async def save(sql: Sql, caller: Caller, changed: Clarification, now: datetime) -> None:
    """Stores a juror's answer or withdrawal, under the contest's lock."""
    await sql.fetch(
        f"""WITH saved AS (
                UPDATE clarifications
                SET answer = $2, to_all = $3, withdrawals = $4, juror_id = $5, updated_at = $6, revision = revision + 1
                WHERE id = $1 RETURNING *
            ){TOLD}""",
        changed.id,
        changed.answer,
        changed.to_all,
        [each.SerializeToString() for each in changed.withdrawals],
        caller.id,
        now,
    )


async def announce_about(sql: Sql, contest_id: int, slug: str) -> None:
    """Tells followers again of the clarifications on a problem that has gained, lost or changed its label."""
    await sql.fetch(f"{ANNOUNCE} clarifications WHERE contest_id = $1 AND problem = $2", contest_id, slug)


async def announce_from(sql: Sql, contest_id: int, handles: Sequence[str]) -> None:
    """Tells followers again of the questions of teams that may have been renamed, removed or brought back."""
    await sql.fetch(
        f"""{ANNOUNCE} clarifications WHERE contest_id = $1
            AND team_id IN (SELECT id FROM teams WHERE contest_id = $1 AND handle = ANY($2))""",
        contest_id,
        handles,
    )
