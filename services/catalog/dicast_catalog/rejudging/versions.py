"""Which version of each problem a rejudge judges on, and moving a contest to those."""

from typing import NamedTuple

from dicast.errors import NotReady
from dicast.v1.contest_pb2 import ContestProblem
from dicast.v1.rejudge_pb2 import Rejudge, RejudgeVersion
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests import problem_rules
from dicast_catalog.contests import store as contest_store
from dicast_catalog.judgings.plans import Plan
from dicast_catalog.platform.database import Sql
from dicast_catalog.problems import access as problems
from dicast_catalog.problems import version_store
from dicast_catalog.problems.version_store import StoredVersion
from dicast_catalog.rejudging import store
from dicast_catalog.scopes.contest import rules as contest_rules
from dicast_catalog.scopes.contest.rules import ContestAccess


class Target(NamedTuple):
    """A problem, and the version to judge its submissions on."""

    problem_id: int
    stored: StoredVersion
    choice: RejudgeVersion


async def targets_of(sql: Sql, caller: Caller, wanted: Rejudge, access: ContestAccess | None) -> list[Target]:
    if not access:
        return [await library_target(sql, caller, wanted)]
    targets = []
    for choice in await choices_in(sql, caller, access, wanted.problem, wanted.newest):
        if wanted.version and wanted.version != choice.contest_version:
            # Only its editors can choose a version that the contest does not have.
            await library_target(sql, caller, Rejudge(problem=choice.problem, version=wanted.version))
        choice.version = wanted.version or choice.version
        targets.append(await contest_target(sql, access, choice))
    return targets


async def library_target(sql: Sql, caller: Caller, wanted: Rejudge) -> Target:
    stored = await problems.as_editor(sql, caller, wanted.problem)
    found = await problems.version_of(sql, stored, str(wanted.version or "published"))
    if found.version.draft:
        raise NotReady("A rejudge needs a published version. Publish the draft first.", "version")
    newest = stored.problem.published_version
    choice = RejudgeVersion(problem=wanted.problem, version=found.version.number, newest_version=newest)
    return Target(stored.id, found, choice)


async def contest_target(sql: Sql, access: ContestAccess, choice: RejudgeVersion) -> Target:
    _, ids = await contest_store.with_problem_ids(sql, access.id)
    found = await version_store.find(sql, ids[choice.problem], choice.version)
    assert found
    return Target(ids[choice.problem], found, choice)


async def choices_in(sql: Sql, caller: Caller, access: ContestAccess, name: str, newest: bool) -> list[RejudgeVersion]:
    """Returns the version for that problem or, without a name, for each that is not withdrawn."""
    entries: list[ContestProblem] = [each for each in access.contest.problems if not each.withdrawn]
    if name:
        entries = [contest_rules.problem_named(access, name)]
    newest_versions = await store.newest_versions(sql, caller, [each.problem for each in entries])
    choices = []
    for entry in entries:
        published = newest_versions[entry.problem]
        choices.append(
            RejudgeVersion(
                problem=entry.problem,
                label=entry.label,
                version=published.number if newest and published.caller_edits else entry.version,
                contest_version=entry.version,
                newest_version=published.number,
            )
        )
    return choices


def moves_of(access: ContestAccess, rejudge: Rejudge) -> list[RejudgeVersion]:
    """Returns the versions that applying the rejudge gives the contest. Only one named by number can be older."""
    pinned = {each.problem: each.version for each in access.contest.problems}
    if rejudge.version:
        if pinned.get(rejudge.problem, rejudge.version) == rejudge.version:
            return []
        return [RejudgeVersion(problem=rejudge.problem, version=rejudge.version)]
    return [
        each
        for each in rejudge.versions
        if each.problem in pinned and each.version > max(each.contest_version, pinned[each.problem])
    ]


async def maxima_after(sql: Sql, access: ContestAccess, rejudge: Rejudge) -> dict[int, float]:
    """Returns, by problem id, the points of each version that applying the rejudge gives the contest."""
    maxima = {}
    for move in moves_of(access, rejudge):
        target = await contest_target(sql, access, move)
        maxima[target.problem_id] = Plan(target.stored).queued.max_score
    return maxima


async def apply_and_move(sql: Sql, access: ContestAccess, rejudge: Rejudge, moves: list[RejudgeVersion]) -> None:
    """Moves the contest to these versions, and starts a sequel for whatever that leaves on others.

    An editor chose them, so any juror can apply them.
    """
    # Before any submission's row is locked: a repeated request waits for that row while it holds the shared lock.
    await contest_store.hold_back_submissions(sql, access.id)
    await store.apply(sql, rejudge.id)
    sequel = Rejudge(contest=rejudge.contest, problem=rejudge.problem, version=rejudge.version)
    version_ids = []
    for move in moves:
        target = await contest_target(sql, access, move)
        entry = contest_rules.problem_named(access, move.problem)
        old_maximum = entry.max_score
        problem_rules.check_common_language(access.contest, entry, target.stored.version)
        problem_rules.pin_version(entry, target.stored.version)
        if entry.max_score != old_maximum:
            await contest_store.announce_submissions(sql, access.id, entry.problem)
        sequel.versions.add(
            problem=entry.problem, label=entry.label, version=move.version, contest_version=move.version
        )
        version_ids.append(target.stored.id)
    await store.add_sequel(sql, rejudge.id, sequel, version_ids)
