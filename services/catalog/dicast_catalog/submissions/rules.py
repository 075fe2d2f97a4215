"""What may be submitted."""

from dicast.errors import Invalid, NotReady, Reason, quoted
from dicast.v1.problem_pb2 import Problem
from dicast.v1.submission_pb2 import (
    RUN_KIND_OWN_INPUT,
    RUN_KIND_SAMPLES,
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


def check_takes_submissions(problem: Problem, draft: bool) -> None:
    check_not_archived(problem)
    if not problem.published_version and not draft:
        message = f"{quoted(problem.slug)} is not published yet: publish it, or use the draft."
        raise NotReady(message, "problem", reason=Reason.NOT_PUBLISHED, metadata={"problem": problem.slug})


def check_workbook_request(request: CreateSubmissionRequest | CreateRunRequest, run: RunKind.ValueType) -> None:
    if run in (RUN_KIND_SAMPLES, RUN_KIND_OWN_INPUT):
        raise NotReady("An Excel task has no samples or input to run on. Submit the workbook instead.")
    if request.language.lower() not in ("", WORKBOOK_LANGUAGE):
        raise Invalid("An Excel task takes an .xlsx workbook, which has no language. Leave that out.", "language")
    check_workbook(request.source)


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
    if is_program:
        stored.scope.check_language(language)
    stored.scope.label(new)
    return new
