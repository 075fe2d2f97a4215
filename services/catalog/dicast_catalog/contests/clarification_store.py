"""The SQL of clarifications."""

from collections.abc import Sequence
from datetime import datetime

import asyncpg

from dicast.v1.clarification_pb2 import Clarification, Withdrawal
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql
from dicast_catalog.platform.outbox import EventType, add_events, insert_events


async def find(sql: Sql, contest_id: int, ids: Sequence[int] | None) -> list[Clarification]:
    """Returns the contest's clarifications with these ids, or all of them, the last changed last."""
    is_wanted = "true" if ids is None else "c.id = ANY($ids)"
    rows = await sql.fetch(
        f"""SELECT c.id, problem, handle AS team_id, t.name AS team_name, question, answer, to_all, c.revision,
                (SELECT name FROM users WHERE id = juror_id) AS juror, withdrawals,
                created_at AS create_time, updated_at AS update_time
            FROM clarifications c LEFT JOIN teams t ON t.id = c.team_id
            WHERE c.contest_id = $contest_id AND {is_wanted}
            ORDER BY updated_at""",
        contest_id=contest_id,
        ids=ids,
    )
    return [clarification_of(row) for row in rows]


def clarification_of(row: asyncpg.Record) -> Clarification:
    values = dict(row)
    values["withdrawals"] = [Withdrawal.FromString(each) for each in row["withdrawals"]]
    return Clarification(**values)


async def insert(
    sql: Sql, caller: Caller, contest_id: int, team_id: int | None, new: Clarification, request_id: str | None
) -> int:
    """Returns the id of the new clarification, or of the one that the same request made before."""
    clarification_id: int = await sql.fetchval(
        f"""WITH saved AS (
                INSERT INTO clarifications
                    (contest_id, team_id, user_id, request_id, problem, question, answer, to_all, juror_id)
                VALUES ($contest_id, $team_id, $user_id, $request_id, $problem, $question, $answer, $to_all, $juror_id)
                ON CONFLICT (contest_id, user_id, request_id) DO UPDATE SET user_id = $user_id
                RETURNING contest_id, team_id, id
            ), event AS ({insert_events(EventType.CLARIFICATION, "saved")})
            SELECT id FROM saved""",
        contest_id=contest_id,
        team_id=team_id,
        user_id=caller.id,
        request_id=request_id,
        problem=new.problem,
        question=new.question,
        answer=new.answer,
        to_all=new.to_all,
        juror_id=caller.id if new.answer else None,
    )
    return clarification_id


async def save(sql: Sql, caller: Caller, changed: Clarification, now: datetime) -> None:
    """Stores a juror's answer or withdrawal, under the contest's lock."""
    await sql.fetch(
        f"""WITH saved AS (
                UPDATE clarifications
                SET answer = $answer, to_all = $to_all, withdrawals = $withdrawals, juror_id = $juror_id,
                    updated_at = $now, revision = revision + 1
                WHERE id = $id RETURNING contest_id, team_id, id
            ) {insert_events(EventType.CLARIFICATION, "saved")}""",
        id=changed.id,
        answer=changed.answer,
        to_all=changed.to_all,
        withdrawals=[each.SerializeToString() for each in changed.withdrawals],
        juror_id=caller.id,
        now=now,
    )


async def announce_about(sql: Sql, contest_id: int, slug: str) -> None:
    """Tells followers again of the clarifications on a problem that has gained, lost or changed its label."""
    clarifications = "clarifications WHERE contest_id = $contest_id AND problem = $slug"
    await add_events(sql, EventType.CLARIFICATION, clarifications, contest_id=contest_id, slug=slug)


async def announce_from(sql: Sql, contest_id: int, handles: Sequence[str]) -> None:
    """Tells followers again of the questions of teams that may have been renamed, removed or brought back."""
    clarifications = """clarifications WHERE contest_id = $contest_id
        AND team_id IN (SELECT id FROM teams WHERE contest_id = $contest_id AND handle = ANY($handles))"""
    await add_events(sql, EventType.CLARIFICATION, clarifications, contest_id=contest_id, handles=handles)
