"""Which results of a job can be used, how often it is tried, and how it is split."""

import math
import secrets
from collections.abc import Sequence

from dicast.internal.v1.job_pb2 import Job, JobResult, Manifest
from dicast_rules.scoring import is_sound, still_needed

MAX_FAILURES = 3
MAX_ATTEMPTS = 100
"""This counts failures, and the times that nodes declined the job."""
MAX_PARTS = 100


def fault_in(manifest: Manifest, job: Job, is_part: bool, result: JobResult) -> str:
    """Returns why this result cannot be used, or an empty string if it can."""
    if result.failure or result.declined:
        return result.failure or result.declined
    if result.compile_error:
        return "The solution compiled on one node and not on another." if is_part else ""
    is_short = result.tests_per_job <= 0 and still_needed(manifest, job.tests, result.tests)
    if not result.tests or not is_sound(job.tests, result) or is_short:
        return "The node's result does not fit the job's tests."
    return ""


def parts_for(job: Job, left: Sequence[int], tests_per_job: int) -> list[Job]:
    """Returns the jobs for the tests that a node handed back."""
    size = max(tests_per_job, math.ceil(len(left) / MAX_PARTS), 1)
    parts = []
    for start in range(0, len(left), size):
        part = Job()
        part.CopyFrom(job)
        part.token = secrets.token_hex(16)
        part.tests[:] = left[start : start + size]
        parts.append(part)
    return parts
