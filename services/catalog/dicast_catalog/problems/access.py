"""The ways in to a problem. Every method that reads or changes one goes through these."""

import contextlib
from collections.abc import AsyncIterator
from typing import NamedTuple

from dicast.errors import Conflict
from dicast.testsets import renumber
from dicast.v1.problem_pb2 import Problem
from dicast.v1.version_pb2 import Version
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.database import Database, Sql
from dicast_catalog.problems import rules, store, testset_rules
from dicast_catalog.problems.rules import StoredProblem
from dicast_catalog.problems.store import StoredVersion


class Edit(NamedTuple):
    sql: Sql
    problem_id: int
    problem: Problem
    draft: Version


async def as_reader(sql: Sql, caller: Caller, slug: str) -> StoredProblem:
    return rules.visible(await store.find(sql, caller, slug), slug)


async def as_editor(sql: Sql, caller: Caller, slug: str) -> StoredProblem:
    stored = await as_reader(sql, caller, slug)
    rules.check_editor(stored.problem)
    return stored


async def version_of(sql: Sql, stored: StoredProblem, wanted: str = "") -> StoredVersion:
    """By default the newest that the caller may see."""
    if found := await store.version(sql, stored.id, rules.version_number(stored.problem, wanted)):
        return found
    raise Conflict("The draft was discarded in the meantime. Reload the problem.")


@contextlib.asynccontextmanager
async def changing(
    database: Database, caller: Caller, slug: str, revision: int
) -> AsyncIterator[tuple[Sql, StoredProblem]]:
    """A transaction that has the problem to itself, at the revision that the editor saw. It gives it the next."""
    async with database.transaction() as sql:
        await store.lock(sql, slug)
        stored = await as_editor(sql, caller, slug)
        rules.check_revision(stored.problem, revision)
        stored.problem.revision += 1
        yield sql, stored


@contextlib.asynccontextmanager
async def editing(database: Database, caller: Caller, slug: str, revision: int, max_tests: int) -> AsyncIterator[Edit]:
    """Gives the draft, made from the published version if there is none, and saves what the body makes of it."""
    async with changing(database, caller, slug, revision) as (sql, stored):
        draft = (await version_of(sql, stored)).version
        draft.number, draft.draft, stored.problem.has_draft = stored.problem.published_version + 1, True, True
        draft.ClearField("publish_time")
        tests_before = len(draft.tests)
        yield Edit(sql, stored.id, stored.problem, draft)
        testset_rules.check_count(tests_before, len(draft.tests), max_tests)
        renumber(draft.tests)
        last_test_id = testset_rules.give_ids(draft.tests, stored.last_test_id)
        await store.save_version(sql, stored.id, draft)
        await store.save_change(sql, stored.id, stored.problem, last_test_id)
