"""What may be submitted or run, and what a job is made of."""

import secrets

from dicast.errors import Invalid, NotReady, quoted
from dicast.internal.v1.job_pb2 import Job, JobResult, Manifest
from dicast.limits import MAX_OWN_INPUT_BYTES, too_large
from dicast.scoring import score, tally
from dicast.v1.files_pb2 import Digest
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, VERDICT_ACCEPTED, VERDICT_UNSPECIFIED, Judging, JudgingState
from dicast.v1.problem_pb2 import Problem
from dicast.v1.submission_pb2 import RUN_KIND_ALL_TESTS, RUN_KIND_OWN_INPUT, RUN_KIND_SAMPLES, CreateRunRequest, RunKind
from dicast.v1.test_pb2 import Test
from dicast.v1.version_pb2 import Version
from dicast_catalog.problems.rules import check_not_archived
from dicast_catalog.problems.version_rules import manifest_of

MAX_ATTEMPTS = 3
PENDING_BEFORE_OVERFLOW = 4
"""What one user has waiting beyond this many goes behind everyone else's."""


def check_takes_submissions(problem: Problem, draft: bool) -> None:
    check_not_archived(problem)
    if not problem.published_version and not draft:
        command = f"dicast problem publish {problem.slug}"
        raise NotReady(
            f"{quoted(problem.slug)} is not published yet: publish it with `{command}`, or use the draft.", "problem"
        )


def kind_of_run(request: CreateRunRequest) -> RunKind.ValueType:
    kind = request.kind or (RUN_KIND_OWN_INPUT if request.HasField("input") else RUN_KIND_SAMPLES)
    if kind not in RunKind.values():
        raise Invalid("A run is on the samples, one's own input, or all the tests of the draft.", "kind")
    if kind == RUN_KIND_ALL_TESTS and not request.draft:
        raise Invalid("A run on all the tests is for the draft. On the published version, submit instead.", "kind")
    if request.HasField("input") and kind != RUN_KIND_OWN_INPUT:
        raise Invalid("Only a run on one's own input takes an input.", "input")
    if (size := len(request.input.content)) > MAX_OWN_INPUT_BYTES:
        raise Invalid(too_large("The input", size, MAX_OWN_INPUT_BYTES, "one's own input"), "input")
    return kind


def manifest_for(version: Version, run: RunKind.ValueType, own_input: Digest | None = None) -> Manifest:
    """The tests of a submission or a run, and what each is worth to it."""
    manifest = manifest_of(version)
    if run == RUN_KIND_OWN_INPUT:
        manifest.ClearField("tests")
        manifest.tests.append(Test(number=1, name="Own input", sample=True, input=own_input))
    elif run == RUN_KIND_SAMPLES:
        del manifest.tests[len(version.samples) :]
        for test in manifest.tests:
            test.points = 0
    return manifest


def new_job(problem: Problem, language: str, manifest: Manifest, run: RunKind.ValueType) -> Job:
    if not manifest.tests:
        missing = "samples" if run == RUN_KIND_SAMPLES else "tests"
        raise NotReady(f"{quoted(problem.slug)} has no {missing} to run. Try it on your own input.")
    return Job(
        token=secrets.token_hex(16), attempt=1, language=language, tests=[test.number for test in manifest.tests]
    )


def judging_of(
    version: Version, run: RunKind.ValueType, job: Job, result: JobResult, state: JudgingState.ValueType
) -> Judging:
    judging = (score if state == JUDGING_STATE_FINISHED else tally)(manifest_for(version, run), job.tests, result)
    judging.state, judging.version = state, version.number
    if run == RUN_KIND_OWN_INPUT and judging.tests and judging.tests[0].verdict == VERDICT_ACCEPTED:
        judging.verdict = judging.tests[0].verdict = VERDICT_UNSPECIFIED  # nobody has judged its output
    return judging
