"""Who may see and change a problem, and what a problem may be."""

import re
from typing import NamedTuple

from dicast import limits
from dicast.errors import Conflict, Forbidden, Invalid, NotFound, NotReady, quoted
from dicast.internal.v1.job_pb2 import Manifest
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM, Problem, ProblemKind
from dicast.v1.user_pb2 import ROLE_ADMIN, ROLE_TEACHER
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.requests import checked_line

SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


class StoredProblem(NamedTuple):
    id: int
    last_test_id: int
    problem: Problem
    """As the caller who asked for it may see it."""


def visible(stored: StoredProblem | None, slug: str) -> StoredProblem:
    if stored and (stored.problem.editable or (stored.problem.public and stored.problem.published_version)):
        return stored
    raise NotFound(
        f"There is no problem {quoted(slug)} that you can see; check its name with whoever set it.", "problem"
    )


def check_editor(problem: Problem) -> None:
    if not problem.editable:
        raise Forbidden(f"Only the editors of {quoted(problem.slug)} can do this. Ask its owner, {problem.owner}.")


def check_revision(problem: Problem, revision: int) -> None:
    if not revision:
        raise Invalid(
            "A change must carry the `revision` that you last saw, from the problem or its tests.", "revision"
        )
    if revision != problem.revision:
        raise Conflict(
            "The tests changed in the meantime, so nothing was saved. Reload them and try again.", "revision"
        )


def check_may_create(caller: Caller) -> None:
    if caller.role not in (ROLE_ADMIN, ROLE_TEACHER):
        raise Forbidden("Only teachers and admins can create problems.")


def first_draft(problem: Problem) -> Version:
    if not SLUG.fullmatch(problem.slug):
        rule = "use up to 64 lower-case letters, digits, - and _, starting with a letter or digit"
        raise Invalid(f"{quoted(problem.slug)} cannot be a problem's slug: {rule}.", "slug")
    if problem.kind not in ProblemKind.values():
        raise Invalid("A problem's kind is program or spreadsheet.", "kind")
    draft = Version(
        number=1,
        draft=True,
        title=problem.title.strip() or problem.slug,
        time_limit_ms=problem.time_limit_ms if problem.HasField("time_limit_ms") else limits.DEFAULT_TIME_LIMIT_MS,
        memory_limit_mb=problem.memory_limit_mb
        if problem.HasField("memory_limit_mb")
        else limits.DEFAULT_MEMORY_LIMIT_MB,
    )
    checked_line(draft.title, "title", 200)
    limits.check_time_limit(draft.time_limit_ms)
    limits.check_memory_limit(draft.memory_limit_mb)
    return draft


def version_number(problem: Problem, wanted: str) -> int:
    """Which version a request's `version` field means."""
    published, draft = problem.published_version, problem.published_version + problem.has_draft
    if not wanted:
        return draft
    number = {"published": published, "draft": published + 1}.get(wanted)
    if number is None:
        if not re.fullmatch("[0-9]{1,9}", wanted):
            raise Invalid(f"A version is `draft`, `published` or a number, not {quoted(wanted)}.", "version")
        number = int(wanted)
    if number != published:
        check_editor(problem)
    if not 1 <= number <= draft:
        missing = {"published": "published version", "draft": "draft"}.get(wanted, f"version {number}")
        raise NotFound(f"{quoted(problem.slug)} has no {missing}.", "version")
    return number


def check_publishable(problem: Problem, draft: Version) -> None:
    if not problem.has_draft:
        raise NotReady(f"{quoted(problem.slug)} has no changes since version {problem.published_version} to publish.")
    if problem.kind != PROBLEM_KIND_PROGRAM:
        raise NotReady(f"{quoted(problem.slug)} is an Excel task, and this dicast cannot grade those.")
    if not draft.tests:
        raise NotReady(f"{quoted(problem.slug)} has no tests yet: add or import some, then publish it.")


def manifest_of(version: Version) -> Manifest:
    return Manifest(time_limit_ms=version.time_limit_ms, memory_limit_mb=version.memory_limit_mb, tests=version.tests)
