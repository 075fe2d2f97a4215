"""The SQL of accounts."""

import base64
from collections.abc import Sequence
from datetime import datetime

import asyncpg

from dicast.v1.user_pb2 import ROLE_ADMIN, ROLE_STUDENT, ListUsersRequest, User
from dicast_catalog.accounts.rules import Account, Caller
from dicast_catalog.platform.database import Sql, at_most_one, one_row
from dicast_catalog.platform.requests import Page
from dicast_catalog.platform.searching import matches, search_patterns

WITH_NAME = at_most_one("SELECT * FROM users WHERE name = $name")
LOCKED_WITH_NAME = at_most_one("SELECT * FROM users WHERE name = $name FOR NO KEY UPDATE")
JUST_MADE = "creator_id = $creator_id AND request_id = $request_id AND created_at > now() - interval '1 hour'"


def account(row: asyncpg.Record) -> Account:
    user = User(
        name=row["name"],
        role=row["role"],
        display_name=row["display_name"],
        disabled=row["disabled"],
        create_time=row["created_at"],
        has_password=row["password_hash"] is not None,
    )
    return Account(row["id"], row["creator_id"], row["password_hash"], user)


async def find(sql: Sql, name: str, *, lock: bool = False) -> Account | None:
    row = await one_row(sql, LOCKED_WITH_NAME if lock else WITH_NAME, name=name)
    return account(row) if row else None


async def own_user(sql: Sql, caller: Caller, *, with_browser_key: bool) -> User:
    row = await one_row(sql, WITH_NAME, name=caller.name)
    assert row
    user = account(row).user
    if with_browser_key:
        user.browser_key = base64.b64encode(row["browser_key"].bytes).decode()
    return user


async def locked(sql: Sql, names: Sequence[str]) -> dict[str, Account]:
    rows = await sql.fetch("SELECT * FROM users WHERE name = ANY($names) ORDER BY name FOR NO KEY UPDATE", names=names)
    return {row["name"]: account(row) for row in rows}


async def looked_after_by(sql: Sql, caller: Caller, request: ListUsersRequest, page: Page) -> list[User]:
    rows = await sql.fetch(
        f"""SELECT * FROM users
            WHERE ($caller_role = {ROLE_ADMIN} OR (creator_id = $caller_id AND role = {ROLE_STUDENT}))
                AND name > $after AND $role::integer IN (0, role)
                AND {matches("name || ' ' || display_name")}
            ORDER BY name LIMIT $limit""",
        **caller.as_parameters(),
        after=page.after,
        role=request.role,
        patterns=search_patterns(request.query),
        limit=page.limit,
    )
    return [account(row).user for row in rows]


async def insert(
    sql: Sql, creator: Caller, users: Sequence[tuple[User, str | None]], request_id: str | None = None
) -> dict[str, Account]:
    """Takes users with their password hashes. Returns those whose names were free."""
    rows = await sql.fetch(
        """INSERT INTO users (creator_id, request_id, name, role, display_name, disabled, password_hash)
           SELECT $creator_id, $request_id, * FROM unnest(
               $names::text[], $roles::smallint[], $display_names::text[], $disabled::boolean[], $hashes::text[]
           ) given (name, role, display_name, disabled, password_hash)
           ORDER BY name ON CONFLICT DO NOTHING RETURNING *""",
        creator_id=creator.id,
        request_id=request_id,
        names=[user.name for user, _ in users],
        roles=[user.role for user, _ in users],
        display_names=[user.display_name for user, _ in users],
        disabled=[user.disabled for user, _ in users],
        hashes=[password_hash for _, password_hash in users],
    )
    return {row["name"]: account(row) for row in rows}


async def just_made_by(sql: Sql, creator: Caller, user: User, request_id: str | None) -> Account | None:
    """Locks and returns the account, if the caller has just created it under the same request id."""
    row = await sql.fetchrow(
        f"SELECT * FROM users WHERE name = $name AND role = $role AND {JUST_MADE} FOR NO KEY UPDATE",
        name=user.name,
        role=user.role,
        creator_id=creator.id,
        request_id=request_id,
    )
    return account(row) if row else None


async def just_imported(sql: Sql, creator: Caller, names: Sequence[str]) -> list[Account]:
    """Locks and returns those of the students whom the caller has just created under the same request id."""
    rows = await sql.fetch(
        f"""SELECT * FROM users WHERE name = ANY($names) AND role = {ROLE_STUDENT} AND {JUST_MADE}
            ORDER BY name FOR NO KEY UPDATE""",
        names=names,
        creator_id=creator.id,
        request_id=creator.request_id,
    )
    return [account(row) for row in rows]


async def update(sql: Sql, user: User) -> None:
    await sql.fetch(
        "UPDATE users SET role = $role, display_name = $display_name, disabled = $disabled WHERE name = $name",
        name=user.name,
        role=user.role,
        display_name=user.display_name,
        disabled=user.disabled,
    )


async def set_passwords(sql: Sql, user_ids: Sequence[int], password_hashes: Sequence[str | None]) -> None:
    await sql.fetch(
        """UPDATE users SET password_hash = ($hashes::text[])[array_position($user_ids::bigint[], id)], code_hash = NULL
           WHERE id = ANY($user_ids)""",
        user_ids=user_ids,
        hashes=password_hashes,
    )


async def set_code(sql: Sql, user_id: int, code_hash: bytes) -> datetime:
    """Stores the hash of a sign-in code, and returns when it expires."""
    expiry: datetime = await sql.fetchval(
        """UPDATE users SET code_hash = $code_hash, code_expires_at = now() + interval '1 day'
           WHERE id = $user_id RETURNING code_expires_at""",
        user_id=user_id,
        code_hash=code_hash,
    )
    return expiry


async def take_code(sql: Sql, code_hash: bytes) -> Account | None:
    """Uses up a sign-in code, and returns its account."""
    query = "UPDATE users SET code_hash = NULL WHERE code_hash = $code_hash AND code_expires_at > now() RETURNING *"
    row = await sql.fetchrow(query, code_hash=code_hash)
    return account(row) if row else None
