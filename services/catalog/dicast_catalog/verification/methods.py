"""VerificationService."""

import asyncio
import contextlib
from collections.abc import Sequence

from dicast.errors import Forbidden, NotFound, NotReady, quoted
from dicast.v1 import verification_pb2 as api
from dicast.v1.files_pb2 import Digest
from dicast.v1.judging_pb2 import Judging, TestResult
from dicast.v1.program_pb2 import Program
from dicast.v1.submission_pb2 import RUN_KIND_EXCHANGE, RUN_KIND_OUTPUTS, RUN_KIND_VALIDATION
from dicast.v1.test_pb2 import TestList
from dicast.v1.version_pb2 import Sample, Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database
from dicast_catalog.problems import access, sample_rules, testset_rules, version_rules
from dicast_catalog.problems.rules import StoredProblem, check_not_archived
from dicast_catalog.problems.sample_blobs import write_sample_blobs
from dicast_catalog.problems.staging import Staging
from dicast_catalog.problems.version_store import StoredVersion
from dicast_catalog.queue.overview import Overview
from dicast_catalog.runs.internal_runs import TRYING_SECONDS, InternalRun, InternalRuns
from dicast_catalog.runs.rules import USERS_RUN_KINDS
from dicast_catalog.submissions import store as submissions
from dicast_catalog.tasks.contract import Feature
from dicast_catalog.tasks.kinds import task_of
from dicast_catalog.verification import recording, rules, store
from dicast_catalog.verification.rule_trials import try_rules
from dicast_rules import verification
from dicast_server import queue
from dicast_server.blobs import Blobs


