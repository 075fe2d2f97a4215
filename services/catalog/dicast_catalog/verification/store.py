"""A verification is the draft's runs of its reference solutions and validators. A change of the tests deletes them."""

import asyncio

from dicast import verification
from dicast.v1.judging_pb2 import Judging
from dicast.v1.program_pb2 import Program
from dicast.v1.verification_pb2 import VERIFICATION_STATE_OUTDATED, Verification
from dicast.v1.version_pb2 import Version
from dicast_catalog.database import Sql

OF_THE_PROBLEM = (
    f"submissions.problem_id = $1 AND draft AND contest_id IS NULL AND run IN {tuple(verification.RUNS.values())}"
)


def fingerprint(program: Program) -> bytes:
    """It stands in for the run's source. Changing only what is expected needs no new run."""
    (copy := Program()).CopyFrom(program)
    copy.ClearField("expectation")
    return copy.SerializeToString(deterministic=True)


async def latest(sql: Sql, problem_id: int, version: Version, languages: set[str]) -> Verification:
    if not (programs := verification.to_verify(version)):
        return Verification()
    rows = await sql.fetch(
        f"SELECT source, content FROM submissions JOIN judgings j ON j.id = judging_id WHERE {OF_THE_PROBLEM}",
        problem_id,
    )
    runs = {row["source"]: row["content"] for row in rows}
    if not runs or any(fingerprint(each) not in runs and each.language in languages for each in programs):
        return Verification(state=VERIFICATION_STATE_OUTDATED, time_limit_ms=version.time_limit_ms)
    judgings: verification.Judgings = {
        (each.role, each.name): Judging.FromString(runs[fingerprint(each)])
        for each in programs
        if fingerprint(each) in runs
    }
    # It scores each solution, and there can be 200 of them with 5,000 tests each.
    return await asyncio.to_thread(verification.verification_of, version, judgings)


async def clear(sql: Sql, problem_id: int) -> None:
    await sql.fetch(f"DELETE FROM submissions WHERE {OF_THE_PROBLEM}", problem_id)
