"""The transactions in which the jury changes a contest."""

import contextlib
import copy
from collections.abc import AsyncIterator

from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests import consequence_store, consequences, store
from dicast_catalog.platform.database import Database, Sql
from dicast_catalog.scopes.contest.access import as_jury
from dicast_catalog.scopes.contest.rules import ContestAccess
from dicast_catalog.scopes.contest.store import lock


@contextlib.asynccontextmanager
async def locked(
    database: Database, caller: Caller, slug: str, caution: consequences.Caution | None = None
) -> AsyncIterator[tuple[Sql, ContestAccess]]:
    """Opens a juror's transaction that has the contest to itself, and saves what the body makes of it."""
    async with database.transaction() as sql:
        await lock(sql, slug)
        access = await as_jury(sql, caller, slug)
        before = copy.deepcopy(access.contest)
        yield sql, access
        if access.contest != before:
            if caution and caution.only_if_reversible:
                circumstances = await consequence_store.circumstances_of(sql, caller, access)
                consequences.refuse_unless_agreed(
                    consequences.of_change(before, access.contest, circumstances), caution
                )
            await store.save(sql, access.id, access.contest)
            access.revision += 1


@contextlib.asynccontextmanager
async def locked_against_submissions(
    database: Database, caller: Caller, slug: str, caution: consequences.Caution | None = None
) -> AsyncIterator[tuple[Sql, ContestAccess]]:
    """Works like `locked`, for a change that depends on what was submitted, or that decides what may be.

    Each submission is either committed before the body starts, or checked again against what the body leaves.
    """
    async with locked(database, caller, slug, caution) as (sql, access):
        await store.hold_back_submissions(sql, access.id)
        yield sql, access
