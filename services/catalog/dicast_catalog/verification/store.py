"""A verification is a version's runs of its reference solutions and validators.

A change of the draft's tests deletes the draft's runs. A published version's runs stay, and also count for a later
version with the same manifest.
"""

import asyncio

from dicast.v1.files_pb2 import Digest
from dicast.v1.judging_pb2 import Judging
from dicast.v1.verification_pb2 import VERIFICATION_STATE_OUTDATED, Verification
from dicast.v1.version_pb2 import Version
from dicast_catalog.platform.database import Sql
from dicast_catalog.runs.store import fingerprint
from dicast_rules import verification
from dicast_rules.digests import digest_of
from dicast_rules.manifests import manifest_of

VERIFIES_THE_PROBLEM = f"runs.problem_id = $problem_id AND draft AND kind IN {tuple(verification.RUNS.values())}"


async def latest(sql: Sql, problem_id: int, version: Version, languages: set[str]) -> Verification:
    """Returns the version's verification. It is outdated if a program in one of these languages has no run."""
    programs = verification.to_verify(version)
    if not programs:
        return Verification()
    manifest = digest_of(manifest_of(version).SerializeToString())
    rows = await sql.fetch(
        f"""SELECT program, j.content
            FROM runs JOIN judgings j ON j.id = judging_id JOIN versions v ON v.id = j.version_id
            WHERE {VERIFIES_THE_PROBLEM} AND (v.number = $number OR v.manifest = $manifest) ORDER BY runs.id""",
        problem_id=problem_id,
        number=version.number,
        manifest=manifest.SerializeToString(),
    )
    newest_runs = {row["program"]: row["content"] for row in rows}
    not_run = [each for each in programs if fingerprint(each) not in newest_runs]
    if not newest_runs or any(each.language in languages for each in not_run):
        return Verification(state=VERIFICATION_STATE_OUTDATED, time_limit_ms=version.time_limit_ms)
    judgings: verification.Judgings = {
        (each.role, each.name): Judging.FromString(newest_runs[fingerprint(each)])
        for each in programs
        if fingerprint(each) in newest_runs
    }
    # It scores each solution, and there can be 200 of them with 5,000 tests each.
    return await asyncio.to_thread(verification.verification_of, version, judgings)


async def clear(sql: Sql, problem_id: int, version_id: int) -> None:
    """Deletes the runs of this version."""
    await sql.fetch(
        f"""DELETE FROM judgings j USING runs
            WHERE j.id = judging_id AND {VERIFIES_THE_PROBLEM} AND j.version_id = $version_id""",
        problem_id=problem_id,
        version_id=version_id,
    )


async def delete_superseded(sql: Sql, problem_id: int, version_id: int, manifest: Digest) -> None:
    """Deletes the runs of earlier versions that this newly published one has no use for."""
    await sql.fetch(
        f"""DELETE FROM judgings j USING runs, versions v
            WHERE j.id = judging_id AND v.id = j.version_id AND {VERIFIES_THE_PROBLEM} AND v.id <> $version_id
                AND (v.manifest <> $manifest OR EXISTS (
                    SELECT FROM runs JOIN judgings own ON own.id = judging_id
                    WHERE {VERIFIES_THE_PROBLEM} AND own.version_id = $version_id))""",
        problem_id=problem_id,
        version_id=version_id,
        manifest=manifest.SerializeToString(),
    )
