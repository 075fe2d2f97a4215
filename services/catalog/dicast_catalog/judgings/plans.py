"""What all judgings of one kind on one version have in common, worked out once."""

import functools
import secrets
import time
from collections.abc import Sequence

from dicast.internal.v1.job_pb2 import Job, JobResult
from dicast.v1.files_pb2 import Digest
from dicast.v1.judging_pb2 import (
    JUDGING_STATE_FINISHED,
    JUDGING_STATE_QUEUED,
    VERDICT_ACCEPTED,
    VERDICT_UNSPECIFIED,
    VERDICT_WRONG_ANSWER,
    Judging,
    JudgingState,
)
from dicast.v1.submission_pb2 import RUN_KIND_OWN_INPUT, RUN_KIND_SAMPLES, RUN_KIND_UNSPECIFIED, RunKind
from dicast.v1.version_pb2 import Version
from dicast_catalog.platform.database import Sql
from dicast_catalog.problems import version_store
from dicast_catalog.problems.version_store import StoredVersion
from dicast_rules.manifests import manifest_for, stopping
from dicast_rules.scoring import limits_of, score, tally

KEEP_SECONDS = 5


class Plan:
    """How a version judges one kind of run, or submissions. `Plans` shares these, so never change one of its own.

    With `stop_at_failure`, it stops at the first failure whatever the version says. `all_or_nothing` is the ICPC rule:
    it stops too, and accepts only a full score.
    """

    def __init__(
        self,
        stored: StoredVersion,
        run: RunKind.ValueType = RUN_KIND_UNSPECIFIED,
        *,
        stop_at_failure: bool = False,
        all_or_nothing: bool = False,
        own_input: Digest | None = None,
    ) -> None:
        self.stored = stored
        self.version = stored.version
        self.run = run
        self.manifest = stopping(manifest_for(self.version, run, own_input), stop_at_failure or all_or_nothing)
        self._all_or_nothing = all_or_nothing
        self.numbers = range(1, len(self.manifest.tests) + 1)
        self.manifest_blob = stored.manifest if can_use_published_manifest(self.version, run) else None

    @functools.cached_property
    def queued(self) -> Judging:
        return self.judging(JobResult(), JUDGING_STATE_QUEUED)

    @functools.cached_property
    def most_memory_mb(self) -> int:
        """Returns the highest memory limit of any test."""
        return max(limits_of(self.manifest, test)[1] for test in self.manifest.tests)

    def judging(self, result: JobResult, state: JudgingState.ValueType, numbers: Sequence[int] = ()) -> Judging:
        """Returns the judging that this result makes of the tests with these numbers, or by default of all."""
        numbers = numbers or self.numbers
        if state == JUDGING_STATE_FINISHED:
            judging = score(self.manifest, numbers, result)
        else:
            judging = tally(self.manifest, numbers, result)
        judging.state = state
        judging.version = self.version.number
        judging.stop_at_failure = self.manifest.stop_at_failure
        if self.run == RUN_KIND_OWN_INPUT and judging.tests and judging.tests[0].verdict == VERDICT_ACCEPTED:
            # Nobody has judged its output.
            judging.verdict = VERDICT_UNSPECIFIED
            judging.tests[0].verdict = VERDICT_UNSPECIFIED
        if self._all_or_nothing and judging.verdict == VERDICT_ACCEPTED and judging.score < judging.max_score:
            # An ICPC scoreboard counts a partial score as a rejected try, so the verdict must say the same.
            judging.verdict = VERDICT_WRONG_ANSWER
        return judging

    def job(self, language: str, numbers: Sequence[int] = ()) -> Job:
        """Returns the job for this plan, with no source in it yet."""
        return Job(
            token=secrets.token_hex(16),
            attempt=1,
            language=language,
            tests=numbers or self.numbers,
            manifest=self.manifest_blob,
            stop_at_failure=self.manifest.stop_at_failure,
            all_or_nothing=self._all_or_nothing,
        )


def can_use_published_manifest(version: Version, run: RunKind.ValueType) -> bool:
    if run == RUN_KIND_SAMPLES:
        # Samples come first, so a run on them can use it, unless it would stop or skip some.
        return not version.groups and not version.stop_at_failure
    return run == RUN_KIND_UNSPECIFIED


class Plans:
    """Spares a busy problem's submissions from each reading its version."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql
        self._kept: dict[object, Plan] = {}
        self._kept_since = 0.0

    async def find(
        self,
        problem_id: int,
        number: int,
        run: RunKind.ValueType = RUN_KIND_UNSPECIFIED,
        *,
        stop_at_failure: bool = False,
        all_or_nothing: bool = False,
    ) -> Plan | None:
        """Returns the plan for the version with this number, or None if that was a draft and is gone."""
        if time.monotonic() - self._kept_since > KEEP_SECONDS:  # which bounds its size
            self._kept = {}
            self._kept_since = time.monotonic()
        key = (problem_id, number, run, stop_at_failure or all_or_nothing, all_or_nothing)
        if plan := self._kept.get(key):
            return plan
        stored = await version_store.find(self._sql, problem_id, number)
        if not stored:
            return None
        plan = Plan(stored, run, stop_at_failure=stop_at_failure, all_or_nothing=all_or_nothing)
        if stored.version.draft:  # it can still change
            return plan
        return self._kept.setdefault(key, plan)
