from dicast_catalog.accounts.rules import Caller
from dicast_catalog.database import Sql


async def caller_with_token(sql: Sql, token_hash: bytes) -> Caller | None:
    row = await sql.fetchrow(
        "SELECT u.id, u.name, u.role FROM tokens t JOIN users u ON u.id = t.user_id WHERE t.hash = $1", token_hash
    )
    return Caller(*row) if row else None


async def set_admin_token(sql: Sql, token_hash: bytes) -> None:
    await sql.fetch(
        """INSERT INTO tokens (user_id, hash, configured) SELECT id, $1, true FROM users WHERE name = 'admin'
           ON CONFLICT (configured) WHERE configured DO UPDATE SET hash = excluded.hash""",
        token_hash,
    )
