"""The SQL of accounts."""

import base64
from collections.abc import Sequence
from datetime import datetime

import asyncpg

from dicast.v1.user_pb2 import ROLE_ADMIN, ROLE_STUDENT, ListUsersRequest, User
from dicast_catalog.accounts.rules import Account, Caller
from dicast_catalog.platform.database import Sql, at_most_one, one_row
from dicast_catalog.platform.requests import Page
from dicast_catalog.platform.searching import search_patterns


def account(row: asyncpg.Record) -> Account:
    user = User(
        **{name: row[name] for name in ("name", "role", "display_name", "disabled")}, create_time=row["created_at"]
    )
    user.has_password = row["password_hash"] is not None
    return Account(row["id"], row["creator_id"], row["password_hash"], user)


async def find(sql: Sql, name: str, *, lock: bool = False) -> Account | None:
    row = await one_row(sql, at_most_one(f"SELECT * FROM users WHERE name = $1 {'FOR NO KEY UPDATE' * lock}"), name)
    return account(row) if row else None


async def own_user(sql: Sql, caller: Caller, *, with_browser_key: bool) -> User:
    row = await one_row(sql, at_most_one("SELECT * FROM users WHERE name = $1"), caller.name)
    assert row
    user = account(row).user
    if with_browser_key:
        user.browser_key = base64.b64encode(row["browser_key"].bytes).decode()
    return user


async def locked(sql: Sql, names: Sequence[str]) -> dict[str, Account]:
    rows = await sql.fetch("SELECT * FROM users WHERE name = ANY($1) ORDER BY name FOR NO KEY UPDATE", names)
    return {row["name"]: account(row) for row in rows}


async def taken(sql: Sql, names: Sequence[str]) -> set[str]:
    return {row[0] for row in await sql.fetch("SELECT name FROM users WHERE name = ANY($1)", names)}


async def looked_after_by(sql: Sql, caller: Caller, request: ListUsersRequest, page: Page) -> list[User]:
    rows = await sql.fetch(
        f"""SELECT * FROM users
            WHERE ($2 = {ROLE_ADMIN} OR (creator_id = $1 AND role = {ROLE_STUDENT}))
                AND name > $3 AND $4::integer IN (0, role) AND name || ' ' || display_name ~ ALL($5::text[])
            ORDER BY name LIMIT $6""",
        caller.id,
        caller.role,
        page.after,
        request.role,
        search_patterns(request.query),
        page.limit,
    )
    return [account(row).user for row in rows]


async def insert(
    sql: Sql, creator: Caller, users: Sequence[tuple[User, str | None]], request_id: str | None = None
) -> dict[str, Account]:
    """Takes users with their password hashes. Returns those whose names were free."""
    columns = zip(
        *((user.name, user.role, user.display_name, user.disabled, hashed) for user, hashed in users), strict=True
    )
    rows = await sql.fetch(
        """INSERT INTO users (creator_id, request_id, name, role, display_name, disabled, password_hash)
           SELECT $1, $2, * FROM unnest($3::text[], $4::smallint[], $5::text[], $6::boolean[], $7::text[]) ORDER BY 3
           ON CONFLICT DO NOTHING RETURNING *""",
        *(creator.id, request_id, *columns),
    )
    return {row["name"]: account(row) for row in rows}


async def just_made_by(sql: Sql, creator: Caller, user: User, request_id: str | None) -> Account | None:
    row = await sql.fetchrow(
        """SELECT * FROM users WHERE name = $1 AND role = $2 AND creator_id = $3 AND request_id = $4
           AND created_at > now() - interval '1 hour' FOR NO KEY UPDATE""",
        *(user.name, user.role, creator.id, request_id),
    )
    return account(row) if row else None


async def just_imported(sql: Sql, creator: Caller, names: Sequence[str]) -> list[Account]:
    """Locks and returns those of the students whom the caller has just created under the same request id."""
    rows = await sql.fetch(
        f"""SELECT * FROM users WHERE name = ANY($1) AND role = {ROLE_STUDENT} AND creator_id = $2 AND request_id = $3
            AND created_at > now() - interval '1 hour' ORDER BY name FOR NO KEY UPDATE""",
        names,
        creator.id,
        creator.request_id,
    )
    return [account(row) for row in rows]


async def update(sql: Sql, user: User) -> None:
    query = "UPDATE users SET role = $2, display_name = $3, disabled = $4 WHERE name = $1"
    await sql.fetch(query, user.name, user.role, user.display_name, user.disabled)


async def set_passwords(sql: Sql, user_ids: Sequence[int], password_hashes: Sequence[str | None]) -> None:
    await sql.fetch(
        """UPDATE users SET password_hash = ($2::text[])[array_position($1::bigint[], id)], code_hash = NULL
           WHERE id = ANY($1)""",
        user_ids,
        password_hashes,
    )


async def set_code(sql: Sql, user_id: int, code_hash: bytes) -> datetime:
    query = "UPDATE users SET code_hash = $2, code_expires_at = now() + interval '1 day' WHERE id = $1"
    expiry: datetime = await sql.fetchval(f"{query} RETURNING code_expires_at", user_id, code_hash)
    return expiry


async def take_code(sql: Sql, code_hash: bytes) -> Account | None:
    query = "UPDATE users SET code_hash = NULL WHERE code_hash = $1 AND code_expires_at > now() RETURNING *"
    return account(row) if (row := await sql.fetchrow(query, code_hash)) else None
