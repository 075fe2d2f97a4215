"""What all judgings of one kind on one version have in common, worked out once."""

import functools
import secrets
import time
from collections.abc import Sequence

from dicast.internal.v1.job_pb2 import Job, JobResult, Manifest
from dicast.v1.files_pb2 import Digest
from dicast.v1.judging_pb2 import (
    JUDGING_STATE_QUEUED,
    Judging,
)
from dicast.v1.submission_pb2 import RUN_KIND_SAMPLES, RUN_KIND_UNSPECIFIED, RunKind
from dicast.v1.version_pb2 import Version
from dicast_catalog.judgings.judging_store import AwaitedJob
from dicast_catalog.judgings.scorer import Scorer
from dicast_catalog.platform.database import Sql
from dicast_catalog.problems import version_store
from dicast_catalog.problems.version_store import StoredVersion
from dicast_rules.manifests import manifest_for, stopping
from dicast_rules.scoring import limits_of
from dicast_rules.tasks.kinds import kind_of_jobs
from dicast_server.blobs import Blobs
from dicast_server.queue import JOB_FORMAT

KEEP_SECONDS = 5


class Plan(Scorer):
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
        manifest = stopping(manifest_for(stored.version, run, own_input), stop_at_failure or all_or_nothing)
        super().__init__(manifest, run, stored.version.number, all_or_nothing)
        self.stored = stored
        self.version = stored.version
        self.kind = kind_of_jobs(stored.kind, run)
        self.manifest_blob = stored.manifest if can_use_published_manifest(self.version, run) else None

    @functools.cached_property
    def queued(self) -> Judging:
        return self.judging(JobResult(), JUDGING_STATE_QUEUED)

    @functools.cached_property
    def most_memory_mb(self) -> int:
        """Returns the highest memory limit of any test."""
        return max(limits_of(self.manifest, test)[1] for test in self.manifest.tests)

    def job(self, language: str, numbers: Sequence[int] = ()) -> Job:
        """Returns the job for this plan, with no source in it yet."""
        return Job(
            format=JOB_FORMAT,
            token=secrets.token_hex(16),
            attempt=1,
            kind=self.kind,
            language=language,
            tests=numbers or self.numbers,
            manifest=self.manifest_blob,
            stop_at_failure=self.manifest.stop_at_failure,
            all_or_nothing=self.all_or_nothing,
        )


def can_use_published_manifest(version: Version, run: RunKind.ValueType) -> bool:
    if run == RUN_KIND_SAMPLES:
        # Samples come first, so a run on them can use it, unless it would stop or skip some.
        return not version.groups and not version.stop_at_failure
    return run == RUN_KIND_UNSPECIFIED


class Plans:
    """Spares a busy problem's submissions from each reading its version."""

    def __init__(self, sql: Sql, blobs: Blobs) -> None:
        self._sql = sql
        self._blobs = blobs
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

    async def scorer_of(self, awaited: AwaitedJob) -> Scorer | None:
        """Returns what scores this job's result, or None if its version was a draft and is gone."""
        job = awaited.stored_job.job
        if awaited.problem_id is None:
            manifest = Manifest.FromString(await self._blobs.read(job.manifest))
            return Scorer(stopping(manifest, job.stop_at_failure), awaited.run)
        return await self.find(
            awaited.problem_id,
            awaited.version,
            awaited.run,
            stop_at_failure=job.stop_at_failure,
            all_or_nothing=job.all_or_nothing,
        )
