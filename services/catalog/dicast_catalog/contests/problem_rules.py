"""How a contest's problems get their labels and versions."""

import itertools
import re
import string
from collections.abc import Iterator, Sequence

from dicast.errors import Invalid, NotReady, Reason, quoted
from dicast.internal.v1.job_pb2 import JobResult
from dicast.v1.contest_pb2 import Contest, ContestProblem
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import ProblemKind
from dicast.v1.version_pb2 import Version
from dicast_rules.languages import languages_for
from dicast_rules.manifests import manifest_of
from dicast_rules.scoring import tally

LABEL = re.compile(r"[A-Z][A-Z0-9]{0,7}")
MAX_PROBLEMS = 100


def add_problem(contest: Contest, slug: str) -> ContestProblem:
    if len(contest.problems) >= MAX_PROBLEMS:
        raise NotReady(f"A contest can have {MAX_PROBLEMS} problems.")
    taken = {each.label for each in contest.problems}
    label = next(each for each in default_labels() if each not in taken)
    return contest.problems.add(problem=slug, label=label)


def default_labels() -> Iterator[str]:
    """Yields A to Z, and then AA to ZZ."""
    yield from string.ascii_uppercase
    for first, second in itertools.product(string.ascii_uppercase, repeat=2):
        yield first + second


def pin_version(problem: ContestProblem, version: Version) -> None:
    if version.draft:
        message = f"A contest takes only published versions. Publish {quoted(problem.problem)} first."
        raise NotReady(message, "version", reason=Reason.NOT_PUBLISHED, metadata={"problem": problem.problem})
    problem.version = version.number
    problem.title = version.title
    problem.test_count = len(version.tests)
    problem.time_limit_ms = version.time_limit_ms
    problem.memory_limit_mb = version.memory_limit_mb
    test_numbers = range(1, len(version.tests) + 1)
    problem.max_score = tally(manifest_of(version), test_numbers, JobResult()).max_score


def check_common_language(contest: Contest, problem: ContestProblem, version: Version, field: str = "") -> None:
    """Refuses a problem whose version allows none of the contest's languages. An empty list allows all."""
    if problem.withdrawn or not contest.languages or not version.languages:
        return
    if set(contest.languages).isdisjoint(version.languages):
        cause = (
            f"version {version.number} of {problem.problem} allows only {', '.join(version.languages)}, "
            f"and the contest only {', '.join(contest.languages)}"
        )
        advice = "Allow one of the problem's languages in the contest, or use a version that allows more."
        raise NotReady(f"Nobody could submit to problem {problem.label}: {cause}. {advice}", field)


def check_kind_can_be_solved(
    contest: Contest, problem: ContestProblem, kind: ProblemKind.ValueType, known: Sequence[Language], field: str
) -> None:
    """Refuses a problem whose kind of task takes none of the contest's languages."""
    unfit = {each.id for each in known} - {each.id for each in languages_for(kind, known)}
    if not problem.withdrawn and contest.languages and unfit.issuperset(contest.languages):
        cause = f"its kind of task takes none of the contest's languages, which are {', '.join(contest.languages)}"
        choices = ", ".join(sorted({each.id for each in known} - unfit))
        raise NotReady(f"Nobody could submit to problem {problem.label}: {cause}. Also allow one of: {choices}.", field)


def relabel(contest: Contest, problem: ContestProblem, label: str) -> None:
    label = label.strip().upper()
    if not LABEL.fullmatch(label):
        raise Invalid("A label is up to 8 capital letters and digits, starting with a letter.", "label")
    if any(each.label == label and each.problem != problem.problem for each in contest.problems):
        raise Invalid(f"Another problem has the label {label}. Give that one another first.", "label")
    problem.label = label


def label_order(problem: ContestProblem) -> tuple[int, str, int, str]:
    """Returns a key that sorts labels like this: A, A1, A2, A10, B, AA."""
    letters = problem.label.rstrip(string.digits)
    return len(letters), letters, len(problem.label), problem.label
