"""The SQL of tokens."""

from collections.abc import Sequence

import asyncpg

from dicast.v1.token_pb2 import Token
from dicast_catalog.accounts.rules import FIRST_ADMIN, MAX_TOKENS, Caller, new_token, token_hash
from dicast_catalog.platform.database import Sql, at_most_one, one_row

PLACES_KEPT = 20
ALIVE = "(expires_at IS NULL OR expires_at > now())"
VALID_TOKENS = f"tokens t JOIN users u ON u.id = user_id WHERE NOT disabled AND {ALIVE}"
WITH_HASH = at_most_one(f"SELECT u.id, name, role, t.id FROM {VALID_TOKENS} AND t.hash = $1")


def token(row: asyncpg.Record, secret: str = "") -> Token:
    return Token(
        id=row["id"], label=row["label"], secret=secret, create_time=row["created_at"], expire_time=row["expires_at"]
    )


async def caller_with(sql: Sql, secret: str) -> Caller | None:
    return Caller(*row) if (row := await one_row(sql, WITH_HASH, token_hash(secret))) else None


async def roles_of(sql: Sql, hashes: Sequence[bytes]) -> dict[bytes, int]:
    """Returns the role that each token has now, by its hash. Tokens that are no longer valid are left out."""
    rows = await sql.fetch(f"SELECT t.hash, role FROM {VALID_TOKENS} AND t.hash = ANY($1)", hashes)
    return {row["hash"]: row["role"] for row in rows}


async def exists(sql: Sql, token_id: int) -> bool:
    return bool(await sql.fetch("SELECT FROM tokens WHERE id = $1", token_id))


async def set_admin_token(sql: Sql, hashed: bytes) -> None:
    await sql.fetch(
        """INSERT INTO tokens (user_id, hash, label, configured)
           SELECT id, $2, 'DICAST_ADMIN_TOKEN', true FROM users WHERE name = $1
           ON CONFLICT (configured) WHERE configured DO UPDATE SET hash = excluded.hash""",
        *(FIRST_ADMIN, hashed),
    )


async def create(sql: Sql, user_id: int, label: str, request_id: str | None = None) -> Token:
    secret = new_token()
    [row] = await sql.fetch(
        """INSERT INTO tokens (user_id, hash, label, request_id) VALUES ($1, $2, $3, $4)
           ON CONFLICT (user_id, request_id) DO UPDATE SET hash = excluded.hash RETURNING *""",
        *(user_id, token_hash(secret), label, request_id),
    )
    return token(row, secret)


async def sign_in(sql: Sql, user_id: int, password_hash: str | None, places: Sequence[str]) -> Token | None:
    """Makes a token, and notes the places as familiar.

    Returns None if the password was changed, or the account disabled, since the password was checked.
    """
    secret = new_token()
    row = await sql.fetchrow(
        f"""WITH account AS (
                UPDATE users SET familiar_places = ($4::text[] || ARRAY(
                    SELECT place FROM unnest(familiar_places) place WHERE place <> ALL($4)))[:{PLACES_KEPT}]
                WHERE id = $1 AND password_hash IS NOT DISTINCT FROM $3 AND NOT disabled RETURNING id
            ), oldest AS (
                DELETE FROM tokens WHERE id IN (
                    SELECT id FROM tokens WHERE user_id = $1 AND expires_at IS NOT NULL
                    ORDER BY id DESC OFFSET {MAX_TOKENS - 1} FOR UPDATE SKIP LOCKED)
            )
            INSERT INTO tokens (user_id, hash, label, expires_at)
            SELECT id, $2, 'Sign-in', now() + interval '30 days' FROM account RETURNING *""",
        user_id,
        token_hash(secret),
        password_hash,
        places,
    )
    return token(row, secret) if row else None


async def of_user(sql: Sql, user_id: int) -> list[Token]:
    return [
        token(row)
        for row in await sql.fetch(f"SELECT * FROM tokens WHERE user_id = $1 AND {ALIVE} ORDER BY id DESC", user_id)
    ]


async def revoke(sql: Sql, user_id: int, token_id: int) -> bool:
    query = "DELETE FROM tokens WHERE user_id = $1 AND id = $2 AND NOT configured RETURNING true"
    return bool(await sql.fetchval(query, user_id, token_id))


async def revoke_all(sql: Sql, user_ids: Sequence[int]) -> None:
    """Ends the accounts' tokens, and their sign-in codes."""
    await sql.fetch("DELETE FROM tokens WHERE user_id = ANY($1) AND NOT configured", user_ids)
    await sql.fetch("UPDATE users SET code_hash = NULL WHERE id = ANY($1)", user_ids)


async def end_other_sign_ins(sql: Sql, caller: Caller) -> None:
    query = "DELETE FROM tokens WHERE user_id = $1 AND id <> $2 AND expires_at IS NOT NULL"
    await sql.fetch(query, caller.id, caller.token_id)
