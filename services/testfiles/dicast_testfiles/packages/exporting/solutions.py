"""The folder `submissions`: each reference solution where Kattis tools agree with how it fares.

In a problem with scores, those tools accept a solution that passes any part. So what is expected of a solution that
fails does not tell its folder, and its verification must. Where no folder is sure to fit, it gets none: the format
has `rejected` for that, but problemtools takes that folder for an error.
"""

from collections.abc import Collection, Sequence

from dicast.internal.v1.testfiles_pb2 import SolutionOutcome
from dicast.v1.judging_pb2 import VERDICT_OUTPUT_LIMIT_EXCEEDED
from dicast.v1.program_pb2 import PROGRAM_ROLE_SOLUTION, Expectation
from dicast.v1.version_pb2 import Version
from dicast_rules.manifests import with_role
from dicast_rules.verification import full_score, should_be_perfect
from dicast_testfiles.packages.exporting.data import SECRET_ONLY, Folder
from dicast_testfiles.packages.exporting.files import Files, Read, files_of, place_program
from dicast_testfiles.packages.exporting.included import driver_for
from dicast_testfiles.packages.kattis.submissions import VERDICTS

FOLDERS = {"WA": "wrong_answer", "TLE": "time_limit_exceeded", "RTE": "run_time_error"}


def add_solutions(
    layout: Files, version: Version, data: Folder, outcomes: Sequence[SolutionOutcome], read: Read
) -> None:
    most = full_score(version)
    by_name = {each.name: each for each in outcomes}
    solutions = with_role(version.programs, PROGRAM_ROLE_SOLUTION)
    drivers = {language: driver_for(version, language, read) for language in {each.language for each in solutions}}
    for program in solutions:
        if should_be_perfect(program.expectation, most):
            folder = "accepted"
        elif program.name in by_name:
            folder = folder_by_outcome(by_name[program.name], data, most)
        else:
            folder = folder_by_expectation(program.expectation, data.grader == SECRET_ONLY, most)
        if folder and (sources := files_of(program)):
            driver = drivers[program.language]
            place_program(layout, f"submissions/{folder}", program.name, sources, driver.solution if driver else "")


def folder_by_outcome(outcome: SolutionOutcome, data: Folder, most: float) -> str:
    if not data.accepts(set(outcome.failed_tests)):
        return folder_of_verdicts(outcome.verdicts)
    if data.grader == SECRET_ONLY and 0 < outcome.score < most:
        return "partially_accepted"
    return ""


def folder_by_expectation(expected: Expectation, scored: bool, most: float) -> str:
    has_partial_range = expected.min_score > 0 and 0 < expected.max_score < most
    if scored and (expected.partial or has_partial_range):
        return "partially_accepted"
    return "" if scored else folder_of_verdicts(expected.required)


def folder_of_verdicts(verdicts: Collection[int]) -> str:
    """Returns the folder that permits all these failures. The tools differ on too much output, so that names none."""
    certain = set(verdicts) - {VERDICT_OUTPUT_LIMIT_EXCEEDED}
    fitting = (folder for code, folder in FOLDERS.items() if certain and set(verdicts) <= set(VERDICTS[code]))
    return next(fitting, "")
