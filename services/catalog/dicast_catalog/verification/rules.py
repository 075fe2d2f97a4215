"""What keeps a version from being published, and what may fill in outputs."""

from collections.abc import Sequence

from dicast.errors import Invalid, NotReady
from dicast.internal.v1.testfiles_pb2 import SolutionOutcome
from dicast.v1 import verification_pb2 as api
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, VERDICT_ACCEPTED, VERDICT_COMPILE_ERROR, Judging
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INTERACTOR, PROGRAM_ROLE_SOLUTION, Program
from dicast.v1.test_pb2 import Test
from dicast.v1.version_pb2 import Version
from dicast_catalog.problems import program_rules, testset_rules
from dicast_rules.manifests import with_role
from dicast_rules.verification import full_score, should_be_perfect, trouble_in
from dicast_rules.wording.words import verdict_in_words, verification_in_words


def check_verified(found: api.Verification) -> None:
    if found.state not in (api.VERIFICATION_STATE_UNSPECIFIED, api.VERIFICATION_STATE_PASSED):
        raise NotReady(f"{verification_in_words(found)} Verify it, or say that you publish it anyway.", "unverified")


def untried_examiners(version: Version, found: api.Verification) -> list[Program]:
    """Returns the version's checker and interactor, unless a verification has already shown that they work."""
    if found.state == api.VERIFICATION_STATE_PASSED and found.solutions:
        return []
    return [each for each in version.programs if each.role in (PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INTERACTOR)]


def check_compiled(program: Program, run: Judging) -> None:
    if run.verdict == VERDICT_COMPILE_ERROR:
        check_no_judge_error(f"{program.name} does not compile.\n{run.compiler_message[:1000]}")


def check_no_judge_error(fault: str) -> None:
    if fault:
        raise NotReady(f"Nothing was published, since every submission would be a Judge error. {fault}".strip())


def solution_for_outputs(version: Version, name: str) -> Program:
    if version.interactive:
        raise NotReady("An interactive problem's solutions print no output of their own to keep.")
    if name:
        return program_rules.program_named(version, PROGRAM_ROLE_SOLUTION, name)
    for each in with_role(version.programs, PROGRAM_ROLE_SOLUTION):
        if should_be_perfect(each.expectation, full_score(version)):
            return each
    raise NotReady(
        "The problem has no reference solution that should be accepted with full points. Add one first.", "solution"
    )


def tests_to_fill(version: Version, ids: Sequence[int]) -> list[Test]:
    """Returns the tests with these ids, or by default those that have no expected output."""
    if ids:
        tests = testset_rules.tests_with_ids(version, ids, "tests")
    else:
        tests = [test for test in version.tests if not test.output.size]
    if not tests:
        raise Invalid("Every test has an expected output. Choose the tests whose outputs to replace.", "tests")
    return sorted(tests, key=lambda test: test.number)


def check_ran_well(program: Program, judging: Judging) -> None:
    failed = next((test for test in judging.tests if test.verdict != VERDICT_ACCEPTED), None)
    if failed:
        trouble = f"{failed.name} gives {verdict_in_words(failed.verdict)}. {failed.message}"
    else:
        trouble = trouble_in(judging)
    if trouble:
        raise NotReady(f"Nothing was changed, because {program.name} failed. {trouble}")


def outcomes_in(found: api.Verification) -> list[SolutionOutcome]:
    """Returns how each solution fared that was run to its end."""
    outcomes = []
    for check in found.solutions:
        if check.judging.state == JUDGING_STATE_FINISHED and not trouble_in(check.judging):
            failed = {test.number: test.verdict for test in check.judging.tests if test.verdict != VERDICT_ACCEPTED}
            outcome = SolutionOutcome(name=check.name, score=check.judging.score)
            outcome.failed_tests.extend(failed)
            outcome.verdicts.extend(set(failed.values()))
            outcomes.append(outcome)
    return outcomes
