"""What may be submitted or run, and what a job is made of."""

import math
import secrets
from collections.abc import Sequence

from dicast.errors import Invalid, NotReady, Reason, quoted
from dicast.internal.v1.job_pb2 import Job, JobResult, Manifest
from dicast.limits import MAX_OWN_INPUT_BYTES, too_large
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import Problem
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED
from dicast.v1.submission_pb2 import (
    RUN_KIND_ALL_TESTS,
    RUN_KIND_OWN_INPUT,
    RUN_KIND_SAMPLES,
    RUN_KIND_UNSPECIFIED,
    CreateRunRequest,
    CreateSubmissionRequest,
    RunKind,
    Submission,
)
from dicast.workbook_files import WORKBOOK_LANGUAGE, check_workbook
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.judgings.plans import Plan
from dicast_catalog.problems.rules import StoredProblem, check_not_archived
from dicast_rules.languages import check_allowed
from dicast_rules.scoring import is_sound, still_needed
from dicast_rules.wording.words import role_in_words

USERS_RUN_KINDS = (RUN_KIND_SAMPLES, RUN_KIND_OWN_INPUT, RUN_KIND_ALL_TESTS)
"""The runs that a user can ask for. Only the catalog makes the other kinds."""
SENT_BY_USERS = (RUN_KIND_UNSPECIFIED, *USERS_RUN_KINDS)
"""Those runs, and submissions."""
MAX_FAILURES = 3
MAX_ATTEMPTS = 100
"""This counts failures, and the times that nodes declined the job."""
MAX_PARTS = 100


def check_takes_submissions(problem: Problem, draft: bool) -> None:
    check_not_archived(problem)
    if not problem.published_version and not draft:
        message = f"{quoted(problem.slug)} is not published yet: publish it, or use the draft."
        raise NotReady(message, "problem", reason=Reason.NOT_PUBLISHED, metadata={"problem": problem.slug})


def kind_of_run(request: CreateRunRequest) -> RunKind.ValueType:
    default = RUN_KIND_OWN_INPUT if request.HasField("input") else RUN_KIND_SAMPLES
    kind = request.kind or default
    if kind not in USERS_RUN_KINDS:
        raise Invalid("A run is on the samples, one's own input, or all the tests of the draft.", "kind")
    if kind == RUN_KIND_ALL_TESTS and not request.draft:
        raise Invalid("A run on all the tests is for the draft. On the published version, submit instead.", "kind")
    if request.HasField("input") and kind != RUN_KIND_OWN_INPUT:
        raise Invalid("Only a run on one's own input takes an input.", "input")
    size = len(request.input.content)
    if size > MAX_OWN_INPUT_BYTES:
        raise Invalid(too_large("The input", size, MAX_OWN_INPUT_BYTES, "one's own input"), "input")
    return kind


def check_workbook_request(request: CreateSubmissionRequest | CreateRunRequest, run: RunKind.ValueType) -> None:
    if run in (RUN_KIND_SAMPLES, RUN_KIND_OWN_INPUT):
        raise NotReady("An Excel task has no samples or input to run on. Submit the workbook instead.")
    if request.language.lower() not in ("", WORKBOOK_LANGUAGE):
        raise Invalid("An Excel task takes an .xlsx workbook, which has no language. Leave that out.", "language")
    check_workbook(request.source)


def workbook_reader(offered: Sequence[Language]) -> Language:
    for language in offered:
        if language.id == WORKBOOK_LANGUAGE:
            return language
    message = "No judge node reads workbooks just now. Try again in a moment, or tell the admin."
    raise NotReady(message, reason=Reason.NO_WORKBOOK_READER)


def new_submission(stored: StoredProblem, caller: Caller, plan: Plan, language: str) -> Submission:
    is_program = language != WORKBOOK_LANGUAGE
    if is_program:
        check_allowed(plan.version.languages, language)
    if plan.version.interactive and plan.run == RUN_KIND_OWN_INPUT:
        raise NotReady("This problem is interactive, so a solution cannot be run on an input of one's own.")
    new = Submission(
        problem=stored.problem.slug,
        user=caller.name,
        external_user=caller.external,
        run=plan.run,
        language=language,
        judging=plan.queued,
    )
    contest_access = stored.contest_access
    if contest_access and stored.entry:
        if is_program:
            check_allowed(contest_access.contest.languages, language, "contest")
        new.contest = contest_access.contest.slug
        new.label = stored.entry.label
        new.problem = stored.entry.problem
        new.team_id = contest_access.team.id if contest_access.team else ""
        new.team_name = contest_access.team.name if contest_access.team else ""
    return new


def check_can_be_judged(slug: str, plan: Plan, language: Language, offered: Sequence[Language]) -> None:
    if not plan.numbers and language.id == WORKBOOK_LANGUAGE:
        raise NotReady(f"{quoted(slug)} has no rules yet. Set some first.")
    if not plan.numbers:
        missing = "samples" if plan.run == RUN_KIND_SAMPLES else "tests"
        raise NotReady(f"{quoted(slug)} has no {missing} to run. Try it on your own input.")
    if plan.most_memory_mb > language.max_memory_limit_mb:
        raise NotReady(
            f"This problem allows {plan.most_memory_mb} MB, and no judge node can give {language.name} more than "
            f"{language.max_memory_limit_mb} MB. Ask its editor to lower the limit, or the admin for a larger node."
        )
    for program in plan.manifest.programs:
        if program.role != PROGRAM_ROLE_INCLUDED and all(each.id != program.language for each in offered):
            role = role_in_words(program.role)
            raise NotReady(f"This problem's {role} is in {program.language}, which no judge node has. Tell the admin.")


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
