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
    Judging,
    JudgingState,
)
from dicast.v1.submission_pb2 import RUN_KIND_OWN_INPUT, RUN_KIND_SAMPLES, RUN_KIND_UNSPECIFIED, RunKind
from dicast_catalog.platform.database import Sql
from dicast_catalog.problems import version_store
from dicast_catalog.problems.version_store import StoredVersion
from dicast_rules.manifests import manifest_for, stopping
from dicast_rules.scoring import limits_of, score, tally

KEEP_SECONDS = 5


class Plan:
    """It is shared, so only read it. With `stops`, it stops at a failure whatever the version says."""

    def __init__(
        self,
        stored: StoredVersion,
        run: RunKind.ValueType = RUN_KIND_UNSPECIFIED,
        stops: bool = False,
        own_input: Digest | None = None,
    ) -> None:
        self.stored = stored
        self.version = stored.version
        self.run = run
        self.manifest = stopping(manifest_for(self.version, run, own_input), stops)
        self._all_or_nothing = stops and not run
        self.numbers = range(1, len(self.manifest.tests) + 1)
        # Samples come first, so a run on them can use the published manifest, unless that would stop or skip some.
        is_plain = not run or (run == RUN_KIND_SAMPLES and not self.version.groups and not self.version.stop_at_failure)
        self.manifest_blob = stored.manifest if is_plain else None

    @functools.cached_property
    def queued(self) -> Judging:
        return self.judging(JobResult(), JUDGING_STATE_QUEUED)

    @functools.cached_property
    def most_memory_mb(self) -> int:
        return max(limits_of(self.manifest, test)[1] for test in self.manifest.tests)

    def judging(self, result: JobResult, state: JudgingState.ValueType, numbers: Sequence[int] = ()) -> Judging:
        """By default, of all its tests."""
        judging = (score if state == JUDGING_STATE_FINISHED else tally)(self.manifest, numbers or self.numbers, result)
        judging.state = state
        judging.version = self.version.number
        judging.stop_at_failure = self.manifest.stop_at_failure
        if self.run == RUN_KIND_OWN_INPUT and judging.tests and judging.tests[0].verdict == VERDICT_ACCEPTED:
            judging.verdict = judging.tests[0].verdict = VERDICT_UNSPECIFIED  # nobody has judged its output
        return judging

    def job(self, language: str, numbers: Sequence[int] = ()) -> Job:
        """Without its solution."""
        return Job(
            token=secrets.token_hex(16),
            attempt=1,
            language=language,
            tests=numbers or self.numbers,
            manifest=self.manifest_blob,
            stop_at_failure=self.manifest.stop_at_failure,
            all_or_nothing=self._all_or_nothing,
        )


class Plans:
    """Spares a busy problem's submissions from each reading its version."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql
        self._kept: dict[object, Plan] = {}
        self._kept_since = 0.0

    async def find(self, problem_id: int, number: int, run: RunKind.ValueType, stops: bool) -> Plan | None:
        if time.monotonic() - self._kept_since > KEEP_SECONDS:  # which bounds its size
            self._kept, self._kept_since = {}, time.monotonic()
        if plan := self._kept.get(key := (problem_id, number, run, stops)):
            return plan
        if not (stored := await version_store.find(self._sql, problem_id, number)):
            return None
        plan = Plan(stored, run, stops)
        return plan if stored.version.draft else self._kept.setdefault(key, plan)
