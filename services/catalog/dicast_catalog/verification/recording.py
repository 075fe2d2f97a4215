"""Gets the exchanges that a statement shows from the problem's reference solutions."""

import asyncio
import contextlib

from dicast.errors import Invalid, NotReady
from dicast.v1.program_pb2 import PROGRAM_ROLE_SOLUTION, Program
from dicast.v1.submission_pb2 import RUN_KIND_SAMPLES
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Sql
from dicast_catalog.problems.exchange_rules import take_recordings, unrecorded_numbers
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.problems.version_store import StoredVersion
from dicast_catalog.runs.internal_runs import InternalRun, InternalRuns
from dicast_catalog.verification import store
from dicast_rules.manifests import with_role
from dicast_rules.verification import full_score, should_be_perfect

RECORDING_SECONDS = 30
"""How long publishing waits for exchanges. A sample that has none by then is published without."""


def accepted_solutions(version: Version) -> list[Program]:
    solutions = with_role(version.programs, PROGRAM_ROLE_SOLUTION)
    most = full_score(version)
    return [each for each in solutions if should_be_perfect(each.expectation, most)]


async def add_from_verification(sql: Sql, problem_id: int, version: Version) -> None:
    """Fills in the exchanges that the version's verification has recorded so far."""
    if not unrecorded_numbers(version):
        return
    names = {each.name for each in accepted_solutions(version)}
    verification = await store.latest(sql, problem_id, version, set())
    for check in verification.solutions:
        if check.name in names:
            take_recordings(version, check.judging.tests)


async def add_from_runs(
    internal_runs: InternalRuns, caller: Caller, stored: StoredProblem, found: StoredVersion
) -> None:
    """Fills in the exchanges that are still missing, by running one solution after another on those samples."""
    if not unrecorded_numbers(found.version):
        return
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(RECORDING_SECONDS):
            for solution in accepted_solutions(found.version):
                numbers = unrecorded_numbers(found.version)
                if not numbers:
                    return
                run = InternalRun(RUN_KIND_SAMPLES, solution, numbers)
                with contextlib.suppress(Invalid, NotReady):  # no judge node can run this one
                    async with internal_runs.judged(caller, stored, found, [run]) as [judging]:
                        take_recordings(found.version, judging.tests)
