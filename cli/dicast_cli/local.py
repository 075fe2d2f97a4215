"""Judging with no server: a version, its files in a spool, and this machine's slots."""

import concurrent.futures
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, NamedTuple

from dicast import limits
from dicast.errors import Invalid, NotReady, quoted
from dicast.internal.v1.job_pb2 import Job
from dicast.internal.v1.testfiles_pb2 import SizeLimits
from dicast.localfiles import opened, unreadable
from dicast.v1.files_pb2 import Digest
from dicast.v1.judging_pb2 import Judging
from dicast.v1.problem_pb2 import ProblemKind
from dicast.v1.submission_pb2 import RunKind
from dicast.v1.test_pb2 import TestSettings
from dicast.v1.version_pb2 import Version
from dicast_cli.terminal import say
from dicast_judge.grading.grader import Grader
from dicast_judge.grading.grading import Grading
from dicast_rules.digests import digest_of
from dicast_rules.manifests import manifest_for, stopping
from dicast_rules.scoring import score
from dicast_rules.tasks.kinds import kind_of_jobs
from dicast_rules.testsets import renumber, tests_in
from dicast_testfiles.checking import check_archive, check_entries, folder_entries
lazy from dicast_testfiles.packages.reading import read_package

# One's own machine needs no protecting, so these are only what fits in memory and in a message.
LOCAL_LIMITS = SizeLimits(
    file_bytes=1024 * limits.MB, unpacked_bytes=4000 * limits.MB, archive_files=60_000, archive_entries=65_000
)


class Spool:
    """Files, as they would be stored, one after another in a file without a name."""

    def __init__(self, file: IO[bytes]) -> None:
        self._descriptor = file.fileno()
        self._size = 0
        self._offsets: dict[str, int] = {}

    def keep(self, content: bytes) -> Digest:
        digest = digest_of(content)
        if digest.hash not in self._offsets:
            if os.write(self._descriptor, content) != len(content):
                raise NotReady(f"There is no room for the tests in {tempfile.gettempdir()}. Free some, or set TMPDIR.")
            self._offsets[digest.hash] = self._size
            self._size += len(content)
        return digest

    def read(self, digest: Digest) -> bytes:
        return os.pread(self._descriptor, digest.size, self._offsets[digest.hash])


class Task(NamedTuple):
    kind: ProblemKind.ValueType
    version: Version


class Runs:
    """Jobs that are started together, and waited for one by one."""

    def __init__(self, grader: Grader, spool: Spool, task: Task, jobs: Iterable[tuple[RunKind.ValueType, Job]]) -> None:
        self._started = []
        for run, job in jobs:
            job.kind = kind_of_jobs(task.kind, run)
            job.tests.extend(range(1, len(task.version.tests) + 1))
            manifest = stopping(manifest_for(task.version, run), job.stop_at_failure)
            self._started.append((manifest, grader.grade(Grading(job, manifest, spool.read))))

    def next_judging(self, advance: Callable[[int], None]) -> Judging:
        manifest, grading = self._started.pop(0)
        while concurrent.futures.wait([grading.done], 0.1).not_done:
            advance(len(grading.tests_done))
        return score(manifest, grading.job.tests, grading.done.result())


def task_in_package(package: Path, spool: Spool) -> Task:
    report = read_package(package, spool.keep)
    for line in report.converted:
        say("Converted:", line, aside=True)
    for line in report.left_out:
        say("Left out:", line, aside=True)
    if report.errors:
        raise Invalid("\n".join(report.errors))
    return Task(report.kind, report.version)


def version_of_tests(tests: Path, spool: Spool) -> Version:
    if tests.is_dir():
        try:
            report = check_entries(folder_entries(tests), False, LOCAL_LIMITS, spool.keep)
        except OSError as error:
            raise unreadable(error) from None
    else:
        with opened(tests) as (_, archive):
            report = check_archive(archive.read(), False, LOCAL_LIMITS, spool.keep)
    for reason, paths in (("no partner", report.unpaired), ("more than one partner", report.ambiguous)):
        if paths:
            more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
            say(f"Left out, with {reason}: {', '.join(map(quoted, paths[:5]))}{more}.", aside=True)
    if report.errors:
        raise Invalid("\n".join(report.errors))
    version = Version(time_limit_ms=limits.DEFAULT_TIME_LIMIT_MS, memory_limit_mb=limits.DEFAULT_MEMORY_LIMIT_MB)
    version.tests.extend(tests_in(report, TestSettings()))
    renumber(version.tests)
    return version
