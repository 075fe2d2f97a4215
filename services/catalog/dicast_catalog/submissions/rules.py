"""What may be submitted."""

from dicast.errors import NotReady, Reason, quoted
from dicast.v1.problem_pb2 import Problem
from dicast.v1.submission_pb2 import (
    RUN_KIND_OWN_INPUT,
    Submission,
)
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.judgings.plans import Plan
from dicast_catalog.problems.rules import StoredProblem, check_not_archived
from dicast_catalog.tasks.kinds import task_of
from dicast_rules.languages import check_allowed


def check_takes_submissions(problem: Problem, draft: bool) -> None:
    check_not_archived(problem)
    if not problem.published_version and not draft:
        message = f"{quoted(problem.slug)} is not published yet: publish it, or use the draft."
        raise NotReady(message, "problem", reason=Reason.NOT_PUBLISHED, metadata={"problem": problem.slug})


def new_submission(stored: StoredProblem, caller: Caller, plan: Plan, language: str) -> Submission:
    has_languages = task_of(stored.problem.kind).shared.has_languages
    if has_languages:
        check_allowed(plan.version.languages, language)
    if plan.version.interactive and plan.run == RUN_KIND_OWN_INPUT:
        raise NotReady("This problem is interactive, so a solution cannot be run on an input of one's own.")
    new = Submission(
        problem=stored.problem.slug,
        kind=stored.problem.kind,
        user=caller.name,
        external_user=caller.external,
        run=plan.run,
        language=language,
        judging=plan.queued,
    )
    if has_languages:
        stored.scope.check_language(language)
    stored.scope.label(new)
    return new
