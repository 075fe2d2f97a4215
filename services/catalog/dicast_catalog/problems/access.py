"""The ways in to a problem. Every method that reads or changes one goes through these."""

import contextlib
from collections.abc import AsyncIterator
from typing import NamedTuple

from dicast.errors import Conflict, NotFound, quoted
from dicast.limits import MAX_PACKAGE_TESTS
from dicast.v1.problem_pb2 import Problem
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.platform.record import note
from dicast_catalog.problems import (
    comparing,
    exchange_rules,
    rules,
    store,
    testset_rules,
    version_rules,
    version_store,
)
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.problems.version_store import StoredVersion
from dicast_catalog.scopes import kinds as scopes
from dicast_catalog.scopes.contract import HeldProblem
from dicast_rules.manifests import manifest_of
from dicast_rules.versions.checks import check_memberships


class Edit(NamedTuple):
    sql: Sql
    problem_id: int
    problem: Problem
    draft: Version


async def as_reader(sql: Sql, caller: Caller, slug: str) -> StoredProblem:
    """Returns the problem with this slug, or with this name in another scope, such as `finals.A`."""
    if held := await scopes.find_problem(sql, caller, slug):
        return as_stored(held)
    if stored := await store.find(sql, caller, slug):
        return stored
    raise NotFound(
        f"There is no problem {quoted(slug)} that you can see; check its name with whoever set it.", "problem"
    )


async def after_scope_changed(sql: Sql, caller: Caller, earlier: StoredProblem) -> StoredProblem:
    """Returns the problem as its scope has it now, for a submission that must be checked again."""
    return as_stored(await earlier.scope.read_again(sql, caller))


def as_stored(held: HeldProblem) -> StoredProblem:
    return StoredProblem(id=held.id, last_test_id=0, problem=held.problem, scope=held.scope)


async def as_editor(sql: Sql, caller: Caller, slug: str) -> StoredProblem:
    stored = await as_reader(sql, caller, slug)
    rules.check_editor(stored.problem)
    return stored


async def before_change(sql: Sql, caller: Caller, slug: str, revision: int) -> StoredProblem:
    """Refuses early what `changing` would refuse, so that slow work before it, such as storing blobs, is not wasted."""
    stored = await as_reader(sql, caller, slug)
    rules.check_may_change(stored.problem, revision)
    return stored


async def version_of(sql: Sql, stored: StoredProblem, wanted: str = "") -> StoredVersion:
    """Returns the wanted version, or by default the newest that the caller may see."""
    number = version_rules.version_number(stored.problem, wanted)
    if found := await version_store.find(sql, stored.id, number):
        return found
    raise Conflict("The draft was discarded in the meantime. Reload the problem.")


async def readable_version(sql: Sql, caller: Caller, slug: str, wanted: str = "") -> Version:
    """Returns a version of a problem that the caller may read."""
    stored = await as_reader(sql, caller, slug)
    found = await version_of(sql, stored, wanted)
    return found.version


@contextlib.asynccontextmanager
async def locked(database: Database, caller: Caller, slug: str) -> AsyncIterator[tuple[Sql, StoredProblem]]:
    """Opens an editor's transaction that has the problem to itself."""
    async with database.transaction() as sql:
        await store.lock(sql, slug)
        yield sql, await as_editor(sql, caller, slug)


@contextlib.asynccontextmanager
async def unchanged(database: Database, caller: Caller, seen: StoredProblem) -> AsyncIterator[Sql]:
    """Opens the transaction that stores a run on the draft, unless the draft changed while the run was prepared."""
    async with locked(database, caller, seen.problem.slug) as (sql, now):
        if now.problem.revision != seen.problem.revision:
            raise Conflict("The draft changed while the run was starting. Run it again.")
        yield sql


@contextlib.asynccontextmanager
async def changing(
    database: Database, caller: Caller, slug: str, revision: int
) -> AsyncIterator[tuple[Sql, StoredProblem]]:
    """Locks the problem at the revision that the editor saw, and saves it with the next."""
    async with locked(database, caller, slug) as (sql, stored):
        rules.check_may_change(stored.problem, revision)
        stored.problem.revision += 1
        yield sql, stored
        await store.save(sql, stored)


@contextlib.asynccontextmanager
async def editing(
    database: Database, caller: Caller, slug: str, revision: int, max_tests: int = MAX_PACKAGE_TESTS, source: str = ""
) -> AsyncIterator[Edit]:
    """Gives the draft, made from the published version if there is none, and saves what the body makes of it.

    A change that changes nothing saves nothing, not even a revision, and one that gives the published version again
    leaves no draft. `source` names what is imported, for the record.
    """
    async with locked(database, caller, slug) as (sql, stored):
        problem = stored.problem
        rules.check_may_change(problem, revision)
        before = (await version_of(sql, stored)).version
        draft = Version.FromString(before.SerializeToString())
        yield Edit(sql, stored.id, problem, draft)
        testset_rules.check_count(len(before.tests), len(draft.tests), max_tests)
        check_memberships(draft.tests, draft.groups)
        stored.last_test_id = testset_rules.settle(draft, stored.last_test_id)
        changed = comparing.parts_changed(before, draft)
        published = await published_equal_to(sql, stored, draft) if changed else None
        if not changed or (published and not problem.has_draft):
            draft.CopyFrom(before)
            return
        if published:
            await drop_draft(sql, stored)
            draft.CopyFrom(published)
            means = f"importing {source}" if source else "undoing its changes"
            record = f"Discarded the draft, by {means}."
        else:
            await save_draft(sql, stored, draft)
            if manifest_of(draft) != manifest_of(before):
                await version_store.delete_draft_runs(sql, stored.id)
            means = f", by importing {source}" if source else ""
            record = f"Changed the draft's {', '.join(changed)}{means}."
        await note(sql, caller, record, problem_id=stored.id)
        problem.revision += 1
        await store.save(sql, stored)


async def drop_draft(sql: Sql, stored: StoredProblem) -> None:
    await version_store.delete_draft_runs(sql, stored.id)
    await version_store.delete_draft(sql, stored.id)
    stored.problem.has_draft = False


async def save_draft(sql: Sql, stored: StoredProblem, draft: Version) -> None:
    draft.number = stored.problem.published_version + 1
    draft.draft = True
    draft.ClearField("publish_time")
    exchange_rules.forget_recordings(draft)
    stored.problem.has_draft = True
    await version_store.save(sql, stored.id, draft)


async def published_equal_to(sql: Sql, stored: StoredProblem, draft: Version) -> Version | None:
    """Returns the published version, if the draft differs from it in nothing but the ids of its tests."""
    if not (found := await version_store.find(sql, stored.id, stored.problem.published_version)):
        return None
    if len(found.version.tests) != len(draft.tests):  # which spares most changes the comparison
        return None
    return found.version if comparing.has_same_content(found.version, draft) else None
