"""The SQL that stores and deletes runs. A run is deleted by deleting its judging, which takes its jobs with it too."""

from collections.abc import Sequence

import asyncpg

from dicast.v1.judging_pb2 import Judging
from dicast.v1.program_pb2 import Program
from dicast.v1.submission_pb2 import RunKind
from dicast_catalog.judgings import intake_store
from dicast_catalog.judgings.intake_store import SAME_REQUEST, Work, WorkTable
from dicast_catalog.platform.database import Sql

INSERT = intake_store.insert_statement(WorkTable("runs", "CreateRun", own_columns=("kind", "draft", "program")))
DELETE_EXPIRED = """DELETE FROM judgings WHERE id IN (
    SELECT j.id FROM runs JOIN judgings j ON j.id = judging_id
    WHERE NOT draft AND created_at < now() - interval '1 day' LIMIT 20000 FOR UPDATE OF j SKIP LOCKED)"""


def fingerprint(program: Program) -> bytes:
    """Returns what a run keeps of the program that it ran. Changing only what is expected needs no new run."""
    copy = Program()
    copy.CopyFrom(program)
    copy.ClearField("expectation")
    return copy.SerializeToString(deterministic=True)


async def insert(
    sql: Sql, work: Work, kind: RunKind.ValueType, *, draft: bool, program: Program | None = None
) -> asyncpg.Record:
    """Stores a run, if it may be. Give the row to `inserted_or_refused`."""
    kept_program = fingerprint(program) if program else None
    return await intake_store.insert(sql, INSERT, work, kind=kind, draft=draft, program=kept_program)


async def id_of_request(sql: Sql, request: dict[str, object], kind: RunKind.ValueType, draft: bool) -> int | None:
    """Returns the id of the run that an earlier request with these `request_parameters` made."""
    query = f"SELECT id FROM runs WHERE {SAME_REQUEST} AND (kind, draft) = ($kind, $draft)"
    found: int | None = await sql.fetchval(query, **request, kind=kind, draft=draft)
    return found


async def judging_of(sql: Sql, run_id: int) -> Judging | None:
    """Returns None if the run has been deleted."""
    query = "SELECT content FROM runs JOIN judgings j ON j.id = judging_id WHERE runs.id = $run_id"
    content = await sql.fetchval(query, run_id=run_id)
    return None if content is None else Judging.FromString(content)


async def delete(sql: Sql, ids: Sequence[int]) -> None:
    await sql.fetch("DELETE FROM judgings WHERE id IN (SELECT judging_id FROM runs WHERE id = ANY($ids))", ids=ids)
