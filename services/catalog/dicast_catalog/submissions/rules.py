"""What may be submitted, and which results are taken."""

import secrets

from dicast.errors import NotReady, quoted
from dicast.internal.v1.job_pb2 import Job, Manifest
from dicast.v1.files_pb2 import Digest
from dicast.v1.problem_pb2 import Problem

MAX_ATTEMPTS = 3
PENDING_BEFORE_OVERFLOW = 4
"""What one user has waiting beyond this many goes behind everyone else's."""


def check_takes_submissions(problem: Problem) -> None:
    if not problem.published_version:
        command = f"dicast problem publish {problem.slug}"
        raise NotReady(f"{quoted(problem.slug)} is not published yet: publish it first, with `{command}`.", "problem")


def new_job(language: str, manifest: Manifest, digest: Digest) -> Job:
    return Job(
        token=secrets.token_hex(16),
        attempt=1,
        language=language,
        manifest=digest,
        tests=[test.number for test in manifest.tests],
    )
