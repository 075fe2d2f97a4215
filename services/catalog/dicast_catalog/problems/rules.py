"""Who may change a problem, and what a problem may be."""

import re
from dataclasses import dataclass

from dicast.errors import Conflict, Forbidden, Invalid, NotFound, NotReady, Reason, quoted
from dicast.v1.problem_pb2 import Feedback, Problem, ProblemKind
from dicast.v1.user_pb2 import ROLE_ADMIN, ROLE_STUDENT
from dicast_catalog.accounts.rules import Account, Caller
from dicast_catalog.scopes.contract import Scope

SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


@dataclass
class StoredProblem:
    id: int
    last_test_id: int
    problem: Problem
    """It has only what the caller who asked for it may see."""
    scope: Scope
    """Where the caller reached it."""


def check_editor(problem: Problem) -> None:
    if not problem.editable:
        raise Forbidden(f"Only the editors of {quoted(problem.slug)} can do this. Ask its owner, {problem.owner}.")


def check_owner(problem: Problem, caller: Caller) -> None:
    if caller.role != ROLE_ADMIN and caller.name != problem.owner:
        raise Forbidden(f"Only an admin or its owner, {problem.owner}, can choose who edits {quoted(problem.slug)}.")


def editor_name(account: Account | None, name: str, field: str) -> str:
    if not account:
        raise NotFound(f"There is no account {quoted(name)}.", field)
    # Whoever created a student can reset their password, and would get the tests with it.
    if account.user.role == ROLE_STUDENT:
        raise Invalid(
            f"{quoted(name)} is a student, and cannot edit problems. An admin can make them a teacher.", field
        )
    return account.user.name


def check_not_archived(problem: Problem) -> None:
    if problem.archived:
        message = f"{quoted(problem.slug)} is archived. An editor can bring it back in its settings."
        raise NotReady(message, reason=Reason.PROBLEM_ARCHIVED, metadata={"problem": problem.slug})


def check_may_change(problem: Problem, revision: int) -> None:
    check_editor(problem)
    check_not_archived(problem)
    if not revision:
        raise Invalid(
            "A change must carry the `revision` that you last saw, from the problem or its tests.", "revision"
        )
    if revision != problem.revision:
        raise Conflict(
            "The problem or its tests changed in the meantime, so nothing was saved. Reload and try again.", "revision"
        )


def check_may_create(caller: Caller) -> None:
    if caller.role == ROLE_STUDENT:
        raise Forbidden("Students cannot create problems.")


def check_new(problem: Problem, caller: Caller) -> None:
    check_may_create(caller)
    if not SLUG.fullmatch(problem.slug):
        rule = "use up to 64 lower-case letters, digits, - and _, starting with a letter or digit"
        raise Invalid(f"{quoted(problem.slug)} cannot be a problem's slug: {rule}.", "slug")
    if problem.kind not in ProblemKind.values():
        raise Invalid("A problem's kind is program, function, sql or spreadsheet.", "kind")
    if problem.feedback:
        check_feedback(problem)


def check_feedback(problem: Problem) -> None:
    if not problem.feedback or problem.feedback not in Feedback.values():
        raise Invalid("A problem's feedback is full or verdicts.", "feedback")
