"""The SQL of tokens."""

from collections.abc import Sequence

import asyncpg

from dicast.v1.token_pb2 import Token
from dicast_catalog.accounts.rules import FIRST_ADMIN, MAX_TOKENS, Caller, new_token, token_hash
from dicast_catalog.platform.database import Sql, at_most_one, one_row

PLACES_KEPT = 20
ALIVE = "(expires_at IS NULL OR expires_at > now())"
VALID_TOKENS = f"tokens t JOIN users u ON u.id = user_id WHERE NOT disabled AND {ALIVE}"
WITH_HASH = at_most_one(f"SELECT u.id, name, role, t.id AS token_id FROM {VALID_TOKENS} AND t.hash = $hash")


def token(row: asyncpg.Record, secret: str = "") -> Token:
    return Token(
        id=row["id"], label=row["label"], secret=secret, create_time=row["created_at"], expire_time=row["expires_at"]
    )


async def caller_with(sql: Sql, secret: str) -> Caller | None:
    row = await one_row(sql, WITH_HASH, hash=token_hash(secret))
    if not row:
        return None
    return Caller(row["id"], row["name"], row["role"], row["token_id"])


async def roles_of(sql: Sql, hashes: Sequence[bytes]) -> dict[bytes, int]:
    """Returns the role that each token has now, by its hash. Tokens that are no longer valid are left out."""
    rows = await sql.fetch(f"SELECT t.hash, role FROM {VALID_TOKENS} AND t.hash = ANY($hashes)", hashes=hashes)
    return {row["hash"]: row["role"] for row in rows}


async def exists(sql: Sql, token_id: int) -> bool:
    return bool(await sql.fetch("SELECT FROM tokens WHERE id = $token_id", token_id=token_id))


async def set_admin_token(sql: Sql, hashed: bytes) -> None:
    await sql.fetch(
        """INSERT INTO tokens (user_id, hash, label, configured)
           SELECT id, $hash, 'DICAST_ADMIN_TOKEN', true FROM users WHERE name = $name
           ON CONFLICT (configured) WHERE configured DO UPDATE SET hash = excluded.hash""",
        name=FIRST_ADMIN,
        hash=hashed,
    )


async def create(sql: Sql, user_id: int, label: str, request_id: str | None = None) -> Token:
    secret = new_token()
    [row] = await sql.fetch(
        """INSERT INTO tokens (user_id, hash, label, request_id) VALUES ($user_id, $hash, $label, $request_id)
           ON CONFLICT (user_id, request_id) DO UPDATE SET hash = excluded.hash RETURNING *""",
        user_id=user_id,
        hash=token_hash(secret),
        label=label,
        request_id=request_id,
    )
    return token(row, secret)


async def sign_in(sql: Sql, user_id: int, password_hash: str | None, places: Sequence[str]) -> Token | None:
    """Makes a token, and notes the places as familiar.

    Returns None if the password was changed, or the account disabled, since the password was checked.
    """
    secret = new_token()
    row = await sql.fetchrow(
        f"""WITH account AS (
                UPDATE users SET familiar_places = ($places::text[] || ARRAY(
                    SELECT place FROM unnest(familiar_places) place WHERE place <> ALL($places)))[:{PLACES_KEPT}]
                WHERE id = $user_id AND password_hash IS NOT DISTINCT FROM $password_hash AND NOT disabled RETURNING id
            ), oldest AS (
                DELETE FROM tokens WHERE id IN (
                    SELECT id FROM tokens WHERE user_id = $user_id AND expires_at IS NOT NULL
                    ORDER BY id DESC OFFSET {MAX_TOKENS - 1} FOR UPDATE SKIP LOCKED)
            )
            INSERT INTO tokens (user_id, hash, label, expires_at)
            SELECT id, $hash, 'Sign-in', now() + interval '30 days' FROM account RETURNING *""",
        user_id=user_id,
        hash=token_hash(secret),
        password_hash=password_hash,
        places=places,
    )
    return token(row, secret) if row else None


async def of_user(sql: Sql, user_id: int) -> list[Token]:
    query = f"SELECT * FROM tokens WHERE user_id = $user_id AND {ALIVE} ORDER BY id DESC"
    return [token(row) for row in await sql.fetch(query, user_id=user_id)]


async def revoke(sql: Sql, user_id: int, token_id: int) -> bool:
    query = "DELETE FROM tokens WHERE user_id = $user_id AND id = $token_id AND NOT configured RETURNING true"
    return bool(await sql.fetchval(query, user_id=user_id, token_id=token_id))


async def revoke_all(sql: Sql, user_ids: Sequence[int]) -> None:
    """Ends the accounts' tokens and sign-in codes, and disables the webhooks that whoever had those could have made."""
    await sql.fetch("DELETE FROM tokens WHERE user_id = ANY($user_ids) AND NOT configured", user_ids=user_ids)
    await sql.fetch("UPDATE users SET code_hash = NULL WHERE id = ANY($user_ids)", user_ids=user_ids)
    await sql.fetch(
        "UPDATE webhooks SET disabled_reason = $reason WHERE user_id = ANY($user_ids) AND disabled_reason IS NULL",
        user_ids=user_ids,
        reason="Its account was disabled, or had its password reset.",
    )


async def end_other_sign_ins(sql: Sql, caller: Caller) -> None:
    query = "DELETE FROM tokens WHERE user_id = $caller_id AND id <> $token_id AND expires_at IS NOT NULL"
    await sql.fetch(query, caller_id=caller.id, token_id=caller.token_id)
