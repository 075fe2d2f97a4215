"""What a package must hold, whichever its kind. What any version must be is in `dicast_rules.versions`."""

from dicast import limits
from dicast.errors import Invalid, quoted
from dicast.v1.files_pb2 import Digest
from dicast.v1.problem_pb2 import ProblemKind
from dicast.v1.version_pb2 import Sample, Version
from dicast_rules import exchanges
from dicast_rules.digests import digest_of
from dicast_rules.line_ends import as_tests_are_stored
from dicast_rules.versions import checks
from dicast_rules.versions.running_checks import check_can_be_run
from dicast_testfiles.packages.findings import Refused, unsupported

MAX_ARGUMENTS_BYTES = limits.MB


def set_limits(version: Version, path: str, milliseconds: float, megabytes: float) -> None:
    """Sets the limits. One that is out of range is refused, since the nearest one in range would change verdicts."""
    try:
        limits.check_time_limit(round(milliseconds))
        limits.check_memory_limit(round(megabytes))
    except Invalid as error:
        raise Refused(f"{quoted(path)}: {error} Change the limit there.") from None
    version.time_limit_ms = round(milliseconds)
    version.memory_limit_mb = round(megabytes)


def check_test_count(path: str, count: int) -> None:
    if count > limits.MAX_PACKAGE_TESTS:
        raise unsupported(path, f"{count:,} tests", f"The limit is {limits.MAX_PACKAGE_TESTS:,}: remove some.")


def digests_in(version: Version) -> list[Digest]:
    files = [*version.images, *version.attachments]
    for program in version.programs:
        files.extend(program.files)
    digests = [file.digest for file in files]
    for test in version.tests:
        digests += [test.input, test.output]
    return digests


def faults_in(kind: ProblemKind.ValueType, version: Version) -> list[str]:
    faults = checks.faults_in(version)
    try:
        check_can_be_run(kind, version)
    except Invalid as fault:
        faults.append(str(fault))
    if not version.tests:
        faults.append("It has no tests.")
    if not are_samples_first_tests(version):
        faults.append("Its samples must be its first tests.")
    if not all(is_tidy(sample) for sample in version.samples):
        faults.append("Its samples must have LF line ends and no byte-order mark, and their exchanges no blank lines.")
    return [f"The package cannot become a draft. {fault}" for fault in faults]


def are_samples_first_tests(version: Version) -> bool:
    """The catalog makes a test of each sample. In a package, a sidecar could give the two apart."""
    sample_tests = [test for test in version.tests if test.sample]
    if sample_tests != version.tests[: len(version.samples)] or len(sample_tests) != len(version.samples):
        return False
    return all(
        test.input == digest_of(sample.input.encode()) and test.output == digest_of(sample.output.encode())
        for test, sample in zip(sample_tests, version.samples, strict=True)
    )


def is_tidy(sample: Sample) -> bool:
    """Returns whether the sample is in the form in which the catalog would store it."""
    texts = [sample.input.encode(), sample.output.encode(), sample.exchange.encode()]
    has_plain_line_ends = all(text == as_tests_are_stored(text) for text in texts)
    return has_plain_line_ends and sample.exchange == exchanges.tidied(sample.exchange)


def fits_a_sample(content: bytes) -> bool:
    is_utf8 = content.decode(errors="replace").encode() == content
    is_plain_text = is_utf8 and content == as_tests_are_stored(content) and b"\0" not in content
    return is_plain_text and len(content) <= limits.MAX_SAMPLE_BYTES
