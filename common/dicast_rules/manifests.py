"""From a version to what a job needs of it, for the catalog and `dicast judge` alike."""

from collections.abc import Iterable

from dicast.internal.v1 import job_pb2
from dicast.internal.v1.job_pb2 import Job, Manifest
from dicast.v1 import program_pb2 as roles
from dicast.v1 import submission_pb2 as runs
from dicast.v1.files_pb2 import Digest
from dicast.v1.program_pb2 import Program, ProgramRole, TimeRule
from dicast.v1.submission_pb2 import RunKind
from dicast.v1.test_pb2 import Test
from dicast.v1.version_pb2 import Version

TOO_SLOW_FACTOR = 1.5
MAX_OVERTIME_FACTOR = 100
"""Whatever a version asks for, a reference solution that never ends must give its slot back."""
TASKS = {
    runs.RUN_KIND_VERIFICATION: job_pb2.TASK_VERIFY,
    runs.RUN_KIND_VALIDATION: job_pb2.TASK_VALIDATE,
    runs.RUN_KIND_OUTPUTS: job_pb2.TASK_KEEP_OUTPUTS,
    runs.RUN_KIND_EXCHANGE: job_pb2.TASK_RECORD,
}
IN_EVERY_JOB = (roles.PROGRAM_ROLE_CHECKER, roles.PROGRAM_ROLE_INTERACTOR, roles.PROGRAM_ROLE_INCLUDED)
COPIED_FIELDS = set(Manifest.DESCRIPTOR.fields_by_name) - {"programs", "model_workbook"}
"""A manifest has these as they are, from the fields of a version that have the same names."""


def manifest_of(version: Version) -> Manifest:
    """Returns all of the version that bears on a result."""
    copied = {field.name: value for field, value in version.ListFields() if field.name in COPIED_FIELDS}
    return Manifest(
        **copied,
        programs=[each for each in version.programs if each.role in IN_EVERY_JOB],
        model_workbook=version.model_workbook.digest if version.HasField("model_workbook") else None,
        overtime_factor=1 if version.time_rule.pending else too_slow_factor(version.time_rule),
    )


def too_slow_factor(rule: TimeRule) -> float:
    return min(rule.too_slow_factor or TOO_SLOW_FACTOR, MAX_OVERTIME_FACTOR)


def manifest_for(version: Version, run: RunKind.ValueType, own_input: Digest | None = None) -> Manifest:
    """Returns the tests of a submission or a run, and what each is worth to it."""
    manifest = manifest_of(version)
    if run in (runs.RUN_KIND_UNSPECIFIED, runs.RUN_KIND_ALL_TESTS):
        return manifest
    manifest.task = TASKS.get(run, job_pb2.TASK_UNSPECIFIED)
    manifest.stop_at_failure = False
    for group in manifest.groups:
        group.stop_at_failure = False
        group.ClearField("requires")
    if run == runs.RUN_KIND_OWN_INPUT:
        manifest.ClearField("groups")
        manifest.ClearField("tests")
        manifest.tests.append(Test(number=1, name="Own input", sample=True, input=own_input))
    elif run == runs.RUN_KIND_SAMPLES:
        manifest.ClearField("groups")
        del manifest.tests[len(version.samples) :]
        for test in manifest.tests:
            test.points = 0
            test.group = ""
    return manifest


def stopping(manifest: Manifest, stops: bool) -> Manifest:
    """Returns the manifest, or if `stops` is true, one like it that stops at the first failure."""
    if not stops or manifest.stop_at_failure:
        return manifest
    copy = Manifest()
    copy.CopyFrom(manifest)
    copy.stop_at_failure = True
    return copy


def with_role(programs: Iterable[Program], role: ProgramRole.ValueType) -> list[Program]:
    return [each for each in programs if each.role == role]


def with_program(job: Job, program: Program) -> Job:
    """Makes the job run one of the problem's own programs, and returns it."""
    for file in program.files:
        job.files.add(name=file.name, digest=file.digest)
    if program.role == roles.PROGRAM_ROLE_VALIDATOR:
        job.validator.CopyFrom(program)
        job.validator.ClearField("files")
    return job


def blobs_of(manifest: Manifest, job: Job) -> list[Digest]:
    """Returns the blobs that running the job takes. Some may be unset."""
    tests = (manifest.tests[number - 1] for number in job.tests)
    solution = [file.digest for file in job.files]
    sources = [file.digest for program in manifest.programs for file in program.files]
    files = (digest for test in tests for digest in (test.input, test.output))
    return [manifest.model_workbook, *solution, *sources, *files]
