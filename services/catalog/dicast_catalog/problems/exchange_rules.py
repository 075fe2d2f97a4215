"""What the samples of an interactive problem show, and what they keep from students."""

from collections.abc import Iterable

from dicast.errors import Forbidden
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, TestResult
from dicast.v1.problem_pb2 import Problem
from dicast.v1.version_pb2 import Version
from dicast_rules import exchanges


def unrecorded_numbers(version: Version) -> list[int]:
    """Returns the numbers of the samples that have no exchange to show, and can get one by recording."""
    if not version.interactive:
        return []
    samples = version.samples[: exchanges.RECORDED_SAMPLES]
    return [number for number, sample in enumerate(samples, 1) if not exchanges.shown_exchange(sample)]


def take_recordings(version: Version, results: Iterable[TestResult]) -> None:
    """Gives the samples that lack an exchange the one of a reference solution, where it was accepted."""
    wanted = unrecorded_numbers(version)
    for result in results:
        if result.number in wanted and result.verdict == VERDICT_ACCEPTED:
            version.samples[result.number - 1].recorded_exchange = result.exchange


def forget_recordings(version: Version) -> None:
    """A stored draft has none, since a change to a sample or a program would make them untrue."""
    for sample in version.samples:
        sample.recorded_exchange = ""


def as_written(version: Version) -> Version:
    """Returns a version that has only these samples, without their recordings."""
    written = Version(samples=version.samples)
    forget_recordings(written)
    return written


def may_read_files(problem: Problem, version: Version) -> bool:
    """An interactor's files hold what a solution is to find out, even those of a sample."""
    return problem.editable or not version.interactive


def check_may_read_files(problem: Problem, version: Version) -> None:
    if not may_read_files(problem, version):
        raise Forbidden("Only editors can read the interactor's files. The statement shows each sample's exchange.")


def hide_files(problem: Problem, version: Version) -> None:
    if not may_read_files(problem, version):
        for sample in version.samples:
            sample.input = ""
            sample.output = ""
