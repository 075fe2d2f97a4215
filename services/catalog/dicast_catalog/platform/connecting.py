"""Opens a connection to PostgreSQL, says why that cannot work, and finds out what a pooler does to sessions."""

import contextlib
import re
import ssl
from collections.abc import AsyncIterator

import asyncpg

from dicast.errors import Invalid
from dicast_catalog.platform.database_settings import MALFORMED, connect_arguments, role_of

type RawConnection = asyncpg.Connection[asyncpg.Record]
REFUSALS = (
    asyncpg.InvalidAuthorizationSpecificationError,
    asyncpg.InvalidCatalogNameError,
    asyncpg.ClientConfigurationError,
    ssl.SSLError,
)
BAD_PARAMETERS = (
    asyncpg.UndefinedObjectError,
    asyncpg.InvalidParameterValueError,
    asyncpg.CantChangeRuntimeParamError,
    asyncpg.PostgresSyntaxError,
    asyncpg.InsufficientPrivilegeError,
)


@contextlib.asynccontextmanager
async def connected(url: str, command_seconds: float) -> AsyncIterator[RawConnection]:
    """Keeps no prepared statements, so it works behind any pooler. Raises Invalid where waiting would not help."""
    arguments = connect_arguments(url)
    try:
        connection = await asyncpg.connect(**arguments, command_timeout=command_seconds, statement_cache_size=0)
    except (OSError, ValueError, OverflowError, asyncpg.PostgresError) as error:
        if refusal := lasting_refusal(error, role_of(url)):
            raise Invalid(refusal) from None
        raise
    try:
        yield connection
    except (asyncpg.InsufficientPrivilegeError, asyncpg.InvalidSchemaNameError) as error:
        raise Invalid(f"PostgreSQL refused ({error.args[0]}). {await missing_grant(connection)}") from None
    except asyncpg.PostgresConnectionError as error:
        if "statement pooling" in str(error):
            raise Invalid(
                "The pooler in front of PostgreSQL allows no transactions. Set its pool_mode to session or transaction."
            ) from None
        raise
    finally:
        connection.terminate()


def lasting_refusal(error: Exception, role: str) -> str | None:
    """Returns what to tell the administrator, or None if the error may be an outage that passes."""
    said = str(error).partition("\n")[0]
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"PostgreSQL's certificate is not trusted ({error}). Name its authority in DICAST_TLS_CA or as "
            "sslrootcert, and use the certificate's host name in DICAST_DATABASE_URL."
        )
    if "rejected SSL upgrade" in said:
        return "PostgreSQL does not offer TLS, which DICAST_DATABASE_URL asks for. Turn on its setting `ssl`."
    if database := re.fullmatch('permission denied for database (".*")', said):
        return (
            "The role in DICAST_DATABASE_URL may not connect. As the database's owner, run: "
            f'GRANT CONNECT ON DATABASE {database[1]} TO "{role}";'
        )
    # PgBouncer has one error code for everything, its outages included.
    if isinstance(error, BAD_PARAMETERS) or "unsupported startup parameter" in said:
        return f"The server refused a parameter of DICAST_DATABASE_URL ({said}). Correct or remove it."
    if isinstance(error, REFUSALS) or re.search("authentication failed|no such (database|user)|SSL required", said):
        return f"PostgreSQL cannot be used ({said}). Check DICAST_DATABASE_URL."
    if isinstance(error, ValueError | OverflowError):  # whose text can be a piece of the password
        return MALFORMED
    return None


async def missing_grant(connection: RawConnection) -> str:
    [names] = await connection.fetch(
        """SELECT quote_ident(current_user) AS role, quote_ident(current_database()) AS database,
               quote_ident(coalesce(current_schema(), 'public')) AS schema,
               (SELECT quote_ident(tableowner) FROM pg_tables WHERE tablename = 'migrations'
                   AND schemaname = current_schema() AND NOT pg_has_role(tableowner, 'USAGE')) AS other_owner"""
    )
    if names["other_owner"]:
        return (
            f"dicast's tables belong to the role {names['other_owner']}. Use that one in DICAST_DATABASE_URL, "
            f"or run as an administrator: GRANT {names['other_owner']} TO {names['role']};"
        )
    return (
        f"As the owner of the database {names['database']}, run there: "
        f"GRANT USAGE, CREATE ON SCHEMA {names['schema']} TO {names['role']};"
    )


async def sessions_last(url: str, command_seconds: float) -> bool:
    """Returns False behind a pooler that lends a server process for only one transaction at a time.

    Such a pooler either moves a connection between processes, or serves two connections with the same one.
    """
    async with connected(url, command_seconds) as first:
        if await first.fetchval("SELECT pg_backend_pid()") == first.get_server_pid():
            return True  # a pooler would have made that number up
        async with connected(url, command_seconds) as second:
            processes: dict[RawConnection, set[int]] = {first: set(), second: set()}
            for connection in [first, first, second, second] * 3:
                processes[connection].add(await connection.fetchval("SELECT pg_backend_pid()"))
    each_kept_one = len(processes[first]) == 1 and len(processes[second]) == 1
    return each_kept_one and processes[first] != processes[second]