class Verifications:
    def __init__(
        self, database: Database, blobs: Blobs, staging: Staging, internal_runs: InternalRuns, overview: Overview
    ) -> None:
        self._database = database
        self._blobs = blobs
        self._staging = staging
        self._internal_runs = internal_runs
        self._overview = overview

    async def GetVerification(self, request: api.GetVerificationRequest, caller: Caller) -> api.Verification:
        stored, found = await self._newest(caller, request.problem)
        return await self.latest(stored.id, found.version)

    async def latest(self, problem_id: int, version: Version) -> api.Verification:
        languages = {language.id for language in self._overview.languages}
        return await store.latest(self._database, problem_id, version, languages)

    async def check_before_publishing(
        self, caller: Caller, stored: StoredProblem, found: StoredVersion, unverified: bool
    ) -> list[str]:
        """Returns warnings, which the editor may choose to ignore.

        It refuses a version on which every submission would be a Judge error, if a node can tell that soon.
        """
        features = task_of(stored.problem.kind).features
        if Feature.TESTS in features:
            latest = await self.latest(stored.id, found.version)
            if not unverified:
                rules.check_verified(latest)
            await self._check_examiners_compile(caller, stored, found, latest)
        if Feature.RULES in features:
            trial = await try_rules(self._internal_runs, self._blobs, caller, stored, found)
            rules.check_no_judge_error(trial.failure)
            return trial.warnings
        return []

    async def _check_examiners_compile(
        self, caller: Caller, stored: StoredProblem, found: StoredVersion, latest: api.Verification
    ) -> None:
        """Refuses a checker or an interactor that does not compile, unless the nodes are too busy to tell."""
        # As a validator, it is compiled as it will be later, and needs no solution.
        programs = self._runnable(rules.untried_examiners(found.version, latest))
        runs = [InternalRun(RUN_KIND_VALIDATION, program, tests=[1]) for program in programs]
        if not runs:
            return
        with contextlib.suppress(TimeoutError):
            async with (
                asyncio.timeout(TRYING_SECONDS),
                self._internal_runs.judged(caller, stored, found, runs) as judgings,
            ):
                for program, judging in zip(programs, judgings, strict=True):
                    rules.check_compiled(program, judging)

    async def record_exchanges(self, caller: Caller, stored: StoredProblem, found: StoredVersion) -> None:
        """Gives an interactive draft that is being published the exchanges that nobody wrote."""
        await recording.add_from_verification(self._database, stored.id, found.version)
        await recording.add_from_runs(self._internal_runs, caller, stored, found)

    async def StartVerification(self, request: api.StartVerificationRequest, caller: Caller) -> api.Verification:
        stored, found = await self._newest(caller, request.problem)
        check_not_archived(stored.problem)
        if not verification.to_verify(found.version):
            raise NotReady(f"{quoted(request.problem)} has no reference solution or validator. Add one first.")
        if found.version.time_rule.pending:
            await self._settle_time_limit(caller, stored, found)
            stored, found = await self._newest(caller, request.problem)
        programs = self._runnable(verification.to_verify(found.version))
        runs = verifying_runs(found.version, programs, queue.BACKGROUND)
        await self._internal_runs.start(
            caller, stored, found, runs, before=lambda sql: store.clear(sql, stored.id, found.id)
        )
        return await self.latest(stored.id, found.version)

    async def _settle_time_limit(self, caller: Caller, stored: StoredProblem, found: StoredVersion) -> None:
        """Sets the draft's time limit from how long its reference solutions take."""
        programs = self._runnable(verification.to_time(found.version))
        runs = verifying_runs(found.version, programs)
        by_name: dict[tuple[int, str], Judging] = {}
        async with self._internal_runs.judged(caller, stored, found, runs) as judgings:
            for program, judging in zip(programs, judgings, strict=True):
                by_name[program.role, program.name] = judging
        limit = verification.settled_limit(found.version, by_name)
        async with access.editing(self._database, caller, stored.problem.slug, stored.problem.revision) as edit:
            edit.draft.time_limit_ms = limit
            edit.draft.time_rule.pending = False

    async def FillOutputs(self, request: api.FillOutputsRequest, caller: Caller) -> TestList:
        stored = await access.before_change(self._database, caller, request.problem, request.revision)
        found = await access.version_of(self._database, stored)
        program = rules.solution_for_outputs(found.version, request.solution)
        tests = rules.tests_to_fill(found.version, request.tests)
        run = InternalRun(RUN_KIND_OUTPUTS, program, [test.number for test in tests])
        async with self._internal_runs.judged(caller, stored, found, [run]) as [judging]:
            rules.check_ran_well(program, judging)
        outputs: dict[int, Digest] = {}
        samples = Version(samples=found.version.samples)
        for result in judging.tests:
            content = await self._blobs.read(result.whole_output)
            outputs[result.number] = await self._staging.text(f"The output on {result.name}", content)
            if result.sample:
                old = samples.samples[result.number - 1]
                filled = Sample(test_id=old.test_id, input=old.input, output=content.decode())
                old.CopyFrom(sample_rules.tidied_sample(filled, result.number))
        samples = version_rules.checked_values(stored.problem, samples, ["samples"])
        await write_sample_blobs(self._blobs, samples.samples, found.version.samples)
        async with access.editing(self._database, caller, request.problem, request.revision) as edit:
            for number, digest in outputs.items():
                edit.draft.tests[number - 1].output.CopyFrom(digest)
            version_rules.update(edit.draft, samples, ["samples"])
        return testset_rules.listing(edit.problem, edit.draft)

    async def RecordExchange(self, request: api.RecordExchangeRequest, caller: Caller) -> TestResult:
        readable = await submissions.readable(self._database, caller, request.submission)
        original = readable.whole
        stored = await access.as_editor(self._database, caller, original.problem)
        if not readable.sees_everything:
            raise Forbidden("You get a student's feedback on this submission, and an exchange shows its hidden test.")
        found = await access.version_of(self._database, stored, str(original.judging.version))
        if not found.version.interactive or (original.run and original.run not in USERS_RUN_KINDS):
            raise NotReady("Only a solution to an interactive problem has an exchange to record.")
        if not 1 <= request.number <= len(found.version.tests):
            raise NotFound(f"That version has no test {request.number}.", "number")
        solution = await submissions.solution_with_id(self._database, original.id)
        run = InternalRun(RUN_KIND_EXCHANGE, solution, [request.number])
        async with self._internal_runs.judged(caller, stored, found, [run]) as [judging]:
            if not judging.tests:
                raise NotReady(verification.trouble_in(judging))
            return judging.tests[0]

    async def _newest(self, caller: Caller, slug: str) -> tuple[StoredProblem, StoredVersion]:
        stored = await access.as_editor(self._database, caller, slug)
        return stored, await access.version_of(self._database, stored)

    def _runnable(self, programs: Sequence[Program]) -> list[Program]:
        """Returns those of the programs that some node can run."""
        languages = {each.id for each in self._overview.languages}
        return [program for program in programs if program.language in languages]


def verifying_runs(version: Version, programs: Sequence[Program], lane: str = "") -> list[InternalRun]:
    return [
        InternalRun(
            kind=verification.RUNS[program.role],
            solution=program,
            lane=lane,
            stop_at_failure=verification.stops_at_failure(version, program),
        )
        for program in programs
    ]
