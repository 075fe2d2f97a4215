"""Tries the rules of an Excel task on its model workbook, after they are saved and before they are published."""

import asyncio
from typing import NamedTuple

from dicast.errors import DicastError
from dicast.v1.files_pb2 import File
from dicast.v1.submission_pb2 import RUN_KIND_ALL_TESTS
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.judgings.solutions import Solution
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.problems.version_store import StoredVersion
from dicast_catalog.problems.workbook_rules import warnings_about
from dicast_catalog.runs.internal_runs import TRYING_SECONDS, InternalRun, InternalRuns
from dicast_server.blobs import Blobs


class RuleTrial(NamedTuple):
    warnings: list[str]
    failure: str = ""
    """Why every workbook would get a Judge error, if it would."""


async def try_rules(
    internal_runs: InternalRuns, blobs: Blobs, caller: Caller, stored: StoredProblem, found: StoredVersion
) -> RuleTrial:
    version = found.version
    if not version.tests or not version.HasField("model_workbook"):
        return RuleTrial(warnings_about(version, None))
    try:
        async with asyncio.timeout(TRYING_SECONDS):
            model = File(filename=version.model_workbook.name, content=await blobs.read(version.model_workbook.digest))
            run = InternalRun(RUN_KIND_ALL_TESTS, Solution("", [model]))
            async with internal_runs.judged(caller, stored, found, [run]) as [judging]:
                return RuleTrial(warnings_about(version, judging), judging.failure)
    except (DicastError, TimeoutError) as error:
        cause = str(error) or "The judges are busy."
        return RuleTrial([f"The rules were not tried on the model workbook. {cause}", *warnings_about(version, None)])
